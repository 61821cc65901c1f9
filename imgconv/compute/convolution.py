"""The convolution stage: around the weighted sums, it sees to alpha, missing values, light, divisor and offset."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from imgconv.compute import colour
from imgconv.compute.arrays import copy_into, own, planar, planes
from imgconv.compute.bounds import Bounds
from imgconv.compute.correlate import Correlator, as_fractions
from imgconv.compute.methods.method import Problem
from imgconv.compute.overflow import magnitude, times, without_overflow
from imgconv.compute.stage import Pull, Stage, gather
from imgconv.core.layout import FLOAT32, FLOAT64, Array, DType, Layout
from imgconv.core.window import Box, Window


class Recipe(NamedTuple):
    """Everything about a convolution, as plain numbers."""

    weights: Array  # (kernels, inputs, height, width)
    summed: bool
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


class Convolution(Stage):
    """Inside, maps are `(rows, columns, kernels, channels)`."""

    window: Window

    def __init__(self, recipe: Recipe, layout: Layout, source: Bounds, floats: DType, channels: int) -> None:
        self.recipe, self.layout, self.window, self.channels = recipe, layout, recipe.window, channels
        self.opaque = None if "plain" in recipe.alpha else layout.opaque
        self.white = layout.white or 1
        # With alpha or chosen channels, each map is filtered on its own.
        self.parts = layout.map_count if layout.alpha or recipe.chosen else 1
        self.colours = layout.channels // self.parts - (self.opaque is not None)
        self.chosen = None if recipe.chosen is None else [index for index in recipe.chosen if index < self.colours]
        self.ignores_nan = recipe.ignore_nan and not source.bounded
        self.source = source = source.including(0)
        sizes = np.abs(recipe.weights).sum(axis=(1, 2, 3))
        gains = sizes / np.abs(recipe.divisors)
        self.gain = float(_combined(gains[None, None, :], recipe.combine or "max").item())
        self.gain = max(self.gain * (colour.STEEPEST if recipe.linear else 1), 1 if recipe.chosen else 0)
        scales = np.abs(np.concatenate([sizes, recipe.divisors, recipe.offsets]))
        if scales.max() > 1e12 or scales[scales > 0].min() < 1e-12:  # near the ends of float32's range
            floats = FLOAT64
        if recipe.linear:
            source = colour.linear_values(source, self.white, floats)
        if recipe.summed and self.opaque:
            source = source.as_floats(floats)

        # Whole weights keep sums exact. For a rounded picture they pay only where they open the 16-bit path.
        largest = 2**30 if floats == FLOAT64 else 2**15 / source.peak if source.whole else 0
        weights, denominators = zip(*(as_fractions(each, largest) for each in recipe.weights))
        filtered = self.colours if self.chosen is None else max(len(self.chosen), 1)
        self.problem = Problem(np.array(weights), recipe.summed, self.window, filtered, source, floats)
        self.plain = Correlator(self.problem)
        self.unit = self.plain.method.unit
        self.divisors = recipe.divisors * denominators
        self.divides, self.adds = bool((self.divisors != 1).any()), bool(recipe.offsets.any())
        self.bounds = self._bounds(floats)
        self.may_overflow = not self.plain.bounds.bounded
        self.simple = not (self.opaque or recipe.chosen or recipe.linear or self.ignores_nan or recipe.combine)
        numbers = max(channels, layout.channels * self.window.y.stride * self.window.x.stride)
        self.scratch = numbers * self.bounds.dtype.itemsize * (self.plain.method.footprint if self.simple else 2)

    def _bounds(self, floats: DType) -> Bounds:
        recipe, sums = self.recipe, self.plain.bounds
        if not (self.divides or self.adds or self.opaque or recipe.chosen or recipe.linear or recipe.combine):
            return sums
        bounds = sums.as_floats(floats)
        if bounds.bounded:
            ends = np.array([[sums.low], [sums.high]]) / self.divisors + recipe.offsets
            bounds = bounds._replace(low=float(ends.min()), high=float(ends.max()))
            bounds = bounds.as_floats(floats)
        if recipe.combine:
            reach = bounds.peak * len(recipe.weights) + abs(recipe.final_offset)
            bounds = bounds._replace(low=-reach, high=reach)
        if recipe.linear and bounds.bounded:
            bounds = bounds.including(*colour.from_linear(np.array([bounds.low, bounds.high]), self.white).tolist())
        if recipe.chosen:
            bounds = bounds.including(self.source.low, self.source.high)
        return bounds.including(0, self.opaque) if self.opaque else bounds

    def compute(self, pull: Pull, box: Box) -> Array:
        # Zero padding is black, and as opaque as the edge beside it: else it would eat into opaque pictures.
        zeroed: Any = slice(None)
        if self.opaque:
            zeroed = np.arange(self.layout.channels) % (self.colours + 1) < self.colours
        tile = gather(pull, self.window, box, zeroed, self.plain.method.reads if self.simple else None)
        if self.simple:
            maps = self._maps(tile, None)[0]
        elif self.parts == 1:
            maps = self._filter(tile)
        else:
            maps = np.stack([self._filter(part) for part in np.split(tile, self.parts, axis=2)], axis=3)
        return maps.reshape(*maps.shape[:2], -1)

    def _by_kernel(self, sums: Array) -> Array:
        return sums.reshape(*sums.shape[:2], len(self.divisors), -1)

    def _maps(self, pixels: Array, alpha: Array | None) -> tuple[Array, Array | None]:
        """Return the sums after divisor, offset and merging; and the new alpha where it changes."""
        recipe, dtype = self.recipe, self.bounds.dtype
        cover = None

        def scaled(factor: float) -> Array:
            nonlocal cover
            sums, cover = self._sums(times(pixels, factor), alpha)
            maps = own(sums, dtype)
            if self.divides:
                maps /= self.divisors.astype(dtype)[:, None]
            if self.adds:
                maps += (recipe.offsets * factor).astype(dtype)[:, None]
            if recipe.combine:
                return _combined(maps, recipe.combine) + dtype.type(recipe.final_offset * factor)
            return maps

        maps = without_overflow(scaled) if self.may_overflow else scaled(1)
        return maps, cover.max(axis=2, keepdims=True) if recipe.combine and cover is not None else cover

    def _anchors(self, tile: Array) -> Array:
        """Return the pixel under the anchor of each window."""
        (y, x), (rows, columns) = self.window, self.window.fitting(tile.shape)
        top, left = self.recipe.anchor
        return tile[top * y.dilation :: y.stride, left * x.dilation :: x.stride][:rows, :columns, None]

    def _filter(self, tile: Array) -> Array:
        recipe, dtype = self.recipe, self.bounds.dtype
        if recipe.summed and self.opaque:
            tile = colour.lay_on(tile, 0, self.opaque, dtype)
        alpha = tile[:, :, -1:] if self.opaque and not recipe.summed else None
        pixels = tile[:, :, : self.colours] if self.chosen is None else tile[:, :, self.chosen or [0]]
        light = slice(-1 if self._filters_alpha_plainly else None)
        if recipe.linear:
            pixels = colour.to_linear(pixels, light, self.white, self.problem.source.dtype)
        maps, cover = self._maps(pixels, alpha)
        if recipe.linear:
            maps[..., light] = colour.from_linear(maps[..., light], self.white)
        if alpha is None and self.chosen is None:
            return maps
        return self._assembled(self._anchors(tile), maps, cover)

    @property
    def _filters_alpha_plainly(self) -> bool:
        return self.layout.alpha and not self.opaque and (self.chosen is None or self.colours - 1 in self.chosen)

    def _assembled(self, anchors: Array, maps: Array, cover: Array | None) -> Array:
        """Put filtered channels, channels that pass through and alpha back together."""
        rows, columns, kernels, _ = maps.shape
        channels = anchors.shape[3]
        result = planes((rows, columns, kernels * channels), maps.dtype).reshape(rows, columns, kernels, channels)
        new_alpha = cover is not None and (self.chosen is None or self.colours in (self.recipe.chosen or ()))
        if self.chosen is None:
            for kernel in range(kernels):
                copy_into(result[:, :, kernel, : self.colours], maps[:, :, kernel])
            result[..., -1] = anchors[..., -1]
        else:
            # Where alpha spreads, the colour that was hidden must not come to light.
            result[...] = anchors * (anchors[..., -1:] > 0) if new_alpha else anchors
            result[..., self.chosen] = maps[..., : len(self.chosen)]
        if new_alpha:
            result[..., -1:] = cover
        return result

    def _sums(self, pixels: Array, alpha: Array | None) -> tuple[Array, Array | None]:
        """Return the weighted sums, and the new alpha where it changes."""
        missing = np.isnan(pixels) if self.ignores_nan else None
        if missing is not None and not missing.any():
            missing = None
        if alpha is not None and alpha.min() == self.opaque:
            alpha = None
        if alpha is None and missing is None:
            return self._by_kernel(self.plain(pixels)), None
        dtype = self._weighted[0].problem.source.dtype
        pixels = planar(pixels, dtype)
        if alpha is None:
            assert missing is not None
            return self._filled(pixels, planar(~missing, dtype), 1, np.nan)[0], None

        present = 1 if missing is None else ~missing
        weighs = np.array([mode == "weight" for mode in self.recipe.alpha])[:, None]
        kept = None if weighs.all() else self._kept(pixels, planar((alpha > 0) * present, dtype))
        if kept is not None and not weighs.any():
            return kept, None
        assert self.opaque
        sums, cover = self._filled(pixels, planar(alpha, dtype) * present, self.opaque, 0)
        cover = cover.max(axis=3, keepdims=True)
        if kept is None:
            return sums, cover
        return np.where(weighs, sums, kept), np.where(weighs, cover, self._anchors(alpha))

    @cached_property
    def _weighted(self) -> tuple[Correlator, Correlator]:
        """The correlators of pixels times their presence: by the weights, and by the weights' sizes."""
        source = self.problem.source.times(self.opaque or 1).including(self.opaque or 1)
        floats = self.problem.floats if source.bounded else FLOAT64
        problem = self.problem._replace(source=source._replace(dtype=source.float_type(floats)), floats=floats)
        signed = Correlator(problem)
        sizes = np.abs(problem.weights)
        return signed, signed if (problem.weights >= 0).all() else Correlator(problem._replace(weights=sizes))

    def _correlated(self, correlator: Correlator, pixels: Array) -> Array:
        """Correlate planes one by one, which spares interleaving them."""
        if self.recipe.summed:
            return self._by_kernel(correlator(pixels))
        dtype = correlator.bounds.float_type(pixels.dtype)
        rows, columns = self.window.fitting(pixels.shape)
        result = np.empty((pixels.shape[2], len(self.divisors), rows, columns), dtype).transpose(2, 3, 1, 0)
        for channel in range(pixels.shape[2]):
            result[..., channel] = correlator(pixels[:, :, channel, None])
        return result

    def _totals(self, weights: Array, dtype: DType) -> Array:
        return weights.sum(axis=(1, 2, 3)).astype(dtype)[:, None]

    def _present(self, pixels: Array, presence: Array) -> Array:
        shown = pixels * presence
        if not self.source.bounded:
            np.copyto(shown, 0, where=presence == 0)
        return shown

    def _filled(self, pixels: Array, presence: Array, full: float, empty: float) -> tuple[Array, Array]:
        """Sum as if what is absent had the weighted mean of what is present; also return the mean presence.

        Without negative weights that is the usual rescaling. With them, a flat area still comes out flat.
        """
        signed, sizes = self._weighted
        shown = self._present(pixels, presence)
        mean, weight = self._correlated(sizes, shown), self._correlated(sizes, presence)
        total, reach = (self._totals(each.problem.weights, mean.dtype) for each in (signed, sizes))
        if signed is sizes:
            mean *= total
            sums = np.divide(mean, weight, out=mean)
        else:
            absent = total * full - self._correlated(signed, presence)
            sums = (self._correlated(signed, shown) + absent * mean / weight) / full
        noise = 0 if sizes.bounds.whole else 1e-6 if mean.dtype == FLOAT32 else 1e-13
        np.copyto(sums, empty, where=weight <= noise * reach * full)
        return sums, np.divide(weight, np.where(reach > 0, reach, 1), out=weight)

    def _kept(self, pixels: Array, visible: Array) -> Array:
        """Sum as if hidden pixels had the colour under the anchor, which makes no edge where alpha ends."""
        signed = self._weighted[0]
        sums = self._correlated(signed, self._present(pixels, visible))
        absent = self._totals(signed.problem.weights, sums.dtype) - self._correlated(signed, visible)
        anchors = self._anchors(pixels)
        sums += absent * anchors if self.source.bounded else np.where(absent != 0, absent * anchors, 0)
        return sums


def _combined(maps: Array, how: str) -> Array:
    if how == "magnitude":
        return magnitude(maps, axis=2)
    return maps.max(axis=2, keepdims=True) if how == "max" else maps.sum(axis=2, keepdims=True)
