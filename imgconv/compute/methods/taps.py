"""Correlation by shifted adds: the fastest way for a few weights, above all in 16-bit integers."""

from functools import cached_property
from typing import Any

import numpy as np

from imgconv.compute.arrays import copy_into, packed
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.method import Method, Problem
from imgconv.compute.methods.sliding import passes, sums_type, window_totals
from imgconv.core.layout import FLOAT32, Array


class Taps(Method):
    """One add over the whole tile for each weight that is not 0, and one multiply for each distinct size."""

    spreads_nan = False

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        super().__init__(problem, sums._replace(dtype=sums.integer_type() or sums.dtype))
        self.reads = self.bounds.dtype if problem.window.y.stride == 1 else None
        count = int(np.count_nonzero(problem.weights))
        if len(problem.weights) == 1 and not problem.summed:
            sizes = len(set(np.abs(problem.weights[problem.weights != 0]).tolist()) - {1}) if count < 1000 else count
            adds = (count + sizes + 1) * problem.window.x.stride
            self.cost = adds * 0.022 * self.bounds.dtype.itemsize + self.overhead(2 * (count + sizes))

    @cached_property
    def groups(self) -> list[tuple[Any, list[tuple[int, int, bool]]]]:
        """List each factor with the cells that share it: `(row, column, whether to subtract)`."""
        weights, window = self.problem.weights[0, 0], self.problem.window
        by_size: dict[float, list[tuple[int, int]]] = {}
        for y, x in np.argwhere(weights).tolist():
            by_size.setdefault(abs(weights[y, x]), []).append((y, x))
        groups = []
        for _, cells in sorted(by_size.items(), reverse=True):
            cells.sort(key=lambda cell: weights[cell] < 0)  # a negative factor would turn 0 into -0
            factor = weights[cells[0]]
            taps = [(y * window.y.dilation, x * window.x.dilation, bool(weights[y, x] != factor)) for y, x in cells]
            groups.append((self.bounds.dtype.type(factor), taps))
        return groups

    def __call__(self, tile: Array) -> Array:
        dtype, window = self.bounds.dtype, self.problem.window
        rows, columns = window.fitting(tile.shape)
        _, width, channels = tile.shape
        # With the rows laid end to end, a shift is a slice. Sums that straddle two rows are cut off at the end.
        phases: dict[int, Array] = {}
        length = (rows * width - window.x.extent + 1) * channels

        def shifted(y: int, x: int) -> Array:
            row, phase = divmod(y, window.y.stride)
            if phase not in phases:
                phases[phase] = packed(tile[phase :: window.y.stride], dtype).ravel()
            start = (row * width + x) * channels
            return phases[phase][start : start + length]

        result = (np.empty if self.groups else np.zeros)((rows, width, channels), dtype)
        total, spare = result.ravel()[:length], None
        for index, (factor, taps) in enumerate(self.groups):
            if index and abs(factor) == 1:
                for y, x, minus in taps:
                    (np.subtract if minus != (factor < 0) else np.add)(total, shifted(y, x), out=total)
                continue
            if index and spare is None:
                spare = np.empty(length, dtype)
            out = total if spare is None else spare
            part = shifted(*taps[0][:2])
            for y, x, minus in taps[1:]:
                part = (np.subtract if minus else np.add)(part, shifted(y, x), out=out)
            if factor != 1 or part is not out:
                np.multiply(part, factor, out=out)
            if index:
                total += out
        if window.x.stride == 1:
            return result[:, :columns]
        picked = np.empty((rows, columns, channels), dtype)
        copy_into(picked, result[:, : (columns - 1) * window.x.stride + 1 : window.x.stride])
        return picked


class Uniform(Method):
    """Equal weights: the window's total, as sum pooling finds it, times the weight."""

    spreads_nan = False

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        super().__init__(problem, sums)
        y, x = problem.window
        self.weight = float(problem.weights.flat[0])
        single = len(problem.weights) == 1 and not problem.summed and y.dilation == x.dilation == 1
        if single and self.weight and (problem.weights == self.weight).all():
            self.source = problem.source if problem.source.whole else Bounds(sums.dtype)
            types = sums_type(self.source, y.size), sums_type(self.source, y.size * x.size)
            self.reads = types[0]
            if self.weight == 1 and (types[1].itemsize, sums.dtype) != (4, FLOAT32):
                self.bounds = sums._replace(dtype=types[1])
            adds = [passes(axis.size) + 1 for axis in (y, x)]
            traffic = adds[0] * types[0].itemsize * y.stride * 1.5 + adds[1] * types[1].itemsize
            self.cost = traffic * x.stride * 0.025 + self.overhead(3 * sum(adds) + 8)

    def __call__(self, tile: Array) -> Array:
        totals = window_totals(tile, self.problem.window, self.source, self.bounds.dtype)
        return totals if self.weight == 1 else totals * self.weight
