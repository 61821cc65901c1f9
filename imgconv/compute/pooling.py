"""The pooling stage."""

import math
from typing import Any

import numpy as np

from imgconv.compute.arrays import packed, planar, planes
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.median import median_of_full_windows, median_of_present
from imgconv.compute.methods.sliding import reduce_from_ends, slide_across, slide_down, sums_type, window_totals
from imgconv.compute.overflow import without_overflow
from imgconv.compute.stage import Pull, Stage, gather, mapped
from imgconv.compute.threads import in_order
from imgconv.core.layout import Array, DType, Layout
from imgconv.core.window import Axis, Box, Window

_PICKS: dict[str, np.ufunc] = {"max": np.maximum, "min": np.minimum}
_PICKS_PAST_NAN: dict[str, np.ufunc] = {"max": np.fmax, "min": np.fmin}
CHUNK_VALUES = 2**20  # a window larger than this is reduced a few rows at a time


def _trimmed(axis: Axis, border: str) -> Axis:
    """Shrink a lone window to the pixels in it, so that a huge size costs nothing."""
    if axis.outputs > 1:
        return axis._replace(border=border)
    size = min(axis.size - axis.before, axis.length)
    return Axis(axis.length, size, axis.length, border=border)


def _is_oversized(axis: Axis) -> bool:
    """Say whether the windows are mostly padding, which must then not be built."""
    return axis.size > 2 * axis.length


class Pooling(Stage):
    """Pools the real pixels of each window. Padding, hidden pixels and, on request, NaN do not count."""

    window: Window

    def __init__(
        self, window: Window, mode: str, ignore_nan: bool, layout: Layout, source: Bounds, floats: DType
    ) -> None:
        self.mode, self.layout, self.source, self.channels = mode, layout, source, layout.channels
        # A copy of the edge pixel cannot change a maximum, and a zero cannot change a sum.
        self.picks = self.unpacked = mode in ("max", "min")
        self.window = Window(*(_trimmed(axis, "extend" if self.picks else "zero") for axis in window))
        self.zero_padded = Window(*(axis._replace(border="zero") for axis in self.window))
        self.oversized = any(map(_is_oversized, self.window))
        self.area = self.window.y.size * self.window.x.size
        self.most_pixels = math.prod(min(axis.size, axis.length) for axis in self.window)
        self.gain = self.most_pixels if mode == "sum" else 1
        self.may_overflow = mode in ("mean", "sum") and not source.bounded
        self.ignores_nan = ignore_nan and not source.bounded
        totals = source.including(0).times(self.most_pixels)._replace(dtype=sums_type(source, self.most_pixels))
        self.bounds = totals if mode == "sum" else source
        if layout.alpha or mode in ("mean", "median"):
            wide = totals.float_type(floats) if mode != "median" else source.float_type(floats)
            self.bounds = Bounds(wide, self.bounds.low, self.bounds.high).including(layout.opaque or self.bounds.low)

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
            if self.layout.alpha:  # it is a weight, and never overflows itself
                factors[self.layout.map_channels - 1 :: self.layout.map_channels] = 1
            return pool(mapped(pull, lambda tile: tile * factors), box)

        return without_overflow(scaled)

    def _opaque(self, pull: Pull, box: Box) -> Array:
        if self.mode == "median":
            return self._median(pull, box, self.ignores_nan)
        if self.picks:
            return self._pick(pull, box, self.ignores_nan)
        if not self.ignores_nan:
            totals = self._total(pull, box, self.source, self.bounds.dtype)
            return totals if self.mode == "sum" else np.divide(totals, self._real(box), dtype=self.bounds.dtype)
        totals = self._total(mapped(pull, lambda tile: np.where(np.isnan(tile), 0, tile)), box, self.source)
        marks = Bounds(np.dtype(bool), 0, 1, whole=True)
        return self._rescaled(totals, self._total(mapped(pull, lambda tile: ~np.isnan(tile)), box, marks), box)

    def _real(self, box: Box) -> Array:
        """Count the real pixels in each window."""
        if self.zero_padded.source(box) == self.window.span(box):
            return np.array(self.area, self.bounds.dtype)
        rows, columns = self.window.y.real_cells(box.top, box.bottom), self.window.x.real_cells(box.left, box.right)
        return np.outer(rows, columns).astype(self.bounds.dtype)[:, :, None]

    def _rescaled(self, totals: Array, weights: Array, box: Box) -> Array:
        """Return the mean of what is present, or the sum that a window full of that mean would have."""
        totals = totals.astype(self.bounds.dtype)
        if self.mode == "sum":
            totals *= self._real(box)
        return np.divide(totals, weights, out=totals, casting="unsafe")

    def _chunks(self, box: Box) -> list[Box] | None:
        """Split a single row of tall windows, such as a global pool's, into runs of real rows."""
        source = self.zero_padded.source(box)
        rows = max(CHUNK_VALUES // (source.width * self.channels), 16)
        if box.height > 1 or source.height <= rows:
            return None
        tops = range(source.top, source.bottom, rows)
        return [source._replace(top=top, bottom=min(top + rows, source.bottom)) for top in tops]

    def _in_chunks(self, operation: np.ufunc, pull: Pull, box: Box, chunks: list[Box], dtype: DType) -> Array:
        watching: dict[str, Any] = {"call": np.geterrcall(), **np.geterr()}  # for overflow; threads do not inherit it

        @np.errstate(**watching)
        def reduced(chunk: Box) -> Array:
            return operation.reduce(packed(pull(chunk)), axis=0, dtype=dtype, keepdims=True)

        parts = in_order(reduced, chunks)
        row = next(parts)
        for part in parts:
            operation(row, part, out=row)
        across = (self.zero_padded if operation is np.add else self.window).x
        left = chunks[0].left
        padded = gather(
            lambda part: row[:, part.left - left : part.right - left],
            Window(Axis(1, border=across.border), across),
            box._replace(top=0, bottom=1),
        )
        return slide_across(operation, padded, across)

    def _without_padding(self, operation: np.ufunc, pull: Pull, box: Box, dtype: DType) -> Array:
        """Reduce oversized windows down and then across, from the real pixels alone."""
        source = self.zero_padded.source(box)
        tile, window = pull(source), self.zero_padded if operation is np.add else self.window
        for axis, start, stop, first in zip(window, box[::2], box[1::2], source[::2]):
            if _is_oversized(axis):
                begins, ends = axis.runs(start, stop)
                tile = reduce_from_ends(operation, tile, begins - first, ends - first, dtype)
            else:
                length = tile.shape[1]
                rows = _moved(tile, Box(first, first + len(tile), 0, length))
                padded = gather(rows, Window(axis, Axis(length, border=axis.border)), Box(start, stop, 0, length))
                tile = slide_down(operation, packed(padded, dtype), axis)
            tile = tile.swapaxes(0, 1)
        return tile

    def _total(self, pull: Pull, box: Box, bounds: Bounds, dtype: DType | None = None) -> Array:
        if self.oversized:
            return packed(self._without_padding(np.add, pull, box, sums_type(bounds, self.most_pixels)), dtype)
        if chunks := self._chunks(box):
            return self._in_chunks(np.add, pull, box, chunks, sums_type(bounds, self.most_pixels))
        return window_totals(gather(pull, self.zero_padded, box), self.window, bounds, dtype)

    def _pick(self, pull: Pull, box: Box, skip_nan: bool) -> Array:
        operation = (_PICKS_PAST_NAN if skip_nan else _PICKS)[self.mode]
        if self.oversized:
            return self._without_padding(operation, pull, box, self.bounds.dtype)
        if chunks := self._chunks(box):
            return self._in_chunks(operation, pull, box, chunks, self.bounds.dtype)
        tile = gather(pull, self.window, box)
        if tile.strides[1] != tile.shape[2] * tile.itemsize and tile.shape[2] <= 4:
            tile = packed(tile)
        return slide_across(operation, slide_down(operation, tile, self.window.y), self.window.x)

    def _oversized_median(self, pull: Pull, box: Box, skip_nan: bool) -> Array:
        """Take each distinct run of real pixels along an oversized axis as a window of its own."""
        along = 0 if _is_oversized(self.window.y) else 1
        start, stop = box[2 * along : 2 * along + 2]
        runs, places = np.unique(np.stack(self.window[along].runs(start, stop), axis=1), axis=0, return_inverse=True)
        parts = []
        for begin, end in runs.tolist():
            axis = Axis(self.window[along].length, end - begin)
            window = self.window._replace(y=axis) if along == 0 else self.window._replace(x=axis)
            one = box._replace(top=begin, bottom=begin + 1) if along == 0 else box._replace(left=begin, right=begin + 1)
            pooling = Pooling(window, "median", skip_nan, self.layout, self.source, self.bounds.dtype)
            parts.append(pooling._median(pull, one, skip_nan))
        return np.concatenate(parts, axis=along).take(places, axis=along)

    def _median(self, pull: Pull, box: Box, skip_nan: bool) -> Array:
        if self.oversized:
            return self._oversized_median(pull, box, skip_nan)
        tile, (y, x) = gather(pull, self.window, box), self.window
        dtype = self.bounds.dtype
        rows, columns = y.real_cells(box.top, box.bottom), x.real_cells(box.left, box.right)
        result = median_of_full_windows(tile, self.window, dtype)
        redo = np.outer(rows, columns) < self.area
        if skip_nan:
            redo |= np.isnan(result).any(axis=2)
        if redo.any():
            span, real = self.window.span(box), self.window.source(box)
            marked = np.full(tile.shape, np.nan, dtype)
            inside = (
                slice(real.top - span.top, real.bottom - span.top),
                slice(real.left - span.left, real.right - span.left),
            )
            marked[inside] = tile[inside]
            medians, present = median_of_present(marked, self.window, redo)
            if not skip_nan:
                medians[present < np.outer(rows, columns)[redo][:, None]] = np.nan
            result[redo] = medians
        return result

    def _with_alpha(self, pull: Pull, box: Box) -> Array:
        """Pool the colour of visible pixels, weighted by alpha for means and sums. Alpha becomes its mean."""
        step, dtype = self.layout.map_channels, self.bounds.dtype
        if not self._chunks(box):  # pull once for the several reductions below
            source = self.zero_padded.source(box)
            tile = pull(source)
            pull = _moved(tile, source)
            if self.mode != "sum" and (tile[:, :, step - 1 :: step] == self.layout.opaque).all():
                return self._opaque(pull, box)
        result = planes((box.height, box.width, self.channels), dtype)
        for first in range(0, self.channels, step):
            colours, alpha = slice(first, first + step - 1), slice(first + step - 1, first + step)
            cover = self._total(mapped(pull, lambda tile, alpha=alpha: tile[:, :, alpha]), box, self.source)
            result[:, :, alpha] = np.divide(cover, self._real(box), dtype=dtype)
            for channel in range(colours.start, colours.stop):
                pooled = self._visible(pull, box, slice(channel, channel + 1), alpha, cover)
                result[:, :, channel, None] = np.where(cover > 0, pooled, 0)
        return result

    def _visible(self, pull: Pull, box: Box, colour: slice, alpha: slice, cover: Array) -> Array:
        dtype = self.bounds.dtype

        def hidden_as(value: float) -> Pull:
            return mapped(pull, lambda tile: np.where(tile[:, :, alpha] > 0, planar(tile[:, :, colour], dtype), value))

        if self.picks:
            return self._pick(hidden_as(-np.inf if self.mode == "max" else np.inf), box, self.ignores_nan)
        if self.mode == "median":
            medians = self._median(hidden_as(np.nan), box, skip_nan=True)
            if self.source.bounded or self.ignores_nan:
                return medians
            spoiled = self._total(mapped(hidden_as(0), np.isnan), box, Bounds(np.dtype(bool), 0, 1, whole=True))
            return np.where(spoiled > 0, np.nan, medians)
        products = self.source.times(self.layout.opaque or 1)
        wide = sums_type(products, 1)

        def weights(tile: Array) -> Array:
            return (
                np.where(np.isnan(tile[:, :, colour]), 0, tile[:, :, alpha]) if self.ignores_nan else tile[:, :, alpha]
            )

        def weighted(tile: Array) -> Array:
            weight = weights(tile)
            shown = np.multiply(tile[:, :, colour], weight, dtype=wide, casting="unsafe")
            return shown if self.source.bounded else np.where(weight > 0, shown, 0)

        if self.ignores_nan:
            cover = self._total(mapped(pull, weights), box, self.source)
        return self._rescaled(self._total(mapped(pull, weighted), box, products), cover, box)


def _moved(tile: Array, place: Box) -> Pull:
    """Pull from a tile that holds just `place`."""
    return lambda box: tile[
        box.top - place.top : box.bottom - place.top, box.left - place.left : box.right - place.left
    ]
