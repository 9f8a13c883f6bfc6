# Everything here is private. One run has one version, its run id.
# Previews are off, since kedro-viz would show patients' rows.

_source: &source {versioned: true, metadata: {kedro-viz: {layer: source, preview: false}}}
_cohort: &cohort {versioned: true, metadata: {kedro-viz: {layer: cohort, preview: false}}}
_deidentified: &deidentified {versioned: true, metadata: {kedro-viz: {layer: de-identified, preview: false}}}
_split: &split {versioned: true, metadata: {kedro-viz: {layer: split, preview: false}}}
_models: &models {versioned: true, metadata: {kedro-viz: {layer: models, preview: false}}}
_synthetic: &synthetic {versioned: true, metadata: {kedro-viz: {layer: synthetic, preview: false}}}
_reports: &reports {versioned: true, metadata: {kedro-viz: {layer: reports, preview: false}}}
_evaluation: &evaluation {versioned: true, metadata: {kedro-viz: {layer: evaluation, preview: false}}}
_utf8: &utf8 {open_args_load: {mode: r, encoding: utf-8}, open_args_save: {mode: w, encoding: utf-8}}

source_tables:
  <<: *source
  type: causal_phantom.pipelines.datasets.FolderDataset
  filepath: data/01_source/source_tables

cohort:
  <<: *cohort
  type: pandas.ParquetDataset
  filepath: data/02_cohort/cohort.parquet

cohort_study:
  <<: *cohort
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/02_cohort/cohort_study.json
  model: causal_phantom.core.study:Study

cohort_page:
  <<: *cohort
  type: text.TextDataset
  filepath: data/02_cohort/cohort_page.html
  fs_args: *utf8

deidentified:
  <<: *deidentified
  type: pandas.ParquetDataset
  filepath: data/03_deidentified/deidentified.parquet

deidentified_study:
  <<: *deidentified
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/03_deidentified/deidentified_study.json
  model: causal_phantom.core.study:Study

deidentified_events:
  <<: *deidentified
  type: causal_phantom.pipelines.datasets.FolderDataset
  filepath: data/03_deidentified/deidentified_events

id_crosswalk:
  <<: *deidentified
  type: pandas.ParquetDataset
  filepath: data/03_deidentified/id_crosswalk.parquet

events_report:
  <<: *deidentified
  type: text.TextDataset
  filepath: data/03_deidentified/events_report.html
  fs_args: *utf8

events_location:
  <<: *deidentified
  type: text.TextDataset
  filepath: data/03_deidentified/events_location.txt
  fs_args: *utf8

train:
  <<: *split
  type: pandas.ParquetDataset
  filepath: data/04_split/train.parquet

holdout:
  <<: *split
  type: pandas.ParquetDataset
  filepath: data/04_split/holdout.parquet

study:
  <<: *split
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/04_split/study.json
  model: causal_phantom.core.study:Study

encoder:
  <<: *models
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/05_models/encoder.json
  model: causal_phantom.encoding.encoder:TableEncoder

generator:
  <<: *models
  type: causal_phantom.pipelines.datasets.GeneratorDataset
  filepath: data/05_models/generator.safetensors

outcome_model:
  <<: *models
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/05_models/outcome_model.json
  model: causal_phantom.outcomes.model:OutcomeModel

generated_patients:
  <<: *synthetic
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/generated_patients.parquet

assignment_model:
  <<: *synthetic
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/06_synthetic/assignment_model.json
  model: causal_phantom.outcomes.folds:Network

synthetic_patients:
  <<: *synthetic
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/synthetic_patients.parquet
  validator: {class: causal_phantom.pipelines.tables.Patients, "on": [save]}

synthetic_truth:
  <<: *synthetic
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/synthetic_truth.parquet
  validator: {class: causal_phantom.pipelines.tables.Truth, "on": [save]}

hybrid_patients:
  <<: *synthetic
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/hybrid_patients.parquet
  validator: {class: causal_phantom.pipelines.tables.Patients, "on": [save]}

hybrid_truth:
  <<: *synthetic
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/hybrid_truth.parquet
  validator: {class: causal_phantom.pipelines.tables.Truth, "on": [save]}

replicates:
  <<: *synthetic
  type: causal_phantom.pipelines.datasets.FolderDataset
  filepath: data/06_synthetic/replicates

audit:
  <<: *reports
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/07_reports/audit.json
  model: causal_phantom.audit.results:Audit

private_report:
  <<: *reports
  type: text.TextDataset
  filepath: data/07_reports/private_report.html
  fs_args: *utf8

public_report:
  <<: *reports
  type: text.TextDataset
  filepath: data/07_reports/public_report.html
  fs_args: *utf8

datasheet:
  <<: *reports
  type: text.TextDataset
  filepath: data/07_reports/datasheet.md
  fs_args: *utf8

manifest:
  <<: *reports
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/07_reports/manifest.json
  model: causal_phantom.release.manifest:Manifest

estimates:
  <<: *evaluation
  type: pandas.ParquetDataset
  filepath: data/08_evaluation/estimates.parquet
  validator: {class: causal_phantom.pipelines.tables.Estimates, "on": [save]}

leaderboard:
  <<: *evaluation
  type: pandas.ParquetDataset
  filepath: data/08_evaluation/leaderboard.parquet

leaderboard_page:
  <<: *evaluation
  type: text.TextDataset
  filepath: data/08_evaluation/leaderboard_page.html
  fs_args: *utf8

comparison:
  <<: *evaluation
  type: causal_phantom.pipelines.datasets.ModelDataset
  filepath: data/08_evaluation/comparison.json
  model: causal_phantom.comparison.results:GeneratorComparison

ranking:
  <<: *evaluation
  type: pandas.ParquetDataset
  filepath: data/08_evaluation/ranking.parquet

comparison_page:
  <<: *evaluation
  type: text.TextDataset
  filepath: data/08_evaluation/comparison_page.html
  fs_args: *utf8
