# Synthea's CSV export. `phantom settings` prints every setting.
source: synthea
events:
  path: data/synthea # a folder with patients, conditions, medications and observations
cohort:
  disease: hypertension # or type_2_diabetes, or your own
  history_days: 365 # 0 where records begin at the diagnosis
