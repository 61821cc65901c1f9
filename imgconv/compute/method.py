"""What the ways of computing a cross-correlation have in common."""

from typing import NamedTuple

import numpy as np

from imgconv.compute.values import Values, all_whole
from imgconv.layout import Array, DType
from imgconv.window import Window


class Problem(NamedTuple):
    """Weights `(n, inputs, height, width)` to slide over tiles of `channels` channels.

    If `summed`, each of the n kernels has weights for every channel and gives one map. Otherwise `inputs` is 1 and
    the result has n times the channels, kernel by kernel.
    """

    weights: Array
    summed: bool
    window: Window
    channels: int
    source: Values
    floats: DType

    @property
    def whole_weights(self) -> bool:
        return all_whole(self.weights)

    @property
    def out_channels(self) -> int:
        return len(self.weights) * (1 if self.summed else self.channels)

    @property
    def work(self) -> int:
        """The number of values in a frame's result."""
        return self.window.y.outputs * self.window.x.outputs * self.out_channels

    def sums(self) -> Values:
        """Bound the sums, partial ones included, and give them a float type that holds them."""
        source = self.source.including(0)
        if not source.bounded:
            return Values(source.float_type(self.floats))
        plus = self.weights.clip(0, None).sum(axis=(1, 2, 3))
        minus = self.weights.clip(None, 0).sum(axis=(1, 2, 3))
        low, high = (plus * source.low + minus * source.high).min(), (plus * source.high + minus * source.low).max()
        sums = Values(self.floats, float(low), float(high), source.whole and self.whole_weights)
        return sums._replace(dtype=np.promote_types(sums.float_type(self.floats), source.float_type(self.floats)))


class Method:
    """One way to solve a problem. Making one is cheap: it prepares its tables when it is first called."""

    cost = float("inf")  # nanoseconds per output value, as measured by benchmarks/methods.py
    values: Values
    reads: DType | None = None  # the type to which it would convert a tile first
    footprint = 1  # how many times the usual memory it goes through for a tile
    unit = (1, 1)
    spreads_nan = True  # past the windows that give it a weight
    spreads_error = False  # whether one huge value blurs the digits of results that it has no part in

    def __init__(self, problem: Problem, sums: Values) -> None:
        self.problem, self.values = problem, sums

    def __call__(self, tile: Array) -> Array:
        """Turn a padded tile into the sums of the windows that fit it."""
        raise NotImplementedError

    def overhead(self, calls: float) -> float:
        """Spread the time of so many NumPy calls per tile over the tile's values."""
        return calls * 700 / min(self.problem.work, 250_000)
