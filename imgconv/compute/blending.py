"""The stage of a selection: filtered pixels inside it, and the input's own outside."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from imgconv.compute.arrays import copy_into, packed, planar, read_only
from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Pull, Stage, mapped, pull_from
from imgconv.core.layout import FLOAT64, Array, DType, Layout
from imgconv.core.window import Box


class Area(NamedTuple):
    """What is selected, as plain numbers."""

    boxes: Sequence[Box]
    mask: Array | None  # (height, width, 1), from 0 to `white`
    white: float
    channels: tuple[int, ...] | None  # within each map; None for all

    def parts(self, box: Box) -> list[Box]:
        """Return the boxes within this one that hold all that is selected in it."""
        parts = [part for each in self.boxes if not (part := each.overlap(box)).empty]
        if self.mask is None:
            return parts
        marked = (Box.around(self.mask[each.slices][:, :, 0]).moved(each.top, each.left) for each in parts)
        return [part for part in marked if not part.empty]

    def shares(self, box: Box) -> Array:
        """Return how much of each pixel in a box is filtered, from 0 to 1."""
        shares = np.zeros((box.height, box.width, 1), np.float32)
        for part in self.parts(box):
            shares[part.within(box).slices] = 1 if self.mask is None else self.mask[part.slices] / self.white
        return shares


class Blending(Stage):
    """Runs `stages` only where something is selected. With `weighs`, colours are mixed by their alpha."""

    hands_on = True

    def __init__(
        self, stages: Sequence[Stage], area: Area, weighs: bool, layout: Layout, source: Bounds, floats: DType
    ) -> None:
        self.stages, self.area, self.weighs, self.layout = stages, area, weighs and layout.alpha, layout
        first, last = stages[0], stages[-1]
        self.window, self.unit, self.scratch, self.channels = first.window, first.unit, first.scratch, last.channels
        self.gain = max(first.gain, 1)
        self.bounds = last.bounds.including(source.low, source.high)._replace(whole=source.whole and last.bounds.whole)
        if area.mask is not None or not self.bounds.whole:
            self.bounds = self.bounds.as_floats(FLOAT64 if source.float_type(floats) == FLOAT64 else floats)
        elif last.bounds.dtype != source.dtype:
            self.bounds = self.bounds._replace(dtype=self.bounds.integer_type() or FLOAT64)

    def compute(self, pull: Pull, box: Box) -> Array:
        parts = self.area.parts(box)
        if not parts:
            return self._for_each_map(pull(box))
        # One pull serves both pictures. With two, a chain of selections would double its work at every step.
        needed = reduce(Box.hull, (self.window.source(part) if self.window else part for part in parts), box)
        own = filtered = pull_from(read_only(pull(needed)), needed.top, needed.left)
        for stage in self.stages:
            filtered = partial(stage.compute, filtered)
            if stage.unpacked:
                filtered = mapped(filtered, partial(packed, dtype=stage.bounds.dtype))
        if parts == [box] and self.area.channels is None:
            return self._blended(own, filtered, box).astype(self.bounds.dtype, copy=False)
        result = np.empty((box.height, box.width, self.channels), self.bounds.dtype)
        copy_into(result, self._for_each_map(own(box)))
        for part in parts:
            self._put(self._blended(own, filtered, part), result[part.within(box).slices])
        return result

    def _for_each_map(self, tile: Array) -> Array:
        """Repeat the input for each of several kernels."""
        return tile if tile.shape[2] == self.channels else np.tile(tile, self.channels // tile.shape[2])

    def _put(self, new: Array, target: Array) -> None:
        if self.area.channels is None:
            copy_into(target, new)
            return
        for channel in self.area.channels:
            target[..., channel :: self.layout.map_channels] = new[..., channel :: self.layout.map_channels]

    def _blended(self, own: Pull, filtered: Pull, box: Box) -> Array:
        if self.area.mask is None:
            return filtered(box)
        dtype, step = self.bounds.dtype, self.layout.map_channels
        old, new = planar(self._for_each_map(own(box)), dtype), planar(filtered(box), dtype)
        shares = share = np.divide(self.area.mask[box.slices], self.area.white, dtype=dtype)
        if self.weighs:
            shares = planar(np.broadcast_to(share, old.shape), dtype)
            for alpha in range(step - 1, self.channels, step):
                shown = share * new[..., alpha, None]
                cover = shown + (1 - share) * old[..., alpha, None]
                shares[..., alpha + 1 - step : alpha] = np.where(cover > 0, shown / cover, share)
        if not self.bounds.bounded:  # a NaN that has no share must not show
            np.copyto(new, 0, where=shares == 0)
            np.copyto(old, 0, where=shares == 1)
        new *= shares
        old *= 1 - shares
        return np.add(new, old, out=new)
