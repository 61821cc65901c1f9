"""The step `ink`."""

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import UINT8, DType, Layout
from imgconv.steps.rule import Rule
from imgconv.steps.step import Step

MAX_SIDE = 4096


class Ink(Step):
    """Find one drawn mark, and give it white on black in a picture of `(width, height)`, as MNIST was prepared."""

    prepares = True

    def __init__(self, size: tuple[int, int]) -> None:
        if max(size) > MAX_SIDE:
            raise ImgconvError(f"ink gives {MAX_SIDE} pixels on a side at most. Use a smaller size, such as 28.")
        self.size = size

    @property
    def title(self) -> str:
        return f"ink {self.size[0]}x{self.size[1]}"

    def layout(self, before: Layout) -> Layout:
        if before.maps or before.extras:
            raise ImgconvError(f"ink looks for a mark in one picture, not in {before.describe()}. Put it first.")
        return Layout.of((self.size[1], self.size[0], 1), UINT8)._replace(placed=False, same_units=False)

    def rule(self, before: Layout) -> Rule:
        return Rule(f"from the mark found in the {before.size} picture")

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        from imgconv.compute.ink.stage import Inking  # a chain without this step need not load it

        return Inking(self.size[1], self.size[0], before, bounds)
