# Event tables in any layout. Change the names on the right to your own tables and columns.
# `phantom settings mappings` prints further examples, and `phantom settings` every setting.
source: events
events:
  path: data/events
  mapping: ours
  # For a database instead: path: null, engine: postgres, namespace: claims, and a login in credentials.yml.
mappings:
  ours:
    patients: {table: patients, patient_id: patient_id, birth_date: birth_date, traits: {sex: sex}}
    enrolment: {table: enrolment, patient_id: patient_id, start: start, end: end}
    diagnoses: {table: diagnoses, patient_id: patient_id, date: date, code: code}
    fills: {table: fills, patient_id: patient_id, date: date, code: code}
    labs: {table: labs, patient_id: patient_id, date: date, code: code, value: value}
cohort:
  disease: hypertension # or type_2_diabetes, or your own
  history_days: 365
