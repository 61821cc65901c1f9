"""What every step answers to."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage
from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Bank, Kernel
from imgconv.core.layout import FLOAT32, FLOAT64, Array, DType, Layout
from imgconv.core.window import Window
from imgconv.steps.rule import Rule

if TYPE_CHECKING:
    from imgconv.core.sight import Sight
    from imgconv.steps.labels import Labels
    from imgconv.steps.row import Row

DIMMEST = 1 / 8  # a step that leaves less of a picture's brightness gives features, not a darker picture


class Plane(NamedTuple):
    """Which channel a frame is, in a stack that keeps its channels as pages."""

    channel: int
    names: tuple[str, ...]  # of all the stack's channels; empty for one that has none


class Step:
    """A step is a value: equal steps do the same, so plans made from them can be cached.

    Only `stage` must be written. The defaults suit a step that changes each value on its own.
    """

    stores: DType | None = None  # the type into which it rounds, if it ends a chain for a writer
    may_give_scores = False  # whether its result can be a list of scores in place of a picture
    takes_one_size = False  # whether its weights fit only one size of input
    labels: Labels | None = None  # of its scores

    def layout(self, before: Layout) -> Layout:
        """Describe the result, or raise if the step does not fit."""
        return before

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        """Build the stage for input within these `bounds`, computing fractions in `floats`."""
        raise NotImplementedError

    def window(self, before: Layout) -> Window | None:
        """Return how the step moves over its input; None if it looks at one pixel at a time."""
        return None

    def on_plane(self, plane: Plane) -> Step:
        """Return the step to take on one channel of a stack."""
        return self

    def without_partial(self) -> Step:
        """Return the step that drops the windows which hang over the edge."""
        return self

    @property
    def files(self) -> tuple[str, ...]:
        """The files that the step was read from."""
        return (self.labels.path,) if self.labels else ()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    # From here on, the step explains itself to `explain` and the views.

    slides = False  # whether its window visits one place after another, which views can animate
    prepares = False  # whether it makes a new picture, from which fields and traces then count
    pools = False  # whether it sums up the real pixels of a window; padding then has no value
    is_network = False  # whether it has layers of its own, which `inner_rows` and `inner_values` give

    @property
    def title(self) -> str:
        return type(self).__name__.lower()

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return ()

    @property
    def saved_bank(self) -> Bank | None:
        """Its kernels as a kernel file should hold them, to do the same under `apply`."""
        return None

    @property
    def weight_count(self) -> int:
        return 0

    @property
    def input_channels(self) -> int | None:
        """How many channels its weights were made for, if it matters."""
        return None

    @property
    def input_size(self) -> tuple[int | None, int | None]:
        """The width and height that it was made for; None where any will do."""
        return None, None

    def inner_rows(self, before: Layout, sight: Sight | None) -> list[Row]:
        """Describe its layers, given what the pixels of its input see."""
        return []

    def inner_values(self, before: Layout, bounds: Bounds, pixels: Array) -> list[Array]:
        """Compute all its layers."""
        return []

    def rule(self, before: Layout) -> Rule:
        return Rule(f"{self.title}({{all}})", mixes=self.layout(before).channels != before.channels)


def resized(before: Layout, window: Window) -> Layout:
    y, x = window
    across, down = before.mapping
    return before._replace(height=y.outputs, width=x.outputs, mapping=(across.through(x), down.through(y)))


def without_white(layout: Layout, precision: DType = FLOAT32) -> Layout:
    """Describe numbers that are no longer brightness, such as activations."""
    wide = FLOAT64 in (layout.dtype, precision) or (layout.dtype.kind != "f" and layout.dtype.itemsize > 2)
    return layout._replace(white=None, gain=1, same_units=False, features=True, dtype=FLOAT64 if wide else FLOAT32)


def check_has_light(layout: Layout) -> None:
    if layout.model == "cmyk":
        raise ImgconvError("<--linear> is about light, and CMYK holds ink. Leave it out, or convert to RGB first.")


def in_light(make: Callable[[Bounds], Stage], before: Layout, bounds: Bounds, floats: DType) -> Stage:
    from imgconv.compute.light import InLinearLight

    return InLinearLight(make, before, bounds, floats)
