"""The plain propensity model that the audit, the comparison of generators and the estimators share."""

from typing import Any


def logistic_propensity() -> Any:
    """An unfitted multinomial logistic regression of the arm on standardised features."""
    from sklearn.linear_model import LogisticRegression

    # A penalty ten times the default keeps rare flags from separating the arms.
    return LogisticRegression(C=0.1, max_iter=300, tol=1e-3)
