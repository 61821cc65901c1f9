"""The working behind one output cell, as grids. Traces, stills and animations all show these."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imgconv.analysis.probing import Probe
from imgconv.analysis.working import CellTrace, Term
from imgconv.core.window import Box
from imgconv.views.colour import Scale, channel_scales
from imgconv.views.grid import Grid

_MOST_CELLS = 15  # along a window that is drawn
_MOST_TERMS, _WHOLE_SIDE = 3, 12


class Working(NamedTuple):
    """One input channel's part in an output."""

    input: Grid  # with the window lit
    window: Grid  # with the winner lit, if there is one
    kernel: Grid | None = None
    products: Grid | None = None


class Scene(NamedTuple):
    heading: str
    workings: list[Working]
    sentence: str
    remarks: tuple[str, ...] = ()
    input: Grid | None = None  # of a step that has no window to show
    result: Grid | None = None
    seconds: float = 0


def _channel(name: str) -> str:
    return f"channel {name}" if name.isdecimal() else name


def _around(whole: Box, part: Box) -> Box:
    """Return the whole if it is small, else the part and a cell around it."""
    if max(whole.height, whole.width) <= _WHOLE_SIDE:
        return whole
    return Box(part.top - 1, part.bottom + 1, part.left - 1, part.right + 1).overlap(whole)


class Blackboard:
    """Draws the cells of one layer, in that layer's colours."""

    def __init__(self, probe: Probe) -> None:
        self.probe, self.layer = probe, probe.layer

    @cached_property
    def input_scales(self) -> list[Scale]:
        return channel_scales([self.probe.before])

    @cached_property
    def result_scales(self) -> list[Scale]:
        return channel_scales([self.probe.after])

    def working(self, cell: CellTrace, term: Term, box: Box) -> Working:
        """Show a box of the input, the window in it, and the kernel and the products if there are weights."""
        rows, columns = np.arange(box.top, box.bottom), np.arange(box.left, box.right)
        before, scale = self.layer.before, self.input_scales[term.channel]
        title = "input" if before.channels == 1 else f"input, {_channel(before.channel_names()[term.channel])}"
        if box != self.layer.padded_input:
            title += f", from {box.left},{box.top}"
        lit = np.outer(np.isin(rows, cell.rows), np.isin(columns, cell.columns))
        whole = Grid(title, self.probe.padded(box)[:, :, term.channel], scale, lit, ~self.probe.real(rows, columns))
        window = Grid("window", term.inputs, scale, padding=~cell.real)
        if term.weights is not None:
            return Working(whole, window, Grid("kernel", term.weights), Grid("products", term.products))
        if self.probe.rule.has_winner and cell.lead:
            window = window._replace(lit=np.outer(cell.rows == cell.lead[1], cell.columns == cell.lead[0]))
        return Working(whole, window)

    def result(self, cell: CellTrace, box: Box) -> Grid:
        """Show a box of the result, with the cell lit."""
        after = self.layer.after
        title = "result" if after.channels == 1 else f"result, {_channel(after.channel_names()[cell.channel])}"
        if (box.height, box.width) != after.shape[:2]:
            title += f", from {box.left},{box.top}"
        lit = np.outer(np.arange(box.top, box.bottom) == cell.y, np.arange(box.left, box.right) == cell.x)
        return Grid(title, self.probe.output(box)[:, :, cell.channel], self.result_scales[cell.channel], lit)

    def still(self, cell: CellTrace, number: int) -> Scene:
        """Show how a cell comes about in the step of this number."""
        step, _, after, *_ = self.layer
        channel = f", channel {after.channel_names()[cell.channel]}" if after.channels > 1 else ""
        scene = Scene(f"Step {number}, {step.title}: cell {cell.x},{cell.y}{channel}", [], cell.sentence)
        if not (step.slides and cell.terms) or max(np.ptp(cell.rows), np.ptp(cell.columns)) >= _MOST_CELLS:
            return scene
        terms, remarks = cell.terms, []
        if len(terms) > _MOST_TERMS:
            terms = [max(terms, key=lambda term: abs(np.nansum(term.products)))]
            remarks.append(f"This is the largest of {len(cell.terms)} such parts.")
        if not cell.real.all():
            remarks.append(f"{self.layer.border.capitalize()}.")
        span = Box(int(cell.rows[0]), int(cell.rows[-1]) + 1, int(cell.columns[0]), int(cell.columns[-1]) + 1)
        workings = [self.working(cell, term, _around(self.layer.padded_input, span)) for term in terms]
        result = self.result(cell, _around(after.box, Box.cell(cell.x, cell.y)))
        return scene._replace(workings=workings, remarks=tuple(remarks), result=result)


def stills(traces: Sequence[tuple[Probe, CellTrace]], steps: int) -> list[Scene]:
    """Show a trace through a chain of so many steps, from the last step back."""
    scenes = []
    for number, (probe, cell) in zip(range(steps, 0, -1), traces):
        scene = Blackboard(probe).still(cell, number)
        if number > 1 and cell.lead and cell.terms and probe.rule.sums:
            lead = f"The largest product is from cell {cell.lead[0]},{cell.lead[1]}, traced below."
            scene = scene._replace(remarks=(*scene.remarks, lead))
        scenes.append(scene)
    return scenes
