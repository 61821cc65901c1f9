"""Correlation as products with banded matrices, which BLAS computes near the processor's peak."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from imgconv.compute.arrays import lined_up, packed, round_up
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.method import Method, Problem
from imgconv.core.layout import Array, DType
from imgconv.core.window import Axis

_SHIFTED_BYTES = 2**21
SMALL_PRODUCT = 10**6  # multiplications
# The costs are those with AVX-512, and without it they double. In between, neither kind of processor loses much.
_CAUTION = 1.4


def _band_cost(axis: Axis, block: int, kernels: int, depth: int) -> float:
    """Estimate float32 nanoseconds per output. Few output rows repay the loading of the operand badly."""
    return ((block - 1) * axis.stride + axis.extent) * depth * (0.018 + 0.04 / (block * kernels) ** 2)


class Band:
    """A matrix that slides weights `(kernels, size, depth)` down the rows of another, a block of outputs at a time."""

    def __init__(self, weights: Array, axis: Axis, dtype: DType, block: int | None = None) -> None:
        self.axis = axis
        self.kernels, _, self.depth = weights.shape
        self.block = block or self.best_block(axis, self.kernels)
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
    piece = SMALL_PRODUCT // matrix.size // 64 * 64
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
        self.cost = _CAUTION * arithmetic * sums.dtype.itemsize / 4 + reordering + self.overhead(24)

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
