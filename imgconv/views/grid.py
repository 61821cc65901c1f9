"""A matrix as coloured cells, which terminals, figures and notebooks all draw."""

import math
from typing import NamedTuple

import numpy as np

from imgconv.analysis import probing
from imgconv.core.kernel import Kernel
from imgconv.core.layout import Array
from imgconv.core.parsers import Share
from imgconv.core.words import brief, plus
from imgconv.image import Frame, Image
from imgconv.views.colour import MISSING, TABLE_SIDE, Colour, Scale, channel_scales, ink_on, scale_of

_MOST_VALUES = 4096


class Cell(NamedTuple):
    text: str
    ink: Colour
    paper: Colour | None  # None shows the background
    lit: bool = False  # whether it lies in the window
    padding: bool = False


class Grid(NamedTuple):
    """Values to draw. The masks have their shape."""

    title: str
    values: Array
    scale: Scale | None = None  # default: that of the values
    lit: Array | None = None
    padding: Array | None = None
    hidden: Array | None = None
    letters: int = 0  # in a cell's text, at least
    kind: str = "picture"  # as in `Layout`: a figure draws scores as bars
    divisor: float = 1  # of a kernel
    offset: str = ""  # of a kernel, with its sign, such as "+ 50%"

    @property
    def footer(self) -> str:
        return f"÷ {brief(self.divisor, 6)} {self.offset}".strip() if self.divisor != 1 else self.offset

    def mask(self, name: str) -> Array:
        found = getattr(self, name)
        return np.zeros(self.values.shape, bool) if found is None else found

    @property
    def colours(self) -> Array:
        return (self.scale or scale_of(self.values)).colours(self.values.astype(float))

    def cells(self) -> list[list[Cell]]:
        parts = (self.values, self.colours, *map(self.mask, ("lit", "padding", "hidden")))
        return [[_cell(*each) for each in zip(*row)] for row in zip(*(part.tolist() for part in parts))]

    @property
    def widest(self) -> int:
        """Count the letters of the longest number."""
        return max(self.letters, *(len(brief(value)) for value in set(self.values.ravel().tolist())))


def _cell(value: float, colour: list[int], lit: bool, padding: bool, hidden: bool) -> Cell:
    if hidden:
        return Cell("·", MISSING, None)
    if padding:
        return Cell("" if math.isnan(value) else brief(value), MISSING, None, lit, True)
    paper = (colour[0], colour[1], colour[2])
    return Cell(brief(value), ink_on(paper), paper, lit)


def of_frame(frame: Frame, scales: list[Scale], title: str = "") -> list[Grid]:
    """Return a grid for each channel; or one for all, if the frame is a single pixel."""
    pixels, layout = frame.pixels(), frame.layout
    if layout.channels == 1:
        return [Grid(f"{title} {layout.size}".strip(), pixels[:, :, 0], scales[0])]
    if layout.shape[:2] == (1, 1):
        return [Grid(f"{title} {layout.dimensions}, by channel".strip(), pixels[0], scales[0])]
    names = enumerate(layout.channel_names())
    return [Grid(f"{title} {name}".strip(), pixels[:, :, index], scales[index]) for index, name in names]


def is_small(image: Image) -> bool:
    """Say whether an image's numbers are few enough to read."""
    return (
        image.layout.height <= TABLE_SIDE and sum(math.prod(each.layout.shape) for each in image.frames) <= _MOST_VALUES
    )


def of_image(image: Image, title: str = "") -> list[Grid]:
    """Return a grid for each channel of each frame."""
    frames = [probing.as_shown(frame).computed() for frame in image.frames]
    shared = channel_scales(frames) if image.uniform else None
    titles = [f"frame {number}" for number in range(len(frames))] if len(frames) > 1 else [title]
    return [
        grid for frame, own in zip(frames, titles) for grid in of_frame(frame, shared or channel_scales([frame]), own)
    ]


def of_kernel(kernel: Kernel, title: str, scale: Scale | None = None) -> list[Grid]:
    """Return a grid for each input channel that a kernel takes, with its divisor and offset under the last."""
    planes = kernel.weights.reshape(-1, *kernel.weights.shape[-2:])
    titles = [title] if len(planes) == 1 else [f"{title}, input {index}" for index in range(len(planes))]
    grids = [Grid(name, plane, scale or scale_of(planes)) for name, plane in zip(titles, planes)]
    offset = f"+ {kernel.offset}".replace("+ -", "- ") if isinstance(kernel.offset, Share) else plus(kernel.offset)
    return [*grids[:-1], grids[-1]._replace(divisor=kernel.divisor, offset=offset.strip() if kernel.has_offset else "")]
