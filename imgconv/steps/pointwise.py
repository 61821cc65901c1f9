"""Steps that change each value on its own. They leave alpha alone."""

from collections.abc import Callable

import numpy as np

from imgconv.compute.arrays import own
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.stage import ExactStage, Stage
from imgconv.core.layout import FLOAT64, Array, DType, Layout
from imgconv.core.words import brief, plus
from imgconv.steps.rule import Rule
from imgconv.steps.step import DIMMEST, Step, without_white


def in_place(change: Callable[[Array], object], layout: Layout, bounds: Bounds, kind: type[Stage] = Stage) -> Stage:
    """Make a stage from a function that changes a tile of `bounds.dtype` in place."""
    alphas = (..., layout.alphas)

    def function(tile: Array) -> Array:
        alpha = tile[alphas].copy() if layout.alpha else None
        tile = own(tile, bounds.dtype)
        change(tile)
        if alpha is not None:
            tile[alphas] = alpha
        return tile

    return kind(function, bounds.including(0, layout.opaque) if layout.opaque else bounds, layout.channels)


class Relu(Step):
    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        # NumPy vectorises clip with two bounds of the tile's own type, but not maximum with a number.
        zero, top = bounds.dtype.type(0), bounds.dtype.type(stored(bounds.dtype).high)
        result = bounds._replace(low=max(bounds.low, 0), high=max(bounds.high, 0))
        return in_place(lambda tile: tile.clip(zero, top, out=tile), before, result, ExactStage)


class Abs(Step):
    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        result = bounds._replace(low=0, high=bounds.peak)
        if result.high > stored(bounds.dtype).high:  # -32768 has no opposite in 16 bits
            result = result._replace(dtype=result.integer_type() or FLOAT64)
        return in_place(lambda tile: np.abs(tile, out=tile), before, result, ExactStage)


class Squash(Step):
    """`tanh` or `sigmoid`."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def title(self) -> str:
        return self.name

    def layout(self, before: Layout) -> Layout:
        return without_white(before)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        def change(tile: Array) -> None:
            if self.name == "tanh":
                np.tanh(tile, out=tile)
            else:
                np.exp(np.negative(tile, out=tile), out=tile)
                np.reciprocal(np.add(tile, 1, out=tile), out=tile)

        result = bounds.as_floats(floats)
        return in_place(change, before, result._replace(low=-1, high=1) if bounds.bounded else result)


class Scale(Step):
    def __init__(self, factor: float, offset: float = 0) -> None:
        self.factor, self.offset = factor, offset

    @property
    def spelled_factor(self) -> str:
        factor = brief(self.factor, 6)
        if float(factor) != self.factor and 0 < self.factor < 1 and (1 / self.factor).is_integer():
            return f"1/{1 / self.factor:.0f}"
        return factor

    @property
    def title(self) -> str:
        title = f"scale {self.spelled_factor}"
        return f"{title} {brief(self.offset, 6)}" if self.offset else title

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        def change(tile: Array) -> None:
            tile *= self.factor
            if self.offset:
                tile += self.offset

        result = bounds.times(self.factor, self.offset)
        dtype = np.promote_types(bounds.float_type(floats), result.float_type(floats))
        if self.offset and not bounds.bounded:  # the product may overflow, or the offset cancel its leading digits
            dtype = FLOAT64
        stage = in_place(change, before, result._replace(dtype=dtype))
        stage.gain = abs(self.factor)
        return stage

    def layout(self, before: Layout) -> Layout:
        return before._replace(features=before.features or abs(self.factor) < DIMMEST)

    def rule(self, before: Layout) -> Rule:
        return Rule(f"{{own}} × {self.spelled_factor}{plus(self.offset)}")


class Denoise(Step):
    """Set to 0 what is no larger than the rounding error of the steps before it."""

    def __init__(self, noise: float) -> None:
        self.noise = noise

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        def change(tile: Array) -> None:
            np.copyto(tile, 0, where=np.abs(tile) <= self.noise)

        return in_place(change, before, bounds, ExactStage)
