"""Blocks of styled lines, and ways to arrange them. Nothing here reads markup, so users' text stays text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from rich.color import Color
from rich.style import Style
from rich.text import Text

from imgconv.core.layout import Array
from imgconv.core.words import printable
from imgconv.views.colour import BLACK, OUTLINE, Colour, Scale
from imgconv.views.grid import Cell, Grid

type Block = list[Text]

GAP = 3
_RAMP = " .:-=+*#%@"
_OUTLINE_ON_LIGHT = (0, 84, 44)


def line(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


@lru_cache(maxsize=4096)
def style_of(ink: Colour | None, paper: Colour | None, bold: bool = False) -> Style:
    return Style(color=ink and Color.from_rgb(*ink), bgcolor=paper and Color.from_rgb(*paper), bold=bold or None)


def _drawn(cell: Cell, width: int) -> list[tuple[str, Style]]:
    """Brackets outline the window, and parentheses mark padding. Both keep their meaning without colour."""
    own = style_of(cell.ink, cell.paper, cell.lit)
    if not (cell.lit or cell.padding):
        return [(f" {cell.text:>{width}} ", own)]
    opening, closing = "()" if cell.padding else "[]"
    ink = cell.ink if not cell.lit else _OUTLINE_ON_LIGHT if cell.ink == BLACK else OUTLINE
    marks = style_of(ink, cell.paper, cell.lit)
    return [(opening, marks), (cell.text.rjust(width), own), (closing, marks)]


def table(grid: Grid, sign: str = "") -> Block:
    """Draw a grid under its title, and the sign that goes before that."""
    width = grid.widest
    lines = [line(f"{sign} {grid.title}".strip(), "bold")] if grid.title else []
    lines += [Text.assemble(*(part for cell in row for part in _drawn(cell, width))) for row in grid.cells()]
    return [*lines, line(grid.footer)] if grid.footer else lines


def key(scale: Scale, colour: bool) -> Text:
    """Show which values have which colours."""
    low, high = scale.labels
    if not colour:  # then a picture shows only how strong a value is
        return line(
            f"[{_RAMP}] is {low if scale.picture else 0} to {'±' if scale.low < 0 and not scale.picture else ''}{high}"
        )
    ramp = ((" ", style_of(None, (red, green, blue))) for red, green, blue in scale.key(25).tolist())
    return Text.assemble(f"{low} ", *ramp, f" {high}")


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
