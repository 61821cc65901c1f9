"""Making and copying arrays cheaply."""

import math
import os
from functools import cache
from typing import IO, Protocol

import numpy as np

from imgconv.core.errors import FileError
from imgconv.core.layout import Array, DType

IN_MEMORY_BYTES = 256 * 2**20


class Pixels(Protocol):
    """A frame's stored `(height, width, channels)`: an array, or something that reads one from a file on demand."""

    def __getitem__(self, box: tuple[slice, slice], /) -> Array: ...

    def __array__(self) -> Array: ...


def scratch_file() -> IO[bytes]:
    """Open a file with no name, which vanishes however the process ends.

    It is on disk by default: /tmp, and so TMPDIR, is often kept in memory.
    """
    import tempfile

    folder = os.environ.get("IMGCONV_TMPDIR") or ("/var/tmp" if os.access("/var/tmp", os.W_OK) else None)
    try:
        return tempfile.TemporaryFile(dir=folder)
    except OSError as error:
        raise FileError(f"no temporary file in {folder}: {error.strerror}. Set IMGCONV_TMPDIR.") from error


def allocate(shape: tuple[int, ...], dtype: DType) -> Array:
    """Make an uninitialised array, backed by a temporary file if it is large."""
    size = math.prod(shape) * dtype.itemsize
    if size <= IN_MEMORY_BYTES:
        return np.empty(shape, dtype)
    with scratch_file() as file:
        if hasattr(os, "posix_fallocate"):  # else a full disk would be a bus error, in the middle of the work
            try:
                os.posix_fallocate(file.fileno(), 0, size)
            except OSError as error:
                problem = f"no room for a temporary file of {size / 1e9:.1f} GB: {error.strerror}"
                raise FileError(f"{problem}. Set IMGCONV_TMPDIR to a larger disk.") from error
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))


@cache
def keep_freed_tiles() -> None:
    """Keep glibc from handing each freed tile back to the system, which it would do while we hold the GIL.

    It stops once it has seen a larger block come and go, as after any large array. This block is never touched.
    """
    np.empty(30 * 2**20, np.uint8)


def _interleaved(tile: Array) -> bool:
    return tile.strides[1:] == (tile.shape[2] * tile.itemsize, tile.itemsize)


def copy_into(target: Array, tile: Array) -> None:
    """Copy a tile, whatever its order in memory."""
    channels, size = tile.shape[2], tile.itemsize
    if not 1 < channels <= 4 or tile.size <= 2048 or (_interleaved(tile) and _interleaved(target)):
        target[...] = tile
    # Left to itself NumPy would loop over the few channels innermost, which is ten times slower.
    elif channels * size in (2, 4, 8) and tile.dtype == target.dtype and tile.strides[2] == target.strides[2] == size:
        word = f"u{channels * size}"
        target.view(word)[:, :, 0] = tile.view(word)[:, :, 0]
    else:
        for channel in range(channels):
            target[:, :, channel] = tile[:, :, channel]


def packed(tile: Array, dtype: DType | None = None) -> Array:
    """Return the tile in C order and of this type, copied only if it is not so already."""
    dtype = dtype or tile.dtype
    if _interleaved(tile):
        return np.ascontiguousarray(tile, dtype)
    result = np.empty(tile.shape, dtype)
    copy_into(result, tile)
    return result


def round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def lined_up(rows: int, length: int, dtype: DType) -> Array:
    """Make an uninitialised matrix whose rows start on cache lines, from which BLAS loads faster."""
    pitch = round_up(length * dtype.itemsize, 64) | 64  # an odd count, or rows would fight for the same cache sets
    block = np.empty(rows * pitch + 64, np.uint8)
    return np.ndarray((rows, length), dtype, block, -block.__array_interface__["data"][0] % 64, (pitch, dtype.itemsize))


def planes(shape: tuple[int, ...], dtype: DType) -> Array:
    """Make an uninitialised tile whose channels lie one after the other in memory."""
    return np.empty((shape[2], shape[0], shape[1]), dtype).transpose(1, 2, 0)


def planar(tile: Array, dtype: DType) -> Array:
    """Copy a tile into planes, where arithmetic between channels runs along whole rows."""
    result = planes(tile.shape, dtype)
    result[...] = tile
    return result


def own(tile: Array, dtype: DType) -> Array:
    """Return the tile, of this type, to be changed in place. Views of the user's pixels are read-only."""
    return tile if tile.flags.writeable and tile.dtype == dtype else tile.astype(dtype)


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def spread(calls: float, values: int) -> float:
    """Return the nanoseconds that so many NumPy calls on each tile add to each of a result's values."""
    return calls * 700 / min(values, 250_000)
