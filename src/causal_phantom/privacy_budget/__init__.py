"""Differential privacy: the only code that turns real rows into noisy answers, and the account of what that costs."""
