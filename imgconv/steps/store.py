"""The last step of a chain that is written as pixels.

Only this step rounds. Clipping earlier would erase the negative half of an edge before the next step saw it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from imgconv.compute.arrays import own, planes
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.stage import ExactStage, Stage
from imgconv.core.layout import FLOAT64, UINT8, WHITE, Array, DType, Layout, full_scale
from imgconv.steps.missing import fits
from imgconv.steps.step import Step
from imgconv.steps.tally import Tally


class Store(Step):
    """Turn numbers into a type: `(value - zero) * factor`, rounded and clipped if the type is whole.

    Alpha goes from its own full value to the type's, and NaN becomes `nodata`. `as_is` changes the type alone.
    """

    def __init__(
        self,
        dtype: DType,
        zero: float = 0,
        factor: float = 1,
        tally: Tally | None = None,
        as_is: bool = False,
        nodata: float | None = None,
    ) -> None:
        self.stores: DType = dtype
        self.zero, self.factor, self.tally, self.as_is, self.nodata = zero, factor, tally, as_is, nodata

    def layout(self, before: Layout) -> Layout:
        if self.as_is:
            return before._replace(dtype=self.stores, gain=1)
        return before._replace(
            dtype=self.stores,
            white=WHITE.get(self.stores),
            opaque=before.opaque and full_scale(self.stores),
            gain=1,
            nodata=self.nodata,
            same_units=before.same_units and (self.zero, self.factor) == (0, 1),
        )

    def _marker(self, before: Layout) -> float | None:
        """Return what takes the place of NaN. A whole type needs something, even if only the type is to change."""
        if self.as_is and self.stores.kind != "f" and before.nodata is not None and fits(before.nodata, self.stores):
            return before.nodata
        return self.nodata

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        target, zero, factor, tally = stored(self.stores), self.zero, self.factor, self.tally
        alpha_factor = full_scale(self.stores) / before.opaque if before.opaque and not self.as_is else 1
        rescales = bool(zero) or factor != 1 or alpha_factor != 1
        scaled = bounds.times(factor, -zero * factor)
        if before.opaque:
            scaled = scaled.including(0, before.opaque * alpha_factor)
        rounds = target.whole and (rescales or not bounds.whole)
        clips = target.whole and not (target.low - 0.4 < scaled.low and scaled.high < target.high + 0.4)
        dtype = bounds.dtype
        if rescales or (dtype.kind == "f" and target.whole):
            dtype = FLOAT64 if target.whole and target.high > 2**24 else bounds.float_type(floats)
        # 2**63 - 1 is no float, and the float next to it would overflow.
        top = np.nextafter(float(target.high), 0) if 2**53 < target.high < np.inf and dtype.kind == "f" else target.high
        low, high = dtype.type(max(target.low, stored(dtype).low)), dtype.type(min(top, stored(dtype).high))
        alphas = (..., before.alphas)
        unit = 1 / factor if before.dtype != UINT8 and factor and not zero else None
        marker = None if bounds.bounded else self._marker(before)

        def function(tile: Array) -> Array:
            if tile.dtype == self.stores and (rounds or clips) and not rescales:  # it lies outside a selection
                if tally:
                    tally.counts.append((0, tile.size))
                return tile
            if rescales:
                alpha = np.multiply(tile[alphas], alpha_factor, dtype=dtype) if before.alpha else None
                tile = own(tile, dtype)
                if zero:
                    tile -= zero
                tile *= factor
                if alpha is not None:
                    tile[alphas] = alpha
            if rounds:
                tile = own(tile, dtype)
                np.rint(tile, out=tile)
            if clips:
                tile = own(tile, dtype)
                if tally:
                    tally.count(tile, low, high, unit)
                tile.clip(low, high, out=tile)
            if marker is not None:
                return _marked(tile, self.stores, marker, alphas if before.alpha else None)
            if target.whole and not bounds.bounded and (missing := np.isnan(tile)).any():
                tile[missing] = 0
                if tally:
                    tally.missing.append(int(np.count_nonzero(missing)))
            return tile

        return _Storing(function, target, before.channels, abs(factor), rescales)


def _marked(tile: Array, dtype: DType, marker: float, alphas: Any) -> Array:
    """Put the marker in place of NaN. A real value that equals it moves to the next one, or it would go missing."""
    missing, result, value = np.isnan(tile), tile.astype(dtype), dtype.type(marker)
    if dtype.kind == "f":
        beside = np.nextafter(value, dtype.type(0 if value else 1))
    else:
        beside = value - 1 if marker == stored(dtype).high else value + 1
    alike = result == value
    if alphas:
        alike[alphas] = False
    result[alike] = beside
    result[missing] = value
    return result


class _Storing(Stage):
    unpacked = stores = True

    def __init__(
        self, function: Callable[[Array], Array], bounds: Bounds, channels: int, gain: float, rescales: bool
    ) -> None:
        super().__init__(function, bounds, channels)
        self.gain, self.rescales = gain, rescales

    @property
    def rounds(self) -> bool:
        return self.rescales  # the rounding into the stored type is what was asked for, and is no error


class Unrounded(Step):
    """End a chain whose numbers are kept for further steps. Those may magnify any error, so it computes in float64."""

    stores = FLOAT64

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        return ExactStage(lambda tile: tile, bounds, before.channels)


class Diverge(Step):
    """Colour numbers from blue at `-reach` through white to red at `reach`, in shares of 1. Colours are averaged."""

    def __init__(self, reach: float) -> None:
        self.reach = reach or 1

    def layout(self, before: Layout) -> Layout:
        channels = (3 + before.alpha) * before.map_count
        return before._replace(model="rgb", channels=channels, white=1, nodata=None, same_units=False)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        dtype, colours = bounds.float_type(floats), before.map_channels - before.alpha
        channels = self.layout(before).channels

        def function(tile: Array) -> Array:
            result = planes((*tile.shape[:2], channels), dtype)
            for part, out in zip(np.split(tile, before.map_count, axis=2), np.split(result, before.map_count, axis=2)):
                share = sum(part[:, :, channel].astype(dtype) for channel in range(colours)) / (colours * self.reach)
                for channel, drop in enumerate((-share, abs(share), share)):
                    out[:, :, channel] = 1 - np.clip(drop, 0, 1)
                out[:, :, 3:] = part[:, :, colours:]
            return result

        bounds = Bounds(dtype, 0, max(before.opaque or 1, 1)) if bounds.bounded else Bounds(dtype)
        stage = Stage(function, bounds, channels)
        stage.gain = 1 / self.reach
        return stage
