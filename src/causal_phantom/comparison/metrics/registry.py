"""The metrics by the names that use cases weigh."""

from causal_phantom.comparison.metrics import causal, distribution, prediction, risk
from causal_phantom.comparison.metrics.base import BuiltInMetric

SELECTING = "dimension_wise"
"""The metric by which a generator's best runs are kept."""

METRICS: dict[str, type[BuiltInMetric]] = {
    SELECTING: distribution.DimensionWise,
    "correlation": distribution.Correlation,
    "latent_clusters": distribution.LatentClusters,
    "knowledge_violation": distribution.KnowledgeViolation,
    "concept_abundance": distribution.ConceptAbundance,
    "tstr": prediction.TrainSyntheticTestReal,
    "trts": prediction.TrainRealTestSynthetic,
    "feature_selection": prediction.FeatureSelection,
    "treatment_assignment": causal.TreatmentAssignment,
    "estimator_ranking": causal.EstimatorRanking,
    "attribute_inference": risk.AttributeInference,
    "membership_inference": risk.MembershipInference,
    "identity_disclosure": risk.IdentityDisclosure,
    "nnaa": risk.AdversarialAccuracy,
}
