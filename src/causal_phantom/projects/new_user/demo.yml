# Against diclofenac, the planted hazard ratios are 0.6 for celecoxib and 1.5 for naproxen. They are invented.
cohort:
  design: new_user
  arms:
    celecoxib: {names: celecoxib}
    diclofenac: {names: diclofenac}
    naproxen: {names: naproxen}
  control: diclofenac
  outcome: {icd10: K92.2} # gastrointestinal bleed
  indication: {icd10: M15-M19} # osteoarthritis
  exclusions:
    cancer: {icd10: C00-C97}
  negative_controls:
    ingrowing_nail: {icd10: L60.0}
    ear_wax: {icd10: H61.2}
    carpal_tunnel: {icd10: G56.0}
  history_days: 365
  time_at_risk: [0, 730]
