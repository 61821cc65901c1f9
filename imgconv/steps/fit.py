"""The step `fit`."""

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import ExactStage, Stage
from imgconv.core.choices import Filter, NanMode
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import DType, Layout
from imgconv.core.window import Scaling
from imgconv.steps.rule import Rule
from imgconv.steps.step import Step, check_has_light, in_light


class Fit(Step):
    """Shrink a picture to fit inside `(width, height)`; or, with `crop` or `stretch`, give it just that size.

    `crop` scales it to cover the size, and cuts the centre. With `via` it is scaled to that size first.
    """

    prepares = True

    def __init__(
        self,
        size: tuple[int, int],
        crop: bool = False,
        stretch: bool = False,
        via: tuple[int, int] | None = None,
        filter: Filter = "lanczos",
        linear: bool = False,
        nan: NanMode = "spread",
    ) -> None:
        if crop and stretch:
            raise ImgconvError("<--crop> keeps the picture's shape, and <--stretch> does not. Give one of them.")
        if via and not (crop or stretch):
            raise ImgconvError("<--via> is the size before the centre is cut. Add <--crop> or <--stretch>.")
        if via and (via[0] < size[0] or via[1] < size[1]):
            raise ImgconvError(f"{size[0]}x{size[1]} cannot be cut from {via[0]}x{via[1]}. Give a larger <--via>.")
        self.size, self.crop, self.stretch, self.via = size, crop, stretch, via
        self.filter, self.linear, self.nan = filter, linear, nan

    @property
    def title(self) -> str:
        return f"fit {self.size[0]}x{self.size[1]}{' --crop' if self.crop else ' --stretch' if self.stretch else ''}"

    def _scalings(self, before: Layout) -> list[Scaling]:
        """Return what becomes of the width and of the height."""
        lengths = (before.width, before.height)
        sides = (self.via or self.size) if self.stretch else self._in_proportion(lengths)
        return [
            Scaling(each, side, min(side, most), self.filter) for each, side, most in zip(lengths, sides, self.size)
        ]

    def _in_proportion(self, lengths: tuple[int, int]) -> list[int]:
        """Scale both sides by one factor. Whole numbers keep the rounding exact."""
        size = self.via or self.size
        width_binds = size[0] * lengths[1] <= size[1] * lengths[0]
        axis = 0 if width_binds != self.crop else 1
        wanted, length = size[axis], lengths[axis]
        if not self.crop:
            wanted = min(wanted, length)
        if self.via:  # rounded down, as the pictures were that networks are trained on
            return [each * wanted // length for each in lengths]
        return [max((2 * each * wanted + length) // (2 * length), 1) for each in lengths]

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
