"""`explain` in the terminal: the table of sizes, and the trace of one cell."""

from collections.abc import Iterator, Sequence
from itertools import count

from imgconv.analysis import explanation
from imgconv.analysis.explanation import Layer
from imgconv.analysis.probing import Probe
from imgconv.analysis.working import CellTrace
from imgconv.core.window import Box
from imgconv.core.words import brief, counted
from imgconv.steps.row import Row
from imgconv.views.arithmetic import Scene, Working
from imgconv.views.terminal import styled
from imgconv.views.terminal.styled import Block, line


def sizes(layers: Sequence[Layer], width: int) -> Block:
    """List each step's output size, receptive field, weights and formula; for a network, each layer's."""
    rows, is_network = explanation.rows(layers), explanation.has_network(layers)
    headings = ["", "layer", "step", "output", "field", "weights"]
    if not is_network:
        headings = ["", "step", "output", "field", "weights", "kept"]
    cells = [{"step": "input", "output": layers[0].before.dimensions}, *map(_cells, count(1), rows)]
    table = [headings, *([own.get(heading, "") for heading in headings] for own in cells)]
    right = [place for place, heading in enumerate(headings) if heading in ("", "field", "weights", "kept")]
    notes = [[], *(_with_sources(rows) if is_network else (row.formulas for row in rows))]
    lines = styled.columns([[*row, ", ".join(own)] for row, own in zip(table, [["size"], *notes])], right)
    if styled.width_of(lines) > width:
        indent = " " * (len(table[-1][0]) + 4)
        lines = [
            each
            for row, parts in zip(styled.columns(table, right), [[], *notes])
            for each in (row, *(line(indent + part, "dim") for part in parts))
        ]
    total = counted(sum(row.weights for row in rows), "weight")
    seen = f"the part of step {first}'s picture" if (first := explanation.traced(layers)) else "the input"
    remarks = [f"{total} in all. The field is {seen} that one output cell sees."]
    if any(row.field is None for row in rows):
        remarks.append("It is left blank after an operator whose window imgconv does not know.")
    return styled.stacked([lines, [line(remark, "dim") for remark in remarks]])


def _cells(number: int, row: Row) -> dict[str, str]:
    return {
        "": str(number),
        "layer": row.name if row.sources else "",
        "step": row.title,
        "output": row.after.dimensions,
        "field": "x".join(map(str, row.field or ())),
        "weights": f"{row.weights:,}" if row.weights else "",
        "kept": "" if row.kept is None else f"{brief(row.kept * 100, 3)}%",
    }


def _with_sources(rows: Sequence[Row]) -> Iterator[list[str]]:
    """Yield each row's formula, and the rows that it is made from unless that is just the one above."""
    numbers = {"": 0}
    for number, row in enumerate(rows, 1):
        sources = [numbers[name] for name in row.sources]
        notes = list(row.formulas)
        if sources and sources != [number - 1]:
            notes.append(f"from {' and '.join(str(each or 'the input') for each in sources)}")
        numbers[row.name if row.sources else ""] = number  # any other step gives a network its input
        yield [", ".join(notes)] if notes else []


def origin(at: tuple[int, int], traces: Sequence[tuple[Probe, CellTrace]], source: Box | None, first: int) -> Block:
    """Give a cell's value, if there is an image, and what it depends on in the picture after `first` steps."""
    heading = f"Output {at[0]},{at[1]}"
    if traces:
        probe, cell = traces[0]
        values = [brief(value, 6) for value in cell.values.tolist()]
        if len(values) > 4:
            name = probe.layer.after.channel_names()[cell.channel]
            values = [f"{values[cell.channel]} in channel {name}; --channel picks another of the {len(values)}"]
        heading += " is " + ", ".join(values)
    if source is None:
        return [line(heading, "bold"), line("Which pixels it depends on is not known.")]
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
