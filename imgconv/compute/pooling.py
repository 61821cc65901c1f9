"""The pooling stage: what each mode makes of a window, and of the alpha and NaN in it."""

import copy

import numpy as np

from imgconv.compute.arrays import own, planar, planes
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.methods.pool_method import PoolProblem
from imgconv.compute.methods.reducer import Reducer, cheapest
from imgconv.compute.methods.sliding import rounded_quotient, sums_type
from imgconv.compute.overflow import without_overflow
from imgconv.compute.stage import Pull, Stage, mapped, pull_from
from imgconv.core.layout import FLOAT64, Array, DType, Layout
from imgconv.core.window import Box, Window

_MARKS = Bounds(np.dtype(bool), 0, 1, whole=True)


class Pooling(Stage):
    """Pools the real pixels of each window. Padding, hidden pixels and, on request, NaN do not count."""

    window: Window

    def __init__(
        self, window: Window, mode: str, ignore_nan: bool, layout: Layout, source: Bounds, floats: DType
    ) -> None:
        self.mode, self.layout, self.source, self.channels = mode, layout, source, layout.channels
        self.reducer = Reducer(window, layout.channels)
        self.window = self.reducer.window
        self.picks = self.unpacked = mode in ("max", "min")
        self.ignores_nan = ignore_nan and not source.bounded
        self.may_overflow = mode in ("mean", "sum") and not source.bounded
        count = self.reducer.most_pixels
        self.gain = count if mode == "sum" else 1
        totals = source.including(0).times(count)._replace(dtype=sums_type(source, count))
        self.bounds = totals if mode == "sum" else source
        if layout.alpha or mode in ("mean", "median"):
            wide = totals.float_type(floats) if mode != "median" else source.float_type(floats)
            self.bounds = Bounds(wide, self.bounds.low, self.bounds.high).including(layout.opaque or self.bounds.low)
        if mode == "median" and not self.reducer.oversized:
            footprint = cheapest(PoolProblem(mode, self.window, self.channels, stored(source.dtype))).footprint
            self.scratch = footprint * self.channels * source.dtype.itemsize * window.y.stride * window.x.stride

    def rounded(self) -> Stage | None:
        reducer = self.reducer
        if self.layout.alpha or self.source.dtype.kind == "f" or self.source.peak > 2**16 or reducer.oversized:
            return None
        stage = copy.copy(self)
        if self.mode == "median" and reducer.area % 2:
            stage.bounds = self.source
        elif self.mode == "mean":
            room = self.source.including(0, self.source.high + 1).times(reducer.area)
            stage.bounds = self.source._replace(dtype=sums_type(room, 1))
        return stage if stage.bounds.dtype.kind != "f" and not self.picks and self.mode != "sum" else None

    @property
    def rounds(self) -> bool:
        return not self.bounds.whole and (self.layout.alpha or not self.picks)

    def compute(self, pull: Pull, box: Box) -> Array:
        pool = self._with_alpha if self.layout.alpha else self._opaque
        if not self.may_overflow:
            return pool(pull, box)

        def scaled(factor: float) -> Array:
            if factor == 1:
                return pool(pull, box)
            factors = np.full(self.channels, factor, self.bounds.dtype)
            factors[self.layout.alphas] = 1  # alpha is a weight, and never overflows itself
            return pool(mapped(pull, lambda tile: tile * factors), box)

        return without_overflow(scaled)

    def _opaque(self, pull: Pull, box: Box) -> Array:
        reducer, dtype = self.reducer, self.bounds.dtype
        if self.mode == "median":
            return reducer.medians(pull, box, dtype, self.ignores_nan)
        if self.picks:
            return self._picked(pull, box)
        if self.mode == "mean" and dtype.kind != "f":
            return self._rounded_means(pull, box)
        if not self.ignores_nan:
            totals = reducer.totals(pull, box, self.source, dtype)
            return totals if self.mode == "sum" else np.divide(totals, reducer.counts(box, dtype), dtype=dtype)
        totals = reducer.totals(mapped(pull, lambda tile: np.where(np.isnan(tile), 0, tile)), box, self.source)
        present = reducer.totals(mapped(pull, lambda tile: ~np.isnan(tile)), box, _MARKS)
        return self._rescaled(totals, present, box)

    def _rounded_means(self, pull: Pull, box: Box) -> Array:
        reducer, dtype = self.reducer, self.bounds.dtype
        totals = own(reducer.totals(pull, box, self.source, dtype), dtype)
        edges = [(edge.within(box).slices, reducer.counts(edge, FLOAT64)) for edge in reducer.edges(box)]
        means = [np.rint(totals[part] / counts) for part, counts in edges]
        rounded_quotient(totals, reducer.area)
        for (part, _), mean in zip(edges, means):
            totals[part] = mean
        return totals

    def _picked(self, pull: Pull, box: Box) -> Array:
        mode = f"f{self.mode}" if self.ignores_nan else self.mode
        return self.reducer.extremes(mode, pull, box, self.bounds.dtype)

    def _rescaled(self, totals: Array, weights: Array, box: Box) -> Array:
        """Return the mean of what is present, or the sum that a window full of that mean would have."""
        totals = totals.astype(self.bounds.dtype)
        if self.mode == "sum":
            totals *= self.reducer.counts(box, totals.dtype)
        return np.divide(totals, weights, out=totals, casting="unsafe")

    def _with_alpha(self, pull: Pull, box: Box) -> Array:
        """Pool the colour of visible pixels, weighted by alpha for means and sums. Alpha becomes its mean."""
        reducer, step, dtype = self.reducer, self.layout.map_channels, self.bounds.dtype
        if not reducer.chunks(box):  # pull once for the several reductions below
            source = self.window.source(box)
            tile = pull(source)
            pull = pull_from(tile, source.top, source.left)
            if self.mode != "sum" and (tile[:, :, self.layout.alphas] == self.layout.opaque).all():
                return self._opaque(pull, box)
        result = planes((box.height, box.width, self.channels), dtype)
        for first in range(0, self.channels, step):
            alpha = slice(first + step - 1, first + step)
            cover = reducer.totals(mapped(pull, lambda tile, alpha=alpha: tile[:, :, alpha]), box, self.source)
            result[:, :, alpha] = np.divide(cover, reducer.counts(box, dtype), dtype=dtype)
            for channel in range(first, alpha.start):
                pooled = self._visible(pull, box, slice(channel, channel + 1), alpha, cover)
                result[:, :, channel, None] = np.where(cover > 0, pooled, 0)
        return result

    def _visible(self, pull: Pull, box: Box, colour: slice, alpha: slice, cover: Array) -> Array:
        """Pool one colour channel. `cover` is the total of alpha in each window."""
        reducer, dtype = self.reducer, self.bounds.dtype

        def hidden_as(value: float) -> Pull:
            return mapped(pull, lambda tile: np.where(tile[:, :, alpha] > 0, planar(tile[:, :, colour], dtype), value))

        if self.picks:
            return self._picked(hidden_as(-np.inf if self.mode == "max" else np.inf), box)
        if self.mode == "median":
            medians = reducer.medians(hidden_as(np.nan), box, dtype, skip_nan=True)
            if self.source.bounded or self.ignores_nan:
                return medians
            spoiled = reducer.totals(mapped(hidden_as(0), np.isnan), box, _MARKS)
            return np.where(spoiled > 0, np.nan, medians)
        products = self.source.times(self.layout.opaque or 1)
        wide = sums_type(products, 1)

        def weights(tile: Array) -> Array:
            if self.ignores_nan:
                return np.where(np.isnan(tile[:, :, colour]), 0, tile[:, :, alpha])
            return tile[:, :, alpha]

        def weighted(tile: Array) -> Array:
            weight = weights(tile)
            shown = np.multiply(tile[:, :, colour], weight, dtype=wide, casting="unsafe")
            return shown if self.source.bounded else np.where(weight > 0, shown, 0)

        if self.ignores_nan:
            cover = reducer.totals(mapped(pull, weights), box, self.source)
        return self._rescaled(reducer.totals(mapped(pull, weighted), box, products), cover, box)
