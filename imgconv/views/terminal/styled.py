"""Blocks of styled lines, and ways to arrange them. Nothing here reads markup, so users' text stays text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from rich.color import Color
from rich.style import Style
from rich.text import Text

from imgconv.core.layout import Array
from imgconv.core.words import printable
from imgconv.views.grid import Cell, Colour, Grid

Block: TypeAlias = list[Text]

GAP = 3
_RAMP = " .:-=+*#%@"


def line(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


@lru_cache(maxsize=4096)
def style_of(ink: Colour | None, paper: Colour | None, bold: bool = False) -> Style:
    return Style(color=ink and Color.from_rgb(*ink), bgcolor=paper and Color.from_rgb(*paper), bold=bold or None)


def _spelled(cell: Cell, width: int, marks: bool) -> str:
    # Brackets and parentheses carry the meaning where there is no colour.
    if cell.padding:
        return f"({cell.text})".rjust(width + 2)
    return f"[{cell.text}]".rjust(width + 2) if cell.lit and marks else f" {cell.text:>{width}} "


def table(grid: Grid, marks: bool = False) -> Block:
    """Draw a grid under its title. With `marks`, lit cells are put in brackets."""
    rows = grid.cells()
    width = max(grid.width, *(len(cell.text) for row in rows for cell in row))
    lines = [line(grid.title, "bold")] if grid.title else []
    for row in rows:
        lines.append(Text.assemble(*((_spelled(c, width, marks), style_of(c.ink, c.paper, c.lit)) for c in row)))
    return lines


def picture(rgb: Array, colour: bool, room: tuple[int, int]) -> Block:
    """Draw 8-bit RGB with two pixels to a character, enlarged if it is tiny."""
    zoom = max(min(room[0] // rgb.shape[1], room[1] // rgb.shape[0], 32 // max(rgb.shape[:2])), 1)
    rgb = rgb.repeat(zoom, axis=0).repeat(zoom, axis=1)
    if not colour:
        levels = np.rint(rgb[::2].mean(axis=2) / 255 * (len(_RAMP) - 1)).astype(int)
        return [Text("".join(_RAMP[level] for level in row)) for row in levels.tolist()]
    rows: list[list[Colour | None]] = [list(map(tuple, row)) for row in rgb.tolist()]
    rows.append([None] * rgb.shape[1])
    return [Text.assemble(*(("▀", style_of(*pair)) for pair in zip(*pairs))) for pairs in zip(rows[::2], rows[1::2])]


def width_of(block: Block) -> int:
    return max((each.cell_len for each in block), default=0)


def stacked(blocks: Iterable[Block]) -> Block:
    """Put blocks under each other, with an empty line between them."""
    return [each for block in blocks if block for each in (Text(), *block)][1:]


def _beside(blocks: Sequence[Block]) -> Block:
    lines = [Text() for _ in range(max(map(len, blocks)))]
    start = 0
    for block in blocks:
        for target, part in zip(lines, block):
            target.append(" " * (start - target.cell_len)).append_text(part)
        start += width_of(block) + GAP
    return lines


def flowed(blocks: Iterable[Block], width: int) -> Block:
    """Put blocks side by side, and start a new row where the next would not fit."""
    rows: list[list[Block]] = []
    for block in blocks:
        if not rows or sum(width_of(each) + GAP for each in rows[-1]) + width_of(block) > width:
            rows.append([])
        rows[-1].append(block)
    return stacked(map(_beside, rows))


def columns(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> Block:
    """Align words under a header row; the columns in `right` to the right."""
    cells = [[line(word) for word in row] for row in rows]
    widths = [width_of(list(column)) for column in zip(*cells)]
    for row in cells:
        for index, (cell, width) in enumerate(zip(row, widths)):
            cell.align("right" if index in right else "left", width)
    lines = [Text("  ").join(row) for row in cells]
    for each in lines:
        each.rstrip()
    lines[0].stylize("bold")
    return lines
