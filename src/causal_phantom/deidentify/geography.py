"""ZIP codes cut to three digits, and area statistics that no longer point to one ZIP code."""

import numpy as np
import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.settings import DeidentifySettings

_WITHHELD = "000"


def first_three(zips: pd.Series, restricted: list[str]) -> pd.Series:
    """A ZIP code stored as a number gets its leading zeros back. What is no ZIP code is withheld."""
    numeric = pd.api.types.is_numeric_dtype(zips)
    digits = (
        (zips.round().astype("Int64") if numeric else zips)
        .astype("str")
        .str.strip()
        .str.replace(r"-\d{4}$", "", regex=True)
    )
    lengths = digits.str.len()
    full = digits.str.zfill(3 if lengths.max() <= 3 else 5).mask(lengths > 5, digits.str.zfill(9))
    prefix = full.str[:3].where(full.str.fullmatch(r"\d{3}|\d{5}|\d{9}"), _WITHHELD)
    return prefix.mask(prefix.isin([code.zfill(3) for code in restricted]), _WITHHELD).where(zips.notna())


def _pools(areas: pd.DataFrame, regions: pd.Series, fewest: int) -> pd.Series:
    """A pool for each area: at least `fewest` similar ones, from its own three-digit region if possible."""
    ranks = (areas.rank(pct=True) - 0.5).fillna(0).to_numpy()
    likeness = pd.Series(ranks @ np.linalg.svd(ranks - ranks.mean(0), full_matrices=False)[2][0], areas.index)
    regions = regions.where(regions.groupby(regions).transform("size") >= fewest, "")
    if 0 < (regions == "").sum() < fewest and (regions != "").any():
        regions = regions.mask(regions == regions[regions != ""].value_counts().idxmin(), "")
    within = likeness.groupby(regions)
    last = (within.transform("size") // fewest - 1).clip(lower=0)
    return regions + "/" + ((within.rank(method="first") - 1) // fewest).clip(upper=last).astype("str")


def coarsen_geography(
    table: pd.DataFrame, plan: ColumnPlan, settings: DeidentifySettings
) -> tuple[pd.DataFrame, Change]:
    zips, statistics = plan.meaning("zip"), plan.meaning("area_statistic")
    coarse = {name: first_three(table[name], settings.restricted_zips) for name in zips}
    outcomes = dict.fromkeys(zips, "cut to three digits")
    for key in zips[:1] or [""]:  # without a ZIP column, the statistics themselves tell the areas apart
        if not statistics:
            continue
        area = table.groupby([key, *statistics] if key else statistics, dropna=False, observed=True).ngroup()
        areas = table[statistics].astype(float).groupby(area).mean()
        regions = coarse[key].groupby(area).first().fillna("") if key else pd.Series("", areas.index)
        by_pool = areas.groupby(_pools(areas, regions, settings.fewest_zips))
        means = by_pool.transform("mean").where(by_pool.transform("count") >= settings.fewest_zips)
        for name in statistics:
            decimals = 2 - int(np.floor(np.log10(areas[name].abs().mean() or 1)))
            coarse[name] = area.map(means[name].round(decimals)).where(table[name].notna())
            outcomes[name] = f"averaged over at least {settings.fewest_zips} ZIP codes"
    change = Change(
        name="Geography",
        action="ZIP codes were cut to three digits (000 for thinly settled areas), and area statistics were averaged "
        f"over at least {settings.fewest_zips} ZIP codes.",
        cost="Neighbourhood effects are diluted, and rural areas cannot be told apart.",
        touched=table[list(coarse)].notna().any(axis=1).astype(bool),
        columns=outcomes,
    )
    return table.assign(**coarse), change
