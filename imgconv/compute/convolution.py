"""The convolution stage. It picks the colours out of a tile, in linear light if asked, and puts the maps back."""

from typing import Any

import numpy as np

from imgconv.compute import colour
from imgconv.compute.arrays import copy_into, own, planes
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.methods.sliding import rounded_quotient
from imgconv.compute.stage import Pull, Stage, WindowStage, gather
from imgconv.compute.sums import Recipe, Sums
from imgconv.core.layout import FLOAT64, Array, DType, Layout
from imgconv.core.window import Box, Window


class Convolution(Stage):
    window: Window

    def __init__(self, recipe: Recipe, layout: Layout, source: Bounds, floats: DType, channels: int) -> None:
        self.recipe, self.layout, self.window, self.channels = recipe, layout, recipe.window, channels
        self.opaque = None if "plain" in recipe.alpha else layout.opaque
        self.white = layout.white or 1
        # With alpha or chosen channels, each map is filtered on its own.
        self.parts = layout.map_count if layout.alpha or recipe.chosen else 1
        self.colours = layout.channels // self.parts - (1 if self.opaque else 0)
        self.chosen = None if recipe.chosen is None else [index for index in recipe.chosen if index < self.colours]
        ignores_nan = recipe.ignore_nan and not source.bounded
        self.only_sums = not (self.opaque or recipe.chosen or recipe.linear or ignores_nan)

        floats = floats if recipe.fits_float32 else FLOAT64
        source = light = source.including(0)
        if recipe.linear:
            light = colour.linear_bounds(light, self.white, floats)
        if recipe.summed and self.opaque:
            light = light.as_floats(floats)
        filtered = self.colours if self.chosen is None else max(len(self.chosen), 1)
        self.sums = Sums(recipe, filtered, light, floats)
        if not self.only_sums:
            from imgconv.compute.presence import Presence

            self.presence = Presence(self.sums, self.opaque, ignores_nan)
        self.bounds = self._bounds(source, floats)
        self.gain = self.sums.gain * (colour.STEEPEST if recipe.linear else 1)
        if recipe.chosen:  # the other channels pass through, errors and all
            self.gain = max(self.gain, 1)

        method = self.sums.correlator.method
        lean = self.only_sums and not recipe.combine
        self.unit, self.reads = method.unit, method.reads if lean else None
        numbers = max(channels, layout.channels * self.window.y.stride * self.window.x.stride)
        self.scratch = numbers * self.bounds.dtype.itemsize * (method.footprint if lean else 2)

    def _bounds(self, source: Bounds, floats: DType) -> Bounds:
        bounds = self.sums.bounds
        if self.opaque or self.recipe.chosen or self.recipe.linear:
            bounds = bounds.as_floats(floats)
        if self.recipe.linear:
            bounds = colour.encoded_bounds(bounds, self.white)
        if self.recipe.chosen:
            bounds = bounds.including(source.low, source.high)
        return bounds.including(0, self.opaque) if self.opaque else bounds

    def rounded(self) -> Stage | None:
        correlator, (divisor, *others) = self.sums.correlator, self.sums.divisors.tolist()
        if others or not self.only_sums or self.recipe.combine or self.sums.adds or divisor % 1 or divisor < 2:
            return None
        sums = correlator.bounds
        if sums.dtype.kind == "f" or sums.high + divisor > stored(sums.dtype).high:
            return None

        def function(tile: Array) -> Array:
            return rounded_quotient(own(correlator(tile), sums.dtype), int(divisor))

        bounds = sums._replace(low=round(sums.low / divisor), high=round(sums.high / divisor))
        stage = WindowStage(function, bounds, self.channels, self.window)
        stage.reads, stage.scratch = self.reads, self.scratch * sums.dtype.itemsize // self.bounds.dtype.itemsize
        return stage

    def compute(self, pull: Pull, box: Box) -> Array:
        # Zero padding is black, and as opaque as the edge beside it: else it would eat into opaque pictures.
        zeroed: Any = slice(None)
        if self.opaque:
            zeroed = np.arange(self.layout.channels) % (self.colours + 1) < self.colours
        tile = gather(pull, self.window, box, zeroed, self.reads)
        if self.only_sums:
            maps = self.sums.maps(tile, self.bounds.dtype, self.sums.plain)
        elif self.parts == 1:
            maps = self._filter(tile)
        else:
            maps = np.stack([self._filter(part) for part in np.split(tile, self.parts, axis=2)], axis=3)
        return maps.reshape(*maps.shape[:2], -1)

    def _filter(self, tile: Array) -> Array:
        """Filter one map of the input, into `(rows, columns, kernels, channels)`."""
        recipe, dtype = self.recipe, self.bounds.dtype
        if recipe.summed and self.opaque:
            tile = colour.lay_on(tile, 0, self.opaque, dtype)
        alpha = tile[:, :, -1:] if self.opaque and not recipe.summed else None
        pixels = tile[:, :, : self.colours] if self.chosen is None else tile[:, :, self.chosen or [0]]
        light = slice(-1 if self._filters_alpha_plainly else None)
        if recipe.linear:
            pixels = colour.to_linear(pixels, light, self.white, self.sums.problem.source.dtype)
        cover = None

        def weighted_sums(pixels: Array) -> Array:
            nonlocal cover
            sums, cover = self.presence.weighted_sums(pixels, alpha)
            return sums

        maps = self.sums.maps(pixels, dtype, weighted_sums)
        if recipe.combine and cover is not None:
            cover = cover.max(axis=2, keepdims=True)
        if recipe.linear:
            maps[..., light] = colour.from_linear(maps[..., light], self.white)
        if alpha is None and self.chosen is None:
            return maps
        return self._assembled(recipe.under_anchors(tile), maps, cover)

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
