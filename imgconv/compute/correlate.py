"""Choosing the cheapest method, and holding each to the answer of plain loops."""

import math
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from imgconv.compute.arrays import copy_into
from imgconv.compute.bounds import Bounds, all_whole
from imgconv.compute.methods.banded import Banded
from imgconv.compute.methods.fourier import Fourier
from imgconv.compute.methods.method import Method, Problem
from imgconv.compute.methods.separable import Separable
from imgconv.compute.methods.taps import Taps, Uniform
from imgconv.core.layout import FLOAT32, FLOAT64, UINT8, Array
from imgconv.core.window import Window

# How far a sum may be off, as a share of the sum of its own products' sizes.
_TOLERANCE = {FLOAT32: 1e-7, FLOAT64: 1e-10}
_GATHER_COST = 2  # nanoseconds for each product, in a window that is picked out and summed on its own
_GATHER_VALUES = 2**20


class OneByOne(Method):
    """A few kernels of unlike kinds or sizes, each by its own best method."""

    spreads_nan = False  # each part guards itself

    def __init__(self, problem: Problem, sums: Bounds) -> None:
        super().__init__(problem, sums)
        if 1 < len(problem.weights) <= 8 and not problem.summed:
            self.parts = [self._trimmed(weights) for weights in problem.weights[:, 0]]
            self.cost = sum(part.method.total_cost for part, _ in self.parts) / len(self.parts) + 0.6

    def _trimmed(self, weights: Array) -> tuple[Correlator, tuple[slice, ...]]:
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
        result = np.empty((rows, len(self.parts) * channels, columns), self.bounds.dtype).transpose(0, 2, 1)
        for index, (part, cut) in enumerate(self.parts):
            copy_into(result[:, :, index * channels : (index + 1) * channels], part(tile[cut]))
        return result


METHODS: tuple[type[Method], ...] = (Taps, Uniform, Separable, Banded, Fourier, OneByOne)


def _for_groups() -> tuple[type[Method], ...]:
    from imgconv.compute.methods.grouped import Grouped

    return (Grouped,)


class Correlator:
    """Turns padded tiles into weighted sums: exact where weights and pixels are whole."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        sums = problem.sums()
        methods = METHODS if problem.groups == 1 else _for_groups()
        self.ranked = sorted((method(problem, sums) for method in methods), key=lambda method: method.total_cost)
        self.method = self.ranked[0]
        self.verifies = self.method.is_verified
        self.bounds = sums if self.verifies else self.method.bounds
        self.may_hold_gaps = self.method.spreads_nan and not problem.source.bounded

    def __call__(self, tile: Array) -> Array:
        if not (self.verifies or self.may_hold_gaps):
            return self.method(tile)
        peak = _peak(tile)
        if not math.isfinite(peak):
            return self._around_gaps(tile)
        # Overflow inside BLAS's own threads reaches no `np.errstate`, so the largest possible sum reports it here.
        self.bounds.dtype.type(peak) * self.bounds.dtype.type(self.gain)
        if self.verifies:
            return self._verified(tile, peak).astype(self.bounds.dtype, copy=False)
        return self.method(tile)

    @cached_property
    def gain(self) -> float:
        return self.problem.gain

    def _verified(self, tile: Array, peak: float, wanted: Array | bool = True) -> Array:
        """Use a method in which large values blur the digits of small sums, and mend the `wanted` sums that suffer."""
        sums, noise = self.method(tile), self.method.noise(tile, peak)
        whole = self.problem.whole_weights and all_whole(tile)
        if whole and noise < 0.25:
            return np.rint(sums)
        trusted = noise / _TOLERANCE[self.bounds.dtype]
        doubtful = ~(np.abs(sums) >= (max(trusted, 2**53 + noise) if whole else trusted)) & wanted

        def are_many() -> bool:
            return self._gathering_cost(doubtful) > self.method.cost

        if are_many() and not tile.all():
            empty = self._any_weight((tile != 0).view(UINT8)) == 0
            sums[empty] = 0
            doubtful &= ~empty
        if are_many() and not whole and (self.problem.weights.min() < 0 or tile.min() < 0):
            # A sum that is small because large products cancel would be no better from plain loops.
            doubtful &= ~(self._sizes.method(np.abs(tile, dtype=FLOAT64)) >= trusted)
        direct = next(method for method in self.ranked if not method.spreads_error)
        if are_many() and direct.cost > 4 * self.method.cost:
            large = np.abs(tile, dtype=FLOAT64) >= peak / 1000
            apart = doubtful & (self._any_weight(large.view(UINT8)) == 0)
            if apart.any():
                small = np.where(large, 0, tile)
                sums[apart] = self._verified(small, _peak(small), apart)[apart]
                doubtful &= ~apart
        if self._gathering_cost(doubtful) > direct.cost:
            return direct(tile)
        if doubtful.any():
            sums[doubtful] = self._gathered(tile, *np.nonzero(doubtful))
        return sums

    def _gathering_cost(self, chosen: Array) -> float:
        """Estimate the nanoseconds, spread over all the sums of a tile, that `_gathered` takes for the chosen ones."""
        return np.count_nonzero(chosen) / chosen.size * self.problem.weights[0].size * _GATHER_COST

    def _gathered(self, tile: Array, rows: Array, columns: Array, maps: Array) -> Array:
        """Compute single sums, each from its own window."""
        weights, (y, x), channels = self.problem.weights, self.problem.window, tile.shape[2]
        windows = sliding_window_view(tile, (y.extent, x.extent), axis=(0, 1))
        windows = windows[:: y.stride, :: x.stride, :, :: y.dilation, :: x.dilation]
        sums = np.empty(len(rows))
        step = max(_GATHER_VALUES // weights[0].size, 1)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            if self.problem.summed:
                cells, kernels = windows[rows[part], columns[part]], maps[part]
            else:
                cells, kernels = windows[rows[part], columns[part], maps[part] % channels, None], maps[part] // channels
            sums[part] = (cells * (weights[kernels] if len(weights) > 1 else weights)).sum(axis=(1, 2, 3))
        return sums

    @cached_property
    def _sizes(self) -> Correlator:
        return Correlator(self.problem._replace(weights=np.abs(self.problem.weights), source=Bounds(FLOAT64)))

    def _counter(self, chosen: Array) -> Correlator:
        marks = Bounds(UINT8, 0, 1, whole=True)
        return Correlator(self.problem._replace(weights=chosen.astype(float), source=marks, floats=FLOAT32))

    @cached_property
    def _any_weight(self) -> Correlator:
        return self._counter(self.problem.weights != 0)

    @cached_property
    def _by_sign(self) -> tuple[Correlator, Correlator]:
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


def _peak(tile: Array) -> float:
    return max(-float(tile.min()), float(tile.max()))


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
