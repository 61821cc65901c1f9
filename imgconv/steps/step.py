"""What every step answers to."""

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage
from imgconv.core.layout import FLOAT32, FLOAT64, DType, Layout
from imgconv.core.window import Window


class Step:
    """A step is a value: equal steps do the same, so plans made from them can be cached."""

    stores: DType | None = None  # the type into which it rounds, if it ends a chain for a writer

    def layout(self, before: Layout) -> Layout:
        """Describe the result, or raise if the step does not fit."""
        return before

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        """Build the stage for input of these `bounds`, computing fractions in `floats`."""
        raise NotImplementedError

    def window(self, before: Layout) -> Window | None:
        """Return how the step moves over its input; None if it looks at one pixel at a time."""
        return None

    @property
    def title(self) -> str:
        return type(self).__name__.lower()

    @property
    def weight_count(self) -> int:
        return 0

    @property
    def files(self) -> tuple[str, ...]:
        """The files that the step was read from."""
        return ()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))


def resized(before: Layout, window: Window) -> Layout:
    y, x = window
    spacing = (before.spacing[0] * x.stride, before.spacing[1] * y.stride)
    return before._replace(height=y.outputs, width=x.outputs, spacing=spacing)


def without_white(layout: Layout, precision: DType = FLOAT32) -> Layout:
    """Describe numbers that are no longer brightness, such as activations."""
    wide = FLOAT64 in (layout.dtype, precision) or (layout.dtype.kind != "f" and layout.dtype.itemsize > 2)
    return layout._replace(white=None, gain=1, dtype=FLOAT64 if wide else FLOAT32)
