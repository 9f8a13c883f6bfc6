"""Chooses a codec for each column, and joins them into one table encoder."""

from collections.abc import Collection
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from causal_phantom.core.column_types import ColumnType
from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_LEVELS, check_width
from causal_phantom.core.small_cells import MIN_PEOPLE
from causal_phantom.encoding.categorical import CategoricalCodec, is_nominal
from causal_phantom.encoding.derived import Relation, find_relations
from causal_phantom.encoding.layout import Encoded, Layout
from causal_phantom.encoding.lookups import LookupCodec, find_joint_keys, find_lookups, with_joint_keys
from causal_phantom.encoding.missingness import GapPatterns, find_gap_patterns
from causal_phantom.encoding.numeric import NumericCodec


class TableEncoder(BaseModel):
    types: dict[str, ColumnType]
    gaps: list[GapPatterns]
    categorical: dict[str, CategoricalCodec]
    numeric: dict[str, NumericCodec]
    lookups: dict[str, LookupCodec]
    joint_keys: dict[str, list[str]]
    relations: dict[str, Relation]

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, rng: np.random.Generator, nominal: Collection[str] = (), linked: bool = True
    ) -> Self:
        """Columns in `nominal` are categorical variables of their own, whatever they look like.

        Unless `linked`, no column is encoded through another.
        """
        _check_shape(frame)
        types = {name: ColumnType.of(frame[name]) for name in frame}
        columns = {name: kind.plain(frame[name]) for name, kind in types.items()}
        joint_keys = find_joint_keys(columns, keep=set(nominal)) if linked else {}
        columns = with_joint_keys(columns, joint_keys)
        keys = find_lookups(columns, keep=set(nominal)) if linked else {}
        labels = {*nominal, *keys.values(), *(name for name, kind in types.items() if kind.categories is not None)}
        categorical, numbers = {}, {}
        for name, values in columns.items():
            if name in keys:
                continue
            if name in labels or values.dtype == object or is_nominal(values):
                categorical[name] = CategoricalCodec.fit(values, may_pool=name not in {*keys.values(), *nominal})
            else:
                numbers[name] = values
        _check_levels(categorical)
        numeric = {name: NumericCodec.fit(values) for name, values in numbers.items()}
        smooth = [name for name, codec in numeric.items() if codec.states == 1]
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
            relations=find_relations(numbers, smooth, rng) if linked else {},
        )

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """The columns with a categorical variable. Narrow ones go first: they predict wide ones cheaply."""
        sizes = {name: len(codec.levels) for name, codec in self.categorical.items()}
        sizes |= {name: codec.states for name, codec in self.numeric.items()}
        return dict(sorted(((name, size) for name, size in sizes.items() if size > 1), key=lambda item: item[1] > 32))

    @cached_property
    def layout(self) -> Layout:
        sizes = [*(len(group.patterns) for group in self.gaps), *self._sizes.values()]
        sources = [*(group.columns for group in self.gaps), *([name] for name in (*self._sizes, *self.numeric))]
        layout = Layout(sizes, sources, np.zeros((sum(sizes), len(sources)), bool))
        state_of = {name: variable for variable, name in enumerate(self._sizes, start=len(self.gaps))}
        score_of = {name: variable for variable, name in enumerate(self.numeric, start=len(sizes))}
        for start, group in zip(layout.offsets, self.gaps, strict=False):
            for name, missing in zip(group.columns, np.array(group.patterns).T, strict=True):
                for variable in (score_of[name], state_of.get(name, score_of[name])):
                    layout.blanks[start : start + len(missing), variable] = missing
        for name, codec in self.numeric.items():
            if codec.spikes:
                end = layout.offsets[state_of[name] + 1]
                layout.blanks[end - len(codec.spikes) : end, score_of[name]] = True
        return layout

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
            derived = self.numeric[name].marginals[0].grid.snap(relation.values(scores[name], columns))
            columns[name] = np.where(np.isnan(derived + columns[name]), columns[name], derived)
        return columns

    def restore(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        return pd.DataFrame({name: kind.restore(columns[name]) for name, kind in self.types.items()})

    def decode(self, encoded: Encoded) -> pd.DataFrame:
        return self.restore(self.decode_plain(encoded))


def _check_shape(frame: pd.DataFrame) -> None:
    if len(frame) < MIN_PEOPLE or not len(frame.columns):
        raise InputError(f"The table has {len(frame)} rows and {frame.shape[1]} columns; it needs {MIN_PEOPLE} rows.")
    check_width(frame.shape[1])
    if frame.columns.has_duplicates:
        raise InputError(f"Column '{frame.columns[frame.columns.duplicated()][0]}' appears more than once.")


def _check_levels(codecs: dict[str, CategoricalCodec]) -> None:
    total = sum(len(codec.levels) for codec in codecs.values())
    if total > MOST_LEVELS:
        widest = max(codecs, key=lambda name: len(codecs[name].levels))
        raise InputError(
            f"The categorical columns have {total:,} levels in all; the limit is {MOST_LEVELS:,}. "
            f"'{widest}' has the most: group its levels or drop it."
        )
