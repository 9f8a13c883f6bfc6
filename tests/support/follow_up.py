"""A toy table whose outcome is a follow-up time."""

import numpy as np

from . import toy_patients

ROLES = ["--treatment", "drug", "--control", "none", "--outcome", "time", "--id", "person"]


def followed_patients(count, seed=0):
    """People enter over four years, and the study ends after five."""
    rng, people = np.random.default_rng(seed), toy_patients(count, seed).drop(columns="after")
    dies = rng.exponential(1500 * np.exp(-0.02 * (people["age"] - 55) + 0.4 * (people["drug"] != "none")))
    leaves = rng.uniform(365, 1825, count)
    return people.assign(time=np.ceil(np.minimum(dies, leaves)).astype(int), died=(dies <= leaves).astype(int))
