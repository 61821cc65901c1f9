"""What each step of a chain does to sizes. They come from the plan, so no pixel is needed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Layout
from imgconv.core.window import Axis, Box, Window, receptive_field
from imgconv.steps import plan
from imgconv.steps.row import Row
from imgconv.steps.step import Step

_BORDERS = {
    "extend": "the edge pixels are repeated",
    "zero": "the padding is 0",
    "wrap": "the padding comes from the far side",
    "mirror": "the image is mirrored at its edge",
    "reflect": "the image is mirrored at its edge pixels",
}


class Layer(NamedTuple):
    step: Step
    before: Layout
    after: Layout
    window: Window  # of one cell, for a step that looks at one pixel at a time
    field: tuple[int, int]  # the input's width and height that one output sees, unless there is a network

    def source(self, box: Box) -> Box:
        """Return the input on which a box of outputs depends."""
        shares = self.step.rule(self.before).shares
        return box if shares and not shares(box).any() else self.window.source(box)

    @property
    def padded_input(self) -> Box:
        """The whole input, with the padding and overhang that any window reaches."""
        whole = self.before.box
        return whole.hull(self.window.span(self.after.box)) if self.step.slides else whole

    @property
    def border(self) -> str:
        """What lies past the input's edge, in words; empty if no window reaches there."""
        if self.padded_input == self.before.box:
            return ""
        if self.step.pools:
            return "cells past the edge do not count"
        return f"border {self.window.x.border}: {_BORDERS[self.window.x.border]}"

    @property
    def formulas(self) -> list[str]:
        return self.window.formulas if self.step.slides else []

    @property
    def kept(self) -> float | None:
        """The share of its values that pooling hands on."""
        cells = self.after.height * self.after.width / (self.before.height * self.before.width)
        return cells if self.step.pools else None

    def row(self, number: int) -> Row:
        step = self.step
        return Row(f"step {number}", step.title, self.after, self.formulas, step.weight_count, self.field, self.kept)


def layers(source: Layout, steps: tuple[Step, ...]) -> list[Layer]:
    chain, found = plan.layouts(source, steps), []
    windows: list[Window] = []
    for step, before, after in zip(steps, chain, chain[1:]):
        if step.prepares:
            windows = []
        windows.append(step.window(before) or Window(Axis(after.height), Axis(after.width)))
        field = (receptive_field(window.x for window in windows), receptive_field(window.y for window in windows))
        found.append(Layer(step, before, after, windows[-1], field))
    return found


def has_network(chain: Sequence[Layer]) -> bool:
    return any(layer.step.is_network for layer in chain)


def rows(chain: Sequence[Layer]) -> list[Row]:
    """Describe each step; and in place of a network, each of its layers."""
    if not has_network(chain):
        return [layer.row(number) for number, layer in enumerate(chain, 1)]
    from imgconv.analysis import networks

    return [row for own in networks.rows_by_step(chain) for row in own]


def record(row: Row) -> dict[str, Any]:
    return {
        "name": row.name,
        "step": row.title,
        "width": row.after.width,
        "height": row.after.height,
        "channels": row.after.channels,
        "formula": ", ".join(row.formulas) or None,
        "weights": row.weights,
        "receptive_field": row.field,
    }


def traced(chain: Sequence[Layer]) -> int:
    """Count the layers before the picture from which fields and traces count: the input, or what `fit` gives."""
    return max((number for number, layer in enumerate(chain, 1) if layer.step.prepares), default=0)


def check_cell(chain: Sequence[Layer], at: tuple[int, int] | None, channel: int | None) -> None:
    last = chain[-1].after
    if channel is not None and channel >= last.channels:
        raise ImgconvError(f"<--channel> {channel}: the result has only channels 0 to {last.channels - 1}.")
    if at and (at[0] >= last.width or at[1] >= last.height):
        corner = f"{last.width - 1},{last.height - 1}"
        raise ImgconvError(f"<--at> {at[0]},{at[1]} is outside the {last.size} result. The last cell is {corner}.")


def source_region(chain: Sequence[Layer], x: int, y: int, channel: int | None = None) -> Box | None:
    """Return the part of the input on which an output cell depends; None if that is not known."""
    if has_network(chain):
        sight = rows(chain)[-1].sight
        return sight and sight.seen_from(x, y, channel)
    box = Box.cell(x, y)
    for layer in reversed(chain[traced(chain) :]):
        box = layer.source(box)
    return Box(0, 0, 0, 0) if box.empty else box
