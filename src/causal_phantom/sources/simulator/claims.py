"""Simulated people as the event tables of an insurer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causal_phantom.core.seeds import stream
from causal_phantom.sources.simulator.labs import simulate_labs
from causal_phantom.sources.simulator.population import CONDITIONS, RACES, simulate_areas, simulate_people
from causal_phantom.sources.simulator.prescribing import DRUGS, UNTREATED, choose_drugs, effects_of, untreated_change

_CHUNK = 100_000
_SYSTOLIC = "8480-6"
_FIRST_VISIT = np.datetime64("2016-01-01")
_COMBINATION_PILL = "lisinopril / hydrochlorothiazide"
_STATIN = "atorvastatin"


def simulate_claims(patients: int, seed: int) -> Iterator[dict[str, pd.DataFrame]]:
    """The tables, 100,000 people at a time, so that memory does not grow with their number."""
    areas = simulate_areas(stream(seed, "areas"))
    yield {"areas": areas}
    for start in range(0, patients, _CHUNK):
        yield _Claims(start, min(_CHUNK, patients - start), areas, stream(seed, "claims", start)).tables()


class _Claims:
    """Every day is counted from the person's own qualifying visit."""

    def __init__(self, start: int, count: int, areas: pd.DataFrame, rng: np.random.Generator) -> None:
        self.rng, self.count = rng, count
        self.people = simulate_people(count, areas, rng)
        self.ids = np.arange(start + 1, start + count + 1)
        self.visit = _FIRST_VISIT + rng.integers(0, 1450, count)
        self.enrolled = -rng.integers(250, 1200, count)
        self.prior = choose_drugs(self.people, rng)
        self.drug = choose_drugs(self.people, rng, self.prior)
        combined = (self.drug != UNTREATED) & (rng.random(count) < 0.12 + 0.004 * (self.people["sbp"].to_numpy() - 148))
        self.one_pill = combined & self._chance(0.4)
        self.second = np.where(
            combined & ~self.one_pill, (self.drug + rng.integers(1, 5, count)) % len(DRUGS), UNTREATED
        )

    def _chance(self, share: float) -> np.ndarray:
        return self.rng.random(self.count) < share

    def _days(self, first: int, last: int) -> np.ndarray:
        return self.rng.integers(first, last + 1, self.count)

    def _dates(self, days: np.ndarray | int) -> np.ndarray:
        return (self.visit + days).astype("datetime64[s]")

    def _events(
        self, rows: np.ndarray, days: np.ndarray | int, code: np.ndarray | str, **more: np.ndarray
    ) -> pd.DataFrame:
        columns = {"patient_id": self.ids, "date": self._dates(np.maximum(days, self.enrolled)), **more}
        codes = code if isinstance(code, str) else code[rows]
        return (
            pd.DataFrame({name: values[rows] for name, values in columns.items()})
            .assign(code=codes)
            .astype({"code": "str"})
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        people = self.people
        patients = {
            "patient_id": self.ids,
            "birth_date": self._dates(-(people["age"].to_numpy() * 365.25).astype(int) - self._days(3, 360)),
            "death_date": pd.Series(self._dates(self._days(20, 700))).where(self._chance(0.015)),
            "sex": np.where(people["female"], "female", "male"),
            "race": np.array(RACES)[people["race"]],
            "ethnicity": np.where(people["hispanic"], "hispanic", "not hispanic"),
            "zip": people["zip"],
        }
        enrolment = {
            "patient_id": self.ids,
            "start": self._dates(self.enrolled),
            "end": self._dates(self._days(60, 1100)),
        }
        events = {"diagnoses": self._diagnoses(), "fills": self._fills(), "labs": self._labs()}
        tables = {name: pd.concat(parts, ignore_index=True) for name, parts in events.items()}
        return {"patients": pd.DataFrame(patients), "enrolment": pd.DataFrame(enrolment), **tables}

    def _diagnoses(self) -> Iterator[pd.DataFrame]:
        codes = self.rng.choice(["I10", "I11.9", "I12.9", "I13.10"], self.count, p=[0.91, 0.04, 0.04, 0.01])
        yield self._events(self._chance(0.92), self._days(-400, 0) * self._chance(0.6), codes)
        for name, (code, *_) in CONDITIONS.items():
            yield self._events(self.people[name].to_numpy(), self._days(-700, 0), code)
        yield self._events(self.people["pregnant"].to_numpy(), self._days(-200, 0), "Z34.90")
        yield self._events(self._chance(0.4), self._days(-400, 300), "J06.9")
        yield self._events(self._chance(0.02), self._days(1, 300), "E11.9")  # too late to be a covariate

    def _fills(self) -> Iterator[pd.DataFrame]:
        products = np.array([f"{name} oral tablet" for name in (*DRUGS, _COMBINATION_PILL)], object)
        yield self._events(self.prior != UNTREATED, self._days(-300, -20), products[self.prior])
        current = products[np.where(self.one_pill, len(DRUGS), self.drug)]
        treated, first, refills = self.drug != UNTREATED, self._days(0, 14), self.rng.binomial(6, 0.6, self.count)
        for refill in range(7):
            yield self._events(treated & (refills >= refill), first + 30 * refill, current)
        yield self._events(self.second != UNTREATED, self._days(0, 30), products[self.second])
        # A later switch, after every follow-up reading, so that it cannot blur the planted effect.
        yield self._events(self._chance(0.08), self._days(240, 365), products[self._days(0, len(DRUGS) - 1)])
        yield self._events(self._chance(0.3), self._days(-200, 200), f"{_STATIN} oral tablet")

    def _labs(self) -> Iterator[pd.DataFrame]:
        before, everyone = self.people["sbp"].to_numpy(), np.ones(self.count, bool)
        effect = effects_of(self.drug) + effects_of(self.second) - 6 * self.one_pill
        after = (before + untreated_change(self.people, self.rng) + effect).round()
        yield self._events(everyone, self.enrolled + self._days(0, 200), _SYSTOLIC, value=before + self._days(-15, 10))
        yield self._events(everyone, 0, _SYSTOLIC, value=before)
        yield self._events(
            self._chance(0.93), 31 + self.rng.binomial(200, self.rng.beta(3, 7, self.count)), _SYSTOLIC, value=after
        )
        for code, (values, days) in simulate_labs(self.people, self.rng).items():
            yield self._events(~np.isnan(values), days, code, value=values)
