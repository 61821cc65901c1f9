"""Choosing the cheapest method, and holding each to the answer of plain loops."""

from functools import cached_property

import numpy as np

from imgconv.compute.arrays import copy_into
from imgconv.compute.banded import Banded, Separable
from imgconv.compute.fourier import EXACT_BELOW, Fourier
from imgconv.compute.method import Method, Problem
from imgconv.compute.taps import Taps, Uniform
from imgconv.compute.values import Values, all_whole
from imgconv.layout import FLOAT32, FLOAT64, UINT8, Array
from imgconv.window import Window

_WIDE_RANGE = 1e6


class OneByOne(Method):
    """A few kernels of unlike kinds or sizes, each by its own best method."""

    spreads_nan = False  # each part guards itself

    def __init__(self, problem: Problem, sums: Values) -> None:
        super().__init__(problem, sums)
        if 1 < len(problem.weights) <= 8 and not problem.summed:
            self.parts = [self._trimmed(weights) for weights in problem.weights[:, 0]]
            self.cost = sum(part.method.cost for part, _ in self.parts) / len(self.parts) + 0.6

    def _trimmed(self, weights: Array) -> tuple["Correlator", tuple[slice, ...]]:
        """Cut away a kernel's empty margins, and return the matching cut of a tile."""
        axes, kept, cuts = [], [], []
        for axis, used in zip(self.problem.window, (weights.any(axis=1), weights.any(axis=0))):
            before, after = int(used.argmax()), int(np.flip(used).argmax())
            size = axis.size - before - after
            axes.append(axis._replace(size=size, length=axis.length - (before + after) * axis.dilation))
            kept.append(slice(before, before + size))
            cuts.append(slice(before * axis.dilation, -after * axis.dilation or None))
        smaller = self.problem._replace(weights=weights[tuple(kept)][None, None], window=Window(*axes))
        return Correlator(smaller), tuple(cuts)

    def __call__(self, tile: Array) -> Array:
        channels = tile.shape[2]
        rows, columns = self.problem.window.fitting(tile.shape)
        result = np.empty((rows, len(self.parts) * channels, columns), self.values.dtype).transpose(0, 2, 1)
        for index, (part, cut) in enumerate(self.parts):
            copy_into(result[:, :, index * channels : (index + 1) * channels], part(tile[cut]))
        return result


METHODS: tuple[type[Method], ...] = (Taps, Uniform, Separable, Banded, Fourier, OneByOne)


class Correlator:
    """Turns padded tiles into weighted sums: exact where weights and pixels are whole."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        sums = problem.sums()
        self.ranked = sorted((method(problem, sums) for method in METHODS), key=lambda method: method.cost)
        self.method = self.ranked[0]
        self.values = self.method.values
        # Types of 32 bits and more say little about the numbers in them, so those are looked at.
        self.inspects = problem.source.peak >= 2**31 and (self.method.spreads_nan or self.method.spreads_error)
        self.rounds = self.inspects and self.method.spreads_error and problem.whole_weights

    def __call__(self, tile: Array) -> Array:
        if not self.inspects:
            return self.method(tile)
        peak = max(-float(tile.min()), float(tile.max()))
        if not np.isfinite(peak):
            return self._around_gaps(tile)
        if not self.method.spreads_error:
            return self.method(tile)
        sample = np.abs(tile[::3, ::7], dtype=FLOAT64)
        whole = self.rounds and all_whole(tile)
        if whole:
            safe = peak * self.gain < EXACT_BELOW[FLOAT64]
        else:
            small = np.count_nonzero((sample < peak / _WIDE_RANGE) & (sample > 0))
            safe = bool(small <= sample.size // 100)
        if not safe:
            direct = next(method for method in self.ranked if not method.spreads_error)
            return direct(tile).astype(self.values.dtype, copy=False)
        sums = self.method(tile)
        if whole:
            return np.rint(sums)
        sums[np.abs(sums) < peak * self.gain * 1e-15] = 0  # what is left of an empty window
        return sums

    @cached_property
    def gain(self) -> float:
        return float(np.abs(self.problem.weights).sum(axis=(1, 2, 3)).max())

    def _counter(self, chosen: Array) -> "Correlator":
        marks = Values(UINT8, 0, 1, whole=True)
        return Correlator(self.problem._replace(weights=chosen.astype(float), source=marks, floats=FLOAT32))

    @cached_property
    def _any_weight(self) -> "Correlator":
        return self._counter(self.problem.weights != 0)

    @cached_property
    def _by_sign(self) -> tuple["Correlator", "Correlator"]:
        return self._counter(self.problem.weights > 0), self._counter(self.problem.weights < 0)

    def _around_gaps(self, tile: Array) -> Array:
        """Sum the finite values, then put NaN and infinity into just the windows that give them a weight."""
        sums = self(np.where(np.isfinite(tile), tile, 0))
        if np.isinf(tile).any():
            for infinity in (np.inf, -np.inf):
                marks = (tile == infinity).view(UINT8)
                for counter, sign in zip(self._by_sign, (1, -1)):
                    np.add(sums, sign * infinity, out=sums, where=counter(marks) > 0)
        np.copyto(sums, np.nan, where=self._any_weight(np.isnan(tile).view(UINT8)) > 0)
        return sums


def as_fractions(weights: Array, largest: float) -> tuple[Array, int]:
    """Write weights as whole numbers over one denominator, if they are such and their sizes sum to `largest` at most.

    >>> as_fractions(np.array([0.1, 0.2, -0.3]), 100)
    (array([ 1.,  2., -3.]), 10)
    """
    sizes = np.abs(weights[weights != 0])
    if not all_whole(sizes) and sizes.min() > 1e-9:
        tried = np.concatenate([np.arange(2, 257), 10 ** np.arange(3, 7), 2 ** np.arange(9, 17), [1 / sizes.min()]])
        tried = np.rint(tried[(tried >= 2) & (tried * sizes.sum() <= largest)])
        for size in sizes[:8]:
            tried = tried[np.rint(size * tried) / tried == size]
        for denominator in tried.tolist():
            whole = np.rint(weights * denominator)
            if (whole / denominator == weights).all():
                return whole, int(denominator)
    return weights, 1
