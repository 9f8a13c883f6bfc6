# Which generator suits this cohort. See docs/comparing-generators.md.
compare:
  preset: full # five runs, the best three kept; quick: two short runs, the best one kept
  # Names, or entries such as {name: dpgan, epsilon: 2, label: strict}.
  generators: [adsgan, autoregressive, medgan, medbgan, wgan, emr_wgan, dpgan, private, independent, smote]
  files: {} # name: path, or a list of paths, for tables from other tools
  label: null # a column with two values; by default the outcome, or whether it is above its median
  synthesis: [combined] # and, or instead, separate: one generator for each value of the label
  rows: null # these three follow the preset
  runs: null
  kept: null
  estimators: [ # only those that suit the outcome run; the last three are for a time to an event
    crude, regression, weighting, matching, linear_dml, doubly_robust_linear,
    kaplan_meier, weighted_kaplan_meier, pooled_logistic,
  ]
  jobs: null # by default one for each core

# The weight of each metric. The first three are those of Yan et al. Add your own, or set one to null.
use_cases:
  education: {
    dimension_wise: 0.25, correlation: 0.15, latent_clusters: 0.05, knowledge_violation: 0.15, concept_abundance: 0.10,
    tstr: 0.05, feature_selection: 0.05,
    attribute_inference: 0.05, membership_inference: 0.05, identity_disclosure: 0.05, nnaa: 0.05}
  medical_ai: {
    dimension_wise: 0.04, correlation: 0.04, latent_clusters: 0.04, knowledge_violation: 0.04, concept_abundance: 0.04,
    tstr: 0.35, feature_selection: 0.15,
    attribute_inference: 0.075, membership_inference: 0.075, identity_disclosure: 0.075, nnaa: 0.075}
  system_development: {
    dimension_wise: 0.15, correlation: 0.04, latent_clusters: 0.04, knowledge_violation: 0.04, concept_abundance: 0.15,
    tstr: 0.04, feature_selection: 0.04,
    attribute_inference: 0.125, membership_inference: 0.125, identity_disclosure: 0.125, nnaa: 0.125}
  causal_benchmarking: {
    treatment_assignment: 0.30, estimator_ranking: 0.15,
    dimension_wise: 0.10, correlation: 0.15, latent_clusters: 0.05, knowledge_violation: 0.05,
    attribute_inference: 0.05, membership_inference: 0.05, identity_disclosure: 0.05, nnaa: 0.05}
