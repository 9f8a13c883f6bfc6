"""ZIP codes cut to three digits, and area statistics that are no finer than that."""

import numpy as np
import pandas as pd

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.small_cells import OTHER
from causal_phantom.deidentify.decision import Change
from causal_phantom.deidentify.settings import DeidentifySettings

_WITHHELD = "000"
_MOST_POOLS_WITHOUT_ZIPS = 5


def _digits(zips: pd.Series) -> pd.Series:
    """Three, five or nine. A ZIP code stored as a number gets its leading zeros back. What is none becomes a gap."""
    numeric = pd.api.types.is_numeric_dtype(zips)
    digits = (
        (zips.round().astype("Int64") if numeric else zips)
        .astype("str")
        .str.strip()
        .str.replace(r"-\d{4}$", "", regex=True)
    )
    lengths = digits.str.len()
    full = digits.str.zfill(3 if lengths.max() <= 3 else 5).mask(lengths > 5, digits.str.zfill(9))
    return full.where(full.str.fullmatch(r"\d{3}|\d{5}|\d{9}"))


def first_three(zips: pd.Series, restricted: list[str]) -> pd.Series:
    prefix = _digits(zips).str[:3].fillna(_WITHHELD)
    return prefix.mask(prefix.isin([code.zfill(3) for code in restricted]), _WITHHELD).where(zips.notna())


def _pools(areas: pd.DataFrame, regions: pd.Series, fewest: int) -> pd.Series:
    """A pool for each region. One with under `fewest` areas joins similar ones, and none is ever divided."""
    ranks = (areas.rank(pct=True) - 0.5).fillna(0).to_numpy()
    likeness = pd.Series(ranks @ np.linalg.svd(ranks - ranks.mean(0), full_matrices=False)[2][0], areas.index)
    ordered = likeness.groupby(regions).agg(["mean", "size"]).sort_values("mean", kind="stable")["size"]
    pools = pd.Series(np.arange(len(ordered)), ordered.index)
    waiting, held, last_full = [], 0, None
    for region, size in ordered[ordered < fewest].items():
        waiting.append(region)
        held += size
        if held >= fewest:
            pools.loc[waiting] = last_full = pools[region]
            waiting, held = [], 0
    if waiting:
        large = ordered[ordered >= fewest]
        pools.loc[waiting] = last_full if last_full is not None else pools[large.idxmin()] if len(large) else 0
    return pools


def _averaged(statistics: pd.DataFrame, zips: pd.Series | None, regions: pd.Series | None, fewest: int) -> pd.DataFrame:
    """One profile for each region. A gap is filled too, since it would tell one ZIP code from its neighbours."""
    # Where there is no full ZIP code, the statistics themselves tell the areas apart.
    area = statistics.groupby(list(statistics), dropna=False).ngroup()
    if zips is None or regions is None:
        regions, least = area, max(fewest, -(-area.nunique() // _MOST_POOLS_WITHOUT_ZIPS))
    else:
        digits = _digits(zips)
        area, least = digits.str[:5].where(digits.str.len() > 3, regions + "/" + area.astype("str")), fewest
    areas, region_of = statistics.groupby(area).mean(), regions.groupby(area).first()
    pools = _pools(areas, region_of, least)
    by_pool = areas.groupby(region_of.map(pools))
    means = by_pool.mean().where(by_pool.count() >= fewest)
    decimals = {name: 2 - int(np.floor(np.log10(size))) for name, size in areas.abs().mean().items() if size > 0}
    return means.round(decimals).reindex(regions.map(pools)).set_axis(statistics.index)


def _as_released(prefixes: pd.Series, people: pd.Series, settings: DeidentifySettings) -> pd.Series:
    """Prefixes that few people have will be released as one, so their statistics must not part them again."""
    rare = people.groupby(prefixes).transform("nunique") < settings.fewest_people
    return prefixes.mask(rare, OTHER).fillna("")


def coarsen_geography(
    table: pd.DataFrame, people: pd.Series, plan: ColumnPlan, settings: DeidentifySettings
) -> tuple[pd.DataFrame, Change]:
    """`people` says whose each row is."""
    zips, statistics = plan.meaning("zip"), plan.meaning("area_statistic")
    coarse = {name: first_three(table[name], settings.restricted_zips) for name in zips}
    outcomes = dict.fromkeys(zips, "cut to three digits")
    # Of a home's and a clinic's ZIP code, a statistic describes the one within which it varies least.
    described = {
        name: min(zips, key=lambda key: table.groupby(key)[name].nunique().clip(lower=1).mean(), default=None)
        for name in (statistics if len(table) else [])
    }
    for key in dict.fromkeys(described.values()):
        columns = table[[name for name in described if described[name] == key]].astype(float)
        codes, regions = (table[key], _as_released(coarse[key], people, settings)) if key else (None, None)
        coarse |= dict(_averaged(columns, codes, regions, settings.fewest_zips).items())
    outcomes |= dict.fromkeys(statistics, f"averaged over at least {settings.fewest_zips} ZIP codes")
    change = Change(
        name="Geography",
        action="ZIP codes were cut to three digits (000 for thinly settled areas). Area statistics have one value "
        f"for each such area, averaged over at least {settings.fewest_zips} ZIP codes.",
        cost="Neighbourhood effects are diluted, and rural areas cannot be told apart.",
        touched=table[list(coarse)].notna().any(axis=1).astype(bool),
        columns=outcomes,
    )
    return table.assign(**coarse), change
