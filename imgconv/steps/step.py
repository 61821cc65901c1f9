"""What every step answers to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage
from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Kernel
from imgconv.core.layout import FLOAT32, FLOAT64, Array, DType, Layout
from imgconv.core.window import Box, Window
from imgconv.steps.working import CellTrace, Term, listed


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

    def layout(self, before: Layout) -> Layout:
        """Describe the result, or raise if the step does not fit."""
        return before

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        """Build the stage for input within these `bounds`, computing fractions in `floats`."""
        raise NotImplementedError

    def window(self, before: Layout) -> Window | None:
        """Return how the step moves over its input; None if it looks at one pixel at a time."""
        return None

    def on_plane(self, plane: Plane) -> "Step":
        """Return the step to take on one channel of a stack."""
        return self

    @property
    def files(self) -> tuple[str, ...]:
        """The files that the step was read from."""
        return ()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    # From here on, the step explains itself to `explain` and the views.

    slides = False  # whether its window visits one place after another, which views can animate
    prepares = False  # whether it makes a new picture, from which fields and traces then count
    pools = False  # whether it sums up the real pixels of a window; padding then has no value

    @property
    def title(self) -> str:
        return type(self).__name__.lower()

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return ()

    @property
    def weight_count(self) -> int:
        return 0

    @property
    def input_channels(self) -> int | None:
        """How many channels its weights were made for, if it matters."""
        return None

    @property
    def has_winner(self) -> bool:
        """Whether each output is one of its window's cells, picked over the others."""
        return False

    def acts_on(self, box: Box) -> bool:
        """Say whether it computes any output in this box, and does not just hand its input on."""
        return True

    def mixes_channels(self, before: Layout) -> bool:
        """Say whether an output channel draws on several input channels."""
        return self.layout(before).channels != before.channels

    def terms(self, before: Layout, cells: Array, channel: int) -> list[Term]:
        """Pick from a window's `(rows, columns, channels)` what one output channel is made of."""
        sources = range(before.channels) if self.layout(before).channels != before.channels else [channel]
        return [Term(index, cells[:, :, index]) for index in sources]

    def influence(self, products: Array, value: float) -> Array:
        """Rate how much each of the terms' products did for an output. A trace follows the highest."""
        return products if value > 0 else np.abs(products)

    def sentence(self, before: Layout, cell: CellTrace) -> str:
        """Spell out the arithmetic of one cell."""
        inputs = np.concatenate([term.inputs.ravel() for term in cell.terms])
        return f"{self.title}({listed(inputs)}) = {cell.result}"


def resized(before: Layout, window: Window) -> Layout:
    y, x = window
    across, down = before.mapping
    return before._replace(height=y.outputs, width=x.outputs, mapping=(across.through(x), down.through(y)))


def without_white(layout: Layout, precision: DType = FLOAT32) -> Layout:
    """Describe numbers that are no longer brightness, such as activations."""
    wide = FLOAT64 in (layout.dtype, precision) or (layout.dtype.kind != "f" and layout.dtype.itemsize > 2)
    return layout._replace(white=None, gain=1, same_units=False, dtype=FLOAT64 if wide else FLOAT32)


def check_has_light(layout: Layout) -> None:
    if layout.model == "cmyk":
        raise ImgconvError("<--linear> is about light, and CMYK holds ink. Leave it out, or convert to RGB first.")


def in_light(make: Callable[[Bounds], Stage], before: Layout, bounds: Bounds, floats: DType) -> Stage:
    from imgconv.compute.light import InLinearLight

    return InLinearLight(make, before, bounds, floats)
