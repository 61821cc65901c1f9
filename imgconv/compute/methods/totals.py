"""Sums, maxima and minima of pooling windows."""

import numpy as np

from imgconv.compute.arrays import packed
from imgconv.compute.methods.pool_method import PoolMethod, PoolProblem
from imgconv.compute.methods.sliding import passes, slide_across, slide_down, window_totals
from imgconv.core.layout import UINT8, UINT16, Array

OPERATIONS: dict[str, np.ufunc] = {
    "sum": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "fmax": np.fmax,
    "fmin": np.fmin,
}


class Sliding(PoolMethod):
    """Down the rows and then along them, in as many passes as it takes to double up to the window's size."""

    def __init__(self, problem: PoolProblem) -> None:
        super().__init__(problem)
        y, x = problem.window
        self.cost = (passes(y.size) + passes(x.size) + 2) * x.stride * 0.05 + (0.5 if x.stride > 1 else 0)

    def __call__(self, tile: Array) -> Array:
        window, operation = self.problem.window, OPERATIONS[self.problem.mode]
        if self.problem.mode == "sum":
            return window_totals(tile, window, self.problem.source, self.problem.wanted)
        if tile.strides[1] != tile.shape[2] * tile.itemsize and tile.shape[2] <= 4:
            tile = packed(tile)
        return slide_across(operation, slide_down(operation, tile, window.y), window.x)


class Pairs(PoolMethod):
    """Gray pixels two at a time, as the halves of a wider number. Picking every other pixel would be slower."""

    def __init__(self, problem: PoolProblem) -> None:
        super().__init__(problem)
        y, x = problem.window
        fits = problem.channels == 1 and x.size == x.stride == 2 and y.size <= 64
        if fits and problem.source.dtype in (UINT8, UINT16):
            self.cost = (passes(y.size) + 3) * 0.1

    def __call__(self, tile: Array) -> Array:
        dtype, operation = self.problem.source.dtype, OPERATIONS[self.problem.mode]
        rows = tile[:, :, 0]
        if rows.dtype != dtype or rows.strides[1] != dtype.itemsize:
            rows = np.ascontiguousarray(rows, dtype)
        pairs = rows.view(f"u{2 * dtype.itemsize}")
        one = pairs & np.iinfo(dtype).max
        operation(one, pairs >> 8 * dtype.itemsize, out=one)
        result = slide_down(operation, one.view(f"i{one.itemsize}")[:, :, None], self.problem.window.y)
        return result.astype(self.problem.wanted or result.dtype, copy=False)
