# The world of the release's main tables. These values are the paper's. See docs/scenarios.md.
scenario:
  effects: learned # null, or one value for each arm: {lisinopril: -7, ...}
  effect_scale: 1.0
  scale: null # of declared effects and modifiers: difference, ratio or link
  modifiers: [] # learned, or a list of {when: SQL condition, add: value, arms: [...]}
  modifier_strength: 1.0
  surface: null # adds terms that no linear model follows: smooth, steps, interactions or mixed
  surface_share: 0.7
  assignment: observed # or model, which makes the true propensities known
  confounding: 1.0 # 0 is a randomised trial
  overlap: 0.0
  alignment: 0.0 # how far the added terms drive treatment
  bias: null # sets confounding by the error of a crude comparison
  bias_sd: null # the same, in standard deviations of the expected outcome
  hidden: [] # covariates to withhold, or how many of the strongest confounders
  noise: 1.0
  outcome: observed # binary or negative_control
  threshold: null
  injected_ratio: 1.0 # the true risk ratio on a negative control
  censoring: 1.0 # this and the next two are for a time to an event
  censoring_by_risk: 0.0
  censoring_by_frailty: 0.0

# The suite, from easy to hard, for evaluation.scenarios and release.scenarios.
scenarios:
  randomised: {assignment: model, confounding: 0}
  paper: {}
  no_effect: {assignment: model, effects: null}
  confounded: {assignment: model}
  biased: {assignment: model, confounding: 0, bias_sd: 0.5}
  negative_control: {assignment: model, outcome: negative_control}
  positive_control: {assignment: model, outcome: negative_control, injected_ratio: 2}
  binary: {assignment: model, outcome: binary}
  heterogeneous: {assignment: model, modifiers: learned, modifier_strength: 0.5}
  nonlinear: {assignment: model, confounding: 0.5, surface: mixed, alignment: 1}
  informative_censoring: {assignment: model, censoring_by_risk: 0.7}
  poor_overlap: {assignment: model, confounding: 2.5}
  hidden_confounding: {assignment: model, hidden: 2}
  everything: {assignment: model, confounding: 2, modifiers: learned, modifier_strength: 0.5, hidden: 1, noise: 1.5}
