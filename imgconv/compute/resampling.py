"""The stage behind `fit`: resampling, with what alpha and NaN mean for it."""

import numpy as np

from imgconv.compute.arrays import planar, read_only
from imgconv.compute.bounds import Bounds
from imgconv.compute.methods.resampler import GAIN, Resampler
from imgconv.compute.overflow import without_overflow
from imgconv.compute.stage import Pull, Stage, mapped, pull_from
from imgconv.core.layout import FLOAT64, Array, DType, Layout
from imgconv.core.window import Box, Scaling

_KEPT_VALUES = 2**23  # an input up to this size is pulled once for all the sums that a tile needs
_CLEAR = 1e-6  # of full alpha; below it, a pixel's colour would be rounding error


class Resampling(Stage):
    gain = GAIN**2
    unit = (128, 1)  # tall tiles share fewer rows with their neighbours; the method keeps to the cache itself

    def __init__(self, y: Scaling, x: Scaling, ignore_nan: bool, layout: Layout, source: Bounds, floats: DType) -> None:
        self.layout, self.source, self.ignore_nan, self.channels = layout, source, ignore_nan, layout.channels
        # Colour is divided by alpha, and one level of 65535 would magnify float32's error past a level.
        self.bounds = source.as_floats(FLOAT64 if layout.alpha and source.peak > 255 else floats)
        if source.bounded:
            overshoot = (source.high - source.low) * (self.gain - 1) / 2
            self.bounds = self.bounds.including(source.low - overshoot, source.high + overshoot, 0)
        self.resampler = Resampler(y, x, self.bounds.dtype)
        self.window = self.resampler.nearest_window

    @property
    def size(self) -> tuple[int, int]:
        return self.resampler.y.outputs, self.resampler.x.outputs

    def compute(self, pull: Pull, box: Box) -> Array:
        weighs, has_gaps = self.layout.alpha, not self.source.bounded
        source = self.resampler.source(box)
        if (weighs or has_gaps) and source.height * source.width * self.channels <= _KEPT_VALUES:
            tile = read_only(pull(source))
            pull = pull_from(tile, source.top, source.left)
            weighs = weighs and bool((tile[..., self.layout.alphas] != self.layout.opaque).any())
            has_gaps = has_gaps and not np.isfinite(tile).all()
        if weighs:
            pull = mapped(pull, self._times_alpha)
        result = self._around_gaps(pull, box) if has_gaps else self._sums(pull, box)
        if weighs:
            return self._divided_by_alpha(result)
        result[..., self.layout.alphas] = self.layout.opaque or 0
        return result

    def _sums(self, pull: Pull, box: Box, signed: bool = True) -> Array:
        def scaled(factor: float) -> Array:
            source = pull if factor == 1 else mapped(pull, lambda tile: tile * factor)
            return self.resampler.sums(source, box, self.channels, signed)

        return scaled(1) if self.source.bounded else without_overflow(scaled)

    def _around_gaps(self, pull: Pull, box: Box) -> Array:
        """Sum around values that are not finite. In a product they would spoil outputs that give them no weight."""
        present = mapped(pull, np.isfinite)
        missing = mapped(present, np.logical_not)
        values = mapped(pull, lambda tile: np.where(np.isfinite(tile), tile, 0))
        sums = self._sums(values, box)
        if not self.ignore_nan:
            sums[self._sums(missing, box, signed=False) > 0] = np.nan
            return sums
        # As in a convolution, what is missing counts as the mean of the rest, so that a flat area stays flat.
        mean = self._sums(values, box, signed=False) / self._sums(present, box, signed=False)
        return sums + self._sums(missing, box) * mean

    def _by_map(self, tile: Array) -> list[tuple[Array, Array]]:
        """Return views of each map's colours and alpha."""
        return [(part[..., :-1], part[..., -1:]) for part in np.split(tile, self.layout.map_count, axis=2)]

    def _times_alpha(self, tile: Array) -> Array:
        tile = planar(tile, self.bounds.dtype)
        for colours, alpha in self._by_map(tile):
            colours *= alpha / self.layout.opaque
            if not self.source.bounded:  # NaN times 0 is still NaN
                np.copyto(colours, 0, where=alpha == 0)
        return tile

    def _divided_by_alpha(self, sums: Array) -> Array:
        opaque = self.layout.opaque or 1
        for colours, alpha in self._by_map(sums):
            colours *= np.where(alpha > _CLEAR * opaque, opaque / alpha, 0)
            colours.clip(self.bounds.low, self.bounds.high, out=colours)
            alpha.clip(0, opaque, out=alpha)
        return sums
