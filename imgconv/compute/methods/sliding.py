"""Sums, maxima and minima of sliding windows, one axis at a time."""

import math
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imgconv.compute.arrays import packed
from imgconv.compute.bounds import Bounds
from imgconv.core.layout import FLOAT64, Array, DType
from imgconv.core.window import Axis, Window


def sums_type(bounds: Bounds, count: int) -> DType:
    """Return a type that holds the sum of `count` values: exactly if they are whole."""
    if bounds.whole:
        return bounds.including(0).times(count).integer_type() or FLOAT64
    return FLOAT64 if count > 4096 else np.promote_types(bounds.dtype, np.float32)


def _doubling(operation: np.ufunc, cells: Array, size: int) -> Array:
    """Reduce every run of `size` rows in about log2(size) passes.

    Unlike a running sum, this never subtracts, so a NaN or a huge value touches only its own windows.
    """
    count = len(cells) - size + 1
    total, done, span = None, 0, 1
    if operation is not np.add:  # a maximum does not mind if its two halves overlap
        while span < size:
            shift = min(span, size - span)
            cells, span = operation(cells[:-shift], cells[shift:]), span + shift
        return cells
    while True:
        if size & span:
            part = cells[done : done + count]
            total = part if total is None else operation(total, part)
            done += span
        if total is not None and done == size:
            return total
        cells = operation(cells[:-span], cells[span:])
        span *= 2


def slide_down(operation: np.ufunc, tile: Array, axis: Axis) -> Array:
    """Reduce each window of rows to one row."""
    size, stride = axis.size, axis.stride
    if size == 1 or size > stride * (size.bit_length() + 1):
        return _doubling(operation, tile, size)[::stride]
    if size > 8:
        return operation.reduce(sliding_window_view(tile, size, axis=0)[::stride], axis=-1, dtype=tile.dtype)
    stop = len(tile) - size + 1
    total = operation(tile[:stop:stride], tile[1 : stop + 1 : stride])
    for row in range(2, size):
        operation(total, tile[row : stop + row : stride], out=total)
    return total


def slide_across(operation: np.ufunc, tile: Array, axis: Axis) -> Array:
    """Reduce each window of columns to one column. Whole rows are faster to work on than every other pixel."""
    if not tile.flags.c_contiguous or tile.shape[1] < 2 * axis.size:
        return _doubling(operation, tile.swapaxes(0, 1), axis.size).swapaxes(0, 1)[:, :: axis.stride]
    # With the rows laid end to end NumPy runs one loop. Windows that straddle two rows are left out of the view.
    every = _doubling(operation, tile.reshape(-1, tile.shape[2]), axis.size)
    shape = (len(tile), tile.shape[1] - axis.size + 1, tile.shape[2])
    return np.ndarray(shape, every.dtype, every, 0, tile.strides)[:, :: axis.stride]


def reduce_from_ends(operation: np.ufunc, tile: Array, begins: Array, ends: Array, dtype: DType) -> Array:
    """Reduce runs of rows, each of which starts at the tile's first row or ends at its last, in one pass."""
    cuts = np.union1d(begins, ends)
    parts = np.stack([operation.reduce(tile[top:bottom], axis=0, dtype=dtype) for top, bottom in pairwise(cuts)])
    heads = operation.accumulate(parts, dtype=dtype)
    tails = operation.accumulate(parts[::-1], dtype=dtype)[::-1]
    places = np.where(begins == 0, np.searchsorted(cuts, ends) - 1, len(parts) + np.searchsorted(cuts, begins))
    return np.concatenate([heads, tails])[places]


def _running(cells: Array, size: int, dtype: DType) -> Array:
    """Sum every run of `size` rows from the one before it, in four passes. Only whole numbers allow that."""
    totals = np.empty((len(cells) - size + 1, *cells.shape[1:]), dtype)
    totals[0] = cells[:size].sum(axis=0, dtype=dtype)
    totals[1:] = cells[size:] - cells[:-size]
    block = math.isqrt(len(totals))  # within blocks and then between them; cumsum would go down each column alone
    for row in range(1, block):
        later = totals[row::block]
        later += totals[row - 1 :: block][: len(later)]
    for top in range(block, len(totals), block):
        totals[top : top + block] += totals[top - 1]
    return totals


def passes(size: int) -> int:
    """Count the passes that doubling takes."""
    return size.bit_length() + size.bit_count() - 2


def window_totals(tile: Array, window: Window, bounds: Bounds, dtype: DType | None = None) -> Array:
    """Sum each window of a padded tile. The sums are exact if the values are whole, and then become `dtype`."""
    y, x = window
    wide = sums_type(bounds, y.size * x.size)
    if dtype is not None and dtype.itemsize == wide.itemsize and 2 * bounds.peak * y.size * x.size <= 2**24:
        wide = dtype  # it is as exact and as fast, and spares a conversion
    if bounds.whole and bounds.peak < 2**31 and y.stride == x.stride == 1 and passes(y.size) > 4:
        signed = sums_type(bounds.including(-bounds.peak).times(2 if bounds.low < 0 else 1), x.size)
        return packed(_running(slide_across(np.add, packed(tile, signed), x), y.size, wide), dtype)
    columns = slide_down(np.add, packed(tile, sums_type(bounds, y.size)), y)
    return packed(slide_across(np.add, columns.astype(wide, copy=False), x), dtype)


def rounded_quotient(totals: Array, divisor: int) -> Array:
    """Divide whole numbers in place, and round halves to the even neighbour. They need room for half the divisor.

    >>> rounded_quotient(np.array([2, 6, 7, -2, -6]), 4)
    array([ 0,  2,  2,  0, -2])
    """
    if divisor % 2 == 0:
        is_odd = totals // divisor
        is_odd &= 1
        totals += is_odd
    totals += (divisor - 1) // 2
    totals //= divisor
    return totals
