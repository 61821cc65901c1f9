"""Weighted sums where some pixels are absent, or partly so: transparent ones, and NaN that is to be ignored."""

from functools import cached_property

import numpy as np

from imgconv.compute.arrays import planar
from imgconv.compute.correlate import Correlator
from imgconv.compute.sums import Sums
from imgconv.core.layout import FLOAT32, FLOAT64, Array, DType


class Presence:
    """Takes the place of `Sums.plain`. `opaque` is alpha's full value, or None if there is no alpha to weigh by."""

    def __init__(self, sums: Sums, opaque: float | None, ignores_nan: bool) -> None:
        self.sums, self.opaque, self.ignores_nan = sums, opaque, ignores_nan
        self.recipe, self.problem = sums.recipe, sums.problem

    def weighted_sums(self, pixels: Array, alpha: Array | None) -> tuple[Array, Array | None]:
        """Return the weighted sums, and the new alpha where it changes."""
        missing = np.isnan(pixels) if self.ignores_nan else None
        if missing is not None and not missing.any():
            missing = None
        if alpha is not None and alpha.min() == self.opaque:
            alpha = None
        if alpha is None and missing is None:
            return self.sums.plain(pixels), None
        dtype = self._correlators[0].problem.source.dtype
        pixels = planar(pixels, dtype)
        if alpha is None:
            assert missing is not None
            return self._filled(pixels, planar(~missing, dtype), 1, np.nan)[0], None

        present = 1 if missing is None else ~missing
        weighs = np.array([mode == "weight" for mode in self.recipe.alpha])[:, None]
        kept = None if weighs.all() else self._kept(pixels, planar((alpha > 0) * present, dtype))
        if kept is not None and not weighs.any():
            return kept, None
        assert self.opaque
        sums, cover = self._filled(pixels, planar(alpha, dtype) * present, self.opaque, 0)
        cover = cover.max(axis=3, keepdims=True)
        if kept is None:
            return sums, cover
        return np.where(weighs, sums, kept), np.where(weighs, cover, self.recipe.under_anchors(alpha))

    @cached_property
    def _correlators(self) -> tuple[Correlator, Correlator]:
        """The correlators of pixels times their presence: by the weights, and by the weights without their signs."""
        source = self.problem.source.times(self.opaque or 1).including(self.opaque or 1)
        floats = self.problem.floats if source.bounded else FLOAT64
        problem = self.problem._replace(source=source._replace(dtype=source.float_type(floats)), floats=floats)
        signed = Correlator(problem)
        if (problem.weights >= 0).all():
            return signed, signed
        return signed, Correlator(problem._replace(weights=np.abs(problem.weights)))

    def _correlated(self, correlator: Correlator, pixels: Array) -> Array:
        """Correlate planes one by one, which spares interleaving them."""
        if self.recipe.summed:
            return self.sums.by_kernel(correlator(pixels))
        dtype = correlator.bounds.float_type(pixels.dtype)
        rows, columns = self.recipe.window.fitting(pixels.shape)
        result = np.empty((pixels.shape[2], len(self.recipe.weights), rows, columns), dtype).transpose(2, 3, 1, 0)
        for channel in range(pixels.shape[2]):
            result[..., channel] = correlator(pixels[:, :, channel, None])
        return result

    def _shown(self, pixels: Array, presence: Array) -> Array:
        shown = pixels * presence
        if not self.problem.source.bounded:  # NaN times 0 is still NaN
            np.copyto(shown, 0, where=presence == 0)
        return shown

    def _filled(self, pixels: Array, presence: Array, full: float, empty: float) -> tuple[Array, Array]:
        """Sum as if what is absent had the weighted mean of what is present; also return the mean presence.

        For a blur, that is the same as scaling the present weights up until they have the sum of all. Unlike that
        rule it also suits negative weights: a flat area still comes out flat. A window with nothing in it is `empty`.
        """
        signed, unsigned = self._correlators
        shown = self._shown(pixels, presence)
        mean, weight = self._correlated(unsigned, shown), self._correlated(unsigned, presence)
        total, reach = _totals(signed, mean.dtype), _totals(unsigned, mean.dtype)
        if signed is unsigned:
            mean *= total
            sums = np.divide(mean, weight, out=mean)
        else:
            absent = total * full - self._correlated(signed, presence)
            sums = (self._correlated(signed, shown) + absent * mean / weight) / full
        noise = 0 if unsigned.bounds.whole else 1e-6 if mean.dtype == FLOAT32 else 1e-13
        np.copyto(sums, empty, where=weight <= noise * reach * full)
        return sums, np.divide(weight, np.where(reach > 0, reach, 1), out=weight)

    def _kept(self, pixels: Array, visible: Array) -> Array:
        """Sum as if hidden pixels had the colour under the anchor, which makes no edge where alpha ends."""
        signed = self._correlators[0]
        sums = self._correlated(signed, self._shown(pixels, visible))
        absent = _totals(signed, sums.dtype) - self._correlated(signed, visible)
        stand_ins = absent * self.recipe.under_anchors(pixels)
        sums += stand_ins if self.problem.source.bounded else np.where(absent != 0, stand_ins, 0)
        return sums


def _totals(correlator: Correlator, dtype: DType) -> Array:
    return correlator.problem.weights.sum(axis=(1, 2, 3)).astype(dtype)[:, None]
