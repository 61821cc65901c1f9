"""Fitting a kernel to a pair of images by least squares, a tile at a time."""

import math
from typing import NamedTuple

import numpy as np

from imgconv.compute.stage import Pull
from imgconv.compute.threads import in_order, serial_blas
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Array
from imgconv.core.window import Box, Window

_TILE_VALUES = 2**18
_MAX_PRODUCTS = 2e10  # past it, tiles spread evenly over the image stand for the rest


class Solution(NamedTuple):
    weights: Array
    offset: float
    error: float  # root mean square of what the kernel leaves unexplained
    spread: float  # standard deviation of the values to explain
    used: int
    left_out: int

    def unscaled(self, before: float, after: float) -> Solution:
        """Return the solution for the images as they were before they were multiplied by these factors."""
        return self._replace(
            weights=self.weights * (before / after),
            offset=self.offset / after,
            error=self.error / after,
            spread=self.spread / after,
        )


def _gram(table: Array) -> Array:
    """Return `table @ table.T`. With few rows, BLAS is three times as fast on short pieces that are not square."""
    if len(table) >= 40:
        return table @ table.T
    cut = table.shape[1] // 256 * 256
    pieces = table[:, :cut].reshape(len(table), -1, 256).swapaxes(0, 1)
    gram = table[:, cut:] @ table[:, cut:].T
    products = (pieces[:, :-1] @ pieces.swapaxes(1, 2)).sum(axis=0)
    gram[:-1] += products
    gram[-1] += [*products[:, -1], table[-1, :cut] @ table[-1, :cut]]
    return gram


@serial_blas
def fit(before: Pull, after: Pull, window: Window, channels: int, clipped: tuple[float, float]) -> Solution:
    """Solve `after = correlate(before, weights) + offset`, leaving out values at or past `clipped`, and NaN."""
    y, x = window
    count = y.size * x.size
    pixels = max(_TILE_VALUES // ((count + 2) * channels), 1024)
    columns = min(x.outputs, max(math.isqrt(pixels) * 4, pixels // y.outputs))
    rows = max(pixels // columns, 1)
    across = math.ceil(x.outputs / columns)
    tiles = math.ceil(y.outputs / rows) * across
    skip = math.ceil(y.outputs * x.outputs * channels * count**2 / _MAX_PRODUCTS)
    while skip > 1 and math.gcd(skip, across) > 1:  # else the same few columns would be taken in every row
        skip += 1
    middle = Box.cell(x.outputs // 2, y.outputs // 2)
    # Sums of products lose fewer digits around a typical value than around zero.
    level, target_level = (float(np.nan_to_num(pull(middle).flat[0], posinf=0, neginf=0)) for pull in (before, after))

    def products(index: int) -> tuple[Array, int]:
        top, left = index // across * rows, index % across * columns
        box = Box(top, min(top + rows, y.outputs), left, min(left + columns, x.outputs))
        source, target = np.subtract(before(window.span(box)), level, dtype=float), after(box)
        table = np.empty((count + 2, *target.shape))
        for cell in range(count):
            table[cell] = source[cell // x.size :, cell % x.size :][: box.height, : box.width]
        table[-2] = 1
        np.subtract(target, target_level, out=table[-1], dtype=float)
        usable = (target > clipped[0]) & (target < clipped[1])
        if not np.isfinite(source).all():
            usable &= np.isfinite(table).all(axis=0)
        table = table.reshape(count + 2, -1)
        table[:, np.flatnonzero(~usable)] = 0
        return _gram(table), usable.size

    gram, seen = np.zeros((count + 2, count + 2)), 0
    for part, size in in_order(products, range(0, tiles, skip)):
        gram += part
        seen += size
    used = int(gram[-2, -2])
    if used <= count + 1:
        raise ImgconvError(
            f"the pair does not determine the kernel: {used} unclipped values are too few for {count} weights and an "
            "offset. Use larger images, or a smaller <--size>."
        )
    means = gram[-2] / used
    covariance = gram / used - np.outer(means, means)
    inputs, crossed, variance = covariance[:count, :count], covariance[:count, -1], max(covariance[-1, -1], 0)
    strengths = np.linalg.eigvalsh(inputs)
    if strengths[0] <= 1e-11 * max(strengths[-1], means[0] ** 2):
        raise ImgconvError(
            "the pair does not determine the kernel: the first image is too flat or too regular, so many kernels fit "
            "alike. Use an image with detail in every direction."
        )
    weights = np.linalg.solve(inputs, crossed)
    offset = means[-1] + target_level - weights @ (means[:count] + level)
    unexplained = variance - weights @ crossed
    error = math.sqrt(unexplained) if unexplained > 1e-12 * variance else 0
    return Solution(weights.reshape(y.size, x.size), float(offset), error, math.sqrt(variance), used, seen - used)
