# The OMOP common data model, 5.3 or 5.4. `phantom settings` prints every setting.
source: omop
events:
  path: data/omop # a folder with person, observation_period, condition_occurrence, drug_exposure and measurement
  # For a database instead: path: null, engine: postgres, namespace: cdm, and a login in credentials.yml.
cohort:
  disease: hypertension # or type_2_diabetes, or your own
  history_days: 365
