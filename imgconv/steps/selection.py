"""A filter that acts only in regions, or through a mask."""

import copy
from typing import NamedTuple

from imgconv.compute.blending import Area, Blending
from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage
from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Bank, Kernel
from imgconv.core.layout import Array, DType, Layout
from imgconv.core.parsers import Region
from imgconv.core.window import Box, Window
from imgconv.core.words import counted
from imgconv.steps import plan
from imgconv.steps.picking import picked_channels, plane_is_picked
from imgconv.steps.rule import Rule
from imgconv.steps.step import Plane, Step

_EVERYWHERE = Box(0, 2**62, 0, 2**62)


class Mask:
    """Gray pixels, `(height, width, 1)`. Masks are compared by identity, since their pixels may be many."""

    def __init__(self, pixels: Array, white: float, path: str = "") -> None:
        self.pixels, self.white, self.path = pixels, white, path


class Selection(NamedTuple):
    regions: tuple[Region, ...] = ()
    mask: Mask | None = None
    channels: tuple[str, ...] | None = None  # for a filter that cannot pick them itself


def _box(region: Region) -> Box:
    return Box(region.y, region.y + region.height, region.x, region.x + region.width)


class Selected(Step):
    """Take a filter, and any steps that belong to it such as `relu`, only on what is selected.

    With `plain_alpha`, alpha is a channel like any other.
    """

    passes_through = False  # whether this frame is a channel of a stack that the user did not pick

    def __init__(self, steps: tuple[Step, ...], selection: Selection, plain_alpha: bool = False) -> None:
        self.steps, self.selection, self.plain_alpha = steps, selection, plain_alpha
        self.filter = steps[0]
        self.slides, self.pools = self.filter.slides, self.filter.pools

    def window(self, before: Layout) -> Window | None:
        return self.filter.window(before)

    def layout(self, before: Layout) -> Layout:
        regions, mask, channels = self.selection
        after = plan.layouts(before, self.steps)[-1]
        option = "<--region>" if regions else "<--mask>" if mask else "<--channels>"
        strides = any(old.step != new.step for old, new in zip(before.mapping, after.mapping))
        if after.size != before.size or strides:
            raise ImgconvError(
                f"{option} needs a result of the input's size, but {before.size} becomes {after.size}. "
                "Use <--padding same> and <--stride 1>, and pool in a later step."
            )
        if after.map_channels != before.map_channels or after.channels % before.channels:
            raise ImgconvError(
                f"{option} needs a result of the input's size and channels, but {before.describe()} becomes "
                f"{after.describe()}. Use a kernel that filters each channel on its own."
            )
        for region in regions:
            if _box(region).overlap(before.box).empty:
                raise ImgconvError(
                    f"<--region> {region} lies outside the {before.size} image. Count from +0+0 at the top left."
                )
        if mask and mask.pixels.shape[:2] != before.shape[:2]:
            height, width, _ = mask.pixels.shape
            raise ImgconvError(f"<--mask> is {width}x{height}, and the image is {before.size}. Give it the same size.")
        picked_channels(channels, before)
        # The rest stays as it is, so its place and its units must too.
        return before._replace(channels=after.channels, maps=after.maps)

    def _area(self, channels: tuple[int, ...] | None = None) -> Area:
        regions, mask, _ = self.selection
        boxes = [] if self.passes_through else [_box(region) for region in regions] or [_EVERYWHERE]
        return Area(boxes, mask.pixels if mask else None, mask.white if mask else 1, channels)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        stages = plan.stages_of(plan.layouts(before, self.steps), bounds, self.steps, floats)
        area = self._area(picked_channels(self.selection.channels, before))
        return Blending(stages, area, not self.plain_alpha, before, bounds, floats)

    def on_plane(self, plane: Plane) -> Step:
        step = copy.copy(self)
        step.steps = tuple(each.on_plane(plane) for each in self.steps)
        step.filter, step.selection = step.steps[0], self.selection._replace(channels=None)
        if self.selection.channels:
            step.passes_through = not plane_is_picked(self.selection.channels, plane)
        return step

    @property
    def files(self) -> tuple[str, ...]:
        mask = self.selection.mask
        return (*self.filter.files, mask.path) if mask else self.filter.files

    @property
    def title(self) -> str:
        regions, mask, _ = self.selection
        words = [", ".join(step.title for step in self.steps)]
        if regions:
            words.append(f"in {regions[0] if len(regions) == 1 else counted(len(regions), 'region')}")
        if mask:
            words.append("through a mask")
        return " ".join(words)

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return self.filter.kernels

    @property
    def saved_bank(self) -> Bank | None:
        return self.filter.saved_bank

    @property
    def weight_count(self) -> int:
        return self.filter.weight_count

    def rule(self, before: Layout) -> Rule:
        rule = self.filter.rule(before)
        chosen = picked_channels(self.selection.channels, before) or rule.chosen
        remarks = (*rule.remarks, *(f"then {step.title}" for step in self.steps[1:]))
        return rule._replace(chosen=chosen, remarks=remarks, shares=self._area().shares)
