"""What has been spent on one cohort, over all its releases.

The user names the file. A hash of the rows would start a new account whenever one row changed.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import BaseModel, NonNegativeFloat, ValidationError

from causal_phantom.core.errors import InputError
from causal_phantom.privacy_budget.accounting import THRESHOLD_SHARE, Charge, epsilon_of, rho_for
from causal_phantom.privacy_budget.settings import SpendingSettings

logger = logging.getLogger(__name__)

LEDGER_FORMAT = 1


class Entry(BaseModel):
    day: date
    use: str
    rho: NonNegativeFloat
    delta: NonNegativeFloat
    """What noisy thresholds spent."""


class Ledger(BaseModel):
    format: int
    delta: float
    """The total is stated at this, which is that of the first entry."""
    lifetime_epsilon: float | None = None
    entries: list[Entry] = []

    @classmethod
    def read(cls, path: Path, settings: SpendingSettings) -> Self:
        try:
            ledger = cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            ledger = cls(format=LEDGER_FORMAT, delta=settings.delta)
        except ValidationError:
            raise InputError(f"'{path}' is not a privacy ledger, or is damaged. Nothing was spent.") from None
        if ledger.format > LEDGER_FORMAT:
            raise InputError(f"The ledger '{path}' is of a later version. Upgrade causal-phantom to open it.")
        kept, given = ledger.lifetime_epsilon, settings.lifetime_epsilon
        if kept and given and given > kept:
            raise InputError(f"The ledger '{path}' has a lifetime limit of ε = {kept:g}, which a setting cannot raise.")
        return ledger.model_copy(update={"lifetime_epsilon": given or kept})

    def epsilon(self, more_rho: float = 0.0, more_delta: float = 0.0) -> float:
        rho = more_rho + sum(entry.rho for entry in self.entries)
        return epsilon_of(rho, self.delta - more_delta - sum(entry.delta for entry in self.entries))


def check_room(settings: SpendingSettings, fits: int = 1, advice: str = "") -> None:
    """Refuses if so many fits, each with the whole of `settings.epsilon`, would pass the lifetime limit."""
    if settings.ledger is None or settings.epsilon is None:
        return
    ledger = Ledger.read(Path(settings.ledger), settings)
    after = ledger.epsilon(fits * rho_for(settings.epsilon, settings.delta), fits * THRESHOLD_SHARE * settings.delta)
    if ledger.lifetime_epsilon and after > ledger.lifetime_epsilon:
        raise InputError(
            f"The ledger '{settings.ledger}' stands at ε = {ledger.epsilon():.3g}, and this would take it to "
            f"{after:.3g}, past its lifetime limit of {ledger.lifetime_epsilon:g}. Nothing was spent. {advice}".strip()
        )


def refuse_unbounded(settings: SpendingSettings) -> None:
    """A release without the guarantee has no epsilon that a ledger could add."""
    if settings.ledger is not None:
        raise InputError(
            "privacy.ledger is set, but this release would have no differential privacy, so its cost has no bound. "
            "Give --epsilon (privacy.epsilon), or name no ledger."
        )


@contextmanager
def spending(settings: SpendingSettings, use: str) -> Iterator[list[Charge]]:
    """The charges that are put in the list are entered on leaving, also by an error, whose message has been paid for.

    A process that is killed inside has shown and saved no answer, so it has spent nothing.
    """
    charges: list[Charge] = []
    if settings.ledger is None:
        yield charges
        return
    path = Path(settings.ledger)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        check_room(settings)
        ledger = Ledger.read(path, settings)
        try:
            yield charges
        finally:
            if charges:
                rho, delta = sum(charge.rho for charge in charges), sum(charge.delta for charge in charges)
                ledger.entries.append(Entry(day=date.today(), use=use, rho=rho, delta=delta))
                _write(ledger, path)


def _write(ledger: Ledger, path: Path) -> None:
    unfinished = path.with_name(f"{path.name}.part")
    unfinished.write_text(ledger.model_dump_json(indent=2), encoding="utf-8")
    unfinished.replace(path)
    limit = f", of a lifetime limit of {ledger.lifetime_epsilon:g}" if ledger.lifetime_epsilon else ""
    logger.info("The ledger now stands at ε = %.3g with δ = %g%s.", ledger.epsilon(), ledger.delta, limit)
