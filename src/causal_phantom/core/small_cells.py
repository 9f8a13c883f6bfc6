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


def public_split(training: int, holdout: int) -> tuple[int, int]:
    """Both from the cohort's size as reports round it. Rounded each alone, the three would narrow it down."""
    total, percent = max(round((training + holdout) / 20), 1) * 20, 100 * training // (training + holdout)
    rounded = max(round(total * percent / 1000), 1) * 10
    return rounded, total - rounded


def is_few(share: Share) -> bool:
    return share.count is not None and 0 < share.count < MIN_PEOPLE


def _all_but_few(share: Share) -> bool:
    """A share of 99.8% gives a small count back, as one of 0.2% does."""
    return bool(share.count and 0 < round(share.count / share.value) - share.count < MIN_PEOPLE)


def is_hidden(share: Share) -> bool:
    return is_few(share) or _all_but_few(share)


def public_share(share: Share) -> str:
    return FEW if is_few(share) else f"all but {FEW}" if _all_but_few(share) else f"{share.value:.1%}"
