"""What storage does to a number: SAS keeps 11.7 in three bytes, and prints it as 11.6992188."""

from decimal import Decimal
from typing import Self

import numpy as np
from pydantic import BaseModel

COARSEST = 2.0**-12
"""The largest relative error of any of the formats."""
# Bits of mantissa, and bits for each step of the exponent: SAS lengths on IEEE machines, then on IBM mainframes.
_TRUNCATED = [(13, 1), (21, 1), (29, 1), (37, 1), (16, 4), (24, 4), (32, 4), (40, 4)]
_DOUBLE_DIGITS = 15
_INSPECTED = 100


class Storage(BaseModel):
    bits: int = 24
    exponent_bits: int = 1
    truncated: bool = False
    """If not, the mantissa is rounded, as in float32."""
    digits: int
    """The most significant digits that were printed."""
    decimals: int

    @classmethod
    def candidates(cls, values: np.ndarray) -> list[Self]:
        """Each format, printed as these values are."""
        distinct = np.unique(values)
        inspected = distinct[np.linspace(0, len(distinct) - 1, min(len(distinct), _INSPECTED)).astype(int)]
        written = [Decimal(repr(value)).as_tuple() for value in inspected.tolist()]
        lengths = np.sort([(len(number.digits), -int(number.exponent)) for number in written], axis=0)
        digits, decimals = lengths[-1 - len(lengths) // 30].tolist()  # an odd value or two do not count
        return [cls(digits=digits, decimals=decimals)] + [
            cls(bits=bits, exponent_bits=exponent_bits, truncated=True, digits=digits, decimals=decimals)
            for bits, exponent_bits in _TRUNCATED
        ]

    def store(self, values: np.ndarray) -> np.ndarray:
        exponents = -(-np.frexp(values)[1] // self.exponent_bits) * self.exponent_bits
        mantissas = np.ldexp(values, self.bits - exponents)
        kept = np.ldexp(np.trunc(mantissas) if self.truncated else np.rint(mantissas), exponents - self.bits)
        if self.digits > _DOUBLE_DIGITS:
            return kept
        scales = self._scales(kept)
        return np.rint(kept * scales) / scales

    def explains(self, meant: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Programs differ in how they round the last printed digit."""
        return np.abs(self.store(meant) - values) <= 1.01 / self._scales(values)

    def _scales(self, values: np.ndarray) -> np.ndarray:
        whole_digits = np.floor(np.log10(np.where(values == 0, 1, np.abs(values)))) + 1
        return 10.0 ** np.minimum(min(self.digits, _DOUBLE_DIGITS) - whole_digits, self.decimals)
