"""The arithmetic of a convolution: weighted sums, then divisor and offset, then the merging of several kernels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imgconv.compute.arrays import own
from imgconv.compute.bounds import Bounds
from imgconv.compute.correlate import Correlator, as_fractions
from imgconv.compute.methods.method import Problem
from imgconv.compute.overflow import magnitude, times, without_overflow
from imgconv.core.layout import FLOAT64, Array, DType
from imgconv.core.window import Window


class Recipe(NamedTuple):
    """Everything about a convolution, as plain numbers."""

    weights: Array  # (kernels, inputs, height, width)
    summed: bool  # whether each kernel sums over all channels, as a CNN's filter does
    divisors: Array
    offsets: Array
    window: Window
    anchor: tuple[int, int]  # row and column
    chosen: tuple[int, ...] | None = None  # the channels of each map to filter; None for all
    alpha: tuple[str, ...] = ()  # weight, keep or plain, for each kernel
    linear: bool = False
    ignore_nan: bool = False
    combine: str | None = None
    final_offset: float = 0  # added after combining
    groups: int = 1  # into which summed kernels and the channels are split

    @property
    def sizes(self) -> Array:
        """For each kernel, the sum of its weights without their signs."""
        return np.abs(self.weights).sum(axis=(1, 2, 3))

    @property
    def fits_float32(self) -> bool:
        """Whether its own numbers stay well away from the ends of float32's range."""
        scales = np.abs(np.concatenate([self.sizes, self.divisors, self.offsets]))
        return bool(scales.max() <= 1e12 and scales[scales > 0].min() >= 1e-12)

    def under_anchors(self, tile: Array) -> Array:
        """Return the pixel under the anchor of each window, as `(rows, columns, 1, channels)`."""
        (y, x), (rows, columns) = self.window, self.window.fitting(tile.shape)
        top, left = self.anchor
        return tile[top * y.dilation :: y.stride, left * x.dilation :: x.stride][:rows, :columns, None]


class Sums:
    """Turns padded tiles into maps, which are `(rows, columns, kernels, channels)`."""

    def __init__(self, recipe: Recipe, channels: int, source: Bounds, floats: DType) -> None:
        self.recipe, self.floats = recipe, floats
        # Whole weights keep sums exact. For a rounded picture they pay only where they open the 16-bit path.
        largest = 2**30 if floats == FLOAT64 else 2**15 / source.peak if source.whole else 0
        weights, denominators = zip(*(as_fractions(each, largest) for each in recipe.weights))
        self.problem = Problem(np.array(weights), recipe.summed, recipe.window, channels, source, floats, recipe.groups)
        self.correlator = Correlator(self.problem)
        self.divisors = recipe.divisors * denominators
        self.divides, self.adds = bool((self.divisors != 1).any()), bool(recipe.offsets.any())
        self.may_overflow = not self.correlator.bounds.bounded

    @property
    def gain(self) -> float:
        """The most by which an error in the pixels grows."""
        gains = self.recipe.sizes / np.abs(self.recipe.divisors)
        return float(_combined(gains[None, None, :], self.recipe.combine or "max").item())

    @property
    def bounds(self) -> Bounds:
        recipe, sums = self.recipe, self.correlator.bounds
        if not (self.divides or self.adds or recipe.combine):
            return sums
        bounds = sums.as_floats(self.floats)
        if bounds.bounded:
            ends = np.array([[sums.low], [sums.high]]) / self.divisors + recipe.offsets
            bounds = bounds._replace(low=float(ends.min()), high=float(ends.max()))
        if recipe.combine:
            reach = bounds.peak * len(recipe.weights) + abs(recipe.final_offset)
            bounds = bounds._replace(low=-reach, high=reach)
        return bounds.as_floats(self.floats)

    def by_kernel(self, sums: Array) -> Array:
        return sums.reshape(*sums.shape[:2], len(self.divisors), -1)

    def plain(self, pixels: Array) -> Array:
        """Return the weighted sums of pixels that are all there."""
        return self.by_kernel(self.correlator(pixels))

    def maps(self, pixels: Array, dtype: DType, weighted_sums: Callable[[Array], Array]) -> Array:
        """Take the sums, with `plain` or another function that is linear in the pixels, and finish them."""

        def scaled(factor: float) -> Array:
            maps = own(weighted_sums(times(pixels, factor)), dtype)
            if self.divides:
                maps /= self.divisors.astype(dtype)[:, None]
            if self.adds:
                maps += (self.recipe.offsets * factor).astype(dtype)[:, None]
            if self.recipe.combine:
                return _combined(maps, self.recipe.combine) + dtype.type(self.recipe.final_offset * factor)
            return maps

        return without_overflow(scaled) if self.may_overflow else scaled(1)


def _combined(maps: Array, how: str) -> Array:
    if how == "magnitude":
        return magnitude(maps, axis=2)
    return maps.max(axis=2, keepdims=True) if how == "max" else maps.sum(axis=2, keepdims=True)
