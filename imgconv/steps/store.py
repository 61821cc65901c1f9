"""The last step of a chain that is written as pixels.

Only this step rounds. Clipping earlier would erase the negative half of an edge before the next step saw it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from imgconv.compute.arrays import own, planes
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.stage import ExactStage, Stage
from imgconv.core.layout import FLOAT64, WHITE, Array, DType, Layout, full_scale
from imgconv.steps.step import Step


class Tally:
    """Counts the values that were clipped, in every row or in a sample of them."""

    def __init__(self, exact: bool = True) -> None:
        self.every = 1 if exact else 7
        self.counts: list[tuple[int, int]] = []  # threads add to it, which appending makes safe

    def count(self, tile: Array, low: Any, high: Any) -> None:
        rows = tile[:: self.every] if len(tile) > 4 * self.every else tile
        if tile.dtype.kind == "i" and not low:  # negative numbers are the largest ones without their sign
            inside = rows.view(f"u{tile.itemsize}") <= int(high)
        else:
            inside = (rows >= low) & (rows <= high)
        self.counts.append(((rows.size - int(np.count_nonzero(inside))) * tile.size // rows.size, tile.size))

    @property
    def share(self) -> float:
        return sum(clipped for clipped, _ in self.counts) / max(sum(total for _, total in self.counts), 1)


class Store(Step):
    """Turn numbers into a type: `(value - zero) * factor`, rounded and clipped if the type is whole.

    Alpha goes from its own full value to the type's, unless it is to stay `as_is`.
    """

    def __init__(
        self, dtype: DType, zero: float = 0, factor: float = 1, tally: Tally | None = None, as_is: bool = False
    ) -> None:
        self.stores: DType = dtype
        self.zero, self.factor, self.tally, self.as_is = zero, factor, tally, as_is

    def layout(self, before: Layout) -> Layout:
        opaque = before.opaque if self.as_is else before.opaque and full_scale(self.stores)
        white = before.white if self.as_is else WHITE.get(self.stores)
        return before._replace(dtype=self.stores, white=white, opaque=opaque, gain=1)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        target, zero, factor = stored(self.stores), self.zero, self.factor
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
        alphas = (..., slice(before.map_channels - 1, None, before.map_channels))

        def function(tile: Array) -> Array:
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
                if self.tally:
                    self.tally.count(tile, low, high)
                tile.clip(low, high, out=tile)
            if target.whole and not bounds.bounded:
                np.copyto(tile, 0, where=np.isnan(tile))
            return tile

        return _Storing(function, target, before.channels, abs(factor), rescales)


class _Storing(Stage):
    unpacked = True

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
        return before._replace(model="rgb", channels=3 + before.alpha, white=1)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        dtype, colours = bounds.float_type(floats), before.channels - before.alpha

        def function(tile: Array) -> Array:
            share = sum(tile[:, :, channel].astype(dtype) for channel in range(colours)) / (colours * self.reach)
            result = planes((*tile.shape[:2], 3 + before.alpha), dtype)
            for channel, drop in enumerate((-share, abs(share), share)):
                result[:, :, channel] = 1 - np.clip(drop, 0, 1)
            result[:, :, 3:] = tile[:, :, colours:]
            return result

        bounds = Bounds(dtype, 0, max(before.opaque or 1, 1)) if bounds.bounded else Bounds(dtype)
        stage = Stage(function, bounds, 3 + before.alpha)
        stage.gain = 1 / self.reach
        return stage
