"""The step behind `pool`."""

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage
from imgconv.core.choices import Global, NanMode, PaddingName, Partial, PoolMode
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import DType, Layout
from imgconv.core.window import Axis, Window
from imgconv.steps.rule import Rule
from imgconv.steps.step import Step, check_has_light, in_light, resized


class Pool(Step):
    """Reduce each window to one value. Sizes are `(x, y)`."""

    slides = pools = True

    def __init__(
        self,
        size: Global | tuple[int, int] = (2, 2),
        stride: tuple[int, int] | None = None,
        mode: PoolMode = "max",
        padding: PaddingName | tuple[int, int] = (0, 0),
        partial: Partial = "keep",
        nan: NanMode = "spread",
        linear: bool = False,
    ) -> None:
        if isinstance(size, str):
            if stride or padding not in ((0, 0), "valid"):
                raise ImgconvError(
                    "<--size global> is one window over everything. Leave out <--stride> and <--padding>."
                )
        elif not isinstance(padding, str) and (padding[0] >= size[0] or padding[1] >= size[1]):
            raise ImgconvError(
                f"<--padding> {padding[0]}x{padding[1]} would leave a {size[0]}x{size[1]} window with no pixel in it. "
                "Make it less than the size."
            )
        if linear and mode == "sum":
            raise ImgconvError("<--linear> averages light, and a sum is no picture. Use <--mode mean>.")
        self.size, self.stride, self.mode = size, stride, mode
        self.padding, self.partial, self.nan = padding, partial, nan
        self.linear = linear and mode not in ("max", "min")  # the brightest pixel is the same in any light

    @property
    def title(self) -> str:
        return f"{self.mode} pool {self.size if isinstance(self.size, str) else 'x'.join(map(str, self.size))}"

    def window(self, before: Layout) -> Window:
        if isinstance(self.size, str):
            return Window.whole(before.height, before.width)
        named = isinstance(self.padding, str)
        paddings = (self.padding, self.padding) if isinstance(self.padding, str) else self.padding
        x, y = (
            # A name gives the size that it gives a convolution, where no window hangs over.
            Axis(length, size, stride, partial=self.partial == "keep" and not named).padded(padding, (size - 1) // 2)
            for length, size, stride, padding in zip(
                (before.width, before.height), self.size, self.stride or self.size, paddings
            )
        )
        if min(x.outputs, y.outputs) < 1:
            raise ImgconvError(
                f"no whole {x.size}x{y.size} window fits the {before.size} image. "
                f"Use {'<--padding same>' if named else '<--partial keep>'} or a smaller size."
            )
        return Window(y, x)

    def without_partial(self) -> Step:
        if self.partial == "drop" or isinstance(self.size, str) or isinstance(self.padding, str):
            return self
        return Pool(self.size, self.stride, self.mode, self.padding, "drop", self.nan, self.linear)

    def layout(self, before: Layout) -> Layout:
        if self.linear:
            check_has_light(before)
        window = self.window(before)
        after = resized(before, window)
        if self.mode != "sum":
            return after
        area = min(window.y.size, before.height) * min(window.x.size, before.width)
        return after._replace(gain=before.gain * area, white=before.white and before.white * area)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        from imgconv.compute.pooling import Pooling  # a chain without this step need not load it

        def make(source: Bounds) -> Stage:
            return Pooling(self.window(before), self.mode, self.nan == "ignore", before, source, floats)

        return in_light(make, before, bounds, floats) if self.linear else make(bounds)

    def rule(self, before: Layout) -> Rule:
        remarks = []
        if before.alpha:
            remarks.append("with alpha taken into account")
        if self.linear:
            remarks.append("in linear light")
        if self.nan == "ignore":
            remarks.append("with NaN left out")
        picks, has_winner = self.mode in ("max", "min", "median"), self.mode in ("max", "min")
        return Rule(f"{self.mode}({{all}})", picks=picks, has_winner=has_winner, remarks=tuple(remarks))
