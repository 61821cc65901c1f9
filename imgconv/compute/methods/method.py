"""What the ways of computing a cross-correlation have in common."""

from typing import NamedTuple

import numpy as np

from imgconv.compute.arrays import spread
from imgconv.compute.bounds import Bounds, all_whole
from imgconv.core.layout import FLOAT64, Array, DType
from imgconv.core.window import Window

_VERIFYING_COST = 10  # a few passes over the sums and, where signs cancel, a second correlation


class Problem(NamedTuple):
    """Weights `(n, inputs, height, width)` to slide over tiles of `channels` channels.

    If `summed`, each of the n kernels has weights for every channel of its group and gives one map. Otherwise
    `inputs` is 1 and the result has n times the channels, kernel by kernel.
    """

    weights: Array
    summed: bool
    window: Window
    channels: int
    source: Bounds
    floats: DType
    groups: int = 1

    @property
    def whole_weights(self) -> bool:
        return all_whole(self.weights)

    @property
    def gain(self) -> float:
        """The most by which a sum can exceed the largest value in its window."""
        return float(np.abs(self.weights).sum(axis=(1, 2, 3)).max())

    @property
    def needs_local_error(self) -> bool:
        """Whether each sum must be right relative to its own window. For pixels in float32, white is the measure."""
        return self.floats == FLOAT64 or self.source.peak >= 2**24

    @property
    def out_channels(self) -> int:
        return len(self.weights) * (1 if self.summed else self.channels)

    @property
    def work(self) -> int:
        """The number of values in a frame's result."""
        return self.window.y.outputs * self.window.x.outputs * self.out_channels

    def sums(self) -> Bounds:
        """Bound the sums, partial ones included, and give them a float type that holds them."""
        source = self.source.including(0)
        if not source.bounded:
            return Bounds(source.float_type(self.floats))
        if source.peak * self.gain > 1e300:
            return Bounds(FLOAT64)
        plus = self.weights.clip(0, None).sum(axis=(1, 2, 3))
        minus = self.weights.clip(None, 0).sum(axis=(1, 2, 3))
        low, high = (plus * source.low + minus * source.high).min(), (plus * source.high + minus * source.low).max()
        sums = Bounds(self.floats, float(low), float(high), source.whole and self.whole_weights)
        return sums._replace(dtype=np.promote_types(sums.float_type(self.floats), source.float_type(self.floats)))


class Method:
    """One way to solve a problem. Making one is cheap: it prepares its tables when it is first called."""

    cost = float("inf")  # nanoseconds per output value, as measured by benchmarks/methods.py
    bounds: Bounds
    reads: DType | None = None  # the type to which it would convert a tile first
    footprint = 1  # how many times the usual memory it goes through for a tile
    unit = (1, 1)
    spreads_nan = True  # past the windows that give it a weight
    spreads_error = False  # whether one huge value blurs the digits of sums that give it little or no weight

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        self.problem, self.bounds = problem, sums

    @property
    def is_verified(self) -> bool:
        """Whether its sums must be checked, and the blurred ones mended."""
        return self.spreads_error and self.problem.needs_local_error and not self.bounds.whole

    @property
    def total_cost(self) -> float:
        return self.cost + (_VERIFYING_COST if self.is_verified else 0)

    def __call__(self, tile: Array) -> Array:
        """Turn a padded tile into the sums of the windows that fit it."""
        raise NotImplementedError

    def noise(self, tile: Array, peak: float) -> float:
        """Bound the error in float64 of every sum of a tile, for a method that spreads it."""
        raise NotImplementedError

    def overhead(self, calls: float) -> float:
        return spread(calls, self.problem.work)
