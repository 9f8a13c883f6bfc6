"""What every generator shares: encoding, rules, seeding, sampling in batches, saving and loading."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from safetensors.numpy import save

from causal_phantom.core.column_plan import ColumnPlan
from causal_phantom.core.conditions import holds
from causal_phantom.core.errors import InputError
from causal_phantom.core.limits import MOST_OTHER_COLUMNS
from causal_phantom.core.roles import Roles
from causal_phantom.core.seeds import secret_seed, stream
from causal_phantom.core.settings import Settings
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import Encoded
from causal_phantom.generators.flags.columns import FLAG_COUNT, flags_apart, with_flags, without_flags
from causal_phantom.generators.flags.fitting import fit_flags
from causal_phantom.generators.flags.model import FlagModel
from causal_phantom.generators.rule_inference import infer_rules
from causal_phantom.generators.rules import InferredRules
from causal_phantom.generators.shadows import Release
from causal_phantom.stats.flags import flag_matrix

logger = logging.getLogger(__name__)

MODEL_FORMAT = 2
_BATCH_ROWS = 8192
_LEAST_ACCEPTED = 1e-3
_FLAG_ARRAYS = "flag_model."


class GeneratorSettings(Settings):
    rules: list[str] = []
    """SQL conditions that no synthetic row may break."""


class Guarantee(BaseModel):
    """Differential privacy, from an accountant, for one step."""

    epsilon: float
    delta: float
    covers: str
    excludes: str

    def __str__(self) -> str:
        return (
            f"Differential privacy with ε = {self.epsilon:.3g} and δ = {self.delta:.1g} covers {self.covers}. It does "
            f"not cover {self.excludes}. So the synthetic table as a whole has no such guarantee."
        )


class FittedState(BaseModel):
    """All of a fitted generator but its arrays."""

    labels: list[str | int]
    rows: int
    encoder: TableEncoder
    inferred: InferredRules
    treatment: str | None
    flags: dict[str, str] = {}
    """The dtype of each flag of a wide table. The flag model draws them, and the encoder knows only their number."""
    architecture: dict[str, Any] = {}
    """Whatever sets the shapes or the meaning of the arrays. `learn` records it, and `restore` builds from it."""
    losses: dict[str, list[float]] = {}
    guarantee: Guarantee | None = None


class SavedGenerator(BaseModel):
    format: int
    name: str
    seed: int
    settings: dict[str, Any]
    state: FittedState


class Generator[S: GeneratorSettings](ABC):
    """A subclass learns and draws encoded rows, and hands its arrays over for saving."""

    name: ClassVar[str]
    settings_model: type[S] = GeneratorSettings  # type: ignore[assignment]
    links_columns: ClassVar[bool] = True
    """If not, neither the encoding nor an inferred rule ties one column to another."""
    uses_flag_model: ClassVar[bool] = False
    """If so, the subclass never sees the flags of a wide table."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):  # a user's own is known by where it is
            cls.name = f"{cls.__module__}:{cls.__qualname__}"

    def __init__(self, seed: int | None = None, **settings: Any) -> None:
        self.settings = self.settings_model.parse(settings, "generator")
        self.seed = secret_seed() if seed is None else seed
        self._state: FittedState | None = None
        self._draws = 0

    @abstractmethod
    def learn(self, data: Encoded, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Encoded: ...

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def restore(self, arrays: dict[str, np.ndarray]) -> None: ...

    @property
    def state(self) -> FittedState:
        if self._state is None:
            raise InputError(f"The {self.name} generator has not been fitted: call fit(frame) first.")
        return self._state

    @property
    def losses(self) -> dict[str, list[float]]:
        """The recorded loss curves, by name."""
        return self.state.losses

    def fit(
        self,
        frame: pd.DataFrame,
        roles: Roles | None = None,
        encoder: TableEncoder | None = None,
        plan: ColumnPlan | None = None,
    ) -> Self:
        """Learn one row per person. With `roles`, no rule is inferred that would break overlap."""
        labels = frame.columns.tolist()
        frame = frame.rename(columns=str)
        for rule in self.settings.rules:
            holds(frame.head(), rule, if_unknown=True)  # a misspelt rule should not wait for training
        treatment = roles.treatment if roles else None
        linked, flags = self.links_columns, self._flags_apart(frame, treatment, encoder)
        whole, frame = frame, without_flags(frame, flags)
        if encoder is None or not linked or (FLAG_COUNT in encoder.types) != (FLAG_COUNT in frame):
            encoder = TableEncoder.fit(
                frame, stream(self.seed, "encoder"), [treatment] if treatment else [], linked, plan
            )
        data = encoder.encode(frame, stream(self.seed, "encode"))
        inferred = infer_rules(encoder, encoder.plain(frame), data, roles) if linked else InferredRules()
        self._state = FittedState(
            labels=labels, rows=len(frame), encoder=encoder, inferred=inferred, treatment=treatment
        )
        self._state.flags = {name: str(whole[name].dtype) for name in flags}
        self._draws = 0
        try:
            if encoder.layout.sources:
                self.learn(data, stream(self.seed, "learn"))
            if flags:
                held, rng = flag_matrix(whole, flags), stream(self.seed, "flags")
                self._flag_model = fit_flags(held, data, encoder.layout, treatment, self._flag_sparsity(), rng)
                if left_out := self._flag_model.left_out(held):
                    logger.info("  To protect the few people who hold them, %d more flags are left at 0.", left_out)
        except BaseException:
            self._state = None  # half a model must not sample
            raise
        return self

    def shadow_release(self, roles: Roles | None, plan: ColumnPlan | None) -> Release | None:
        """How to fit and sample this generator afresh, for the gate's shadow models. None if that is too slow."""
        return None

    def _flags_apart(self, frame: pd.DataFrame, treatment: str | None, encoder: TableEncoder | None) -> list[str]:
        if not self.uses_flag_model:
            if frame.shape[1] > MOST_OTHER_COLUMNS:
                raise InputError(
                    f"The table has {frame.shape[1]:,} columns, and the {self.name} generator takes at most "
                    f"{MOST_OTHER_COLUMNS:,}. For thousands of flags, use autoregressive or adsgan."
                )
            return []
        # An encoder that is given has settled which columns are flags.
        return [name for name in frame if name not in encoder.types] if encoder else flags_apart(frame, treatment)

    def _flag_sparsity(self) -> float | None:
        """The flag model's dial: 1 or None by default, and higher to fit fewer numbers."""
        return getattr(self.settings, "sparsity", None)

    def sample(self, count: int, *, where: str | None = None, seed: int | None = None) -> pd.DataFrame:
        """`count` rows that meet the SQL condition `where`. Without `seed`, each call gives new rows."""
        return pd.concat(self.batches(count, where=where, seed=seed), ignore_index=True)

    def batches(self, count: int, *, where: str | None = None, seed: int | None = None) -> Iterator[pd.DataFrame]:
        """The rows of `sample`, a few thousand at a time, so that any number fits in memory."""
        if count < 0:
            raise InputError(f"Cannot sample {count} rows.")
        rng = stream(self.seed, "draw", self._draws) if seed is None else stream(self.seed, "sample", seed)
        self._draws += seed is None
        made = tried = 0
        while made < count or not tried:
            # Enough for the rows still missing, at the share accepted so far, and a tenth to spare.
            size = int(min(_BATCH_ROWS, 64 + 1.1 * (count - made) * (tried + 1) / (made + 1)))
            batch = self._accepted_rows(size, rng, where).head(count - made)
            made, tried = made + len(batch), tried + size
            if made < count and tried >= 20 / _LEAST_ACCEPTED and made < _LEAST_ACCEPTED * tried:
                conditions = "; ".join([*self.settings.rules, *([where] if where else [])]) or "the inferred rules"
                raise InputError(f"Fewer than 1 in {1 / _LEAST_ACCEPTED:,.0f} generated rows meet: {conditions}.")
            yield batch.set_axis(self.state.labels, axis=1).reset_index(drop=True)

    def _accepted_rows(self, size: int, rng: np.random.Generator, where: str | None) -> pd.DataFrame:
        frame, kept = self._drawn_rows(size, rng)
        for rule in self.settings.rules:
            kept &= holds(frame, rule, if_unknown=True)
        return frame[kept & holds(frame, where, if_unknown=False) if where else kept]

    def _drawn_rows(self, size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        """With whether each meets the inferred rules."""
        encoder = self.state.encoder
        nothing = np.zeros((size, 0), np.int32)
        data = self.draw(size, rng) if encoder.layout.sources else Encoded(nothing, nothing)
        columns = encoder.decode_plain(data)
        frame = encoder.restore(columns)
        if self.state.flags:
            held = self._flag_model.draw(data, np.nan_to_num(columns[FLAG_COUNT]), encoder.layout, rng)
            frame = with_flags(frame, held, self.state.flags, [str(label) for label in self.state.labels])
        return frame, self.state.inferred.kept(encoder, data, columns)

    def save(self, path: str | Path) -> None:
        """One safetensors file: arrays and JSON, no code. It is as private as the training rows."""
        header = SavedGenerator(
            format=MODEL_FORMAT, name=self.name, seed=self.seed, settings=self.settings.model_dump(), state=self.state
        )
        arrays = self.arrays() if self.state.encoder.layout.sources else {}
        if self.state.flags:
            arrays = arrays | {_FLAG_ARRAYS + key: array for key, array in self._flag_model._asdict().items()}
        contiguous = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
        Path(path).touch(mode=0o600)
        Path(path).chmod(0o600)  # it may have been there before
        Path(path).write_bytes(save(contiguous, {"generator": header.model_dump_json()}))

    @classmethod
    def from_saved(cls, header: SavedGenerator, arrays: dict[str, np.ndarray]) -> Self:
        generator = cls(header.seed, **header.settings)
        generator._state = header.state
        if header.state.flags:
            generator._flag_model = FlagModel(*(arrays[_FLAG_ARRAYS + key] for key in FlagModel._fields))
            arrays = {key: array for key, array in arrays.items() if not key.startswith(_FLAG_ARRAYS)}
        if arrays:
            generator.restore(arrays)
        return generator
