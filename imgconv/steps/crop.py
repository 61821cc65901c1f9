"""A part of a frame, for views that need no more."""

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import ExactStage, Pull, Stage
from imgconv.core.layout import Array, DType, Layout
from imgconv.core.window import Box
from imgconv.steps.step import Step


class Crop(Step):
    def __init__(self, box: Box) -> None:
        self.box = box

    def layout(self, before: Layout) -> Layout:
        return before._replace(height=self.box.height, width=self.box.width, placed=False)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        return _Cropping(self.box, bounds, before.channels)


class _Cropping(ExactStage):
    def __init__(self, box: Box, bounds: Bounds, channels: int) -> None:
        self.box, self.bounds, self.channels = box, bounds, channels

    @property
    def size(self) -> tuple[int, int]:
        return self.box.height, self.box.width

    def compute(self, pull: Pull, box: Box) -> Array:
        return pull(box.moved(self.box.top, self.box.left))
