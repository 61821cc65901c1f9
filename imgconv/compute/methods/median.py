"""Medians of sliding windows."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imgconv.compute.arrays import packed
from imgconv.compute.methods.sliding import slide_across, slide_down
from imgconv.core.layout import UINT8, Array, DType
from imgconv.core.window import Window

_MAX_NETWORK_BYTES = 256  # per window; past it, sorting each window is faster
_COUNT_FROM = 100  # windows that cover each pixel
_NETWORK_MEMORY = 2**24
_SORT_VALUES = 2**20


@cache
def _network(count: int) -> list[tuple[int, int, bool, bool]]:
    """List the comparisons of Batcher's merge sort that the middle values depend on.

    Each is two places, and whether the smaller and the larger of them are needed later.
    """
    pairs = []
    run = 1
    while run < count:
        gap = run
        while gap:
            for start in range(gap % run, count - gap, 2 * gap):
                places = range(start, min(start + gap, count - gap))
                pairs += [(low, low + gap) for low in places if low // (2 * run) == (low + gap) // (2 * run)]
            gap //= 2
        run *= 2
    needed, kept = {(count - 1) // 2, count // 2}, []
    for low, high in reversed(pairs):
        if low in needed or high in needed:
            kept.append((low, high, low in needed, high in needed))
            needed |= {low, high}
    return kept[::-1]


def _middle(low: Array, high: Array, dtype: DType) -> Array:
    return (
        low.astype(dtype) if low is high else np.multiply(low, 0.5, dtype=dtype) + np.multiply(high, 0.5, dtype=dtype)
    )


def _by_counting(tile: Array, window: Window, dtype: DType) -> Array:
    """Go through the levels, counting the values up to each in every window. The window's size hardly matters."""
    y, x = window
    area, least = y.size * x.size, int(tile.min())
    ranks = sorted({(area - 1) // 2, area // 2})
    found = [np.full((*window.fitting(tile.shape), tile.shape[2]), least, UINT8) for _ in ranks]
    for level in range(least, 255):
        # `window_totals` starts at 16 bits, which takes a quarter longer.
        marks = (tile <= level).view(UINT8).astype(np.min_scalar_type(y.size), copy=False)
        counts = slide_across(np.add, slide_down(np.add, marks, y).astype(np.min_scalar_type(area), copy=False), x)
        for rank, values in zip(ranks, found):
            above = counts <= rank
            values += above.view(UINT8)
        if not above.any():
            break
    return _middle(found[0], found[-1], dtype)


def median_of_full_windows(tile: Array, window: Window, dtype: DType) -> Array:
    """Return each window's median; NaN if it holds one."""
    y, x = window
    rows, columns = window.fitting(tile.shape)
    area = y.size * x.size
    if tile.dtype == UINT8 and area > _COUNT_FROM * y.stride * x.stride:
        return _by_counting(packed(tile), window, dtype)
    if area * tile.itemsize > _MAX_NETWORK_BYTES:
        medians, present = median_of_present(tile.astype(dtype), window, np.ones((rows, columns), bool))
        medians[present < area] = np.nan
        return medians.reshape(rows, columns, -1)
    shifted = [packed(tile[:, left :: x.stride][:, :columns]) for left in range(x.size)]
    result = np.empty((rows, columns, tile.shape[2]), dtype)
    step = max(_NETWORK_MEMORY // (area * shifted[0][0].nbytes), 1)
    for first in range(0, rows, step):
        count = min(step, rows - first)
        cells = [each[first * y.stride + top :: y.stride][:count] for top in range(y.size) for each in shifted]
        for low, high, smaller, larger in _network(area):
            a, b = cells[low], cells[high]
            cells[low], cells[high] = np.minimum(a, b) if smaller else a, np.maximum(a, b) if larger else b
        result[first : first + count] = _middle(cells[(area - 1) // 2], cells[area // 2], dtype)
    return result


def median_of_present(tile: Array, window: Window, wanted: Array) -> tuple[Array, Array]:
    """Return the median and the count of what is not NaN, as `(windows, channels)`, for the `wanted` windows."""
    y, x = window
    area, channels = y.size * x.size, tile.shape[2]
    windows = sliding_window_view(tile, (y.size, x.size), axis=(0, 1))[:: y.stride, :: x.stride]
    rows, columns = np.nonzero(wanted)
    medians, present = np.empty((len(rows), channels), tile.dtype), np.full((len(rows), channels), area)
    gaps = np.isnan(tile).any()
    step = max(_SORT_VALUES // (area * channels), 1)
    for first in range(0, len(rows), step):
        part = slice(first, first + step)
        cells = np.ascontiguousarray(windows[rows[part], columns[part]]).reshape(-1, channels, area)
        cells.sort(axis=2)  # NaN goes last
        if gaps:
            present[part] -= np.isnan(cells).sum(axis=2)
        count = present[part, :, None]
        low, high = (np.take_along_axis(cells, place, axis=2)[:, :, 0] for place in ((count - 1) // 2, count // 2))
        medians[part] = _middle(low, high, tile.dtype)
    return medians, present
