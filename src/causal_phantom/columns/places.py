"""ZIP codes, the statistics of their areas, and other places smaller than a state."""

import numpy as np
import pandas as pd

from causal_phantom.columns import names
from causal_phantom.columns.finding import Finding, suspected_identifier
from causal_phantom.columns.values import Values
from causal_phantom.core.small_cells import MIN_PEOPLE

_PLAINLY_PLACES = frozenset(
    "address addr city town county village borough municipality suburb fips geocode lsoa".split()
)
_PLACES = _PLAINLY_PLACES | set("street precinct tract neighborhood neighbourhood district parish geoid msoa".split())
_COORDINATES = frozenset("latitude longitude lat lon lng long".split())
_BESIDE = names.QUALIFIERS | names.SITE | {"birth", "origin", "gps"}
# Such values describe a place without naming it.
_DESCRIPTIONS = (
    r"(?i)^(?:yes|no|y|n|true|false|unknown|other|none)$"
    r"|urban|rural|metro|\b(?:small|medium|large|low|high|middle|north|south|east|west|inner|outer)$"
)
_POSTCODES = r"^(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)$"
_AREA_ROWS = 20_000


def zip_finding(values: Values) -> Finding | None:
    text = values.stored_as == "text"
    if text and values.share_matching(r"^\d{5}-\d{4}$") >= 0.2:
        return Finding("zip", "its values look like ZIP+4 codes")
    if text and values.share_matching(_POSTCODES) >= 0.2:
        return Finding("identifier", "its values look like postcodes")
    if not names.mentions(values.name, names.ZIP) or names.mentions(values.name, names.QUANTITY | {"index"}):
        return None
    if (
        values.share_matching(r"^\d{3,9}(?:-\d{4}|\.0)?$") >= 0.8
        if text
        else values.whole and values.distinct[-1] > 100
    ):
        return Finding("zip", "its name and values suggest ZIP codes")
    if text and values.share_matching(r"\d") >= 0.5 and names.says_only(values.name, names.ZIP, _BESIDE | _PLACES):
        return Finding("identifier", "its name suggests postcodes, but they are no ZIP codes")
    return None


def place_finding(values: Values) -> Finding | None:
    name = values.name
    if values.stored_as == "number":
        on_earth = not values.whole and np.abs(values.distinct).max() <= 180
        if on_earth and names.says_only(name, _COORDINATES, _BESIDE):
            return Finding("identifier", "its name and values suggest map coordinates")
        numbered = values.levels > 5 or values.distinct[-1] >= 1000
        named = names.says_only(name, _PLACES, _BESIDE) and numbered
    elif values.share_matching(_DESCRIPTIONS) >= 0.8:
        return None
    else:
        named = names.says_only(name, _PLACES, _BESIDE)
        proper_nouns = values.levels >= 4 and values.share_matching(r"^[A-Z]") >= 0.8
        # A birthplace is often a state or a country. A town comes with its state, or in far more kinds.
        finer_than_a_state = values.share_matching(r",|  ") >= 0.5 or values.levels > 60
        born_in_a_town = names.mentions(name, {"birthplace"}) and finer_than_a_state
        if not named and proper_nouns and (born_in_a_town or names.mentions(name, _PLAINLY_PLACES)):
            return suspected_identifier(name, "its name mentions a place, and its values may name some")
    return Finding("identifier", "its name suggests a place smaller than a state") if named else None


def area_statistics(table: pd.DataFrame, zip_column: str, candidates: list[str]) -> list[str]:
    """The numeric columns with one value for each ZIP code, where enough people share codes to show it."""
    areas = pd.factorize(table[zip_column])[0]
    rows = np.argsort(areas, kind="stable")
    rows = rows[areas[rows] >= 0]
    neighbours = areas[rows[1:]] == areas[rows[:-1]]
    step = -(-int(neighbours.sum()) // _AREA_ROWS) or 1
    first, second = rows[1:][neighbours][::step], rows[:-1][neighbours][::step]
    if len(first) < MIN_PEOPLE:
        return []
    found = []
    for name in candidates:
        numbers = table[name].to_numpy(float, na_value=np.nan)
        known = ~np.isnan(numbers[first] + numbers[second])
        constant = (numbers[first] == numbers[second])[known].all()
        if known.mean() > 0.25 and constant and len(np.unique(numbers[first][known])) > 2:
            found.append(name)
    return found
