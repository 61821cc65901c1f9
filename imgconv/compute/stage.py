"""One link of a chain: it makes any tile of its output by pulling what it needs from the link before."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from imgconv.compute.arrays import copy_into
from imgconv.compute.bounds import Bounds
from imgconv.core.layout import Array, DType
from imgconv.core.window import Axis, Box, Window

type Pull = Callable[[Box], Array]


def mapped(pull: Pull, function: Callable[..., Array]) -> Pull:
    return lambda box: function(pull(box))


def pull_from(tile: Array, top: int, left: int) -> Pull:
    """Pull from a tile that holds only a part of a frame, starting at this row and column."""
    return lambda box: tile[box.top - top : box.bottom - top, box.left - left : box.right - left]


class Stage:
    """A stage that looks at one pixel at a time; subclasses with a `window` look at more.

    A stage may change a writeable tile in place.
    """

    window: Window | None = None
    reads: DType | None = None  # the type to which it converts a tile first, and into which padding may as well copy
    unpacked = False  # if true, its tiles may be strided or of a wider type; whoever reads them converts them
    at_once = False  # if true, it makes its whole output in one go, and pulls its input in parts of its own choosing
    reads_whole = False  # if true, it pulls its whole input as one tile, and computes in a precision of its own
    hands_on = False  # if true, a tile that it leaves as it is keeps its input's narrower type
    stores = False  # if true, it rounds into a stored type, and takes such tiles as they are
    scratch = 0  # bytes per pixel that it works on, where that is more than its result
    unit = (1, 1)  # it works best on tiles whose rows and columns are multiples of these
    gain = 1.0  # the most by which it magnifies an error in its input

    def __init__(self, function: Callable[[Array], Array], bounds: Bounds, channels: int) -> None:
        self.function, self.bounds, self.channels = function, bounds, channels

    @property
    def rounds(self) -> bool:
        """Whether its arithmetic can be inexact."""
        return not self.bounds.whole

    @property
    def size(self) -> tuple[int, int] | None:
        """The rows and columns of its output; None if they are its input's."""
        return (self.window.y.outputs, self.window.x.outputs) if self.window else None

    def rounded(self) -> Stage | None:
        """Return a stage that gives these numbers rounded to whole ones, if it can do that without floats."""
        return None

    def compute(self, pull: Pull, box: Box) -> Array:
        return self.function(pull(box) if self.window is None else gather(pull, self.window, box, dtype=self.reads))


def composed(stages: Sequence[Stage]) -> Stage:
    """Make one stage of several that each look at one pixel at a time."""

    def function(tile: Array) -> Array:
        for stage in stages:
            tile = stage.function(tile)
        return tile

    whole = Stage(function, stages[-1].bounds, stages[-1].channels)
    whole.gain = math.prod(stage.gain for stage in stages)
    return whole


class ExactStage(Stage):
    """A stage that only picks, moves or negates numbers."""

    rounds = False


class WindowStage(Stage):
    """A stage whose function turns a padded tile into the outputs of the windows that fit it."""

    def __init__(self, function: Callable[[Array], Array], bounds: Bounds, channels: int, window: Window) -> None:
        super().__init__(function, bounds, channels)
        self.window = window


class WholeFrameStage(WindowStage):
    """A stage whose function turns a whole frame into another of the same size."""

    window: Window

    def compute(self, pull: Pull, box: Box) -> Array:
        return self.function(pull(Box(0, self.window.y.length, 0, self.window.x.length)))[box.slices]


@lru_cache(maxsize=512)
def _reach(axis: Axis, first: int, last: int) -> tuple[int, int, slice, list[tuple[slice, Any]]]:
    """Return the run of pixels that cells `first:last` copy, and the copies: `(cells, pixels of that run)`."""
    start, stop = min(max(first, 0), last), max(min(last, axis.length), first)
    margins = [(a, b, axis.pixel(np.arange(a, b))) for a, b in ((first, start), (stop, last)) if a < b]
    ends = [int(end) for _, _, pixels in margins for end in (pixels.min(), pixels.max())]
    if start < stop:
        ends += [start, stop - 1]
    low = min(ends)
    copies: list[tuple[slice, Any]] = [(slice(start - first, stop - first), slice(start - low, stop - low))]
    for a, b, pixels in margins:
        alike = pixels.min() == pixels.max()
        copies.append(
            (slice(a - first, b - first), slice(pixels[0] - low, pixels[0] - low + 1) if alike else pixels - low)
        )
    return low, max(ends) + 1, copies[0][0], copies if start < stop else copies[1:]


def gather(pull: Pull, window: Window, box: Box, zeroed: Any = slice(None), dtype: DType | None = None) -> Array:
    """Pull the input under the windows of the outputs in `box`, and pad it; into `dtype`, if it needs copying.

    A zero border applies to the channels `zeroed`; the others are extended.
    """
    span = window.span(box)
    if span.top >= 0 and span.left >= 0 and span.bottom <= window.y.length and span.right <= window.x.length:
        return pull(span)
    top, bottom, real_rows, row_copies = _reach(window.y, span.top, span.bottom)
    left, right, real_columns, column_copies = _reach(window.x, span.left, span.right)
    source = pull(Box(top, bottom, left, right))
    tile = np.empty((span.height, span.width, source.shape[2]), dtype or source.dtype)
    for rows, source_rows in row_copies:
        part = source[source_rows]
        for columns, source_columns in column_copies:
            copy_into(tile[rows, columns], part[:, source_columns])
    if window.y.border == "zero":
        tile[: real_rows.start, :, zeroed] = tile[real_rows.stop :, :, zeroed] = 0
        tile[:, : real_columns.start, zeroed] = tile[:, real_columns.stop :, zeroed] = 0
    return tile
