"""The page on which a data engineer checks a cohort."""

import pandas as pd

from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.core.study import Study, code_set_totals, drugs_of_controls
from causal_phantom.reports.rendering import render

_MOST_VARIABLES = 300
_MOST_DRUGS = 20


def cohort_page(study: Study, sizes: pd.Series, baseline: pd.DataFrame) -> str:
    """`sizes` are those of the arms, which are shown in the order of the baseline table."""
    cells = baseline.assign(hidden=_too_few(baseline))
    # A difference from a hidden control would give the control's value back.
    control_hidden = cells.groupby("variable")["hidden"].transform("first")
    cells["standardised_difference"] = cells["standardised_difference"].mask(control_hidden)
    sizes_of_differences = cells["standardised_difference"].mask(cells["hidden"]).abs().fillna(0)
    largest = sizes_of_differences.groupby(cells["variable"], sort=False).max()
    cells = cells[cells["variable"].isin(largest.nlargest(_MOST_VARIABLES).index)]
    rows = {
        name: {cell.arm: cell for cell in group.itertuples()} for name, group in cells.groupby("variable", sort=False)
    }
    shown = {arm: sizes[arm] for arm in baseline["arm"].unique() if sizes[arm] >= MIN_PEOPLE}
    small_arms, not_shown = (sizes < MIN_PEOPLE).sum(), len(largest) - len(rows)
    code_sets = {
        table: list(sets.itertuples()) for table, sets in code_set_totals(study.codes).groupby("table", sort=False)
    }
    return render(
        "cohort.html",
        study=study,
        arms=shown,
        small_arms=small_arms,
        rows=rows,
        not_shown=not_shown,
        code_sets=code_sets,
        drugs_of_controls=drugs_of_controls(study.codes)[:_MOST_DRUGS],
    )


def _too_few(baseline: pd.DataFrame) -> pd.Series:
    """The cells that would describe under 11 people: by their own count, or by either side of a share."""
    holders = baseline["mean"] * baseline["people"]
    rarer = pd.concat([holders, baseline["people"] - holders], axis=1).min(axis=1).round()
    return (baseline["people"] < MIN_PEOPLE) | (baseline["is_share"] & (rarer > 0) & (rarer < MIN_PEOPLE))
