"""A matrix as coloured cells, which terminals and pictures both draw."""

import math
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from imgconv.core.layout import Array
from imgconv.core.words import brief

Colour: TypeAlias = tuple[int, int, int]

# Every cell has its own background, so a table reads the same on dark and light terminals.
_SEQUENTIAL = ((38, 45, 72), (40, 94, 130), (42, 150, 140), (140, 205, 130), (240, 245, 190))
_DIVERGING = ((33, 90, 172), (135, 180, 220), (243, 243, 240), (240, 160, 130), (178, 30, 45))
AMBER, GRAY = (255, 190, 40), (128, 128, 128)


class Cell(NamedTuple):
    text: str
    ink: Colour
    paper: Colour | None  # None shows the background
    lit: bool = False
    padding: bool = False


class Grid(NamedTuple):
    """Values to draw. The masks have their shape."""

    title: str
    values: Array
    scale: tuple[float, float] | None = None  # default: that of the values
    lit: Array | None = None
    padding: Array | None = None
    hidden: Array | None = None
    width: int = 0  # of a cell's text, at least

    def cells(self) -> list[list[Cell]]:
        scale = self.scale or scale_of(self.values)
        masks = [
            np.zeros(self.values.shape, bool) if mask is None else mask
            for mask in (self.lit, self.padding, self.hidden)
        ]
        rows = zip(self.values.tolist(), *(mask.tolist() for mask in masks))
        return [[_cell(value, scale, *flags) for value, *flags in zip(*row)] for row in rows]


def scale_of(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0, 0)


def _blend(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second))
    return red, green, blue


def colour_of(value: float, scale: tuple[float, float]) -> Colour:
    """Colour by a diverging scale around 0 if there are negative numbers, else from dark to light."""
    low, high = scale
    if not math.isfinite(value):
        return GRAY
    if low < 0:
        stops, share = _DIVERGING, 0.5 + value / max(-low, high) / 2
    else:
        stops, share = _SEQUENTIAL, (value - low) / (high - low) if high > low else 0.5 if value > 0 else 0
    place = min(max(share, 0), 1) * (len(stops) - 1)
    index = min(int(place), len(stops) - 2)
    return _blend(stops[index], stops[index + 1], place - index)


@lru_cache(maxsize=8192)
def _cell(value: float, scale: tuple[float, float], lit: bool, padding: bool, hidden: bool) -> Cell:
    if hidden:
        return Cell("·", GRAY, None)
    if padding:
        text = "" if math.isnan(value) else brief(value)
        return Cell(text, (90, 60, 0) if lit else GRAY, (255, 232, 170) if lit else None, lit, True)
    paper = colour_of(value, scale)
    if lit:
        paper = _blend(paper, AMBER, 0.85)
    light = sum(weight * (part / 255) ** 2.2 for weight, part in zip((0.2126, 0.7152, 0.0722), paper)) > 0.18
    return Cell(brief(value), (0, 0, 0) if light else (255, 255, 255), paper, lit)
