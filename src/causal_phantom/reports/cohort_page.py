"""The page on which a data engineer checks a cohort."""

import pandas as pd

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Study
from causal_phantom.reports.rendering import render


def cohort_page(study: Study, sizes: pd.Series, baseline: pd.DataFrame) -> str:
    """`sizes` are those of the arms. A cell that would describe under 11 people is hidden."""
    holders = baseline["mean"] * baseline["people"]
    rarer = pd.concat([holders, baseline["people"] - holders], axis=1).min(axis=1).round()
    hidden = (baseline["people"] < MIN_PEOPLE) | (baseline["is_share"] & (rarer > 0) & (rarer < MIN_PEOPLE))
    shown = sizes[sizes >= MIN_PEOPLE]
    arms = sorted(shown.index, key=lambda arm: arm != study.roles.control)
    cells = baseline.assign(hidden=hidden)
    # A difference from a hidden control would give the control's value back.
    cells["standardised_difference"] = cells["standardised_difference"].mask(
        cells.groupby("variable")["hidden"].transform("first")
    )
    rows = {
        name: {cell.arm: cell for cell in group.itertuples()} for name, group in cells.groupby("variable", sort=False)
    }
    return render("cohort.html", study=study, arms=shown[arms].to_dict(), small_arms=len(sizes) - len(shown), rows=rows)
