"""Scoring how well a template fits at each position, and picking the best positions."""

import heapq
import math
from collections.abc import Callable, Iterator

import numpy as np

from imgconv.compute.arrays import planar
from imgconv.compute.bounds import Bounds, all_whole
from imgconv.compute.correlate import Correlator, as_fractions
from imgconv.compute.methods.method import Problem
from imgconv.compute.methods.sliding import window_totals
from imgconv.compute.overflow import unit_scale
from imgconv.compute.stage import Stage, WindowStage
from imgconv.core.layout import FLOAT32, FLOAT64, Array
from imgconv.core.window import Window


def _weights(template: Array, shares: Array, method: str) -> Array:
    """Return the `(1, channels, height, width)` whose correlation with a window is its score, but for its energy."""
    planes = template.astype(FLOAT64).transpose(2, 0, 1)[None]
    if method == "dot":
        return planes * shares
    planes = planes * unit_scale(np.abs(planes).max())
    if method == "pearson":
        planes = planes - (planes * shares).sum(axis=(2, 3), keepdims=True) / shares.sum()
    return planes * shares / (math.sqrt((planes**2 * shares).sum()) or 1)


def _totals(shares: Array, window: Window, bounds: Bounds) -> Callable[[Array], Array]:
    """Make the function that sums each window of one channel, with each cell counting by its share."""
    if (shares == 1).all():
        return lambda tile: window_totals(tile, window, bounds)
    return Correlator(Problem(shares[None, None], False, window, 1, bounds, FLOAT64))


def scoring(template: Array, alpha: Array, method: str, window: Window, source: Bounds) -> Stage:
    """Make the stage that scores a `(height, width, channels)` template at each position.

    Each of its pixels counts by its `alpha`, `(height, width)`, from 0 to 1.
    """
    channels, centred = template.shape[2], method == "pearson"
    # But for the dot product, only the ratios of the shares matter. Whole ones keep the sums exact.
    shares = alpha if method == "dot" else as_fractions(alpha / alpha.max(), 2**30)[0]
    area = float(shares.sum())
    # On 8-bit pixels float32 is good to five decimals, even in a window that is flat but for one level.
    eight_bit = source.whole and source.peak <= 255
    narrow = eight_bit and method != "dot" and window.y.outputs * window.x.outputs > 20_000
    dtype = FLOAT32 if narrow else FLOAT64
    exact = source.whole and all_whole(shares) and source.peak**2 * area**2 * channels < 2**62
    weights = _weights(template, shares, method)
    if not exact:
        source = Bounds(FLOAT64)
    correlator = Correlator(Problem(weights, True, window, channels, source, dtype))
    squares = Bounds(FLOAT64, 0, source.peak**2 * channels, whole=True) if exact else source
    pixel_type = (squares.including(source.low).integer_type() if exact else None) or FLOAT64
    energy_type = np.dtype(np.int64) if exact and squares.high * area**2 > 2**53 else FLOAT64
    sum_squares, sum_pixels = _totals(shares, window, squares), _totals(shares, window, source)

    def score(tile: Array) -> Array:
        if method == "dot":
            return correlator(tile).astype(dtype, copy=False)
        pixels = planar(tile, pixel_type)
        if not exact:
            _condition(pixels, centred)
        power = np.einsum("yxc,yxc->yx", pixels, pixels)[:, :, None]
        energy: Array = np.multiply(sum_squares(power), area, dtype=energy_type, casting="unsafe")
        noise = 0 if exact else energy * 1e-13
        if centred:
            for channel in range(channels):
                energy -= np.square(sum_pixels(pixels[:, :, channel, None]), dtype=energy_type, casting="unsafe")
        flat = energy <= noise
        scores: Array = np.multiply(correlator(pixels), math.sqrt(area), dtype=dtype)
        scores /= np.sqrt(energy.astype(dtype))
        np.copyto(scores, 0, where=flat)
        # Equal windows must score alike, whatever lay beside them in a transform.
        return scores.clip(-1, 1, out=scores).round(5 if narrow else 10, out=scores)

    stage = WindowStage(score, Bounds(dtype), 1, window)
    stage.unit, stage.scratch = correlator.method.unit, (channels + 2) * 16
    return stage


def _condition(pixels: Array, centred: bool) -> None:
    """Bring floats to where their squares neither overflow nor drown the variance. No score changes by it."""
    sample = pixels[::5, ::5]
    sizes = np.abs(sample[np.isfinite(sample) & (sample != 0)])
    if sizes.size and (scale := unit_scale(np.quantile(sizes, 0.5, method="lower"))) != 1:
        pixels *= scale
    if centred:
        for plane in pixels.transpose(2, 0, 1):
            plane -= np.median(plane[::5, ::5][np.isfinite(plane[::5, ::5])].tolist() or [0])


def peaks(scores: Array, height: int, width: int) -> Iterator[tuple[int, int, float]]:
    """Yield `(x, y, score)`, best first, skipping positions whose template would overlap an earlier one's.

    `scores` is 2-D, and is used up. Among equal scores, the first in reading order wins.
    """
    block_height, block_width = max(height, 64), max(width, 64)

    def best_in(top: int, left: int) -> tuple[float, int, int]:
        block = scores[top : top + block_height, left : left + block_width]
        y, x = divmod(int(block.argmax()), block.shape[1])
        if math.isnan(block[y, x]):
            block[np.isnan(block)] = -np.inf
            return best_in(top, left)
        return -float(block[y, x]), top + y, left + x

    rows, columns = scores.shape
    heap = [best_in(top, left) for top in range(0, rows, block_height) for left in range(0, columns, block_width)]
    heapq.heapify(heap)
    while heap[0][0] < math.inf:
        negated, y, x = heap[0]
        if scores[y, x] == -negated:  # else a neighbour has suppressed it since its block was searched
            yield x, y, float(str(scores[y, x])) + 0
            scores[max(y - height + 1, 0) : y + height, max(x - width + 1, 0) : x + width] = -np.inf
        heapq.heapreplace(heap, best_in(y - y % block_height, x - x % block_width))
