"""Chooses a codec for each column, and joins them into one table encoder."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, model_validator

from causal_phantom.columns.types import plan_types
from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import check_levels, check_other_columns
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding import format_1, losses
from causal_phantom.encoding.categorical import CategoricalCodec, is_nominal
from causal_phantom.encoding.computed import Computed, find_computed
from causal_phantom.encoding.derived import Relation, find_relations
from causal_phantom.encoding.formulas import Formula
from causal_phantom.encoding.layout import Encoded, VariableLayout
from causal_phantom.encoding.lookups import LookupCodec, find_joint_keys, find_lookups, with_joint_keys
from causal_phantom.encoding.missingness import GapPatterns, find_gap_patterns
from causal_phantom.encoding.numeric import NumericCodec

_NARROW_LEVELS = 32  # chosen by trial


class TableEncoder(BaseModel):
    types: dict[str, ColumnType]
    gaps: list[GapPatterns]
    categorical: dict[str, CategoricalCodec]
    numeric: dict[str, NumericCodec]
    lookups: dict[str, LookupCodec]
    joint_keys: dict[str, list[str]]
    relations: dict[str, Relation]
    computed: dict[str, Computed] = {}
    variable_order: list[str]
    """The columns that have a categorical variable, as the layout numbers them."""

    @model_validator(mode="before")
    @classmethod
    def _complete_format_1(cls, stored: Any) -> Any:
        if isinstance(stored, dict) and "variable_order" not in stored and {"categorical", "numeric"} <= stored.keys():
            return stored | {"variable_order": format_1.variable_order(stored)}
        return stored

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        rng: np.random.Generator,
        nominal: Collection[str] = (),
        linked: bool = True,
        plan: ColumnPlan | None = None,
    ) -> Self:
        """Columns in `nominal` are categorical variables of their own, whatever they look like.

        Unless `linked`, no column is encoded through another.
        """
        _check_shape(frame)
        plan = plan if plan and plan.columns else plan_types(frame)
        types = {name: ColumnType.of(frame[name], plan.get(name)) for name in frame}
        columns = {name: kind.plain(frame[name]) for name, kind in types.items()}
        computed = find_computed(columns, types, nominal, rng) if linked else {}
        free = {name: values for name, values in columns.items() if name not in computed}
        joint_keys = find_joint_keys(free, keep=set(nominal)) if linked else {}
        keys = find_lookups(with_joint_keys(free, joint_keys), keep=set(nominal)) if linked else {}
        columns = with_joint_keys(columns, joint_keys)
        never_pooled = {*nominal, *keys.values()}
        labels = never_pooled | {name for name, kind in types.items() if kind.categories is not None or kind.nominal}
        without_variable = {*keys, *(name for name, column in computed.items() if not column.drawn)}
        own_columns = {name: values for name, values in columns.items() if name not in without_variable}
        categorical, numeric = _fit_codecs(own_columns, types, labels, never_pooled)
        numbers = {name: columns[name] for name in numeric}
        free_numbers = {name: values for name, values in numbers.items() if name not in computed}
        smooth = [name for name in free_numbers if numeric[name].states == 1]
        together = [numbers] if linked else [{name: values} for name, values in numbers.items()]
        return cls(
            types=types,
            gaps=[group for some in together for group in find_gap_patterns(some)],
            categorical=categorical,
            numeric=numeric,
            lookups={
                name: LookupCodec.fit(columns[name], key, columns[key], categorical[key]) for name, key in keys.items()
            },
            joint_keys=joint_keys,
            relations=find_relations(free_numbers, smooth, rng) if linked else {},
            computed=computed,
            variable_order=_narrow_first(_level_counts(categorical, numeric)),
        )

    @property
    def derived_ranges(self) -> dict[str, tuple[float, float]]:
        """The range of each number that comes from others, and so could leave it."""
        rules = {name: column.rule for name, column in self.computed.items()}
        ranges = {name: self.numeric[name].bounds for name in self.relations}
        return ranges | {name: rule.codec.bounds for name, rule in rules.items() if isinstance(rule, Formula)}

    @cached_property
    def _sizes(self) -> dict[str, int]:
        sizes = _level_counts(self.categorical, self.numeric)
        return {name: sizes[name] for name in self.variable_order}

    @cached_property
    def layout(self) -> VariableLayout:
        """The variables in order: gap patterns, then levels and states, then scores."""
        sizes = [*(len(group.patterns) for group in self.gaps), *self._sizes.values()]
        sources = [*(group.columns for group in self.gaps), *([name] for name in (*self._sizes, *self.numeric))]
        layout = VariableLayout(sizes, sources, np.zeros((sum(sizes), len(sources)), bool))
        self._mark_blanks(layout)
        return layout

    def _mark_blanks(self, layout: VariableLayout) -> None:
        """A gap leaves its column without a state and a score, and a spike leaves it without a score."""
        state_of = {name: variable for variable, name in enumerate(self._sizes, start=len(self.gaps))}
        score_of = {name: variable for variable, name in enumerate(self.numeric, start=layout.categoricals)}
        for start, group in zip(layout.offsets, self.gaps, strict=False):
            for name, missing in zip(group.columns, np.array(group.patterns).T, strict=True):
                for variable in (score_of[name], state_of.get(name, score_of[name])):
                    layout.blanks[start : start + len(missing), variable] = missing
        for name, codec in self.numeric.items():
            if codec.spikes:
                end = layout.offsets[state_of[name] + 1]
                layout.blanks[end - len(codec.spikes) : end, score_of[name]] = True

    def plain(self, frame: pd.DataFrame) -> dict[str, np.ndarray]:
        return with_joint_keys({name: kind.plain(frame[name]) for name, kind in self.types.items()}, self.joint_keys)

    def encode(self, frame: pd.DataFrame, rng: np.random.Generator) -> Encoded:
        columns = self.plain(frame)
        states = {name: codec.encode(columns[name], rng) for name, codec in self.categorical.items()}
        scores = np.zeros((len(frame), len(self.numeric)), np.float32)
        for position, (name, codec) in enumerate(self.numeric.items()):
            states[name], score = codec.encode(columns[name], rng)
            if relation := self.relations.get(name):
                residual = relation.scores(columns[name], columns, rng)
                score = np.where(np.isnan(residual), score, residual)
            scores[:, position] = score
        codes = [*(group.encode(columns) for group in self.gaps), *(states[name] for name in self._sizes)]
        return self.layout.blanked(np.array(codes, np.int32).reshape(len(codes), len(frame)).T, scores)

    def decode_plain(self, encoded: Encoded) -> dict[str, np.ndarray]:
        """A derived value can fall outside its column's range; the generator's rules turn such rows away."""
        only_state = np.zeros(len(encoded), int)
        states = dict(zip(self._sizes, encoded.codes[:, len(self.gaps) :].T, strict=True))
        columns = {name: codec.decode(states.get(name, only_state)) for name, codec in self.categorical.items()}
        columns |= {name: codec.decode(states.get(codec.key, only_state)) for name, codec in self.lookups.items()}
        scores = dict(zip(self.numeric, encoded.scores.T.astype(float), strict=True))
        columns |= {
            name: codec.decode(states.get(name, only_state), scores[name]) for name, codec in self.numeric.items()
        }
        for group, codes in zip(self.gaps, encoded.codes.T, strict=False):
            for name, missing in zip(group.columns, np.array(group.patterns).T, strict=True):
                columns[name][missing[codes]] = np.nan
        for name, relation in self.relations.items():
            derived = self.numeric[name].snap(relation.values(scores[name], columns))
            columns[name] = np.where(np.isnan(derived + columns[name]), columns[name], derived)
        for name, column in self.computed.items():
            columns[name] = column.values(columns, columns.get(name))
        return columns

    def not_reproduced(self, frame: pd.DataFrame) -> dict[str, dict[str, int]]:
        """For each kind of loss, the number of values in each column of `frame` that no synthetic row can have."""
        columns = self.plain(frame)
        found = [
            *losses.categorical_losses(columns, self.categorical),
            *losses.numeric_losses(columns, self.numeric, self.gaps),
        ]
        for name, lookup in self.lookups.items():
            found += losses.level_losses(name, columns[name], lookup.levels)
        for name, column in self.computed.items():
            found += losses.computed_losses(name, columns, column)
        counts: dict[str, dict[str, int]] = {}
        for kind, name, rows in found:
            if name in self.types and rows.any():  # a joint key is no column of the table
                counts.setdefault(kind, {})[name] = int(rows.sum())
        return counts

    def restore(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        return pd.DataFrame({name: kind.restore(columns[name]) for name, kind in self.types.items()})

    def decode(self, encoded: Encoded) -> pd.DataFrame:
        return self.restore(self.decode_plain(encoded))


def _level_counts(categorical: dict[str, CategoricalCodec], numeric: dict[str, NumericCodec]) -> dict[str, int]:
    levels = {name: len(codec.levels) for name, codec in categorical.items()}
    return levels | {name: codec.states for name, codec in numeric.items()}


def _narrow_first(sizes: dict[str, int]) -> list[str]:
    """The columns with more than one level. Narrow ones go first: they predict wide ones cheaply."""
    return sorted((name for name, size in sizes.items() if size > 1), key=lambda name: sizes[name] > _NARROW_LEVELS)


def _fit_codecs(
    columns: dict[str, np.ndarray], types: dict[str, ColumnType], labels: set[str], never_pooled: set[str]
) -> tuple[dict[str, CategoricalCodec], dict[str, NumericCodec]]:
    """The columns in `labels` are categorical. For the others, their values decide."""
    categorical = {
        name: CategoricalCodec.fit(values, may_pool=name not in never_pooled)
        for name, values in columns.items()
        if name in labels or values.dtype == object or is_nominal(values)
    }
    check_levels({name: len(codec.levels) for name, codec in categorical.items()})
    return categorical, {
        name: NumericCodec.fit(values, types.get(name)) for name, values in columns.items() if name not in categorical
    }


def _check_shape(frame: pd.DataFrame) -> None:
    if len(frame) < MIN_PEOPLE or not len(frame.columns):
        raise InputError(f"The table has {len(frame)} rows and {frame.shape[1]} columns; it needs {MIN_PEOPLE} rows.")
    check_other_columns(frame.shape[1])
    if frame.columns.has_duplicates:
        raise InputError(f"Column '{frame.columns[frame.columns.duplicated()][0]}' appears more than once.")
