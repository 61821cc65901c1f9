"""The parts that figures are made of: grids, signs, keys and bars."""

import math
from collections.abc import Sequence

import numpy as np

from imgconv.core.kernel import Kernel
from imgconv.core.layout import UINT8, Array
from imgconv.core.words import brief
from imgconv.image import Frame
from imgconv.views import grid as grids
from imgconv.views import painting
from imgconv.views.colour import BAR, BLACK, MISSING, NEGATIVE_BAR, OUTLINE, WHITE, Scale, Tile, keyed, scale_of
from imgconv.views.figures.drawing import (
    FAINT,
    INK,
    Block,
    Drawing,
    Line,
    Pixels,
    Shape,
    Words,
    column,
    length,
    row,
    table,
    words,
)
from imgconv.views.grid import Cell, Grid

TITLE_SIZE = 18
_RULE, _EMPTY, _PADDING = (74, 78, 90), (236, 238, 242), (214, 217, 225)
_MOST_BARS = 10

Parts = list[tuple[int, int, Shape | Drawing]]


def across(count: int) -> int:
    """Say how many of so many pictures go in a row."""
    return count if count <= 3 else math.ceil(math.sqrt(count))


def titled(title: str, drawing: Drawing, footer: str = "", size: int = TITLE_SIZE) -> Drawing:
    above = [words(title, size, FAINT, max(drawing.width, 12 * size))] if title else []
    return column([*above, drawing, *([words(footer, size)] if footer else [])], 2)


def frame_around(x: int, y: int, width: int, height: int) -> Parts:
    return outline(np.ones((1, 1), bool), width, height, x, y)


def outline(lit: Array, width: int, height: int, left: int = 0, top: int = 0) -> Parts:
    """Draw a line around the lit cells, each of this size. It has a dark rim, so that it shows on any colour."""
    flat, upright = (np.diff(lit.astype(int), axis=axis, prepend=0, append=0) != 0 for axis in (0, 1))
    edges = [(x * width, y * height, width, 0) for y, x in np.argwhere(flat).tolist()]
    edges += [(x * width, y * height, 0, height) for y, x in np.argwhere(upright).tolist()]
    return [
        (left + x - half, top + y - half, Block(right + 2 * half, lower + 2 * half, colour))
        for half, colour in ((3, BLACK), (2, OUTLINE))
        for x, y, right, lower in edges
    ]


def _cell(cell: Cell, width: int, height: int, size: int) -> Drawing:
    """Draw a cell with a line around it: a dashed one for padding."""
    parts: Parts = [(0, 0, Block(width + 1, height + 1, _RULE if cell.paper else WHITE))]
    if cell.padding:
        parts += [(x, y, Block(3, 1, MISSING)) for y in (0, height) for x in range(0, width - 1, 6)]
        parts += [(x, y, Block(1, 3, MISSING)) for x in (0, width) for y in range(0, height - 1, 6)]
    else:
        parts.append((1, 1, Block(width - 1, height - 1, cell.paper or _EMPTY)))
    if cell.text and (cell.paper or cell.padding):
        parts.append((width // 2, height // 2, Words(cell.text, size, cell.ink if cell.paper else FAINT, centred=True)))
    return Drawing(width, height, parts)


def numbers(grid: Grid, side: int) -> Drawing:
    """Draw a grid with its numbers, in cells of this height. They are wider where the numbers need it."""
    size = side * 9 // 20
    width = max(side, length("0" * grid.widest, size) + 6)
    cells = [(x, y, cell) for y, cells in enumerate(grid.cells()) for x, cell in enumerate(cells)]
    cells.sort(key=lambda each: each[2].paper is not None)  # neighbours share a line, and the coloured cell's wins
    parts: Parts = [(x * width, y * side, _cell(cell, width, side, size)) for x, y, cell in cells]
    rows, columns = grid.values.shape
    drawing = Drawing(columns * width + 1, rows * side + 1, parts + outline(grid.mask("lit"), width, side))
    return titled(grid.title, drawing, grid.footer, min(max(size, 13), TITLE_SIZE))


def colours(grid: Grid, side: int) -> Drawing:
    """Draw a grid that is too large for its numbers, in cells of this size."""
    rgb = grid.colours.copy()
    rgb[grid.mask("padding")], rgb[grid.mask("hidden")] = _PADDING, _EMPTY
    rows, columns = grid.values.shape
    parts: Parts = [(0, 0, Pixels(columns * side, rows * side, rgb))]
    return titled(
        grid.title, Drawing(columns * side, rows * side, parts + outline(grid.mask("lit"), side, side)), grid.footer
    )


def picture(rgb: Array, side: int) -> Drawing:
    """Draw pixels, enlarged by a whole factor to about this size if they are few."""
    zoom = max(side // max(rgb.shape[:2]), 1)
    width, height = rgb.shape[1] * zoom, rgb.shape[0] * zoom
    return Drawing(width, height, [(0, 0, Pixels(width, height, rgb))])


def maps(frame: Frame, tiles: Sequence[Tile], profile: bytes | None, side: int, least: int) -> Drawing:
    """Draw tiles under their labels, and their keys. They shrink to `side`, or are enlarged to about `least`."""
    pictures = painting.pictures(painting.painted(frame, tiles, profile, 1), (side, side))
    cards = [titled(tile.label, picture(rgb, least), size=13) for tile, rgb in zip(tiles, pictures)]
    return column([table(cards, across(len(tiles)), 6), *map(key, keyed(tiles, frame.layout))], 6)


def weights(kernel: Kernel, side: int, scale: Scale, in_colour: bool = False) -> Drawing:
    """Draw a kernel about this large, with its numbers if they fit. The planes of a filter lie side by side.

    `in_colour` draws a filter over three channels as the colours that it responds to, around gray.
    """
    planes = [each._replace(title="") for each in grids.of_kernel(kernel, "", scale)]
    columns = math.ceil(math.sqrt(len(planes)))
    cell = side // columns // max(kernel.weights.shape[-2:])
    if in_colour and len(planes) == 3:
        shares = kernel.weights.transpose(1, 2, 0) / (scale.high or 1)
        return picture(np.rint(127.5 + 127.5 * shares.clip(-1, 1)).astype(UINT8), side)
    if cell >= 22 and max(each.widest for each in planes) <= 9:
        return table([numbers(rounded(each), min(cell, 56)) for each in planes], columns, 6)
    return picture(painting.mosaic(kernel.weights, scale, side), side)


def rounded(grid: Grid) -> Grid:
    """Keep long numbers to about two digits of the largest, so that their cells stay narrow."""
    scale = grid.scale or scale_of(grid.values)
    if grid.widest <= 5 or not 1e-4 < scale.high < 1e15:
        return grid
    decimals = max(1 - math.floor(math.log10(scale.high / 3)), 0)
    letters = len(f"{-scale.high:.{decimals}f}")  # the same for all that share the scale
    return grid._replace(values=grid.values.astype(float).round(decimals), scale=scale, letters=letters)


def sign(symbol: str, height: int = 0) -> Drawing:
    """Draw ×, *, = or →, halfway down this height under a title. The built-in font has no such signs."""
    strokes = {
        "×": [(5, -7, 14, 14), (5, 7, 14, -14)],
        "*": [(12, -10, 0, 20), (3, -5, 18, 10), (3, 5, 18, -10)],
        "=": [(3, -4, 18, 0), (3, 4, 18, 0)],
        "→": [(0, 0, 23, 0), (15, -8, 8, 8), (15, 8, 8, -8)],
    }[symbol]
    middle = TITLE_SIZE * 3 // 2 + max(height - TITLE_SIZE * 3 // 2, 24) // 2
    return Drawing(24, middle + 12, [(x, middle + y, Line(right, down, INK, 3)) for x, y, right, down in strokes])


def key(scale: Scale, size: int = 15, remark: str = "") -> Drawing:
    """Show which values have which colours."""
    low, high = scale.labels
    width = 10 * size
    parts: Parts = [(0, size // 4, Pixels(width, size, scale.key(width)[None]))]
    if scale.low < 0 and not scale.picture:
        parts.append((width // 2, size * 3 // 4, Words("0", size * 9 // 10, WHITE, centred=True)))
    ramp = Drawing(width, size * 3 // 2, parts)
    return row(
        [words(low, size), ramp, words(high, size), *([words(remark, size, FAINT)] if remark else [])], size // 2
    )


def bars(scores: Array, chances: bool, labels: Sequence[str] = ()) -> Drawing:
    """Draw a bar for each score, or for the best if they are many. A negative one points left."""
    order = np.argsort(-scores, kind="stable")[:_MOST_BARS] if len(scores) > _MOST_BARS else np.arange(len(scores))
    values = np.nan_to_num(scores[order].astype(float), posinf=0, neginf=0)
    low, high = (0, 1) if chances else (min(values.min(), 0), max(values.max(), 0))
    room, rows = 150, []
    unit = room / (high - low or 1)
    names = {index: labels[index][:24] if labels else str(index) for index in order.tolist()}
    zero, label_width = round(-low * unit), max(length(name, 17) for name in names.values())
    for index, value in zip(order.tolist(), values.tolist()):
        reach = round(abs(value) * unit)
        parts: Parts = [(zero, 0, Block(1, 26, FAINT))]
        if reach:
            parts.append(
                (zero - reach if value < 0 else zero + 1, 5, Block(reach, 16, NEGATIVE_BAR if value < 0 else BAR))
            )
        text = f"{scores[index]:.1%}" if chances else brief(float(scores[index]), 3)
        rows.append(
            row([words(names[index], 17)._replace(width=label_width), Drawing(room + 1, 26, parts), words(text, 17)], 8)
        )
    if len(order) < len(scores):
        rows.append(words(f"the best of {len(scores):,}", 15, FAINT))
    return column(rows)
