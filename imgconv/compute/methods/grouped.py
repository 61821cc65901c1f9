"""Correlation in groups, as in depthwise layers: each kernel sums over its own share of the channels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imgconv.compute.arrays import planar
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.method import Method, Problem
from imgconv.core.layout import Array


class Grouped(Method):
    """For each row of the kernels, one stack of products: a small matrix for each group, times its shifted channels."""

    cost = 0  # no other method takes groups

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        super().__init__(problem, sums)
        kernels, inputs, height, self.footprint = problem.weights.shape
        by_row = problem.weights.transpose(2, 0, 1, 3).astype(sums.dtype)
        self.matrices = by_row.reshape(height, problem.groups, kernels // problem.groups, inputs * self.footprint)

    def __call__(self, tile: Array) -> Array:
        (y, x), (rows, columns) = self.problem.window, self.problem.window.fitting(tile.shape)
        source = planar(tile, self.bounds.dtype).transpose(2, 0, 1)
        shifted = sliding_window_view(source, x.extent, axis=2)[:, :, :: x.stride, :: x.dilation].transpose(0, 3, 1, 2)
        total = np.zeros((*self.matrices.shape[1:3], rows * columns), self.bounds.dtype)
        for row, matrices in enumerate(self.matrices):
            under = shifted[:, :, row * y.dilation :: y.stride][:, :, :rows]
            total += matrices @ under.reshape(self.problem.groups, -1, rows * columns)
        return total.reshape(-1, rows, columns).transpose(1, 2, 0)
