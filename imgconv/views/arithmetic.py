"""The working behind one output cell, as grids. Traces and animations both show these."""

from typing import NamedTuple

import numpy as np

from imgconv.analysis.explanation import Probe
from imgconv.core.window import Box
from imgconv.steps.working import CellTrace, Term
from imgconv.views.grid import Grid, scale_of


class Scene(NamedTuple):
    heading: str
    grids: list[Grid]
    sentence: str
    seconds: float = 0


def _channel(name: str) -> str:
    return f"channel {name}" if name.isdecimal() else name


def padded_bounds(probe: Probe) -> Box:
    """Return the whole input, with the padding that any window reaches."""
    layer = probe.layer
    span = layer.window.span(Box(0, layer.after.height, 0, layer.after.width))
    return Box(
        min(span.top, 0), max(span.bottom, layer.before.height), min(span.left, 0), max(span.right, layer.before.width)
    )


def input_grid(probe: Probe, cell: CellTrace, term: Term, box: Box) -> Grid:
    """Show a box of the input with the window lit up."""
    rows, columns = np.arange(box.top, box.bottom), np.arange(box.left, box.right)
    values, real = probe.padded(box)[:, :, term.channel], probe.real(rows, columns)
    lit = np.outer(np.isin(rows, cell.rows), np.isin(columns, cell.columns))
    before = probe.layer.before
    title = "input" if before.channels == 1 else f"input, {_channel(before.channel_names()[term.channel])}"
    if box != padded_bounds(probe):
        title += f", from {box.left},{box.top}"
    return Grid(title, values, scale_of(values[real]), lit, ~real)


def window_grids(probe: Probe, cell: CellTrace, term: Term) -> list[Grid]:
    """Show the kernel and the products; or, for pooling, the window with its winner lit."""
    if term.weights is not None:
        scale = scale_of(np.append(term.weights, 0))
        return [Grid("× kernel", term.weights, scale), Grid("= products", term.products)]
    won = None
    if probe.layer.step.has_winner and cell.lead:
        won = np.outer(cell.rows == cell.lead[1], cell.columns == cell.lead[0])
    return [Grid("window", term.inputs, lit=won, padding=~cell.real)]
