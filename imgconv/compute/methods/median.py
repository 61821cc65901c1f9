"""Medians of sliding windows."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imgconv.compute.arrays import copy_into, packed
from imgconv.compute.methods import comparisons
from imgconv.compute.methods.pool_method import PoolMethod, PoolProblem
from imgconv.compute.methods.sliding import passes, slide_across, slide_down
from imgconv.core.layout import UINT8, Array, DType
from imgconv.core.window import Window

_MOST_COMPARED = 441  # cells of a window; planning for more would take longer than sorting small pictures
_SORT_VALUES = 2**20


def _middle(low: Array, high: Array, dtype: DType) -> Array:
    return low if low is high else np.multiply(low, 0.5, dtype=dtype) + np.multiply(high, 0.5, dtype=dtype)


class Comparing(PoolMethod):
    """Minima and maxima of shifted arrays, in the pixels' own type."""

    def __init__(self, problem: PoolProblem) -> None:
        super().__init__(problem)
        (y, x), size = problem.window, problem.source.dtype.itemsize
        if problem.area <= _MOST_COMPARED:
            steps = problem.area**1.65 * (0.3 if y.stride == 1 else 1) + 4  # about as many as the plan will have
            self.footprint = 1 + problem.area // (16 * y.stride * x.stride)
            phases = y.stride * x.stride
            self.cost = steps * (0.035 * size + self.overhead(2) + 0.0005 * phases * size) + 0.5 * phases

    def __call__(self, tile: Array) -> Array:
        plan = comparisons.plan(self.problem.window)
        (down, across), channels = plan.period, tile.shape[2]
        rows, columns = self.problem.window.fitting(tile.shape)
        # With the rows of each phase laid end to end, a shift is a slice. What straddles two rows is cut off later.
        height, width = len(tile) // down + 3, -(-tile.shape[1] // across)
        arrays: dict[int, Array] = {}
        for number, (top, left) in enumerate(plan.phases):
            part, phase = tile[top::down, left::across], np.empty((height, width, channels), tile.dtype)
            copy_into(phase[: len(part), : part.shape[1]], part)
            arrays[number] = phase.ravel()

        def shifted(value: comparisons.Value) -> Array:
            return arrays[value.array][(value.row * width + value.column) * channels :]

        for number, (is_minimum, first, second), finished in plan.steps:
            a, b = arrays[first.array], shifted(second)
            a, b = a[: len(b)], b[: len(a)]
            # Writing over an operand that is no longer needed takes a third less time.
            spare = None if first.array == second.array else a if first.array in finished else b if finished else None
            arrays[number] = (np.minimum if is_minimum else np.maximum)(a, b, out=spare)
            for each in finished:
                del arrays[each]

        result = np.empty((rows, columns, channels), tile.dtype if self.problem.area % 2 else self.problem.halves)
        for start, pair in enumerate(plan.middles):
            out = result[start :: len(plan.middles)]
            shape = (len(out), width, channels)
            low, high = (shifted(value)[: math.prod(shape)].reshape(shape)[:, :columns] for value in pair)
            out[...] = _middle(low, low if self.problem.area % 2 else high, result.dtype)
        return result


class Counting(PoolMethod):
    """Go through the 256 levels, counting the values up to each in every window. The window's size hardly matters."""

    footprint = 4

    def __init__(self, problem: PoolProblem) -> None:
        super().__init__(problem)
        y, x = problem.window
        if problem.source.dtype == UINT8:
            steps = 255 * (4 + passes(y.size) + passes(x.size) * (1 if problem.area < 256 else 2))
            self.cost = steps * (0.02 * y.stride * x.stride + self.overhead(1))

    def __call__(self, tile: Array) -> Array:
        (y, x), area, tile = self.problem.window, self.problem.area, packed(tile)
        least, ranks = int(tile.min()), sorted({(area - 1) // 2, area // 2})
        found = [np.full((*self.problem.window.fitting(tile.shape), tile.shape[2]), least, UINT8) for _ in ranks]
        for level in range(least, 255):
            # `window_totals` starts at 16 bits, which takes a quarter longer.
            marks = (tile <= level).view(UINT8).astype(np.min_scalar_type(y.size), copy=False)
            counts = slide_across(np.add, slide_down(np.add, marks, y).astype(np.min_scalar_type(area), copy=False), x)
            for rank, values in zip(ranks, found):
                above = counts <= rank
                values += above.view(UINT8)
            if not above.any():
                break
        return _middle(found[0], found[-1], self.problem.halves)


class Sorting(PoolMethod):
    """Sort a copy of each window."""

    def __init__(self, problem: PoolProblem) -> None:
        super().__init__(problem)
        self.cost = 40 + 6 * problem.area + self.overhead(40)

    def __call__(self, tile: Array) -> Array:
        window = self.problem.window
        wanted = np.ones(window.fitting(tile.shape), bool)
        medians, present = median_of_present(tile.astype(self.problem.halves), window, wanted)
        medians[present < self.problem.area] = np.nan
        return medians.reshape(*wanted.shape, -1)


def median_of_present(tile: Array, window: Window, wanted: Array) -> tuple[Array, Array]:
    """Return the median and the count of what is not NaN, as `(windows, channels)`, for the `wanted` windows."""
    y, x = window
    area, channels = y.size * x.size, tile.shape[2]
    windows = sliding_window_view(tile, (y.size, x.size), axis=(0, 1))[:: y.stride, :: x.stride]
    rows, columns = np.nonzero(wanted)
    medians, present = np.empty((len(rows), channels), tile.dtype), np.full((len(rows), channels), area)
    gaps = np.isnan(tile).any()
    step = max(_SORT_VALUES // (area * channels), 1)
    for first in range(0, len(rows), step):
        part = slice(first, first + step)
        cells = np.ascontiguousarray(windows[rows[part], columns[part]]).reshape(-1, channels, area)
        cells.sort(axis=2)  # NaN goes last
        if gaps:  # counted by a product, since `sum` is slow on short rows
            present[part] -= (np.isnan(cells).reshape(-1, area) @ np.ones(area)).astype(int).reshape(-1, channels)
        starts = np.arange(0, cells.size, area).reshape(-1, channels)
        low, high = (
            cells.ravel()[starts + place] for place in (np.maximum(present[part] - 1, 0) // 2, present[part] // 2)
        )
        medians[part] = _middle(low, high, tile.dtype)
    return medians, present
