"""The step `fit`."""

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import ExactStage, Stage
from imgconv.core.choices import NanMode
from imgconv.core.layout import DType, Layout
from imgconv.core.window import Scaling
from imgconv.steps.rule import Rule
from imgconv.steps.step import Step, check_has_light, in_light


class Fit(Step):
    """Shrink a picture to fit inside `(width, height)`; or, with `crop`, scale it to cover that and cut the centre."""

    prepares = True

    def __init__(
        self, size: tuple[int, int], crop: bool = False, linear: bool = False, nan: NanMode = "spread"
    ) -> None:
        self.size, self.crop, self.linear, self.nan = size, crop, linear, nan

    @property
    def title(self) -> str:
        return f"fit {self.size[0]}x{self.size[1]}{' --crop' if self.crop else ''}"

    def _scalings(self, before: Layout) -> list[Scaling]:
        """Return what becomes of the width and of the height. Whole numbers keep the rounding exact."""
        lengths = (before.width, before.height)
        width_binds = self.size[0] * before.height <= self.size[1] * before.width
        axis = 0 if width_binds != self.crop else 1
        wanted, length = self.size[axis], lengths[axis]
        if not self.crop:
            wanted = min(wanted, length)
        sides = [max((2 * each * wanted + length) // (2 * length), 1) for each in lengths]
        return [Scaling(each, side, min(side, most)) for each, side, most in zip(lengths, sides, self.size)]

    def layout(self, before: Layout) -> Layout:
        if self.linear:
            check_has_light(before)
        (x, y), (across, down) = self._scalings(before), before.mapping
        return before._replace(height=y.outputs, width=x.outputs, mapping=(across.scaled(x), down.scaled(y)))

    def rule(self, before: Layout) -> Rule:
        return Rule(f"resampled from the {before.size} picture")

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        from imgconv.compute.resampling import Resampling  # a chain without this step need not load it

        x, y = self._scalings(before)
        if all(each.length == each.scaled == each.outputs for each in (x, y)):
            return ExactStage(lambda tile: tile, bounds, before.channels)

        def make(source: Bounds) -> Stage:
            return Resampling(y, x, self.nan == "ignore", before, source, floats)

        return in_light(make, before, bounds, floats) if self.linear else make(bounds)
