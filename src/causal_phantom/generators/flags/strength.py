"""One dial for how much the flag model may learn. The numbers were chosen by trial on the benchmark tables."""

from typing import NamedTuple, Self

from causal_phantom.core.small_cells import MIN_PEOPLE

_PEOPLE_PER_FREQUENCY = 10
_PEOPLE_PER_FLAG = 30
_RARE = 2 * MIN_PEOPLE
_TREATMENT, _TREATMENT_HOLDERS = 1.0, 100
_OTHER, _OTHER_HOLDERS = 1.4, 350


class Strength(NamedTuple):
    dial: float
    people: int
    flags: int

    @classmethod
    def of(cls, sparsity: float | None, people: int, flags: int) -> Self:
        """Below 1 the weights of rare flags would fit chance, and identify their holders in a cohort of any size."""
        return cls(max(sparsity or 1, 1), people, flags)

    def for_treatment(self, holders: float) -> float:
        """The standard errors that a flag's relation with an arm must reach to be kept at all."""
        return self._threshold(_TREATMENT * self.dial**0.5, _TREATMENT_HOLDERS / holders)

    def for_other(self, holders: float) -> float:
        """The same for any other relation."""
        return self._threshold(_OTHER * self.dial, _OTHER_HOLDERS / holders)

    def _threshold(self, least: float, rarity: float) -> float:
        # The rarer the flag, the more a weight says about each holder. The more flags, the more weights pass by chance.
        crowding = max(_PEOPLE_PER_FLAG * self.flags / self.people, 1)
        return float(least * (1 + rarity) ** 0.5 * crowding**0.125)

    @property
    def own_frequencies(self) -> int:
        """At most so many of the commonest flags keep their own frequency. The rest nearly share one."""
        return int(self.people / _PEOPLE_PER_FREQUENCY / self.dial**2)

    @property
    def rare_below(self) -> float:
        """A flag with fewer holders is among the rest in any case."""
        return _RARE * self.dial

    @property
    def fewest_holders(self) -> float:
        """Of a flag among the rest, if it is to be drawn. That a flag is drawn at all tells on its holders."""
        return MIN_PEOPLE * self.dial
