"""What the ways of pooling have in common."""

from typing import NamedTuple

from imgconv.compute.arrays import spread
from imgconv.compute.bounds import Bounds
from imgconv.core.layout import FLOAT32, Array, DType
from imgconv.core.window import Window


class PoolProblem(NamedTuple):
    """Windows to reduce, in tiles of `channels` channels that are padded so that every window is full."""

    mode: str  # sum, median, max or min; fmax and fmin leave NaN out
    window: Window
    channels: int
    source: Bounds
    wanted: DType | None = None  # the type of the result, if it matters; a median may also keep the source's

    @property
    def area(self) -> int:
        return self.window.y.size * self.window.x.size

    @property
    def halves(self) -> DType:
        """A type for the mean of the two middle values."""
        return self.wanted if self.wanted and self.wanted.kind == "f" else self.source.float_type(FLOAT32)


class PoolMethod:
    """One way to solve a problem. Making one is cheap: it prepares its tables when it is first called."""

    cost = float("inf")  # nanoseconds per output value, as measured by benchmarks/methods.py
    footprint = 1  # how many times the memory of a tile it goes through

    def __init__(self, problem: PoolProblem) -> None:
        self.problem = problem

    def __call__(self, tile: Array) -> Array:
        """Turn a padded tile into one value for each window that fits it. A NaN spoils its windows."""
        raise NotImplementedError

    def overhead(self, calls: float) -> float:
        y, x = self.problem.window
        return spread(calls, y.outputs * x.outputs * self.problem.channels)
