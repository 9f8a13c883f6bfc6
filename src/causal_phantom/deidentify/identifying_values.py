"""What a column's values look like, whatever it is called."""

import numpy as np
import pandas as pd

from causal_phantom.core.small_cells import MIN_PEOPLE

_PATTERNS = {
    "email addresses": r"[\w.+-]+@[\w-]+\.[\w.]+",
    "social security numbers": r"\b\d{3}-\d\d-\d{4}\b",
    "phone numbers": r"(?:\(\d{3}\) ?|\b\d{3}[-. ])\d{3}[-. ]\d{4}\b|\+\d[\d -]{8,}",
    "web addresses": r"https?://|\bwww\.",
    "IP addresses": r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
    "street addresses": r"(?i)^\d+ [\w .]+ (?:st|street|ave|avenue|rd|road|lane|ln|drive|blvd|way)\b",
    "dates": r"\b\d{4}[-/]\d\d?[-/]\d\d?|\b\d\d?[-/.]\d\d?[-/.]\d{4}\b",
}
_DIAGNOSIS = r"[A-Z]\d[\dA-Z](?:\.?[\dA-Z]{1,3})?|\d{2,3}\.\d\d?|\d{1,3}|\d{3,5}-\d"
# Among the commonest given names and surnames in the United States, less those that are also words.
_COMMON_NAMES = set(
    "james john robert michael william david richard joseph thomas charles daniel matthew anthony paul steven "
    "andrew kevin brian george jose carlos mary patricia jennifer linda elizabeth barbara susan jessica sarah "
    "karen nancy lisa margaret sandra ashley emily maria anna laura emma smith johnson williams jones garcia "
    "miller davis rodriguez martinez hernandez lopez gonzalez wilson anderson taylor moore jackson martin lee "
    "perez thompson harris sanchez clark lewis robinson nguyen patel kim chen wang".split()
)


def identifying_content(values: pd.Series) -> str | None:
    """The kind of identifier that these values, none of them missing, appear to be."""
    if pd.api.types.is_bool_dtype(values) or values.dtype.kind in "mM":
        return None
    if pd.api.types.is_numeric_dtype(values):
        return "near-unique codes" if _are_codes(values.to_numpy(float)) else None
    counts = values.astype("str").value_counts()
    text = counts.index.to_series(index=range(len(counts)))

    def share(matches: pd.Series) -> float:
        return float(counts.to_numpy() @ matches.to_numpy(float) / counts.sum())

    # A stray phone number among real categories is a rare category, and is pooled as one.
    for kind, pattern in _PATTERNS.items():
        if share(text.str.contains(pattern)) >= 0.2:
            return kind
    rare = share(counts < MIN_PEOPLE)
    if len(counts) >= MIN_PEOPLE:
        if share(text.str.casefold().str.split(r"[ ,]+").map(lambda parts: not _COMMON_NAMES.isdisjoint(parts))) >= 0.1:
            return "names"
        if rare >= 0.2 and share(text.str.count(" ") >= 5) >= 0.5:
            return "free text"
        if rare >= 0.5 and len(counts) >= 0.2 * len(values) and share(text.str.fullmatch(_DIAGNOSIS)) < 0.9:
            return "names, free text or near-unique codes"
    return None


def _are_codes(numbers: np.ndarray) -> bool:
    """Measurements collide and bunch. Codes are handed out so that they do not."""
    distinct = np.unique(numbers)
    if len(distinct) < max(MIN_PEOPLE, 0.9 * len(numbers)) or (distinct % 1 != 0).any() or distinct[0] < 0:
        return False
    # By the birthday problem, from the usual spacing between neighbouring values.
    step = np.gcd.reduce(np.diff(distinct.clip(max=2.0**62)).astype(np.int64)) or 1
    expected_ties = np.mean(np.diff(distinct) <= step) * len(distinct) / 2
    if len(numbers) - len(distinct) <= expected_ties / 5 - 1:
        return True
    low, typical, high = np.quantile(distinct, [0.05, 0.5, 0.95])
    even = np.linspace(distinct[0], distinct[-1], len(distinct))
    flat = np.abs(distinct - even).max() <= (0.05 + 1 / np.sqrt(len(distinct))) * (distinct[-1] - distinct[0])
    same_length = len(str(int(low))) == len(str(int(high))) >= 7
    return bool(step == 1 and ((typical >= 10_000 and flat) or same_length))
