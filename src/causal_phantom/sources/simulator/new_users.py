"""Simulated claims of people who start one of three painkillers, with planted hazard ratios of bleeding.

The drug and every hazard depend only on age, sex and what the claims of the year before record. So adjustment can
recover the planted ratios. They are invented, and say nothing about the real drugs.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from causal_phantom.core.seeds import draw_levels, stream

HAZARD_RATIOS = {"diclofenac": 1.0, "celecoxib": 0.6, "naproxen": 1.5}
"""Of a first bleed, between people with the same history. They last after the last fill."""


class Record(NamedTuple):
    table: str
    code: str
    name: str


class Confounder(NamedTuple):
    record: Record
    log_odds: float
    """Of having it, at age 60."""
    channelling: float
    """How far it moves the log-odds towards celecoxib and away from naproxen."""
    log_hazard: float


CONFOUNDERS = [
    Confounder(Record("diagnoses", "K25.9", "gastric ulcer"), -2.2, 1.2, 1.1),
    Confounder(Record("diagnoses", "K21.9", "reflux disease"), -1.2, 0.7, 0.5),
    Confounder(Record("diagnoses", "N18.3", "chronic kidney disease"), -2.3, 0.5, 0.6),
    Confounder(Record("diagnoses", "I50.9", "heart failure"), -2.6, -0.4, 0.4),
    Confounder(Record("diagnoses", "K74.60", "cirrhosis"), -3.4, 0.6, 0.9),
    Confounder(Record("fills", "warfarin", "warfarin oral tablet"), -2.4, 1.1, 0.9),
    Confounder(Record("fills", "prednisone", "prednisone oral tablet"), -2.2, 0.5, 0.4),
]
BLEED = Record("diagnoses", "K92.2", "gastrointestinal bleed")
NEGATIVE_CONTROLS = [
    Record("diagnoses", "L60.0", "ingrowing nail"),
    Record("diagnoses", "H61.20", "impacted ear wax"),
    Record("diagnoses", "G56.00", "carpal tunnel syndrome"),
]
_INDICATION = Record("diagnoses", "M19.90", "osteoarthritis")
_CANCER = Record("diagnoses", "C18.9", "colon cancer")
_BACKGROUND = {"diagnoses": ("condition", 150, 6), "fills": ("drug", 100, 4), "procedures": ("procedure", 50, 2)}
"""By table: what its codes are called, how many there are, and a typical person's number of claims."""
_CHUNK = 100_000
_FIRST_START = np.datetime64("2016-01-01")
_SUPPLY_DAYS = 30
_MOST_FILLS = 24


def simulate_new_users(patients: int, seed: int) -> Iterator[dict[str, pd.DataFrame]]:
    """The tables, 100,000 people at a time, so that memory does not grow with their number."""
    for start in range(0, patients, _CHUNK):
        yield _Claims(start, min(_CHUNK, patients - start), stream(seed, "new users", start)).tables()


class _Claims:
    """Every day is counted from the person's own first fill."""

    def __init__(self, start: int, count: int, rng: np.random.Generator) -> None:
        self.rng, self.count, self.everyone = rng, count, np.arange(count)
        self.ids = np.arange(start + 1, start + count + 1)
        self.first_fill = _FIRST_START + self._days(0, 1450)
        self.age = rng.normal(60, 13, count).clip(12, 98).astype(int)
        self.female, self.frailty = rng.random(count) < 0.56, rng.normal(size=count)
        decades = (self.age - 60) / 10
        log_odds = np.add.outer(0.3 * decades + 0.6 * self.frailty, [each.log_odds for each in CONFOUNDERS])
        self.has = rng.random(log_odds.shape) < expit(log_odds)
        self.risk = self.has @ [each.log_hazard for each in CONFOUNDERS] + 0.25 * decades - 0.2 * self.female
        # Prescribers give the safest drug to those most likely to bleed, which makes it look no safer.
        channelling = self.has @ [each.channelling for each in CONFOUNDERS] + 0.2 * decades - 0.5
        self.drug = draw_levels(np.exp(np.outer(channelling, [0, 1, -0.6])), rng)
        self.enrolled, self.left = -self._days(250, 1500), self._days(90, 1460)
        self.death = self._first_day(0.012, 0.5 * self.risk + 0.5 * decades)

    def _days(self, first: int | np.ndarray, last: int) -> np.ndarray:
        return self.rng.integers(first, last + 1, self.count)

    def _some(self, share: float) -> np.ndarray:
        return self.rng.random(self.count) < share

    def _first_day(self, yearly_rate: float, log_hazard: np.ndarray) -> np.ndarray:
        """Of an event with a constant hazard."""
        return 1 + self.rng.exponential(365.25 / (yearly_rate * np.exp(log_hazard))).astype(int)

    def _dates(self, days: np.ndarray) -> np.ndarray:
        return (self.first_fill + days).astype("datetime64[s]")

    def _claims(self, people: np.ndarray, days: np.ndarray, **columns: object) -> pd.DataFrame:
        """One for each position in `people`. The insurer sees none outside enrolment or after death."""
        dates = (self.first_fill[people] + days).astype("datetime64[s]")
        claims = pd.DataFrame({"patient_id": self.ids[people], "date": dates, **columns})
        return claims[(days >= self.enrolled[people]) & (days <= np.minimum(self.left, self.death)[people])]

    def tables(self) -> dict[str, pd.DataFrame]:
        patients = {
            "patient_id": self.ids,
            "birth_date": self._dates(-(self.age * 365.25).astype(int) - self._days(3, 360)),
            "death_date": pd.Series(self._dates(self.death)).where(self.death <= self.left),
            "sex": np.where(self.female, "female", "male"),
        }
        enrolment = {"patient_id": self.ids, "start": self._dates(self.enrolled), "end": self._dates(self.left)}
        parts = {table: [self._background(table)] for table in _BACKGROUND}
        for record, chosen, days in (*self._history(), *self._outcomes()):
            claims = self._claims(self.everyone[chosen], days[chosen], code=record.code, name=record.name)
            parts[record.table].append(claims)
        parts["fills"].extend(self._study_fills())
        events = {table: pd.concat(claims, ignore_index=True) for table, claims in parts.items()}
        events["fills"]["days_supply"] = _SUPPLY_DAYS
        bmi = (29 * np.exp(self.rng.normal(0, 0.18, self.count))).round(1)
        events["labs"] = self._claims(self.everyone, self._days(-700, 0), code="39156-5", value=bmi)
        return {"patients": pd.DataFrame(patients), "enrolment": pd.DataFrame(enrolment), **events}

    def _history(self) -> Iterator[tuple[Record, np.ndarray, np.ndarray]]:
        """What is recorded, for whom, and on which day."""
        year_before = np.maximum(self.enrolled, -360)
        for confounder, has in zip(CONFOUNDERS, self.has.T, strict=True):
            yield confounder.record, has, self._days(year_before, -1)
        for record, share in ((_INDICATION, 0.95), (_CANCER, 0.03), (BLEED, 0.02)):
            yield record, self._some(share), self._days(year_before, -1)

    def _outcomes(self) -> Iterator[tuple[Record, np.ndarray, np.ndarray]]:
        effect = np.log(list(HAZARD_RATIOS.values()))[self.drug]
        yield BLEED, self.everyone, self._first_day(0.035, self.risk + effect)
        for record in NEGATIVE_CONTROLS:  # confounded as the bleeds are, but no drug changes them
            yield record, self.everyone, self._first_day(0.02, 0.7 * self.risk)

    def _study_fills(self) -> Iterator[pd.DataFrame]:
        drugs = np.array(list(HAZARD_RATIOS), object)

        def fills(chosen: np.ndarray, days: np.ndarray, drug: np.ndarray) -> pd.DataFrame:
            names = drugs[drug[chosen] % len(drugs)]
            return self._claims(self.everyone[chosen], days[chosen], code=names, name=names + " oral tablet")

        users, days = self._some(0.96), np.zeros(self.count, int)
        yield fills(users & self._some(0.01), days, self.drug + 1)  # two drugs on the first day
        for _ in range(_MOST_FILLS):
            yield fills(users, days, self.drug)
            users, days = users & self._some(0.85), days + _SUPPLY_DAYS + self._days(-3, 10)

    def _background(self, table: str) -> pd.DataFrame:
        """A few common codes and many rare ones. The frail have more of them, but they cause nothing."""
        kind, codes, typical = _BACKGROUND[table]
        people = self.everyone.repeat(self.rng.poisson(typical * np.exp(0.4 * self.frailty)))
        numbers, popularity = range(1, codes + 1), 1 / np.arange(5, codes + 5)
        drawn = self.rng.choice(codes, len(people), p=popularity / popularity.sum())
        # ICD-10 leaves U30 to U49 unassigned.
        written = [f"U{30 + n // 10}.{n % 10}" if table == "diagnoses" else f"SIM-{kind}-{n}" for n in numbers]
        return self._claims(
            people,
            self.rng.integers(-500, 200, len(people)),
            code=np.array(written, object)[drawn],
            name=np.array([f"background {kind} {number}" for number in numbers], object)[drawn],
        )
