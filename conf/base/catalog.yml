# Everything here is private but published_release. One run has one version, its run id.
# A dataset with `copy_to` is also written to the run's private/ folder under that name, as CSV where the name says so.

# Previews are off, since kedro-viz would show patients' rows.
_source: &source {layer: source, preview: false}
_cohort: &cohort {layer: cohort, preview: false}
_deidentified: &deidentified {layer: de-identified, preview: false}
_split: &split {layer: split, preview: false}
_models: &models {layer: models, preview: false}
_synthetic: &synthetic {layer: synthetic, preview: false}
_reports: &reports {layer: reports, preview: false}
_evaluation: &evaluation {layer: evaluation, preview: false}
_utf8: &utf8 {open_args_load: {mode: r, encoding: utf-8}, open_args_save: {mode: w, encoding: utf-8}}

source_tables:
  type: causal_phantom.kedro_ext.datasets.FolderDataset
  filepath: data/01_source/source_tables
  versioned: true
  metadata: {kedro-viz: *source}

cohort:
  type: pandas.ParquetDataset
  filepath: data/02_cohort/cohort.parquet
  versioned: true
  metadata: {kedro-viz: *cohort, copy_to: cohort.parquet}

cohort_study:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/02_cohort/cohort_study.json
  model: causal_phantom.core.study:Study
  versioned: true
  metadata: {kedro-viz: *cohort}

cohort_attrition:
  type: pandas.ParquetDataset
  filepath: data/02_cohort/cohort_attrition.parquet
  versioned: true
  metadata: {kedro-viz: *cohort, copy_to: attrition.csv}

baseline:
  type: pandas.ParquetDataset
  filepath: data/02_cohort/baseline.parquet
  versioned: true
  metadata: {kedro-viz: *cohort, copy_to: baseline.csv}

data_quality:
  type: pandas.ParquetDataset
  filepath: data/02_cohort/data_quality.parquet
  versioned: true
  metadata: {kedro-viz: *cohort, copy_to: data_quality.csv}

code_matches:
  type: pandas.ParquetDataset
  filepath: data/02_cohort/code_matches.parquet
  versioned: true
  metadata: {kedro-viz: *cohort, copy_to: code_matches.csv}

cohort_page:
  type: text.TextDataset
  filepath: data/02_cohort/cohort_page.html
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *cohort, copy_to: cohort.html, announce: "  Attrition and baseline"}

column_plan:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/02_cohort/column_plan.json
  model: causal_phantom.core.column_plan:ColumnPlan
  versioned: true
  metadata: {kedro-viz: *cohort, copy_to: column_plan.json}

deidentified:
  type: pandas.ParquetDataset
  filepath: data/03_deidentified/deidentified.parquet
  versioned: true
  metadata: {kedro-viz: *deidentified}

deidentified_study:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/03_deidentified/deidentified_study.json
  model: causal_phantom.core.study:Study
  versioned: true
  metadata: {kedro-viz: *deidentified}

deidentified_events:
  type: causal_phantom.kedro_ext.datasets.FolderDataset
  filepath: data/03_deidentified/deidentified_events
  versioned: true
  metadata: {kedro-viz: *deidentified, copy_to: events, announce: "De-identified tables, which stay private"}

id_crosswalk:
  type: causal_phantom.kedro_ext.datasets.StreamedParquetDataset
  filepath: data/03_deidentified/id_crosswalk.parquet
  versioned: true
  metadata: {kedro-viz: *deidentified}

events_report:
  type: text.TextDataset
  filepath: data/03_deidentified/events_report.html
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *deidentified, copy_to: deidentification.html, announce: Decisions}

events_location:
  type: text.TextDataset
  filepath: data/03_deidentified/events_location.txt
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *deidentified}

train:
  type: pandas.ParquetDataset
  filepath: data/04_split/train.parquet
  versioned: true
  metadata: {kedro-viz: *split}

holdout:
  type: pandas.ParquetDataset
  filepath: data/04_split/holdout.parquet
  versioned: true
  metadata: {kedro-viz: *split}

study:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/04_split/study.json
  model: causal_phantom.core.study:Study
  versioned: true
  metadata: {kedro-viz: *split}

columns:
  type: pandas.ParquetDataset
  filepath: data/04_split/columns.parquet
  versioned: true
  metadata: {kedro-viz: *split, copy_to: columns.csv}

encoder:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/05_models/encoder.json
  model: causal_phantom.encoding.encoder:TableEncoder
  versioned: true
  metadata: {kedro-viz: *models}

generator:
  type: causal_phantom.kedro_ext.datasets.GeneratorDataset
  filepath: data/05_models/generator.safetensors
  versioned: true
  metadata: {kedro-viz: *models}

outcome_model:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/05_models/outcome_model.json
  model: causal_phantom.outcomes.model:OutcomeModel
  versioned: true
  metadata: {kedro-viz: *synthetic}

generated_patients:
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/generated_patients.parquet
  versioned: true
  metadata: {kedro-viz: *synthetic}

assignment_model:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/06_synthetic/assignment_model.json
  model: causal_phantom.outcomes.folds:Network
  versioned: true
  metadata: {kedro-viz: *synthetic}

synthetic_patients:
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/synthetic_patients.parquet
  validator: {class: causal_phantom.kedro_ext.schemas.PatientsSchema, "on": [save]}
  versioned: true
  metadata: {kedro-viz: *synthetic}

synthetic_truth:
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/synthetic_truth.parquet
  validator: {class: causal_phantom.kedro_ext.schemas.TruthSchema, "on": [save]}
  versioned: true
  metadata: {kedro-viz: *synthetic}

hybrid_patients:
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/hybrid_patients.parquet
  validator: {class: causal_phantom.kedro_ext.schemas.PatientsSchema, "on": [save]}
  versioned: true
  metadata: {kedro-viz: *synthetic}

hybrid_truth:
  type: pandas.ParquetDataset
  filepath: data/06_synthetic/hybrid_truth.parquet
  validator: {class: causal_phantom.kedro_ext.schemas.TruthSchema, "on": [save]}
  versioned: true
  metadata: {kedro-viz: *synthetic}

replicates:
  type: causal_phantom.kedro_ext.datasets.FolderDataset
  filepath: data/06_synthetic/replicates
  versioned: true
  metadata: {kedro-viz: *synthetic}

candidate_release:
  type: causal_phantom.kedro_ext.datasets.FolderDataset
  filepath: data/07_reports/candidate_release
  versioned: true
  metadata: {kedro-viz: *reports}

audit:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/07_reports/audit.json
  model: causal_phantom.audit.results:Audit
  versioned: true
  metadata: {kedro-viz: *reports, copy_to: audit.json}

attempt:
  type: causal_phantom.kedro_ext.datasets.AttemptDataset
  filepath: data/07_reports/attempt.json
  versioned: true
  metadata: {kedro-viz: *reports}

true_effects:
  type: pandas.ParquetDataset
  filepath: data/07_reports/true_effects.parquet
  versioned: true
  metadata: {kedro-viz: *reports, copy_to: effects.csv}

covariate_influence:
  type: pandas.ParquetDataset
  filepath: data/07_reports/covariate_influence.parquet
  versioned: true
  metadata: {kedro-viz: *reports}

attrition:
  type: pandas.ParquetDataset
  filepath: data/07_reports/attrition.parquet
  versioned: true
  metadata: {kedro-viz: *reports, copy_to: attrition.csv}

private_report:
  type: text.TextDataset
  filepath: data/07_reports/private_report.html
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *reports, copy_to: report.html}

public_report:
  type: text.TextDataset
  filepath: data/07_reports/public_report.html
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *reports}

datasheet:
  type: text.TextDataset
  filepath: data/07_reports/datasheet.md
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *reports}

manifest:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/07_reports/manifest.json
  model: causal_phantom.release.manifest:Manifest
  versioned: true
  metadata: {kedro-viz: *reports}

estimates:
  type: pandas.ParquetDataset
  filepath: data/08_evaluation/estimates.parquet
  validator: {class: causal_phantom.kedro_ext.schemas.EstimatesSchema, "on": [save]}
  versioned: true
  metadata: {kedro-viz: *evaluation, copy_to: estimates.csv}

leaderboard:
  type: pandas.ParquetDataset
  filepath: data/08_evaluation/leaderboard.parquet
  versioned: true
  metadata: {kedro-viz: *evaluation, copy_to: leaderboard.csv}

leaderboard_page:
  type: text.TextDataset
  filepath: data/08_evaluation/leaderboard_page.html
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *evaluation, copy_to: leaderboard.html, announce: Leaderboard}

comparison:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/08_evaluation/comparison.json
  model: causal_phantom.comparison.results:GeneratorComparison
  versioned: true
  metadata: {kedro-viz: *evaluation}

comparison_rows:
  type: pandas.ParquetDataset
  filepath: data/08_evaluation/comparison_rows.parquet
  versioned: true
  metadata: {kedro-viz: *evaluation, copy_to: comparison_rows.parquet}

ranking:
  type: pandas.ParquetDataset
  filepath: data/08_evaluation/ranking.parquet
  versioned: true
  metadata: {kedro-viz: *evaluation, copy_to: comparison.csv}

comparison_page:
  type: text.TextDataset
  filepath: data/08_evaluation/comparison_page.html
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *evaluation, copy_to: comparison.html, announce: Comparison}

# Under differential privacy. The release is made from noisy_answers alone.

measured_rows:
  type: pandas.ParquetDataset
  filepath: data/03_deidentified/measured_rows.parquet
  versioned: true
  metadata: {kedro-viz: *deidentified}

unmeasured_rows:
  type: pandas.ParquetDataset
  filepath: data/03_deidentified/unmeasured_rows.parquet
  versioned: true
  metadata: {kedro-viz: *deidentified}

declaration:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/03_deidentified/declaration.json
  model: causal_phantom.privacy_budget.declaration:Declaration
  versioned: true
  metadata: {kedro-viz: *deidentified}

noisy_answers:
  type: causal_phantom.kedro_ext.datasets.ModelDataset
  filepath: data/05_models/noisy_answers.json
  model: causal_phantom.privacy_budget.answers:NoisyAnswers
  versioned: true
  metadata: {kedro-viz: *split}

drawn_rows:
  type: pandas.ParquetDataset
  filepath: data/05_models/drawn_rows.parquet
  versioned: true
  metadata: {kedro-viz: *models}

guarantee_report:
  type: text.TextDataset
  filepath: data/07_reports/guarantee_report.html
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *reports}

advice:
  type: text.TextDataset
  filepath: data/07_reports/advice.json
  fs_args: *utf8
  versioned: true
  metadata: {kedro-viz: *reports, copy_to: audit.json}

# These three belong to the run as a whole, and have no versions.

logins: # the entries of credentials.yml
  type: MemoryDataset
  metadata: {kedro-viz: *source}

checkpoints: # data/runs/<run id>/checkpoints/, where parallel jobs keep their results
  type: causal_phantom.kedro_ext.datasets.CheckpointsDataset
  metadata: {kedro-viz: *synthetic}

published_release: # the run's release/ folder
  type: causal_phantom.kedro_ext.datasets.ReleaseDataset
  metadata: {kedro-viz: *reports}
