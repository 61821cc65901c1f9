"""What is known about the numbers in a tile, from which the narrowest safe type follows."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from imgconv.core.layout import FLOAT32, FLOAT64, Array, DType

_INTEGERS = [np.dtype(name) for name in ("int16", "uint16", "int32", "int64")]


class Bounds(NamedTuple):
    """Numbers of a type, proven to lie in `low..high`. Without finite bounds they may be NaN or infinite."""

    dtype: DType
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False

    @property
    def peak(self) -> float:
        return max(-self.low, self.high)

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.peak)

    def including(self, *numbers: float) -> Bounds:
        return self._replace(low=min(self.low, *numbers), high=max(self.high, *numbers))

    def times(self, factor: float, offset: float = 0) -> Bounds:
        """Bound the numbers after `number * factor + offset`."""
        if not self.bounded:
            return self
        low, high = sorted((self.low * factor + offset, self.high * factor + offset))
        if not math.isfinite(high - low):
            return Bounds(FLOAT64)
        return Bounds(self.dtype, low, high, self.whole and factor % 1 == 0 and offset % 1 == 0)

    def integer_type(self) -> DType | None:
        """Return the narrowest integer type that holds every value, if there is one."""
        if not self.whole or self.peak > 2**62:  # bounds are floats, which cannot tell 2**63 from one less
            return None
        return next(each for each in _INTEGERS if stored(each).low <= self.low and self.high <= stored(each).high)

    def float_type(self, floats: DType) -> DType:
        """Return `floats`, or float64 where float32 would lose whole numbers or overflow."""
        too_large = self.bounded and self.peak > (2**24 if self.whole else 1e30)
        return FLOAT64 if too_large or self.dtype == FLOAT64 else floats

    def as_floats(self, floats: DType) -> Bounds:
        """Describe these numbers after arithmetic that leaves fractions."""
        return Bounds(self.float_type(floats), self.low, self.high)


@cache
def stored(dtype: DType) -> Bounds:
    """Describe numbers of which only the type is known."""
    if dtype.kind == "f":
        return Bounds(dtype)
    return Bounds(dtype, int(np.iinfo(dtype).min), int(np.iinfo(dtype).max), whole=True)


def all_whole(array: Array) -> bool:
    return bool((np.rint(array) == array).all())


def fits_float32(dtype: DType) -> bool:
    return np.can_cast(dtype, FLOAT32)
