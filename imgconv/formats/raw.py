"""Pixels that lie in a file just as they would in memory, as in .npy and uncompressed TIFF."""

import math
from typing import Any

import numpy as np

from imgconv.compute.arrays import Pixels, allocate, copy_into
from imgconv.core.layout import Array, DType
from imgconv.formats.source import Source

_PIECE_BYTES = 2**22


def raw_array(source: Source, offset: int, shape: tuple[int, ...], dtype: DType) -> Array:
    """Read an array whole: as a view of the source if that is in memory, else into a temporary file if it is large."""
    size = math.prod(shape) * dtype.itemsize
    source.require(offset + size)
    if source.in_memory:
        return np.frombuffer(source.part(offset, offset + size), dtype).reshape(shape)
    array = allocate(shape, dtype)
    target = array.reshape(-1).view(np.uint8).data
    for start in range(0, size, _PIECE_BYTES):
        stop = min(start + _PIECE_BYTES, size)
        target[start:stop] = source.part(offset + start, offset + stop)
    return array


def raw_pixels(source: Source, offset: int, shape: tuple[int, int, int], dtype: DType, planar: bool = False) -> Pixels:
    """Return a frame of `(height, width, channels)`. That of a large file stays there, and is read box by box."""
    source.require(offset + math.prod(shape) * dtype.itemsize)
    pixels = _InFile(source, offset, shape, dtype, planar)
    return np.asarray(pixels) if source.in_memory else pixels


class _InFile:
    def __init__(self, source: Source, offset: int, shape: tuple[int, int, int], dtype: DType, planar: bool) -> None:
        self.source, self.offset, self.shape, self.dtype, self.planar = source, offset, shape, dtype, planar

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        height, width, channels = self.shape
        if self.planar:
            return raw_array(self.source, self.offset, (channels, height, width), self.dtype).transpose(1, 2, 0)
        return raw_array(self.source, self.offset, self.shape, self.dtype)

    def __getitem__(self, box: tuple[slice, slice]) -> Array:
        height, width, channels = self.shape
        rows, columns = range(height)[box[0]], range(width)[box[1]]
        if not self.planar:
            return self._plane(self.offset, rows, columns, channels)
        tile = np.empty((len(rows), len(columns), channels), self.dtype)
        for channel in range(channels):
            start = self.offset + channel * height * width * self.dtype.itemsize
            copy_into(tile[:, :, channel, None], self._plane(start, rows, columns, 1))
        return tile

    def _plane(self, offset: int, rows: range, columns: range, channels: int) -> Array:
        width, pixel = self.shape[1], channels * self.dtype.itemsize
        line = width * pixel
        if 2 * len(columns) >= width or line < 2**14:  # one read of whole rows is cheaper than one for each
            data = self.source.part(offset + rows.start * line, offset + rows.stop * line)
            return np.frombuffer(data, self.dtype).reshape(-1, width, channels)[:, columns.start : columns.stop]
        starts = (offset + row * line + columns.start * pixel for row in rows)
        joined = b"".join(self.source.part(start, start + len(columns) * pixel) for start in starts)
        return np.frombuffer(joined, self.dtype).reshape(len(rows), len(columns), channels)
