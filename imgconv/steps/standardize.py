"""The step `standardize`."""

import numpy as np

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage, composed
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Array, DType, Layout
from imgconv.core.words import brief, counted
from imgconv.steps import plan
from imgconv.steps.channels import ToRgb
from imgconv.steps.pointwise import in_place
from imgconv.steps.rule import Rule
from imgconv.steps.step import Step, without_white

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Standardize(Step):
    """`(value / white - mean) / deviation`, with one mean and deviation, or one for each channel."""

    def __init__(self, means: tuple[float, ...], deviations: tuple[float, ...]) -> None:
        if min(deviations) <= 0:
            raise ImgconvError(f"a deviation must be more than 0, not {brief(min(deviations))}.")
        self.count = max(len(means), len(deviations))
        if min(len(means), len(deviations)) not in (1, self.count):
            given = f"{counted(len(means), 'mean')} and {counted(len(deviations), 'deviation')}"
            raise ImgconvError(f"there are {given}. Give one of each, or one of each for every channel.")
        self.means, self.deviations = means, deviations

    @property
    def title(self) -> str:
        if (self.means, self.deviations) == IMAGENET:
            return "standardize imagenet"
        return f"standardize {','.join(map(brief, self.means))} {','.join(map(brief, self.deviations))}"

    def _first(self, before: Layout) -> tuple[Step, ...]:
        """Three numbers are for red, green and blue, and a folder of photos also holds gray ones."""
        return (ToRgb(),) if self.count == 3 and not (before.maps or before.extras) else ()

    def layout(self, before: Layout) -> Layout:
        if before.white and before.features:
            raise ImgconvError(
                "standardize divides a picture by its white, and these numbers are no longer brightness. "
                "Leave out a `scale 1/255` before it."
            )
        picture = plan.layouts(before, self._first(before))[-1]
        if self.count not in (1, picture.channels - picture.alpha * picture.map_count):
            raise ImgconvError(
                f"it has numbers for {self.count} channels, but its input is {before.describe()}. "
                "Give one mean and one deviation, or one of each for every channel."
            )
        return without_white(picture)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        chain = plan.layouts(before, first := self._first(before))
        stages, picture = plan.stages_of(chain, bounds, first, floats), chain[-1]
        source = stages[-1].bounds if stages else bounds
        colours = np.delete(np.arange(picture.channels), picture.alphas)
        centres, spreads = np.zeros(picture.channels), np.ones(picture.channels)
        centres[colours] = np.multiply(self.means, before.white or 1)
        spreads[colours] = np.multiply(self.deviations, before.white or 1)
        ends = (np.array([[source.low], [source.high]]) - centres[colours]) / spreads[colours]
        result = Bounds(source.float_type(floats), float(ends.min()), float(ends.max())).as_floats(floats)

        def change(tile: Array) -> None:
            tile -= centres.astype(tile.dtype)
            tile /= spreads.astype(tile.dtype)

        stage = in_place(change, picture, result)
        stage.gain = 1 / float(spreads[colours].min())
        return composed([*stages, stage])

    def rule(self, before: Layout) -> Rule:
        mean, deviation = (
            brief(each[0], 6) if len(each) == 1 else f"the channel's {word}"
            for each, word in ((self.means, "mean"), (self.deviations, "deviation"))
        )
        share = f"{{own}} ÷ {brief(before.white)}" if before.white else "{own}"
        return Rule(f"({share} - {mean}) ÷ {deviation}", mixes=before.model == "cmyk" and self.count == 3)
