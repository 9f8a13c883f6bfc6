"""The rule of 11, and how counts of real people are written in reports."""

from typing import Protocol

MIN_PEOPLE = 11
"""Nothing held by fewer people is reproduced or reported."""

OTHER = "Other"
"""The level that rare values are pooled into."""

FEW = f"fewer than {MIN_PEOPLE}"


class Share(Protocol):
    value: float
    count: int | None


def public_count(count: int, nearest: int = 10) -> str:
    """Every count is rounded, not only the small ones, so that no subtraction gives a small one back."""
    if count < MIN_PEOPLE:
        return FEW if count else "0"
    return f"about {max(round(count / nearest), 1) * nearest:,}"


def is_few(share: Share) -> bool:
    return share.count is not None and 0 < share.count < MIN_PEOPLE


def public_share(share: Share) -> str:
    return FEW if is_few(share) else f"{share.value:.1%}"
