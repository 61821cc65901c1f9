"""`explain` in the terminal: the table of sizes, and the trace of one cell."""

from collections.abc import Sequence

import numpy as np

from imgconv.analysis.explanation import Layer, Probe, traced
from imgconv.core.window import Box
from imgconv.core.words import brief, counted
from imgconv.steps.working import CellTrace
from imgconv.views import arithmetic
from imgconv.views.terminal import styled
from imgconv.views.terminal.result import Screen
from imgconv.views.terminal.styled import Block, line

_MAX_WINDOW, _MAX_TERMS = 15, 3


def sizes(layers: Sequence[Layer], width: int) -> Block:
    """List each step's output size, receptive field, weights and formula."""
    rows = [["", "step", "output", "field", "weights", "kept"], ["", "input", layers[0].before.dimensions, "", "", ""]]
    for number, layer in enumerate(layers, 1):
        count, kept = layer.step.weight_count, "" if layer.kept is None else f"{brief(layer.kept * 100, 3)}%"
        field = "x".join(map(str, layer.field))
        weights = f"{count:,}" if count else ""
        rows.append([str(number), layer.step.title, layer.after.dimensions, field, weights, kept])
    formulas = ["size", "", *(", ".join(layer.formulas) for layer in layers)]
    lines = styled.columns([[*row, formula] for row, formula in zip(rows, formulas)], right=(0, 3, 4, 5))
    if styled.width_of(lines) > width:
        under: list[list[str]] = [[], [], *(layer.formulas for layer in layers)]
        indent = " " * (len(rows[-1][0]) + 4)
        lines = [
            each
            for row, parts in zip(styled.columns(rows, right=(0, 3, 4, 5)), under)
            for each in (row, *(line(indent + part, "dim") for part in parts))
        ]
    total = counted(sum(layer.step.weight_count for layer in layers), "weight")
    seen = f"the part of step {first}'s picture" if (first := traced(layers)) else "the input"
    return styled.stacked([lines, [line(f"{total} in all. The field is {seen} that one output cell sees.", "dim")]])


def _around(probe: Probe, cell: CellTrace) -> Box:
    """Return the whole input if it is small, else the window and a cell around it."""
    whole = arithmetic.padded_bounds(probe)
    if max(whole.height, whole.width) <= 12:
        return whole
    top, bottom, left, right = (int(each) for each in (*cell.rows[[0, -1]], *cell.columns[[0, -1]]))
    return Box(
        max(top - 1, whole.top), min(bottom + 2, whole.bottom), max(left - 1, whole.left), min(right + 2, whole.right)
    )


def _grids(probe: Probe, cell: CellTrace, screen: Screen) -> list[Block]:
    if not (probe.layer.step.slides and cell.terms) or max(np.ptp(cell.rows), np.ptp(cell.columns)) >= _MAX_WINDOW:
        return []
    terms = sorted(cell.terms, key=lambda term: -abs(np.nansum(term.products)))
    shown = cell.terms if len(terms) <= _MAX_TERMS else terms[:1]
    blocks = []
    for term in shown:
        grids = [arithmetic.input_grid(probe, cell, term, _around(probe, cell))]
        grids += arithmetic.window_grids(probe, cell, term)
        tables = (styled.table(grid, marks=not screen.colour) for grid in grids)
        blocks.append(styled.flowed([each for each in tables if styled.width_of(each) <= screen.width], screen.width))
    if len(shown) < len(terms):
        blocks[-1].append(line(f"This is the largest of {len(terms)} such parts.", "dim"))
    return blocks


def _place(probe: Probe, cell: CellTrace) -> str:
    after = probe.layer.after
    channel = f", channel {after.channel_names()[cell.channel]}" if after.channels > 1 else ""
    return f"cell {cell.x},{cell.y}{channel}"


def origin(at: tuple[int, int], traces: Sequence[tuple[Probe, CellTrace]], source: Box, first: int) -> Block:
    """Give a cell's value, if there is an image, and what it depends on in the picture after `first` steps."""
    heading = f"Output {at[0]},{at[1]}"
    if traces:
        probe, cell = traces[0]
        values = [brief(value, 6) for value in cell.values.tolist()]
        if len(values) > 4:
            name = probe.layer.after.channel_names()[cell.channel]
            values = [f"{values[cell.channel]} in channel {name}; --channel picks another of the {len(values)}"]
        heading += " is " + ", ".join(values)
    pixels = f"pixels of step {first}'s picture" if first else "input pixels"
    region = f"the {source.width}x{source.height} {pixels} from {source.left},{source.top}"
    return [line(heading, "bold"), line(f"It depends on {region if source.width else 'padding alone'}.")]


def trace(traces: Sequence[tuple[Probe, CellTrace]], steps: int, screen: Screen) -> Block:
    """Show the working of each step, from the last back to the first."""
    blocks = []
    for number, (probe, cell) in zip(range(steps, 0, -1), traces):
        heading = line(f"Step {number}, {probe.layer.step.title}: {_place(probe, cell)}", "bold underline")
        words = [line(probe.sentence(cell))]
        if number > 1 and cell.lead and cell.terms and cell.terms[0].weights is not None:
            words.append(line(f"The largest product is from cell {cell.lead[0]},{cell.lead[1]}, traced below.", "dim"))
        blocks.append([heading, *styled.stacked([*_grids(probe, cell, screen), words])])
    if any(not cell.real.all() for _, cell in traces):
        blocks.append([line("Cells in (parentheses) are padding.", "dim")])
    return styled.stacked(blocks)
