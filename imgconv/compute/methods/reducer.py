"""Totals, extremes and medians of the real pixels in pooling windows, by whichever way suits the window's size."""

import math
from typing import Any

import numpy as np

from imgconv.compute.arrays import packed
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.median import median_of_full_windows, median_of_present
from imgconv.compute.methods.sliding import reduce_from_ends, slide_across, slide_down, sums_type, window_totals
from imgconv.compute.stage import Pull, gather, pull_from
from imgconv.compute.threads import in_order
from imgconv.core.layout import Array, DType
from imgconv.core.window import Axis, Box, Window

CHUNK_VALUES = 2**20  # a window larger than this is reduced a few rows at a time


def _trimmed(axis: Axis) -> Axis:
    """Shrink a lone window to the pixels in it, so that a huge size costs nothing."""
    if axis.outputs > 1:
        return axis
    return Axis(axis.length, min(axis.size - axis.before, axis.length), axis.length)


def _is_oversized(axis: Axis) -> bool:
    """Say whether the windows are mostly padding, which must then not be built."""
    return axis.size > 2 * axis.length


class Reducer:
    """Reduces the windows of any box of outputs. It knows nothing of alpha, or of what the numbers mean."""

    def __init__(self, window: Window, channels: int) -> None:
        self.channels = channels
        # A zero cannot change a sum, and a copy of the edge pixel cannot change a maximum.
        self.window = Window(*(_trimmed(axis)._replace(border="zero") for axis in window))
        self.extended = Window(*(axis._replace(border="extend") for axis in self.window))
        self.oversized = any(map(_is_oversized, self.window))
        self.area = self.window.y.size * self.window.x.size
        self.most_pixels = math.prod(min(axis.size, axis.length) for axis in self.window)

    def counts(self, box: Box, dtype: DType) -> Array:
        """Count the real pixels in each window."""
        if self.window.source(box) == self.window.span(box):
            return np.array(self.area, dtype)
        return self._real_cells(box).astype(dtype)[:, :, None]

    def _real_cells(self, box: Box) -> Array:
        return np.outer(self.window.y.real_cells(box.top, box.bottom), self.window.x.real_cells(box.left, box.right))

    def totals(self, pull: Pull, box: Box, bounds: Bounds, dtype: DType | None = None) -> Array:
        """Sum each window: exactly, if the numbers are whole."""
        wide = sums_type(bounds, self.most_pixels)
        if self.oversized:
            return packed(self._without_padding(np.add, self.window, pull, box, wide), dtype)
        if chunks := self.chunks(box):
            return self._in_chunks(np.add, self.window.x, pull, box, chunks, wide)
        return window_totals(gather(pull, self.window, box), self.window, bounds, dtype)

    def extremes(self, operation: np.ufunc, pull: Pull, box: Box, dtype: DType) -> Array:
        """Take each window's maximum or minimum."""
        if self.oversized:
            return self._without_padding(operation, self.extended, pull, box, dtype)
        if chunks := self.chunks(box):
            return self._in_chunks(operation, self.extended.x, pull, box, chunks, dtype)
        tile = gather(pull, self.extended, box)
        if tile.strides[1] != tile.shape[2] * tile.itemsize and tile.shape[2] <= 4:
            tile = packed(tile)
        return slide_across(operation, slide_down(operation, tile, self.window.y), self.window.x)

    def medians(self, pull: Pull, box: Box, dtype: DType, skip_nan: bool) -> Array:
        if self.oversized:
            return self._oversized_medians(pull, box, dtype, skip_nan)
        tile, counts = gather(pull, self.window, box), self._real_cells(box)
        result = median_of_full_windows(tile, self.window, dtype)
        redo = counts < self.area
        if skip_nan:
            redo |= np.isnan(result).any(axis=2)
        if redo.any():
            inside = self.window.source(box).within(self.window.span(box)).slices
            marked = np.full(tile.shape, np.nan, dtype)
            marked[inside] = tile[inside]
            medians, present = median_of_present(marked, self.window, redo)
            if not skip_nan:
                medians[present < counts[redo][:, None]] = np.nan
            result[redo] = medians
        return result

    def chunks(self, box: Box) -> list[Box] | None:
        """Split a single row of tall windows, such as a global pool's, into runs of real rows."""
        source = self.window.source(box)
        rows = max(CHUNK_VALUES // (source.width * self.channels), 16)
        if box.height > 1 or source.height <= rows:
            return None
        tops = range(source.top, source.bottom, rows)
        return [source._replace(top=top, bottom=min(top + rows, source.bottom)) for top in tops]

    def _in_chunks(
        self, operation: np.ufunc, across: Axis, pull: Pull, box: Box, chunks: list[Box], dtype: DType
    ) -> Array:
        watching: dict[str, Any] = {"call": np.geterrcall(), **np.geterr()}  # for overflow; threads do not inherit it

        @np.errstate(**watching)
        def reduced(chunk: Box) -> Array:
            return operation.reduce(packed(pull(chunk)), axis=0, dtype=dtype, keepdims=True)

        parts = in_order(reduced, chunks)
        row = next(parts)
        for part in parts:
            operation(row, part, out=row)
        window = Window(Axis(1, border=across.border), across)
        padded = gather(pull_from(row, 0, chunks[0].left), window, box._replace(top=0, bottom=1))
        return slide_across(operation, padded, across)

    def _without_padding(self, operation: np.ufunc, window: Window, pull: Pull, box: Box, dtype: DType) -> Array:
        """Reduce oversized windows from the real pixels alone: down, and then down again with the tile turned."""
        source = self.window.source(box)
        tile = pull(source)
        passes = ((window.y, box.top, box.bottom, source.top), (window.x, box.left, box.right, source.left))
        for axis, start, stop, first in passes:
            if _is_oversized(axis):
                begins, ends = axis.runs(start, stop)
                tile = reduce_from_ends(operation, tile, begins - first, ends - first, dtype)
            else:
                columns = Axis(tile.shape[1], border=axis.border)
                padded = gather(pull_from(tile, first, 0), Window(axis, columns), Box(start, stop, 0, columns.length))
                tile = slide_down(operation, packed(padded, dtype), axis)
            tile = tile.swapaxes(0, 1)
        return tile

    def _oversized_medians(self, pull: Pull, box: Box, dtype: DType, skip_nan: bool) -> Array:
        """Take each distinct run of real pixels along an oversized axis as a window of its own."""
        y, x = self.window
        down = _is_oversized(y)
        runs = y.runs(box.top, box.bottom) if down else x.runs(box.left, box.right)
        distinct, places = np.unique(np.stack(runs, axis=1), axis=0, return_inverse=True)
        parts = []
        for begin, end in distinct.tolist():
            if down:
                window, one = Window(Axis(y.length, end - begin), x), box._replace(top=begin, bottom=begin + 1)
            else:
                window, one = Window(y, Axis(x.length, end - begin)), box._replace(left=begin, right=begin + 1)
            parts.append(Reducer(window, self.channels).medians(pull, one, dtype, skip_nan))
        axis = 0 if down else 1
        return np.concatenate(parts, axis).take(places, axis)
