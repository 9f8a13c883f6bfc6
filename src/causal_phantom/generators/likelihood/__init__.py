"""Generators fitted by likelihood: each variable is modelled given the earlier ones."""
