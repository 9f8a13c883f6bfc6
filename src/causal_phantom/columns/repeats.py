"""Repeated people, found from the values.

Rows that tie on a few telling columns, a key, are either one person or strangers who met by chance. Strangers are no
more alike in the other columns than rows that just miss the tie. One person is, and each such column is a witness.
"""

from collections.abc import Iterator
from math import prod, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_phantom.columns.traits import (
    Trait,
    joint_hashes,
    near_misses,
    one_pair_per_cluster,
    strangers_tied_on,
    tied_pairs,
)
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.stats.flags import many_flags

_FEWEST_CLUSTERS = 20
_SAMPLED_ROWS = 8000
_RANDOM_KEYS = 150
_MOST_FLAGS = 60
_LONGEST_KEY = 12
_MOST_EXAMINED = 12
_STRANGERS_PER_ROW = (1, 0.05, 0.002)
"""Keys are tried at these rates of chance ties. The fewer people repeat, the sharper the key must be."""
_STANDARD_ERRORS = 4
_LEAST_LIKENESS = 0.5
_ENOUGH_WITNESSES = 4
_ALWAYS = 0.98
"""Leaves room for errors of entry."""

Key = tuple[Trait, ...]


class Suspect(NamedTuple):
    key: Key
    pairs: np.ndarray
    witnesses: list[Trait]


def find_repeated_people(table: pd.DataFrame, plan: ColumnPlan) -> list[str]:
    """The columns that tell people apart, if rows cluster as repeated people do. Otherwise none."""
    rows = len(table)
    if rows < 2 * _FEWEST_CLUSTERS:
        return []
    rng = np.random.default_rng(0)  # the plan must not depend on the run's seed
    of_places = plan.meaning("area_statistic")
    traits = [Trait.of(table[name], plan.columns[name].type == "category", rng) for name in _telling(table, plan)]
    traits = [trait for trait in traits if trait.unlike_chance and trait.name not in of_places]
    personal = _personal_trait(traits, plan)

    found = []
    for key, pairs, likely in _suspects(traits, personal, rows, rng):
        witnesses = _beyond_near_misses(likely, key, pairs, rows)
        if not _are_enough(witnesses, key, len(traits), personal):
            continue
        lasting = _lasting(traits, witnesses, pairs)
        if _is_a_formula(lasting, rows):
            continue
        is_an_id = len(key) == 1 and personal and _likeness(personal, pairs) > _ALWAYS
        found.append(list(key) if is_an_id else _without_changing(lasting, personal, rows))
    # A key with a column that changes finds only some of the visits.
    best = min(found, key=lambda lasting: len(np.unique(joint_hashes(lasting, rows))), default=[])
    return [trait.name for trait in _fewest(best, rows)]


def _telling(table: pd.DataFrame, plan: ColumnPlan) -> list[str]:
    """Of a wide table's flags, only those that split people most evenly. Nearly all strangers agree in a rare one."""
    flags = [name for name in many_flags(table) if plan.columns[name].meaning != "sex"]
    rarer = set(sorted(flags, key=lambda name: abs(table[name].to_numpy().mean() - 0.5))[_MOST_FLAGS:])
    return [name for name in table if name not in rarer]


def _personal_trait(traits: list[Trait], plan: ColumnPlan) -> Trait | None:
    """What one person's rows share, and the people of one clinic or one area do not."""
    names = [*plan.meaning("sex"), *plan.meaning("birth_date", "birth_year"), *plan.meaning("age", "age_band")]
    return next((trait for name in names for trait in traits if trait.name == name and trait.unlike_chance > 0.2), None)


def _suspects(traits: list[Trait], personal: Trait | None, rows: int, rng: np.random.Generator) -> list[Suspect]:
    """The keys whose pairs are most alike, compared with any two strangers. Single columns come first."""
    scores: list[tuple[tuple[bool, float], Suspect]] = []
    for key in dict.fromkeys(_keys([trait for trait in traits if trait is not personal], rows, rng)):
        pairs = one_pair_per_cluster(joint_hashes(key, rows), _SAMPLED_ROWS)
        if pairs.shape[1] < _FEWEST_CLUSTERS or (personal and not _likeness(personal, pairs)):
            continue
        alike = {trait: share for trait in traits if trait not in key and (share := _likeness(trait, pairs))}
        if _are_enough(list(alike), key, len(traits), personal):
            scores.append(((len(key) > 1, -sum(alike.values())), Suspect(key, pairs, list(alike))))
    return [suspect for _, suspect in sorted(scores, key=lambda scored: scored[0])[:_MOST_EXAMINED]]


def _keys(traits: list[Trait], rows: int, rng: np.random.Generator) -> Iterator[Key]:
    """Single columns, runs of neighbouring columns, since lasting traits tend to stand together, and random sets."""
    yield from ((trait,) for trait in traits if trait.tie_chance < 1 / _FEWEST_CLUSTERS)
    orders = [traits[start : start + _LONGEST_KEY] for start in range(len(traits))]
    orders += [[traits[at] for at in rng.permutation(len(traits))[:_LONGEST_KEY]] for _ in range(_RANDOM_KEYS)]
    for order in orders:
        strangers = rows * np.cumprod([trait.tie_chance for trait in order[:_LONGEST_KEY]])
        for rate in _STRANGERS_PER_ROW:
            if (strangers <= rate).any():
                yield tuple(sorted(order[: np.argmax(strangers <= rate) + 1], key=lambda trait: trait.name))


def _likeness(trait: Trait, pairs: np.ndarray, controls: np.ndarray | None = None) -> float:
    """How much of the controls' unlikeness the pairs lack, or 0 if it is little or unsure. By default, strangers'."""
    unlike, count = trait.unlike(pairs)
    expected, others = (trait.unlike_chance, _SAMPLED_ROWS) if controls is None else trait.unlike(controls)
    if not count or not expected:
        return 0
    pooled = (unlike * count + expected * others) / (count + others)
    error = sqrt(pooled * (1 - pooled) * (1 / count + 1 / others))
    likeness = 1 - unlike / expected
    return likeness if likeness >= _LEAST_LIKENESS and expected - unlike > _STANDARD_ERRORS * error else 0


def _are_enough(witnesses: list[Trait], key: Key, columns: int, personal: Trait | None) -> bool:
    others = columns - len(key)
    if personal is None:  # a clinic's statistics could be the witnesses, so ask for most of the table
        return len(witnesses) >= max(3, others / 2)
    # Beside an id, sex and age may be all that lasts. Sets of columns are many, and so need more evidence.
    fewest = 2 if len(key) == 1 else max(2, min(_ENOUGH_WITNESSES, others / 3))
    return personal in witnesses and len(witnesses) >= fewest


def _beyond_near_misses(witnesses: list[Trait], key: Key, pairs: np.ndarray, rows: int) -> list[Trait]:
    """A column that merely depends on the key is just as alike in rows that share a part of it."""
    for controls in _controls(key, pairs, rows):
        # Where a part of the key is sharp enough alone, there are too few misses to learn from.
        if controls.shape[1] >= max(_FEWEST_CLUSTERS, pairs.shape[1] / 2):
            witnesses = [trait for trait in witnesses if _likeness(trait, pairs, controls)]
    return witnesses


def _controls(key: Key, pairs: np.ndarray, rows: int) -> Iterator[np.ndarray]:
    """For each column of the key, strangers who tie on it alone, and strangers who tie on all but it."""
    whole = joint_hashes(key, rows)
    for trait in key:
        yield strangers_tied_on(trait, pairs)
        yield near_misses(pairs, whole - trait.hashes, trait)


def _lasting(traits: list[Trait], witnesses: list[Trait], pairs: np.ndarray) -> list[Trait]:
    """The columns that stay the same in the better half of the pairs, which leaves out those who met by chance."""
    same = {trait: trait.hashes[pairs[0]] == trait.hashes[pairs[1]] for trait in traits}
    agreements = np.sum([same[trait] for trait in witnesses], axis=0)
    surest = agreements >= np.median(agreements)
    return [trait for trait in traits if same[trait][surest].mean() >= _ALWAYS]


def _chance_pairs(traits: list[Trait], rows: int) -> float:
    """How many pairs of strangers would tie on all these columns. One that follows from another parts nobody more."""
    counted: list[Trait] = []
    for trait in sorted(traits, key=lambda trait: trait.tie_chance):
        if not any(trait.follows_from(other) for other in counted[:_LONGEST_KEY]):
            counted.append(trait)
    return rows * (rows - 1) / 2 * prod(trait.tie_chance for trait in counted)


def _is_a_formula(lasting: list[Trait], rows: int) -> bool:
    """A score such as eGFR ties when its inputs do, and they tie no more often than chance has it."""
    inputs = sorted(lasting, key=lambda trait: trait.tie_chance)[1:]
    pairs = tied_pairs(joint_hashes(lasting, rows))
    return 0.8 * tied_pairs(joint_hashes(inputs, rows)) <= pairs <= 2 * _chance_pairs(inputs, rows)


def _without_changing(lasting: list[Trait], personal: Trait | None, rows: int) -> list[Trait]:
    """Leaves out each column that parts far more rows than there are strangers to part."""
    for trait in sorted(lasting, key=lambda trait: -trait.tie_chance):
        rest = [other for other in lasting if other is not trait]
        pairs, without = (tied_pairs(joint_hashes(traits, rows)) for traits in (lasting, rest))
        if trait is not personal and without > 1.2 * pairs and _chance_pairs(rest, rows) < (without - pairs) / 5:
            lasting = rest
    return lasting


def _fewest(lasting: list[Trait], rows: int) -> list[Trait]:
    """The most telling columns, until the others part nobody."""
    people = len(np.unique(joint_hashes(lasting, rows)))
    ranked = sorted(lasting, key=lambda trait: trait.tie_chance)
    for count in range(1, len(ranked)):
        if len(np.unique(joint_hashes(ranked[:count], rows))) >= 0.999 * people:
            return ranked[:count]
    return ranked
