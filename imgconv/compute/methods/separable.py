"""Kernels of low rank, as one banded product down the columns and one along the rows."""

from functools import cached_property

import numpy as np

from imgconv.compute.arrays import lined_up, packed
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.banded import SMALL_PRODUCT, Band
from imgconv.compute.methods.method import Method, Problem
from imgconv.core.layout import FLOAT64, Array, DType
from imgconv.core.window import Axis

_MAX_RANK = 6
_BLOCK_BYTES = 128  # of the outputs that lie side by side in a product; OpenBLAS is fastest at this width
_MOST_ZEROS = 32  # that the other channels put between a row's weights; past that, turning the tile is cheaper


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
        zeros = (x.extent - 1) * (problem.channels - 1)
        self.is_flat = x.stride == 1 and zeros <= _MOST_ZEROS
        turning = 0.012 * zeros if self.is_flat else 0.4
        arithmetic = len(self.terms) * (Band.cost(y) * x.stride + Band.cost(x) + turning) + 0.3 * self.spike.any()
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
    def _bands(self) -> list[tuple[Band, Band | _FlatBand]]:
        dtype, (y, x), bands = self.bounds.dtype, self.problem.window, []
        for column, row in self.terms:
            across: Band | _FlatBand
            if self.is_flat:
                down = Band(column[None, :, None], y, dtype, 8 if y.extent < 24 else 16)
                across = _FlatBand(row, x, self.problem.channels, dtype)
            else:
                down = Band(column[None, :, None], y, dtype, _BLOCK_BYTES // dtype.itemsize)
                across = Band(row[None, :, None], x, dtype, _BLOCK_BYTES // dtype.itemsize)
            bands.append((down, across))
        return bands

    def __call__(self, tile: Array) -> Array:
        dtype, (y, x) = self.bounds.dtype, self.problem.window
        (rows, columns), source = self.problem.window.fitting(tile.shape), packed(tile, dtype)
        result, *others = (self._term(source, *bands) for bands in self._bands)
        for other in others:
            result += other
        for row, column in self._spikes:
            under = source[row * y.dilation :: y.stride, column * x.dilation :: x.stride][:rows, :columns]
            for part in [slice(None)] if self.is_flat else range(tile.shape[2]):
                result[:, :columns, part] += under[:, :, part] * dtype.type(self.spike[row, column])
        return result[:, :columns]

    def _term(self, source: Array, down: Band, across: Band | _FlatBand) -> Array:
        """Apply one column times one row. The result may have spare columns at its right."""
        (rows, columns), (height, width, channels) = self.problem.window.fitting(source.shape), source.shape
        multiply_down, count = down.over(source.reshape(height, -1)), rows * width * channels
        if isinstance(across, _FlatBand):
            flat = np.empty(count + across.spare, source.dtype)
            flat[count:] = 0
            multiply_down(flat[:count].reshape(rows, -1))
            return across(flat)[:count].reshape(rows, width, channels)
        # Each product is stored transposed, so that the second also runs down rows.
        turned, result = (
            np.empty((width * channels, rows), source.dtype),
            lined_up(channels * rows, columns, source.dtype),
        )
        multiply_down(turned.T)
        across.over(turned.reshape(width, -1))(result.T)
        return result.reshape(channels, rows, columns).transpose(1, 2, 0)


class _FlatBand:
    """Slides weights along rows that are laid end to end, with their channels interleaved."""

    def __init__(self, weights: Array, axis: Axis, channels: int, dtype: DType) -> None:
        reach, self.block = (axis.extent - 1) * channels, _BLOCK_BYTES // dtype.itemsize
        self.matrix = np.zeros((self.block + reach, self.block), dtype)
        for output in range(self.block):
            self.matrix[output : output + reach + 1 : axis.dilation * channels, output] = weights
        # The rows of a matrix may not overlap, so each product takes only every few blocks.
        self.phases = -(-len(self.matrix) // self.block)
        self.spare = 2 * self.phases * self.block  # numbers that it reads past the last sum

    def __call__(self, flat: Array) -> Array:
        period, size = self.phases * self.block, flat.itemsize
        count = len(flat) // period - 1
        inputs = np.ndarray(
            (self.phases, count, len(self.matrix)), flat.dtype, flat, 0, (self.block * size, period * size, size)
        )
        result = np.empty((count, self.phases, self.block), flat.dtype)
        piece = max(SMALL_PRODUCT // self.matrix.size, 64)  # so that all the phases find their inputs in the cache
        for start in range(0, count, piece):
            np.matmul(inputs[:, start : start + piece], self.matrix, out=result[start : start + piece].swapaxes(0, 1))
        return result.ravel()
