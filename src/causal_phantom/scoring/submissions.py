"""A researcher's own estimates, checked and turned into effects."""

import logging
import re
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import PATIENT_ID
from causal_phantom.core.study import arm_labels
from causal_phantom.scoring.scores import HAZARD_RATIOS, Effect, Estimand

_COLUMNS = ["arm", "estimate", "lower", "upper", "estimand", "scenario", "replicate", "method", PATIENT_ID]
# The patterns match a name's letters and digits. They know only 95% intervals, which is what coverage is scored on.
_AROUND = r"(?:ci|cl|conf|confint|confidence|interval|bound|limit|asymp|95)*"
_OTHER_NAMES = {
    "lower": rf"{_AROUND}(?:lower|low|lo|lwr|lcl|lci|lb|ll){_AROUND}|l95(?:ci)?|cil|(?:x|q|ci)?0{{0,2}}25",
    "upper": rf"{_AROUND}(?:upper|high|hi|upr|ucl|uci|ub|ul){_AROUND}|u95(?:ci)?|ci[uh]|(?:x|q|ci)?0?975",
    PATIENT_ID: "patientid",
}
_HARMLESS = (
    r"(?:column|unnamed|x|level)?\d?|index|row(?:id|names?|number)?"  # row numbers
    r"|(?:robust)?se|std?(?:err|error|dev)?|standarderror|sd|var|variance|[ptz](?:val|value|stat)?|statistic|df"
    r"|ate|att|riskratio|rmstdifference|(?:conditional)?hazardratio"
    r"|n|n(?:treated|control|obs)|people|truth|(?:constant)?pehe|clipped|failure|seconds"  # a release's own tables
    r"|model|estimator|notes?|comments?|remarks?"
)
# An interval at another level, another scale, or a misspelt one of our columns.
_COULD_MATTER = r"ci|conf|interval|bound|lim|lo|up|hi|\d\d|%|level|scale|ratio|target|type|rep|scen|est|min|max|id$"

logger = logging.getLogger(__name__)


def as_table(estimates: Any) -> pd.DataFrame:
    """From a table, or from a mapping or Series of arm to estimate."""
    if isinstance(estimates, pd.Series) or (isinstance(estimates, Mapping) and "estimate" not in estimates):
        estimates = {"arm": list(estimates.keys()), "estimate": [value for _, value in estimates.items()]}
    if not isinstance(estimates, pd.DataFrame | Mapping):
        raise InputError(
            "Estimates must be a table with the columns arm and estimate, or a mapping of arm to estimate."
        )
    table = pd.DataFrame(estimates).rename(columns=lambda name: str(name).strip().lower())
    written, table = list(table), table.rename(columns=_known_name)
    for name in ("arm", "estimate"):
        if name not in table:
            raise InputError(f"The estimates have no column '{name}'. They may have: {', '.join(_COLUMNS)}.")
    _check_names(written)
    if ("lower" in table) != ("upper" in table):
        raise InputError("The estimates need both of the columns lower and upper, or neither.")
    table = (
        table.loc[:, table.columns.isin(_COLUMNS)].reindex(columns=_COLUMNS).set_axis(pd.RangeIndex(1, len(table) + 1))
    )
    for name in ("estimate", "lower", "upper", "replicate", PATIENT_ID):
        numbers = pd.to_numeric(table[name], errors="coerce")
        _refuse(numbers.isna() & table[name].notna(), f"'{name}' is not a number")
        table[name] = numbers.astype(float)
    table["estimand"] = table["estimand"].astype("str").fillna("ate").str.strip().str.lower()
    _refuse(table["arm"].isna(), "the arm is missing")
    table["method"] = arm_labels(table["method"]).str.strip().replace("", np.nan)
    _refuse(table["method"].isna() & table["method"].notna().any(), "the method is missing")
    known = get_args(Estimand)
    _refuse(~table["estimand"].isin(known), f"the estimand must be {', '.join(known[:-1])} or {known[-1]}")
    for ratio in ("risk_ratio", *HAZARD_RATIOS):
        _refuse((table["estimand"] == ratio) & table[PATIENT_ID].notna(), f"a {ratio} is not about one patient")
    _refuse(
        table["estimand"].isin(HAZARD_RATIOS) & ((table["estimate"] <= 0) | (table["lower"] < 0)),
        "a hazard ratio is above zero. Give the ratio, not its logarithm",
    )
    _refuse(table["lower"] > table["upper"], "lower is above upper")
    return table.assign(arm=arm_labels(table["arm"]))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def _known_name(name: str) -> str:
    return next((known for known, others in _OTHER_NAMES.items() if re.fullmatch(others, _letters(name))), name)


def _check_names(written: list[str]) -> None:
    """A column that is passed over could be an interval, or say that the estimates are of something else."""
    for known in _COLUMNS:
        if len(same := [name for name in written if _known_name(name) == known]) > 1:
            raise InputError(f"The estimates give {known} twice, as '{same[0]}' and '{same[1]}'. Keep one.")
    unknown = [
        name for name in written if _known_name(name) not in _COLUMNS and not re.fullmatch(_HARMLESS, _letters(name))
    ]
    if telling := [name for name in unknown if re.search(_COULD_MATTER, name)]:
        raise InputError(
            f"The estimates have columns that would not be scored: {', '.join(map(repr, telling))}. Remove them, or "
            f"rename them to one of: {', '.join(_COLUMNS)}."
        )
    if unknown:
        logger.warning("These columns of the estimates are not scored: %s.", ", ".join(unknown))


def _refuse(rows: pd.Series, fault: str) -> None:
    if rows.any():
        raise InputError(f"Row {rows.idxmax()} of the estimates: {fault}.")


def effects_from_table(table: pd.DataFrame, arms: list[str], patient_ids: pd.Series) -> list[Effect]:
    """One effect for each arm and estimand. Rows with a patient_id are effects for single patients."""
    # Spreadsheet-safe CSV files put an apostrophe before some arms.
    spellings = {prefix + arm.casefold(): arm for arm in arms for prefix in ("", "'")} | {arm: arm for arm in arms}
    named = table["arm"].map(spellings).fillna(table["arm"].str.strip().str.casefold().map(spellings))
    if named.isna().any():
        raise InputError(
            f"The estimates name an unknown arm, '{table['arm'][named.isna()].iloc[0]}'. The arms are: "
            f"{', '.join(arms[1:])}."
        )
    no_effect = table["estimand"].str.endswith("_ratio").astype(float)
    _refuse(
        (named == arms[0]) & (table["estimate"].fillna(0) != 0) & (table["estimate"] != no_effect),
        f"'{arms[0]}' is the control, whose effect is zero",
    )
    table = table.assign(arm=named)[named != arms[0]]
    _refuse(
        table.duplicated(["arm", "estimand", PATIENT_ID]),
        "it repeats an earlier row's arm. To score several methods, name each in a column 'method'",
    )
    if absent := [arm for arm in arms[1:] if arm not in set(table["arm"])]:
        raise InputError(
            f"The estimates lack the arm {', '.join(map(repr, absent))}. Give an empty estimate where a fit failed."
        )

    effects = []
    for (arm, estimand), group in table.groupby(["arm", "estimand"], sort=False):
        average, single = group[group[PATIENT_ID].isna()], group[group[PATIENT_ID].notna()]
        if estimand == "ato" and single.empty:
            _refuse(group["arm"].notna(), "an ato needs a row for each patient_id, to say whom it is about")
        effect = Effect(str(arm), estimand=estimand, from_individual=average.empty)
        if len(single):
            rows = pd.Index(patient_ids).get_indexer(single[PATIENT_ID])
            _refuse(pd.Series(rows < 0, single.index), "no patient has this patient_id")
            individual = single["estimate"].to_numpy()
            effect = effect._replace(estimate=np.mean(individual), rows=rows, individual=individual)
        if len(average):
            effect = effect._replace(**average[["estimate", "lower", "upper"]].iloc[0].to_dict())
        effects.append(effect)
    return effects
