"""Resampling, as products with small banded matrices: down the columns, and then along the rows."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from imgconv.compute.arrays import packed
from imgconv.compute.stage import Pull
from imgconv.core.layout import Array, DType
from imgconv.core.window import Axis, Box, Scaling, Window

GAIN = 1.6  # the most that the sizes of one output's weights add up to, along one axis
_BLOCK = 16  # outputs to a matrix; with more, most of its products are with zeros
_CHUNK_VALUES = 2**19  # converted to floats at a time, so that they stay in the cache

type Blocks = list[tuple[slice, slice, Array]]  # outputs, their inputs, and the weights between them


def _cubic(distances: Array) -> Array:
    near, far = (1.5 * distances - 2.5) * distances**2 + 1, ((2.5 - 0.5 * distances) * distances - 4) * distances + 2
    return np.where(distances < 1, near, far)


# How many pixels each filter reaches, and its weights by their distance within that.
_FILTERS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "lanczos": (3, lambda distances: np.sinc(distances) * np.sinc(distances / 3)),
    "bicubic": (2, _cubic),
    "bilinear": (1, lambda distances: 1 - distances),
}


def _reach(scaling: Scaling) -> float:
    """Return how far the weights reach. When shrinking they are spread out, which is the antialiasing."""
    return _FILTERS[scaling.filter][0] * max(scaling.step, 1)


def _source(scaling: Scaling, start: int, stop: int) -> tuple[int, int]:
    first = math.floor(scaling.centre(start) - _reach(scaling)) + 1
    return max(first, 0), min(math.ceil(scaling.centre(stop - 1) + _reach(scaling)), scaling.length)


def weights(scaling: Scaling, start: int, stop: int) -> Array:
    """Return `(outputs, inputs)` for outputs `start:stop`. At an edge, the weights of the real pixels sum to 1."""
    offsets = np.arange(*_source(scaling, start, stop)) - scaling.centre(np.arange(start, stop))[:, None]
    support, curve = _FILTERS[scaling.filter]
    distances = np.abs(offsets) * (support / _reach(scaling))
    found = curve(distances)
    found[(distances >= support) | (np.abs(found) < 1e-12)] = 0  # the sine's zeros are not exact in floats
    return found / found.sum(axis=1, keepdims=True)


@lru_cache(maxsize=64)
def _blocks(scaling: Scaling, start: int, stop: int, dtype: DType, signed: bool) -> Blocks:
    origin, found = _source(scaling, start, stop)[0], []
    for first in range(start, stop, _BLOCK):
        last = min(first + _BLOCK, stop)
        low, high = _source(scaling, first, last)
        matrix = weights(scaling, first, last)
        matrix = matrix if signed else np.abs(matrix)
        found.append((slice(first - start, last - start), slice(low - origin, high - origin), matrix.astype(dtype)))
    return found


def _multiply(blocks: Blocks, rows: Array, out: Array) -> None:
    for outputs, inputs, matrix in blocks:
        np.matmul(matrix, rows[inputs], out=out[outputs])


class Resampler:
    """Resamples any box of outputs. It knows nothing of alpha or NaN."""

    def __init__(self, y: Scaling, x: Scaling, dtype: DType) -> None:
        self.y, self.x, self.dtype = y, x, dtype

    @property
    def nearest_window(self) -> Window:
        """A window that reads about as much, by which tiles can be sized."""
        return Window(*(Axis(a.length, math.ceil(2 * _reach(a)), max(round(a.step), 1)) for a in (self.y, self.x)))

    def source(self, box: Box) -> Box:
        return Box(*_source(self.y, box.top, box.bottom), *_source(self.x, box.left, box.right))

    def sums(self, pull: Pull, box: Box, channels: int, signed: bool = True) -> Array:
        """Return the weighted sums of a box; unless `signed`, by the sizes of the weights."""
        source = self.source(box)
        down = _blocks(self.y, box.top, box.bottom, self.dtype, signed)
        across = _blocks(self.x, box.left, box.right, self.dtype, signed)
        # Each product is stored transposed, which BLAS does for nothing, so that the second also runs down rows.
        turned = np.empty((source.width, channels, box.height), self.dtype)
        columns = max(_CHUNK_VALUES // (source.height * channels), 16)
        for left in range(source.left, source.right, columns):
            chunk = source._replace(left=left, right=min(left + columns, source.right))
            rows = packed(pull(chunk), self.dtype).reshape(source.height, -1)
            _multiply(down, rows, turned[chunk.within(source).slices[1]].reshape(-1, box.height).T)
        result = np.empty((channels * box.height, box.width), self.dtype)
        _multiply(across, turned.reshape(source.width, -1), result.T)
        return result.reshape(channels, box.height, box.width).transpose(1, 2, 0)
