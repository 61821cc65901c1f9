"""A figure as a list of shapes, and ways to arrange figures. `raster.py` and `svg.py` turn one into a file."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from PIL import ImageFont

from imgconv.core.layout import Array
from imgconv.core.words import printable
from imgconv.views.colour import Colour

INK, FAINT = (30, 34, 48), (96, 102, 118)


class Block(NamedTuple):
    """A filled rectangle."""

    width: int
    height: int
    colour: Colour


class Line(NamedTuple):
    """A line from the shape's place, so far to the right and down."""

    right: int
    down: int
    colour: Colour
    thickness: int


class Words(NamedTuple):
    """Text whose left end, or middle if `centred`, lies at the shape's place. That is halfway up the letters."""

    text: str
    size: int
    colour: Colour = INK
    centred: bool = False


class Pixels(NamedTuple):
    """8-bit RGB, enlarged to this size without smoothing."""

    width: int
    height: int
    rgb: Array


type Shape = Block | Line | Words | Pixels


class Drawing(NamedTuple):
    width: int
    height: int
    parts: Sequence[tuple[int, int, Shape | Drawing]] = ()  # each with its x and y; later ones lie on top

    def shapes(self, left: int = 0, top: int = 0) -> Iterator[tuple[int, int, Shape]]:
        for x, y, part in self.parts:
            if isinstance(part, Drawing):
                yield from part.shapes(left + x, top + y)
            else:
                yield left + x, top + y, part

    def padded(self, margin: int) -> Drawing:
        return Drawing(self.width + 2 * margin, self.height + 2 * margin, [(margin, margin, self)])


@lru_cache(maxsize=32)
def font(size: int) -> Any:
    return ImageFont.load_default(size)


@lru_cache(maxsize=4096)
def length(text: str, size: int) -> int:
    """Measure text, with a little to spare for the font of whatever shows an SVG."""
    return round(font(size).getlength(text) * 1.04)


def words(text: str, size: int, colour: Colour = INK, width: int | None = None) -> Drawing:
    """Make a line of text. If it is longer than `width`, it is set smaller and then cut."""
    text, height = printable(text), size * 3 // 2
    if width and length(text, size) > width:
        size = max(size * width // length(text, size), size * 2 // 3)
        text = text[:1000]
        while len(text) > 4 and length(text, size) > width:
            text = text[: min(len(text) - 4, len(text) * width // length(text, size))] + "..."
    return Drawing(length(text, size), height, [(0, height // 2, Words(text, size, colour))])


def row(drawings: Iterable[Drawing], gap: int, centred: bool = False) -> Drawing:
    """Put drawings side by side, with their tops or their middles in line."""
    drawings, parts, left = list(drawings), [], 0
    height = max((each.height for each in drawings), default=0)
    for each in drawings:
        parts.append((left, (height - each.height) // 2 if centred else 0, each))
        left += each.width + gap
    return Drawing(max(left - gap, 0), height, parts)


def column(drawings: Iterable[Drawing], gap: int = 0) -> Drawing:
    drawings, parts, top = list(drawings), [], 0
    for each in drawings:
        parts.append((0, top, each))
        top += each.height + gap
    return Drawing(max((each.width for each in drawings), default=0), max(top - gap, 0), parts)


def table(drawings: Sequence[Drawing], across: int, gap: int) -> Drawing:
    """Put drawings in rows of so many, with their columns in line."""
    width = max(each.width for each in drawings)
    even = [each._replace(width=width) for each in drawings]
    return column((row(even[start : start + across], gap) for start in range(0, len(even), across)), gap)


def wrapped(drawings: Iterable[Drawing], width: int, gap: int) -> Drawing:
    """Put drawings side by side, and start a new row where the next would not fit."""
    rows: list[list[Drawing]] = []
    for drawing in drawings:
        if not rows or sum(each.width + gap for each in rows[-1]) + drawing.width > width:
            rows.append([])
        rows[-1].append(drawing)
    return column((row(each, gap) for each in rows), 2 * gap)
