"""Generators of synthetic patients: one file each, on one encoding and one set of rules."""
