# Override these in conf/local/parameters.yml, with `kedro run --params`, or with `phantom --set`.
# docs/configuration.md explains each. Unknown keys are refused.

seed: null # null draws a secret one, which is kept in private/run.json

run:
  resume: null # the id of an interrupted run; add --only-missing-outputs
  base: null # the run that a downstream pipeline builds on; by default the latest that finished
  out: null # the folder for release/ and private/; by default data/runs/<run id>

source: simulator # simulator, table, omop, synthea or events

simulator:
  patients: 40000

table:
  path: null
  sheet: null # for a workbook with several
  roles: null # treatment, control, outcome; optionally event, event_level, horizon, baseline, id, identifiers, post_treatment, carried, drop
  text_columns: []
  first_row_per: [] # columns that together tell people apart, to keep only the first row of each person
  include: {} # label: SQL condition
  exclude: {}
  top_arms: null
  treatment_cuts: [] # for a treatment that is a measurement, such as [50, 70]
  censored: null # the levels of roles.event that mean censoring, where that is not plain

events:
  path: null # a folder of files, or a DuckDB file; null for tables in the engine itself
  mapping: plain # for source: events, a name from parameters_mappings.yml
  engine: duckdb # postgres, spark, or the name of another Ibis back end
  namespace: null # the schema, or the database in Spark's catalog
  vocabulary_namespace: null # that of OMOP's concept and concept_ancestor, if it is another
  credentials: warehouse # the entry of conf/local/credentials.yml
  spark: {} # Spark's own settings, such as spark.master
  memory: 2GB # for DuckDB or a local Spark; past it they use the disk
  time_zone: null
  text_columns: [code, zip] # for deidentify_events

# For event sources. Windows are inclusive calendar days from time zero.
cohort:
  design: before_after # or new_user, which compares treatments on the time to an event
  disease: hypertension # or type_2_diabetes, or your own under codes.diseases
  # first_event: the first-ever diagnosis or fill, so new users only.
  # first_reading: the first qualifying reading after the history, so people with a prior drug too.
  entry: null # first_event, but first_reading for the simulator
  history_days: 365
  enrolment_gap_days: 0
  baseline_days: 90
  treatment_days: 30
  follow_up_days: [31, 365]
  follow_up_target: 90
  lookback_days: 365 # for labs and the prior drug
  ages: [18, 85]
  top_drugs: 10
  drop: [] # covariates to leave out, by the name of their column
  # The design new_user takes history_days, enrolment_gap_days, ages and the rest. See docs/new-user-studies.md.
  arms: {} # name: a code set such as {omop: 1118084}, or {cohort_id: 1}, or {atlas: FILE.json}
  control: null # one of the arms
  outcome: null # defined like an arm, as are the next four
  indication: null
  exclusions: {}
  negative_controls: {}
  not_covariates: {}
  washout_days: null # null takes first-ever exposures only
  time_at_risk: [0, 99999]
  follow: intention_to_treat # or on_treatment
  grace_days: 30 # on treatment, after the supply runs out
  study_end: null # the last day of follow-up, such as 2024-12-31
  horizon: null # the day on which risks are compared; null chooses it from the data

# What the evidence leaves open about a column. `phantom plan` says when one of these is needed.
columns:
  meanings: {} # name: measurement, category, identifier, age, age_in_months, age_in_weeks, age_in_days, birth_date or zip
  missing: {} # name: the numbers that stand for a missing value, or [] for none
  before_treatment: [] # covariates to adjust for, however well they foretell the arm or the outcome
  one_row_each: false # true says that each row is a different person, however alike some rows are

deidentify:
  opt_out: null # a file with a column of ids
  keep: [] # columns that are no identifiers, whatever they look like
  age_column: null
  age_on: null # the day on which births become ages, in a table without dates
  youngest: 18
  over_89: pool # or remove
  times: relative # remove, shift or shift_and_truncate
  anchor: null
  most_shift_days: 366
  rare: code # or patient
  fewest_people: 11
  most_removed: 0.5 # the share of people that may be removed without a question
  zip_column: null
  area_columns: []
  fewest_zips: 3
  patient_key: patient_id

split:
  holdout_share: 0.3
  most_holdout_rows: 50000
  fewest_arm_rows: 30

# Differential privacy for the whole release: the pipeline synthesize_private. See docs/differential-privacy.md.
privacy:
  epsilon: null
  delta: 1.0e-6
  domain: {} # name: {lower: 0, upper: 9, decimals: 1} or {levels: [...]}. It is published without noise
  ledger: null # a file that adds up what is spent on this cohort
  lifetime_epsilon: null # the most that the ledger may come to
  holdout_share: 0.1 # for the gate, which only advises

generator:
  name: adsgan # another from docs/methods.md, or module:Class; each has further keys of its own
  rules: [] # SQL conditions that every synthetic row must meet

outcome:
  family: auto # continuous, binary, count, positive, bounded, ordinal or survival
  hidden: 48
  steps: null
  learning_rate: 0.01
  sparsity: 1.5

audit:
  limits:
    membership_auc: 0.55
    informed_auc: 0.60
    true_positive_rate: 0.04
    identifiability_excess: 0.03
    significance: 0.01
    inconclusive_auc: 0.60
    population_risk: 0.09
  quasi_identifiers: null
  population: null
  most_queries: 6000
  metrics: {} # your own, as name: module:Class

release:
  rows: null # by default as many as the training rows, to the nearest 10
  scenarios: [] # names from parameters_scenarios.yml, or all
  replicates: 5
  replicate_rows: null
  simulation: true # lets its users draw any scenario; it gives them the learned effects

evaluation: # see docs/benchmark.md
  estimators: auto # all that suit the outcome, or names from docs/estimators.md
  custom: {} # name: module:function, or module:Class
  sweep: [0.05, 0.1, 0.2, 0.5] # shares of the rows
  sweep_repeats: 2
  scenarios: auto # a short run of confounded and nonlinear; or names from parameters_scenarios.yml, or all
  replicates: auto # 10 to 30, by the table's size; 10 for named scenarios
  rows: null # of a replicate: up to 2,000; all the training rows for named scenarios
  jobs: null # by default one for each core
