"""Lab results and readings as numbers in the cohort's units, or the reason why they are not."""

import re
from enum import IntEnum

import ibis
import pandas as pd

from causal_phantom.cohort.definitions import Measurement
from causal_phantom.cohort.matching import Codebook
from causal_phantom.sources.events.vocabulary import as_text

RULES = {"factor": "float64", "shift": "float64", "low": "float64", "high": "float64", "part": "int8", "alone": "bool"}
_NUMBER = "[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9][0-9]?)?"
_PAIR = f"^({_NUMBER}) */ *({_NUMBER})$"
_AMBIGUOUS = "^[1-9][0-9]?[0-9]?,[0-9][0-9][0-9]$"
# Thousands are plain where a decimal mark follows, or where spaces set them apart.
_GROUPED = "^[1-9][0-9]?[0-9]?((,[0-9]{3})+[.][0-9]+|([.][0-9]{3})+,[0-9]+|([ \u00a0\u202f][0-9]{3})+([.,][0-9]+)?)$"
_BOUNDS = ("4171756", "4171754", "4172704", "4171755")  # OMOP's <, <=, > and >=: the number is a limit, not a result
_SAME_UNITS = {
    "10*-3.eq/l": "meq/l",
    "10*3/mm3": "10*3/ul",
    "10*6/mm3": "10*6/ul",
}


class Fault(IntEnum):
    NONE = 0
    NO_NUMBER = 1
    UNKNOWN_UNIT = 2
    IMPOSSIBLE = 3
    AMBIGUOUS = 4


def _plain_unit(unit: str) -> str:
    """The same for mm[Hg] and mmHg, for 10*3/uL and 10^3/µL, and for % and %{HbA1c}: UCUM's braces are remarks."""
    plain = re.sub(r"[\s\[\]]", "", unit).casefold().replace("\u03bc", "u").replace("^", "*")
    plain = re.sub(r"\.?\{[^}]*\}", "", plain) or plain  # a remark alone, such as {score}, is no missing unit
    return _SAME_UNITS.get(plain, plain)


def with_rules(matches: pd.DataFrame, codebook: Codebook, measurements: list[Measurement]) -> pd.DataFrame:
    """Beside each match, how to read its values. A factor of 0 marks an unknown unit."""
    units = codebook.units.map(_plain_unit)
    firsts = matches.index[[measurements[concept].part == 1 for concept in matches["concept"]]]
    rules = []
    for key, concept in matches["concept"].items():
        measurement = measurements[concept]
        known = {_plain_unit(unit): factor for unit, factor in measurement.units.items()}
        if not known:
            own = matches[matches["concept"] == concept]
            known = dict.fromkeys(own["rows"].groupby(units).sum().drop("", errors="ignore").nlargest(1).index, 1.0)
        factor = ({"": 1.0} | known).get(units[key], 0.0)
        alone = measurement.part != 2 or key not in firsts  # a lone 120 under a code for both pressures is systolic
        scale = factor if isinstance(factor, tuple) else (factor, 0.0)
        rules.append((*scale, *measurement.possible, measurement.part or 0, alone))
    return matches.assign(**pd.DataFrame(rules, matches.index, list(RULES)))


def _without_thousands(text: ibis.Value) -> ibis.Value:
    whole = text.re_replace("[.,][0-9]+$", "").re_replace("[^0-9]", "")
    return whole + text.re_extract("([.,][0-9]+)$", 1).fill_null("")


def read_results(rows: ibis.Table) -> dict[str, ibis.Value]:
    """`value`, `fault`, and flags for what had to be done. `rows` have their rules beside them."""
    texts = [rows[name] for name in ("value", "text") if name in rows.columns and rows[name].type().is_string()]
    number = ibis.null("float64") if rows.value.type().is_string() else rows.value.cast("float64")
    paired = ambiguous = ibis.literal(False)
    number = rows.alone.ifelse(number, None)
    if texts:
        text = ibis.coalesce(*(text.strip().nullif("") for text in texts))
        unread = number.isnull()
        paired = (unread & (rows.part > 0) & text.re_search(_PAIR)).fill_null(False)
        ambiguous = (unread & text.re_search(_AMBIGUOUS)).fill_null(False)
        digits = ibis.cases(
            (rows.alone & text.re_search(f"^{_NUMBER}$"), text),
            (paired & (rows.part == 1), text.re_extract(_PAIR, 1)),
            (paired, text.re_extract(_PAIR, 2)),
            (rows.alone & text.re_search(_GROUPED), _without_thousands(text)),
        )
        number = number.fill_null(digits.replace(",", ".").cast("float64"))
    if "operator_concept_id" in rows.columns:
        number = as_text(rows.operator_concept_id).isin(_BOUNDS).fill_null(False).ifelse(None, number)
    value = number * rows.factor + rows.shift
    fault = ibis.cases(
        (ambiguous, Fault.AMBIGUOUS.value),
        (number.isnull(), Fault.NO_NUMBER.value),
        (rows.factor == 0, Fault.UNKNOWN_UNIT.value),
        (value.between(rows.low, rows.high), Fault.NONE.value),
        else_=Fault.IMPOSSIBLE.value,
    )
    return {"value": value, "fault": fault, "paired": paired, "converted": (rows.factor != 1) & (rows.factor != 0)}
