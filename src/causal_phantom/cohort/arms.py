"""The one order in which arms are listed."""

import pandas as pd


def arm_sizes(arms: pd.Series, control: str) -> pd.Series:
    """People by arm label: the control first, then the largest first, and equal sizes by name."""
    sizes = arms.value_counts()
    return sizes.loc[sorted(sizes.index, key=lambda arm: (arm != control, -sizes[arm], arm))]
