"""Answers that fit their type, though a sum on the way to them does not."""

from collections.abc import Callable

import numpy as np

from imgconv.core.layout import Array

# Room for sums 2**64 times the largest number. A power of two scales a float without rounding it.
_ROOM = 2.0**-64


def without_overflow(compute: Callable[[float], Array]) -> Array:
    """Return `compute(1)`, with whatever overflowed computed again on a smaller scale.

    `compute(factor)` multiplies its input by the factor first, and so gives that multiple of the answer.
    """
    overflows: list[str] = []
    with np.errstate(over="call", call=lambda kind, _: overflows.append(kind)):
        result = compute(1)
    if not overflows:
        return result
    # Only where needed: the smallest numbers would not survive the scaling.
    return np.where(np.isfinite(result), result, compute(_ROOM) / _ROOM)


def times(tile: Array, factor: float) -> Array:
    return tile if factor == 1 else tile * factor


def magnitude(maps: Array, axis: int) -> Array:
    """Return the root of the sum of squares along an axis."""
    try:
        with np.errstate(over="raise", under="raise"):
            return np.sqrt(np.square(maps).sum(axis=axis, keepdims=True))
    except FloatingPointError:
        return np.hypot.reduce(maps, axis=axis, keepdims=True, initial=0)  # it squares nothing, but is slow


def unit_scale(peak: float) -> float:
    """Return a power of two that brings numbers of this size near 1, if their squares could leave float64's range."""
    if not 0 < peak < np.inf or 1e-100 < peak < 1e100:
        return 1
    return 2.0 ** -min(max(int(np.frexp(peak)[1]), -1000), 1000)
