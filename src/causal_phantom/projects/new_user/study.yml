# An example: change the drugs and the codes to those of your study.
cohort:
  design: new_user
  arms: # code sets; or {cohort_id: 1}; or, for OMOP, {atlas: FILE.json}
    celecoxib: {omop: 1118084, rxnorm: 140587, names: celecoxib}
    diclofenac: {omop: 1124300, rxnorm: 3355, names: diclofenac}
  control: diclofenac
  outcome: {omop: 192671, snomed: 74474003, icd10: K92.2, icd9: "578.9"} # gastrointestinal bleed
  indication: null # such as {icd10: M15-M19}
  exclusions: {} # such as {cancer: {icd10: C00-C97}}
  negative_controls: {} # outcomes that no arm changes, such as {ingrowing_nail: {icd10: L60.0}}
  history_days: 365
  time_at_risk: [0, 99999] # days from the first exposure
