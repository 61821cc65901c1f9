"""`explain` in the terminal: the table of sizes, and the trace of one cell."""

from collections.abc import Sequence

from imgconv.analysis.explanation import Layer, traced
from imgconv.analysis.probing import Probe
from imgconv.analysis.working import CellTrace
from imgconv.core.window import Box
from imgconv.core.words import brief, counted
from imgconv.views.arithmetic import Scene, Working
from imgconv.views.terminal import styled
from imgconv.views.terminal.styled import Block, line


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


def _tables(working: Working) -> list[Block]:
    if working.kernel and working.products:
        return [styled.table(working.input), styled.table(working.kernel, "×"), styled.table(working.products, "=")]
    return [styled.table(working.input), styled.table(working.window)]


def tables(scene: Scene) -> list[Block]:
    """Return the tables of a scene of a walk, from left to right."""
    ends = [[styled.table(grid)] if grid else [] for grid in (scene.input, scene.result)]
    return [*ends[0], *(table for working in scene.workings for table in _tables(working)), *ends[1]]


def trace(scenes: Sequence[Scene], width: int) -> Block:
    """Show the working of each step, from the last back to the first."""
    blocks = []
    for scene in scenes:
        rows = [
            styled.flowed([table for table in _tables(working) if styled.width_of(table) <= width], width)
            for working in scene.workings
        ]
        words = [line(scene.sentence), *(line(remark, "dim") for remark in scene.remarks)]
        blocks.append([line(scene.heading, "bold underline"), *styled.stacked([*rows, words])])
    if any(working.window.mask("padding").any() for scene in scenes for working in scene.workings):
        blocks.append([line("Cells in (parentheses) are padding.", "dim")])
    return styled.stacked(blocks)
