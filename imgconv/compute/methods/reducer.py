"""Totals, extremes and medians of the real pixels in pooling windows, by whichever way suits the window's size."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from imgconv.compute.arrays import packed
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.methods.pool_method import PoolMethod, PoolProblem
from imgconv.compute.methods.sliding import reduce_from_ends, slide_across, slide_down, sums_type
from imgconv.compute.methods.totals import OPERATIONS, Pairs, Sliding
from imgconv.compute.stage import Pull, gather, pull_from
from imgconv.compute.threads import in_order
from imgconv.core.layout import FLOAT32, Array, DType
from imgconv.core.window import Axis, Box, Window

CHUNK_VALUES = 2**20  # a window larger than this is reduced a few rows at a time
_SMALL_AREA = 9  # of a window whose edges are compared, and not sorted


def methods_for(mode: str) -> tuple[type[PoolMethod], ...]:
    if mode != "median":
        return Sliding, Pairs
    from imgconv.compute.methods.median import Comparing, Counting, Sorting

    return Comparing, Counting, Sorting


@lru_cache(maxsize=64)
def cheapest(problem: PoolProblem) -> PoolMethod:
    return min((method(problem) for method in methods_for(problem.mode)), key=lambda method: method.cost)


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

    def edges(self, box: Box) -> list[Box]:
        """Return the parts of a box of outputs whose windows reach past the image."""
        inner = Box(*self.window.y.inside, *self.window.x.inside).overlap(box)
        if inner.empty:
            return [box]
        above, below = box._replace(bottom=inner.top), box._replace(top=inner.bottom)
        left, right = inner._replace(left=box.left, right=inner.left), inner._replace(left=inner.right, right=box.right)
        return [part for part in (above, below, left, right) if not part.empty]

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
        return self._by_method("sum", gather(pull, self.window, box), bounds, dtype)

    def _by_method(self, mode: str, tile: Array, bounds: Bounds, wanted: DType | None) -> Array:
        return cheapest(PoolProblem(mode, self.window, tile.shape[2], bounds, wanted))(tile)

    def extremes(self, mode: str, pull: Pull, box: Box, dtype: DType) -> Array:
        """Take each window's maximum or minimum."""
        if self.oversized:
            return self._without_padding(OPERATIONS[mode], self.extended, pull, box, dtype)
        if chunks := self.chunks(box):
            return self._in_chunks(OPERATIONS[mode], self.extended.x, pull, box, chunks, dtype)
        tile = gather(pull, self.extended, box)
        return self._by_method(mode, tile, stored(tile.dtype), tile.dtype)

    def medians(self, pull: Pull, box: Box, dtype: DType, skip_nan: bool) -> Array:
        """Take each window's median. For a whole `dtype` the window's area must be odd, and edges are rounded."""
        if self.oversized:
            return self._oversized_medians(pull, box, dtype, skip_nan)
        tile, span = gather(pull, self.window, box), self.window.span(box)
        edges, pull = self.edges(box), pull_from(tile, span.top, span.left)
        halves = dtype if dtype.kind == "f" else stored(dtype).float_type(FLOAT32)
        if edges == [box]:
            result = np.empty((box.height, box.width, tile.shape[2]), dtype)
        else:
            result = self._by_method("median", tile, stored(tile.dtype), halves).astype(dtype, copy=False)
        for edge in edges:
            medians = self._edge_medians(pull, edge, halves, skip_nan)
            result[edge.within(box).slices] = medians if dtype.kind == "f" else np.rint(medians)
        if skip_nan and (spoiled := np.asarray(np.isnan(result).any(axis=2))).any():
            result[spoiled] = self._sorted_medians(pull, box, spoiled, halves, skip_nan)
        return result

    def _edge_medians(self, pull: Pull, edge: Box, dtype: DType, skip_nan: bool) -> Array:
        first, stop = self.window.y.inside
        if self.area > _SMALL_AREA or edge.top < first or edge.bottom > stop:
            medians = self._sorted_medians(pull, edge, np.ones((edge.height, edge.width), bool), dtype, skip_nan)
            return medians.reshape(edge.height, edge.width, -1)
        # Every tile has two sides, so they must be quick. In each of their columns the real pixels are a full window.
        columns = []
        for left in range(edge.left, edge.right):
            real = pull(self.window.source(edge._replace(left=left, right=left + 1)))
            window = Window(self.window.y, Axis(real.shape[1], real.shape[1]))
            columns.append(cheapest(PoolProblem("median", window, real.shape[2], stored(real.dtype), dtype))(real))
        return np.hstack(columns, dtype=dtype)

    def _sorted_medians(self, pull: Pull, box: Box, wanted: Array, dtype: DType, skip_nan: bool) -> Array:
        """Return the medians of the real pixels in the `wanted` windows of a box, as `(windows, channels)`."""
        from imgconv.compute.methods.median import median_of_present

        span, source = self.window.span(box), self.window.source(box)
        real = pull(source)
        marked = np.full((span.height, span.width, real.shape[2]), np.nan, dtype)
        marked[source.within(span).slices] = real
        medians, present = median_of_present(marked, self.window, wanted)
        if not skip_nan and real.dtype.kind == "f":
            medians[present < self._real_cells(box)[wanted][:, None]] = np.nan
        return medians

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
