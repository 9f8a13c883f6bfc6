"""One dial for how much the flag model may learn. The numbers were chosen by trial on the benchmark tables."""

from typing import NamedTuple, Self

from causal_phantom.core.small_cells import MIN_PEOPLE

_PEOPLE_PER_FLAG = 10
_CROWDED = 30
_WEAKEST = 0.25


class Strength(NamedTuple):
    treatment: float
    """The standard errors that a flag's relation with an arm must reach to be kept at all."""
    other: float
    """The same for any other relation."""
    own_frequencies: int
    """So many of the commonest flags keep their own frequency. The rest nearly share one."""
    fewest_holders: float
    """Of a flag among the rest, if it is to be drawn. That a flag is drawn at all tells on its holders."""

    @classmethod
    def of(cls, sparsity: float | None, people: int, flags: int) -> Self:
        dial = 1.0 if sparsity is None else max(sparsity, _WEAKEST)
        # With many flags for each person, more of their weights pass any threshold by chance.
        crowding = max(_CROWDED * flags / people, 1) ** 0.25
        return cls(
            treatment=1.2 * crowding * dial**0.5,
            other=2.1 * crowding * dial**0.75,
            own_frequencies=int(people / _PEOPLE_PER_FLAG / dial**2),
            fewest_holders=MIN_PEOPLE * max(dial, 1),
        )
