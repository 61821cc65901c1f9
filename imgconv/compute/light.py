"""A stage that works in linear light, made from one that knows nothing of it."""

from collections.abc import Callable

from imgconv.compute import colour
from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Pull, Stage, mapped
from imgconv.core.layout import Array, DType, Layout
from imgconv.core.window import Box


class InLinearLight(Stage):
    """Undoes the sRGB curve, runs the stage that `make` builds for those numbers, and applies the curve again."""

    def __init__(self, make: Callable[[Bounds], Stage], layout: Layout, source: Bounds, floats: DType) -> None:
        self.white, self.alphas = layout.white or 1, layout.alphas
        self.light = colour.linear_bounds(source, self.white, floats)
        self.inner = inner = make(self.light)
        self.window, self.channels, self.scratch, self.unit = inner.window, inner.channels, inner.scratch, inner.unit
        self.gain = inner.gain * colour.STEEPEST
        self.bounds = colour.encoded_bounds(inner.bounds, self.white)

    @property
    def size(self) -> tuple[int, int] | None:
        return self.inner.size

    def _decoded(self, tile: Array) -> Array:
        light = colour.to_linear(tile, slice(None), self.white, self.light.dtype)
        light[..., self.alphas] = tile[..., self.alphas]
        return light

    def compute(self, pull: Pull, box: Box) -> Array:
        light = self.inner.compute(mapped(pull, self._decoded), box)
        stored = colour.from_linear(light, self.white)
        stored[..., self.alphas] = light[..., self.alphas]
        return stored
