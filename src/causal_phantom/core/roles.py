"""What each column is for."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Self

from pydantic import PositiveFloat, model_validator

from causal_phantom.core.errors import InputError
from causal_phantom.core.settings import Settings

PATIENT_ID = "patient_id"


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column that a user means by `name`, whatever its letter case."""
    columns = list(columns)
    by_folded = {column.strip().casefold(): column for column in columns}
    folded = name.strip().casefold()
    if name in columns or folded in by_folded:
        return name if name in columns else by_folded[folded]
    close = get_close_matches(folded, by_folded, n=1)
    raise InputError(
        f"The table has no column '{name}'." + (f" Did you mean '{by_folded[close[0]]}'?" if close else "")
    )


class Roles(Settings):
    """What each column is for. A column that is not named here is a covariate."""

    treatment: str
    control: str
    outcome: str
    event: str | None = None
    """Makes the outcome a follow-up time. In a cohort it holds 0 (censored), 1 (the event) or 2 (a competing one)."""
    event_level: str | None = None
    """The level of `event`, or of a two-level outcome, that means that the event happened."""
    horizon: PositiveFloat | None = None
    """The time at which risks are compared, in the outcome's units."""
    baseline: str | None = None
    id: str | None = None
    identifiers: list[str] = []
    post_treatment: list[str] = []
    carried: list[str] = []
    drop: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _event_is_post_treatment_anyway(cls, given: Any) -> Any:
        """So that --event can name a column that was set aside as post-treatment."""
        if isinstance(given, dict) and isinstance(later := given.get("post_treatment"), list):
            return given | {"post_treatment": [name for name in later if name != given.get("event")]}
        return given

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        named = self.named_columns()
        for column in named:
            if named.count(column) > 1:
                raise ValueError(f"column '{column}' has more than one role")
        return self

    def named_columns(self) -> list[str]:
        single = [self.treatment, self.outcome, self.event, self.baseline, self.id]
        return [*filter(None, single), *self.identifiers, *self.post_treatment, *self.carried, *self.drop]

    def outcome_columns(self) -> list[str]:
        """What the outcome network makes, and the generator never sees."""
        return [self.outcome, *filter(None, [self.event])]

    def renamed(self, names: Mapping[str, str]) -> Self:
        changes: dict[str, Any] = {}
        for role, value in self.model_dump(exclude={"control", "event_level", "horizon"}, exclude_none=True).items():
            changes[role] = names.get(value, value) if isinstance(value, str) else [names.get(v, v) for v in value]
        return self.model_copy(update=changes)

    def covariates(self, columns: Iterable[str]) -> list[str]:
        """The adjustment set, which is also all that the outcome network sees."""
        others = {*self.named_columns(), PATIENT_ID} - {self.baseline}
        return [column for column in columns if column not in others]

    def dropping(self, names: Iterable[str], columns: Iterable[str]) -> Self:
        columns = list(columns)
        dropped = list(dict.fromkeys(find_column(name, columns) for name in names))
        if taken := [name for name in dropped if name in self.named_columns()]:
            raise InputError(f"The column '{taken[0]}' has a role in the study, so it cannot be dropped.")
        return self.model_copy(update={"drop": [*self.drop, *dropped]})

    def role_of(self, column: str) -> str:
        groups: dict[str, Sequence[str | None]] = {
            "treatment": [self.treatment],
            "outcome": [self.outcome],
            "event": [self.event],
            "identifier": [self.id, PATIENT_ID, *self.identifiers],
            "post-treatment": self.post_treatment,
            "carried": self.carried,
            "dropped": self.drop,
        }
        return next((role for role, members in groups.items() if column in members), "covariate")
