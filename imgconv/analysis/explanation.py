"""What each step of a chain does to sizes, and the numbers behind one output cell.

Sizes come from the plan and values from the engine; views only draw what is here.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imgconv.compute.stage import Pull, gather
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Array, Layout
from imgconv.core.window import Axis, Box, Window, receptive_field
from imgconv.image import Frame
from imgconv.steps import plan
from imgconv.steps.step import Step
from imgconv.steps.working import CellTrace, Term


class Layer(NamedTuple):
    step: Step
    before: Layout
    after: Layout
    window: Window  # of one cell, for a step that looks at one pixel at a time
    field: tuple[int, int]  # the input's width and height that one output sees

    def source(self, box: Box) -> Box:
        """Return the input on which a box of outputs depends."""
        return self.window.source(box) if self.step.acts_on(box) else box

    @property
    def formulas(self) -> list[str]:
        """The arithmetic of the width, and of the height if that differs."""
        across, down = self.window.x.formula(), self.window.y.formula()
        if not self.step.slides:
            return []
        return [across] if across == down else [f"width {across}", f"height {down}"]

    @property
    def kept(self) -> float | None:
        """The share of its values that pooling hands on."""
        cells = self.after.height * self.after.width / (self.before.height * self.before.width)
        return cells if self.step.pools else None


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


def traced(chain: Sequence[Layer]) -> int:
    """Count the layers before the picture from which fields and traces count: the input, or what `fit` gives."""
    return max((number for number, layer in enumerate(chain, 1) if layer.step.prepares), default=0)


class Probe:
    """Looks into one layer, given the frames before and after it."""

    def __init__(self, layer: Layer, before: Frame, after: Frame) -> None:
        self.layer, self.before, self.after = layer, before, after

    @cached_property
    def input(self) -> Pull:
        return self.before.puller()

    @cached_property
    def output(self) -> Pull:
        return self.after.puller()

    def padded(self, box: Box) -> Array:
        """Return any box of the input, with the padding that the step sees. Pooling sees none: that is NaN."""
        y, x = (Axis(axis.length, border=axis.border) for axis in self.layer.window)
        cells = gather(self.input, Window(y, x), box).astype(float)
        if self.layer.step.pools:
            cells[~self.real(np.arange(box.top, box.bottom), np.arange(box.left, box.right))] = np.nan
        return cells

    def real(self, rows: Array, columns: Array) -> Array:
        before = self.layer.before
        return np.outer((rows >= 0) & (rows < before.height), (columns >= 0) & (columns < before.width))

    def trace_cell(self, x: int, y: int, channel: int | None = None) -> CellTrace:
        """Gather the numbers behind a cell; of its largest channel, unless one is given."""
        window, step = self.layer.window, self.layer.step
        values = self.output(Box.cell(x, y))[0, 0]
        if channel is None:
            colours = values[: len(values) - self.layer.after.alpha]
            channel = int(np.nan_to_num(colours.astype(float), nan=-np.inf).argmax())
        if step.prepares or not step.acts_on(Box.cell(x, y)):
            lead = None if step.prepares else (x, y, channel % self.layer.before.channels)
            return CellTrace(x, y, channel, values, [], np.array([y]), np.array([x]), np.ones((1, 1), bool), lead)
        span = window.span(Box.cell(x, y))
        if not step.kernels and span.height * span.width > 1024:
            span = window.source(Box.cell(x, y))  # a pooling window may reach far past the image
        rows, columns = (
            np.arange(span.top, span.bottom, window.y.dilation),
            np.arange(span.left, span.right, window.x.dilation),
        )
        cells = self.padded(span)[:: window.y.dilation, :: window.x.dilation]
        terms, real = step.terms(self.layer.before, cells, channel), self.real(rows, columns)
        lead = self._lead(terms, rows, columns, values[channel])
        return CellTrace(x, y, channel, values, terms, rows, columns, real, lead)

    def sentence(self, cell: CellTrace) -> str:
        if self.layer.step.prepares:
            return (
                f"{cell.result}. Traces count from this picture, which is made from the {self.layer.before.size} input."
            )
        if not cell.terms:
            return f"outside the selection, so it stays {cell.result}"
        return self.layer.step.sentence(self.layer.before, cell)

    def _lead(self, terms: list[Term], rows: Array, columns: Array, value: float) -> tuple[int, int, int] | None:
        """Find the input that had the most influence; None if the window holds only padding."""
        window = self.layer.window
        products = np.array([term.products for term in terms])
        merit = self.layer.step.influence(products, value)
        merit = np.nan_to_num(merit, nan=np.inf if np.isnan(value) else -np.inf)
        if window.y.border == "zero":
            merit[:, ~self.real(rows, columns)] = -np.inf
        term, row, column = np.unravel_index(merit.argmax(), merit.shape)
        if merit[term, row, column] == -np.inf:
            return None
        return int(window.x.pixel(columns)[column]), int(window.y.pixel(rows)[row]), terms[term].channel


def probes(frame: Frame, steps: tuple[Step, ...], compute: bool = False) -> list[Probe]:
    """Make a probe of each layer. With `compute`, every layer is computed whole, once."""
    frames = [frame.computed() if compute else frame.decoded()]
    for step in steps:
        after = frames[-1].then(step)
        frames.append(after.computed() if compute else after)
    return [Probe(*parts) for parts in zip(layers(frame.layout, steps), frames, frames[1:])]


def source_region(chain: Sequence[Layer], x: int, y: int) -> Box:
    """Return the part of the input on which an output cell depends."""
    last = chain[-1].after
    if x >= last.width or y >= last.height:
        raise ImgconvError(
            f"--at {x},{y} is outside the {last.size} result. The last cell is {last.width - 1},{last.height - 1}."
        )
    box = Box.cell(x, y)
    for layer in reversed(chain[traced(chain) :]):
        box = layer.source(box)
    return Box(0, 0, 0, 0) if box.empty else box


def trace(chain: Sequence[Probe], x: int, y: int, channel: int | None = None) -> list[tuple[Probe, CellTrace]]:
    """Follow a cell back through the chain, each time to the input that won or gave the most."""
    found = []
    for probe in reversed(chain):
        found.append((probe, cell := probe.trace_cell(x, y, channel)))
        if cell.lead is None:
            break
        x, y, channel = cell.lead
    return found
