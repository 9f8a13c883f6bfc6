"""The new-user design on random, untidy events, against the same rules worked out day by day for each person."""

import numpy as np
import pandas as pd
import pytest

ORIGIN = pd.Timestamp("2015-01-01")
ARMS = ("A", "B", "C")
STUDY = {
    "design": "new_user",
    "arms": {arm: {"local": arm} for arm in ARMS},
    "control": "B",
    "outcome": {"icd10": "K92"},
    "indication": {"icd10": "M10", "lookback_days": 700},
    "exclusions": {"aspirin": {"local": "X", "domain": "drug", "lookback_days": 30}, "cancer": {"icd10": "C50"}},
    "negative_controls": {"nail": {"icd10": "L60"}},
    "history_days": 90,
}
RATES = {"M10": 5, "K92": 0.6, "C50": 0.1, "L60": 0.7, "E11": 2, "I10": 3, "X": 2, "Y": 3}
DOMAINS = {"M10": "condition", "C50": "condition", "E11": "condition", "I10": "condition", "X": "drug", "Y": "drug"}


def random_person(rng):
    """Days are multiples of 10, give or take one, so that many fall on the edge of a window."""

    def days(count, first=0, last=150):
        return (10 * rng.integers(first, last, count) + rng.choice([-1, 0, 0, 0, 1], count)).tolist()

    fills = []
    for start in days(rng.integers(0, 4), 20):
        arm = str(rng.choice(ARMS))
        for gap in days(rng.integers(1, 6), 0, 7):
            fills.append((arm if rng.random() < 0.9 else str(rng.choice(ARMS)), start, int(rng.choice([10, 30, 90]))))
            start += gap
    spells = [(start, start + days(1, 30)[0]) for start in days(rng.integers(1, 3), 0, 60)]
    return {
        "born": ORIGIN - pd.Timedelta(days=int(rng.integers(12 * 365, 88 * 365))),
        "death": days(1, 30)[0] if rng.random() < 0.4 else None,
        "spells": spells,
        "fills": fills,
        "codes": {code: days(rng.poisson(rate)) for code, rate in RATES.items()},
    }


PEOPLE = [random_person(rng) for rng in np.random.default_rng(0).spawn(900)]


def date(day):
    return None if day is None else ORIGIN + pd.Timedelta(days=day)


def tables():
    patients, enrolment, diagnoses, fills = [], [], [], []
    for number, person in enumerate(PEOPLE):
        patients.append((number, person["born"], date(person["death"])))
        enrolment += [(number, date(start), date(end)) for start, end in person["spells"]]
        fills += [(number, date(day), arm, supply) for arm, day, supply in person["fills"]]
        for code, days in person["codes"].items():
            if len(code) == 1:
                fills += [(number, date(day), code, 30) for day in days]
            else:
                diagnoses += [(number, date(day), code) for day in days]
    return {
        "patients": pd.DataFrame(patients, columns=["patient_id", "birth_date", "death_date"]),
        "enrolment": pd.DataFrame(enrolment, columns=["patient_id", "start", "end"]),
        "diagnoses": pd.DataFrame(diagnoses, columns=["patient_id", "date", "code"]),
        "fills": pd.DataFrame(fills, columns=["patient_id", "date", "code", "days_supply"]),
    }


def time_zero(person, observed, washout):
    for day in sorted(day for _, day, _ in person["fills"]):
        ends = [start + supply - 1 for _, start, supply in person["fills"] if start < day]
        is_new = not ends or (washout is not None and max(ends) < day - washout)
        if is_new and observed.issuperset(range(day - STUDY["history_days"], day + 1)):
            return day
    return None


def expected_row(person, washout_days=None, follow=None, grace_days=0, time_at_risk=(0, 99_999)):
    death = person["death"]
    observed = {day for start, end in person["spells"] for day in range(start, end + 1) if not death or day <= death}
    if (zero := time_zero(person, observed, washout_days)) is None:
        return None
    fills = [(arm, day - zero, supply) for arm, day, supply in person["fills"] if day >= zero]
    arm, *others = {arm for arm, day, _ in fills if day == 0}
    codes = {code: [day - zero for day in days] for code, days in person["codes"].items()}
    born, today = person["born"], date(zero)
    age = today.year - born.year - ((today.month, today.day) < (born.month, born.day))

    def had(code, within):
        return any(-within <= day <= 0 for day in codes[code])

    treated = {day + n for own, day, supply in fills if own == arm for n in range(supply + grace_days)}
    switches = {day for own, day, _ in fills if own != arm}
    last = 0
    while last < time_at_risk[1] and zero + last + 1 in observed:
        if follow and (last + 1 not in treated or last in switches):
            break
        last += 1

    def ending(code):
        first = min(codes[code], default=np.inf)
        if first < time_at_risk[0]:
            return [np.nan, np.nan]
        return [first, 1] if first <= last else [last, 2 if death == zero + last else 0]

    if others or not 18 <= age <= 85 or not had("M10", 700) or had("X", 30) or had("C50", np.inf):
        return None
    if last < time_at_risk[0] or np.isnan(ending("K92")[0]):
        return None
    follow_up = ("time", "event", "negative_control_nail_time", "negative_control_nail_event")
    row = {"index_date": today, "index_year": today.year, "treatment": arm, "age": age}
    row |= dict(zip(follow_up, ending("K92") + ending("L60"), strict=True))
    for code, domain in DOMAINS.items():
        row |= {f"{domain}_{name}_{code.lower()}": had(code, days) for name, days in (("year", 365), ("month", 30))}
    return row


def check(build_on, engine, settings):
    rows = {number: row for number, person in enumerate(PEOPLE) if (row := expected_row(person, **settings))}
    expected = pd.DataFrame.from_dict(rows, orient="index")
    expected = expected.loc[:, [column.dtype != bool or column.any() for _, column in expected.items()]]
    assert len(expected) > 100 and set(expected["event"]) == {0, 1, 2}
    expected = expected.astype(dict.fromkeys(expected.select_dtypes(bool), "int8"))
    cohort = build_on(engine, tables(), cohort=STUDY | settings)[0].set_index("patient_id").rename_axis(None)
    pd.testing.assert_frame_equal(cohort, expected, check_dtype=False, check_index_type=False, check_like=True)


@pytest.mark.parametrize("settings", [{}, {"washout_days": 60, "time_at_risk": [1, 300]}])
def test_intention_to_treat(build_on, settings):
    check(build_on, "duckdb", settings)


def test_on_treatment(build_on, engine):
    check(build_on, engine, {"follow": "on_treatment", "grace_days": 20, "washout_days": 90})
