"""Feature matrices, nearest neighbours, intervals and boosted models."""
