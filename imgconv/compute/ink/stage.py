"""The stage behind `ink`."""

import math

import numpy as np

from imgconv.compute import colour
from imgconv.compute.arrays import planar
from imgconv.compute.bounds import Bounds
from imgconv.compute.ink.mark import mark_of
from imgconv.compute.ink.paper import ink_of, slid
from imgconv.compute.methods.reducer import Reducer
from imgconv.compute.methods.resampler import Resampler
from imgconv.compute.stage import Pull, Stage, mapped, pull_from
from imgconv.compute.threads import in_order
from imgconv.core.layout import FLOAT32, Array, Layout
from imgconv.core.window import Axis, Box, Scaling, Window

_LOOKED_AT = 256  # pixels on a side; a larger picture is averaged down to that
_STRIP_PIXELS = 2**18
_FAINTEST = 0.06  # of white; a weaker mark is a stain or a crease
_FILLS = 20 / 28
_STROKE = 1 / 10  # of the mark's size: about the least width of MNIST's strokes


class Inking(Stage):
    """Gives `(height, width, 1)` from 0 to 255."""

    at_once = True

    def __init__(self, height: int, width: int, layout: Layout, source: Bounds) -> None:
        self.layout, self.source, self._size = layout, source, (height, width)
        self.bounds, self.channels = Bounds(FLOAT32, 0, 255), 1

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def compute(self, pull: Pull, box: Box) -> Array:
        whole = self.layout.box
        found = self._mark(pull, whole)
        if found and max(found[0].shape) < _LOOKED_AT // 4 < _LOOKED_AT < max(whole.height, whole.width):
            # A small mark in a large picture: look again, more closely.
            top, bottom, left, right = found[1]
            margin = max(found[1].height, found[1].width) // 2
            found = (
                self._mark(pull, Box(top - margin, bottom + margin, left - margin, right + margin).overlap(whole))
                or found
            )
        result = _centred(_scaled(found[0], *self.size), *self.size) if found else np.zeros(self.size, FLOAT32)
        return result[box.slices][:, :, None]

    def _mark(self, pull: Pull, box: Box) -> tuple[Array, Box] | None:
        """Return the mark within a box, and where it lies in the picture."""
        factor = math.ceil(max(box.height, box.width) / _LOOKED_AT)
        faintest = _FAINTEST / min(math.sqrt(factor), 3)  # averaging dims a thin line
        ink = ink_of(*self._in_shares(self._shrunk(pull, box, factor)), faintest)
        if ink is None:
            return None
        mark, (top, bottom, left, right) = mark_of(ink)
        return mark, Box(
            box.top + top * factor, box.top + bottom * factor, box.left + left * factor, box.left + right * factor
        )

    def _shrunk(self, pull: Pull, box: Box, factor: int) -> Array:
        """Average a box down, with the colours multiplied by alpha."""
        window = Window(*(Axis(length, factor, factor, partial=True) for length in (box.height, box.width)))
        reducer, bounds = Reducer(window, self.layout.channels), self.source

        def own(part: Box) -> Array:
            return pull(part.moved(box.top, box.left))

        source: Pull = own
        if self.layout.alpha:
            source, bounds = mapped(own, self._times_alpha), Bounds(FLOAT32)

        @np.errstate(all="ignore")
        def means(top: int) -> Array:
            part = Box(top, min(top + rows, window.y.outputs), 0, window.x.outputs)
            return np.divide(reducer.totals(source, part, bounds), reducer.counts(part, FLOAT32), dtype=float)

        rows = max(_STRIP_PIXELS // (box.width * factor), 1)
        return np.concatenate(list(in_order(means, range(0, window.y.outputs, rows))))

    def _times_alpha(self, tile: Array) -> Array:
        tile = planar(tile, FLOAT32)
        tile[..., -1] /= self.layout.opaque
        tile[..., :-1] *= tile[..., -1:]
        return tile

    def _in_shares(self, pixels: Array) -> tuple[Array, Array | None]:
        """Return colours and alpha from 0 to 1. Past 8 bits, the largest number counts as white."""
        colours, alpha = pixels, None
        if self.layout.alpha:
            alpha = np.nan_to_num(pixels[..., -1]).clip(0, 1).astype(FLOAT32)
            colours = pixels[..., :-1] / np.maximum(pixels[..., -1:], 1e-6)
        known = np.isfinite(colours)
        if not known.all():  # what is missing is paper
            colours = np.where(known, colours, np.median(colours[known]) if known.any() else 0)
        if self.layout.white == 255 or self.layout.model == "cmyk":
            colours = colours / (self.layout.white or 1)
        else:
            colours = colours / (np.abs(colours).max() or 1)
        if self.layout.model == "cmyk":
            colours = colour.cmyk_to_rgb(colours, 1, FLOAT32)
        return colours.astype(FLOAT32), alpha


def _scaled(mark: Array, height: int, width: int) -> Array:
    """Scale a mark to fill its share of the result. A thin stroke is widened first, or it would fade away."""
    strong = mark > 0.5
    rim = sum(np.count_nonzero(np.diff(strong, axis=axis, prepend=False, append=False)) for axis in (0, 1))
    stroke = 2.5 * float(mark.sum()) / max(rim, 1)  # the rim is counted in steps, which makes a slanting one longer
    if (more := int(_STROKE * max(mark.shape) - stroke)) > 0:
        mark = slid(np.maximum, np.pad(mark, more), more + 1)
    factor = _FILLS * min(height / mark.shape[0], width / mark.shape[1])
    y, x = (Scaling(side, scaled := max(round(side * factor), 1), scaled) for side in mark.shape)
    box = Box(0, y.outputs, 0, x.outputs)
    small = Resampler(y, x, FLOAT32).sums(pull_from(mark[:, :, None], 0, 0), box, 1)[:, :, 0].clip(0, 1)
    return small * (255 / small.max())


def _centred(mark: Array, height: int, width: int) -> Array:
    """Move a mark by whole pixels until its centre of mass is in the middle, but never over the edge."""
    corner = []
    for axis, side in enumerate((height, width)):
        masses = mark.sum(axis=1 - axis)
        centre = float(masses @ np.arange(len(masses)) / masses.sum())
        corner.append(min(max(round(side / 2 - centre), 0), side - len(masses)))
    result = np.zeros((height, width), FLOAT32)
    result[corner[0] :, corner[1] :][: mark.shape[0], : mark.shape[1]] = mark
    return result
