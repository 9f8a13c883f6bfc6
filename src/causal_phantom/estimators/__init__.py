"""Causal estimators, which see patients and never the truth, and the benchmark that scores them."""
