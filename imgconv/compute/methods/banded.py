"""Correlation as products with banded matrices, which BLAS computes near the processor's peak."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from imgconv.compute.arrays import lined_up, packed, round_up
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.method import Method, Problem
from imgconv.core.layout import FLOAT64, Array, DType
from imgconv.core.window import Axis

_SHIFTED_BYTES = 2**21
_SMALL_PRODUCT = 10**6  # multiplications
_MAX_RANK = 6


def _band_cost(axis: Axis, block: int, kernels: int, depth: int) -> float:
    """Estimate float32 nanoseconds per output. Few output rows repay the loading of the operand badly."""
    return ((block - 1) * axis.stride + axis.extent) * depth * (0.018 + 0.04 / (block * kernels) ** 2)


class Band:
    """A matrix that slides weights `(kernels, size, depth)` down the rows of another, a block of outputs at a time."""

    def __init__(self, weights: Array, axis: Axis, dtype: DType) -> None:
        self.axis = axis
        self.kernels, _, self.depth = weights.shape
        self.block = self.best_block(axis, self.kernels)
        matrix = np.zeros((self.block, self.kernels, self._inputs(self.block) // self.depth, self.depth), dtype)
        for row in range(self.block):
            start = row * axis.stride
            matrix[row, :, start : start + axis.extent : axis.dilation] = weights
        self.matrix = matrix.reshape(self.block * self.kernels, -1)

    @staticmethod
    def best_block(axis: Axis, kernels: int) -> int:
        return min((1, 4, 8), key=lambda block: _band_cost(axis, block, kernels, 1))

    @staticmethod
    def cost(axis: Axis, kernels: int = 1, depth: int = 1) -> float:
        return _band_cost(axis, Band.best_block(axis, kernels), kernels, depth)

    def _inputs(self, outputs: int) -> int:
        return ((outputs - 1) * self.axis.stride + self.axis.extent) * self.depth

    def over(self, rows: Array) -> Callable[[Array], None]:
        """Return what fills `out`, `(outputs * kernels, n)`, from what `rows`, `(inputs * depth, n)`, then holds."""
        blocks, rest = divmod(self.axis.fitting(len(rows) // self.depth), self.block)
        step, (height, inputs) = self.block * self.axis.stride * self.depth, self.matrix.shape
        overlapping = as_strided(rows, (blocks, inputs, rows.shape[1]), (step * rows.strides[0], *rows.strides))

        def multiply(out: Array) -> None:
            if blocks:
                _product(self.matrix, overlapping, out[: blocks * height].reshape(blocks, height, -1, copy=False))
            if rest:
                corner = self.matrix[: rest * self.kernels, : self._inputs(rest)]
                _product(corner, rows[None, blocks * step :][:, : corner.shape[1]], out[None, blocks * height :])

        return multiply


def _product(matrix: Array, stack: Array, out: Array) -> None:
    """Multiply each of a stack of matrices, in pieces so small that OpenBLAS does not repack them."""
    piece = _SMALL_PRODUCT // matrix.size // 64 * 64
    cut = stack.shape[2] // piece * piece if 0 < piece < stack.shape[2] else 0
    if cut:
        pieces = [each[:, :, :cut].reshape(*each.shape[:2], -1, piece).transpose(2, 0, 1, 3) for each in (stack, out)]
        np.matmul(matrix, pieces[0], out=pieces[1])
    np.matmul(matrix, stack[:, :, cut:], out=out[:, :, cut:])


class Banded(Method):
    """Any weights: copies of the tile, one for each column of the kernel, times one band for the whole bank."""

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        super().__init__(problem, sums)
        kernels, inputs, _, width = problem.weights.shape
        y, x = problem.window
        self.interleaved = kernels == 1 and not problem.summed and x.stride == 1
        self.reads = sums.dtype if self.interleaved else None
        copies = inputs * width * y.stride * (0.09 if x.stride == 1 else 0.4) / kernels
        reordering = 0 if self.interleaved else 0.5
        arithmetic = Band.cost(y, kernels, inputs * width) + copies + 0.1
        self.cost = arithmetic * sums.dtype.itemsize / 4 + reordering + self.overhead(24)

    @cached_property
    def band(self) -> Band:
        kernels, _, height, _ = self.problem.weights.shape
        weights = self.problem.weights.transpose(0, 2, 1, 3).reshape(kernels, height, -1)
        return Band(weights, self.problem.window.y, self.bounds.dtype)

    def __call__(self, tile: Array) -> Array:
        dtype, kernels = self.bounds.dtype, len(self.problem.weights)
        rows, columns = self.problem.window.fitting(tile.shape)
        channels = tile.shape[2]
        if self.interleaved:
            result = np.empty((rows, columns, channels), dtype)
            self._slide(packed(tile, dtype).reshape(len(tile), 1, -1), channels, result.reshape(rows, -1))
            return result
        source = tile.transpose(0, 2, 1).astype(dtype, order="C")
        groups = [source] if self.problem.summed else [source[:, channel, None] for channel in range(channels)]
        result = np.empty((rows * kernels, len(groups), columns), dtype)
        for index, group in enumerate(groups):
            self._slide(group, 1, result[:, index])
        return result.reshape(rows, -1, columns).transpose(0, 2, 1)

    def _slide(self, source: Array, pixel: int, out: Array) -> None:
        """Correlate `source`, `(rows, inputs, numbers)`, in which a pixel is `pixel` numbers wide."""
        x = self.problem.window.x
        height, inputs, _ = source.shape
        strides = (*source.strides[:2], x.dilation * pixel * source.itemsize, x.stride * source.itemsize)
        shifted = as_strided(source, (height, inputs, x.size, out.shape[1]), strides)
        count, length = height * inputs * x.size, out.shape[1]
        chunks = math.ceil(length / max(_SHIFTED_BYTES // (count * source.itemsize), 256))
        chunk = min(round_up(math.ceil(length / chunks), 16), length)
        rows = lined_up(count, chunk, source.dtype)
        copies, multiply = rows.reshape(height, inputs, x.size, chunk), self.band.over(rows)
        for start in (*range(0, length - chunk, chunk), length - chunk):
            copies[...] = shifted[..., start : start + chunk]
            multiply(out[:, start : start + chunk])


def factor(weights: Array, exactly: bool, tolerance: float) -> list[tuple[Array, Array]]:
    """Write a kernel as a short sum of columns times rows; an empty list if it is none.

    With `exactly`, the weights are whole and so must the factors be.

    >>> factor(np.array([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]]), True, 0)
    [(array([1., 2., 1.]), array([-1.,  0.,  1.]))]
    """
    terms: list[tuple[Array, Array]] = []
    rest, total = weights, np.abs(weights).sum()
    while total and len(terms) < (1 if exactly else min(_MAX_RANK, (min(weights.shape) + 1) // 2)):
        y, x = np.unravel_index(np.abs(rest).argmax(), rest.shape)
        row = rest[y] / (np.gcd.reduce(rest[y].astype(np.int64)) if exactly else rest[y, x])
        column = rest[:, x] / row[x]
        terms.append((column, row))
        rest = rest - np.outer(column, row)
        if np.abs(rest).sum() <= tolerance * total:
            return terms
    return []


def _without_spike(weights: Array) -> Array:
    """Replace the largest weight with what its neighbours imply if the kernel is one column times one row."""
    y, x = np.unravel_index(np.abs(weights).argmax(), weights.shape)
    smooth = weights.copy()
    if y and x and weights[y - 1, x - 1]:
        smooth[y, x] = weights[y, x - 1] / weights[y - 1, x - 1] * weights[y - 1, x]
    return smooth if abs(smooth[y, x]) <= abs(weights[y, x]) else weights  # a larger one would have to cancel out


class Separable(Method):
    """Low-rank weights, such as Gaussians and their differences: one band down and one across for each term.

    An unsharp mask is one term and a spike, a single weight that is cheaper to add than a second term.
    """

    footprint = 2

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        super().__init__(problem, sums)
        if len(problem.weights) > 1 or problem.summed:
            return
        weights = problem.weights[0, 0]
        exactly = problem.whole_weights and np.abs(weights).max() < 2**53
        tolerance = 0 if exactly else 1e-14 if problem.needs_local_error or sums.dtype == FLOAT64 else 1e-7
        self.terms = factor(weights, exactly, tolerance)
        if not self.terms:
            return
        self.spike = np.zeros_like(weights)
        if len(self.terms) == 2 and len(terms := factor(smooth := _without_spike(weights), False, tolerance)) == 1:
            self.terms, self.spike = terms, weights - smooth
        # Terms that cancel, or a weight that is met only roughly, leave a trace of a value that has no weight.
        self.spreads_error = len(self.terms) > 1 or not np.allclose(np.outer(*self.terms[0]), weights, 1e-13, 0)
        if self.spreads_error and problem.needs_local_error:
            self.bounds = sums._replace(dtype=FLOAT64)
        self.reads = self.bounds.dtype
        y, x = problem.window
        arithmetic = len(self.terms) * (Band.cost(y) * x.stride + Band.cost(x) + 0.2) + 0.3 * self.spike.any()
        self.cost = arithmetic * self.bounds.dtype.itemsize / 4 + 0.3 + self.overhead(30 * len(self.terms))

    @cached_property
    def _noise_per_unit(self) -> float:
        weights = self.problem.weights[0, 0]
        products = [self.spike, *(np.outer(*term) for term in self.terms)]
        return float(np.abs(sum(products) - weights).sum() + 1e-15 * np.abs(products).sum())

    def noise(self, tile: Array, peak: float) -> float:
        return peak * self._noise_per_unit

    @cached_property
    def _spikes(self) -> list[list[int]]:
        return np.argwhere(self.spike).tolist()

    @cached_property
    def bands(self) -> list[list[Band]]:
        return [
            [Band(line[None, :, None], axis, self.bounds.dtype) for line, axis in zip(term, self.problem.window)]
            for term in self.terms
        ]

    def __call__(self, tile: Array) -> Array:
        dtype = self.bounds.dtype
        rows, columns = self.problem.window.fitting(tile.shape)
        height, width, channels = tile.shape
        source = packed(tile, dtype).reshape(height, -1)
        # Each product is stored transposed, which BLAS does for nothing, so that the second also runs down rows.
        turned = np.empty((width * channels, rows), dtype)
        parts = []
        for down, across in self.bands:
            parts.append(np.empty((channels * rows, columns), dtype))
            down.over(source)(turned.T)
            across.over(turned.reshape(width, -1))(parts[-1].T)
        for part in parts[1:]:
            parts[0] += part
        result = parts[0].reshape(channels, rows, columns).transpose(1, 2, 0)
        y, x = self.problem.window
        for row, column in self._spikes:
            under = source.reshape(tile.shape)[row * y.dilation :: y.stride, column * x.dilation :: x.stride]
            for channel in range(channels):
                result[:, :, channel] += under[:rows, :columns, channel] * dtype.type(self.spike[row, column])
        return result
