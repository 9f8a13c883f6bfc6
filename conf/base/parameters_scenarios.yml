# The world of the release's main tables. These values are the paper's. See docs/benchmark.md.
scenario:
  effects: learned # null, or one value for each arm: {lisinopril: -7, ...}
  effect_scale: 1.0
  modifiers: [] # learned, or a list of {when: SQL condition, add: value, arms: [...]}
  modifier_strength: 1.0
  assignment: observed # or model, which makes the true propensities known
  confounding: 1.0 # 0 is a randomised trial
  overlap: 0.0
  hidden: [] # covariates to withhold, or how many of the strongest confounders
  noise: 1.0
  outcome: observed # or binary
  threshold: null

# The suite, from easy to hard, for evaluation.scenarios and release.scenarios.
scenarios:
  randomised: {assignment: model, confounding: 0}
  paper: {}
  no_effect: {assignment: model, effects: null}
  confounded: {assignment: model}
  binary: {assignment: model, outcome: binary}
  heterogeneous: {assignment: model, modifiers: learned, modifier_strength: 0.5}
  poor_overlap: {assignment: model, confounding: 2.5}
  hidden_confounding: {assignment: model, hidden: 2}
  everything: {assignment: model, confounding: 2, modifiers: learned, modifier_strength: 0.5, hidden: 1, noise: 1.5}
