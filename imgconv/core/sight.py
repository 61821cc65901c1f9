"""Which pixels of a picture the cells of a layer see, in networks whose layers branch and join."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from imgconv.core.layout import Array
from imgconv.core.window import Axis, AxisMapping, Box, Window

_NOTHING = 2**40


class Reach(NamedTuple):
    """What the cells see along one axis.

    A run of pixels is stored as `(first, -last)`, so that the minimum of two runs is the run that holds both.
    The middle axis of each array has a place for each channel, or a single one if all channels see the same.
    """

    runs: Array  # (2, channels, cells): the real pixels that each cell sees
    unbounded: Array  # (2, channels, 1): what the first cell would see if the picture had no edges
    jump: int  # how far that moves from one cell to the next; 0 once every cell sees the whole
    mapping: AxisMapping

    @classmethod
    def of_picture(cls, length: int) -> Reach:
        pixels = np.arange(length)
        return cls(np.stack([pixels, -pixels])[:, None], np.zeros((2, 1, 1), int), 1, AxisMapping())

    @property
    def cells(self) -> int:
        return self.runs.shape[2]

    @property
    def field(self) -> int:
        """The receptive field: how many pixels the channel that sees most would see, far from any edge.

        >>> Reach.of_picture(227).through(Axis(227, size=11, stride=4)).through(Axis(55, size=3, stride=2)).field
        19
        """
        return 1 - int(self.unbounded.sum(axis=0).min())

    def through(self, axis: Axis) -> Reach:
        """Return what the outputs of a window over these cells see."""
        starts = np.arange(axis.outputs) * axis.stride - axis.before
        runs = np.full((*self.runs.shape[:2], axis.outputs), _NOTHING)
        for tap in range(axis.size):
            cells = starts + tap * axis.dilation
            counts = ((cells >= 0) & (cells < axis.length)) | (axis.border != "zero")
            np.minimum(runs, self.runs[:, :, axis.pixel(cells)], out=runs, where=counts)
        first, stop = axis.span(0, 1)
        unbounded = self.unbounded + np.array([first, 1 - stop]).reshape(2, 1, 1) * self.jump
        return Reach(runs, unbounded, self.jump * axis.stride, self.mapping.through(axis))

    def whole(self, cells: int = 1) -> Reach:
        """Return what so many cells see, each of which draws on all of these."""
        one = self.through(Axis(self.cells, self.cells, self.cells))
        if cells == 1:
            return one
        return Reach(one.runs.repeat(cells, axis=2), one.unbounded, 0, self.mapping)

    def by_channel(self, change: Callable[[Array], Array]) -> Reach:
        if self.runs.shape[1] == 1:
            return self
        return self._replace(runs=change(self.runs), unbounded=change(self.unbounded))


def _merged(reaches: Sequence[Reach], merge: Callable[[list[Array]], Array]) -> Reach | None:
    """Merge reaches cell by cell. One of a single cell goes to all the cells of the others."""
    cells = max(each.cells for each in reaches)
    widest = next(each for each in reaches if each.cells == cells)
    jumps = {each.jump if each.cells == cells else 0 for each in reaches}
    if any(each.cells not in (1, cells) for each in reaches) or (cells > 1 and len(jumps - {0}) > 1):
        return None
    is_whole = 0 in jumps
    runs = merge([np.broadcast_to(each.runs, (*each.runs.shape[:2], cells)) for each in reaches])
    unbounded = merge([(each.whole() if is_whole else each).unbounded for each in reaches])
    if (runs == runs[:, :1]).all() and (unbounded == unbounded[:, :1]).all():
        runs, unbounded = runs[:, :1], unbounded[:, :1]
    return Reach(runs, unbounded, 0 if is_whole else widest.jump, widest.mapping)


class Sight(NamedTuple):
    y: Reach
    x: Reach

    @classmethod
    def of_picture(cls, height: int, width: int) -> Sight:
        return cls(Reach.of_picture(height), Reach.of_picture(width))

    @property
    def field(self) -> tuple[int, int]:
        return self.x.field, self.y.field

    def through(self, window: Window) -> Sight:
        return Sight(self.y.through(window.y), self.x.through(window.x))

    def by_channel(self, change: Callable[[Array], Array]) -> Sight:
        return Sight(self.y.by_channel(change), self.x.by_channel(change))

    def mixed(self, groups: int = 1, channels: int = 1) -> Sight:
        """Return what so many channels see, each of which draws on all the channels of its group."""

        def change(runs: Array) -> Array:
            grouped = runs.reshape(2, groups, -1, runs.shape[2]).min(axis=2)
            return grouped.repeat(channels // groups, axis=1) if groups > 1 else grouped

        return self.by_channel(change)

    def seen_from(self, x: int, y: int, channel: int | None = None) -> Box:
        """Return the part of the picture that a cell sees; in all its channels, unless one is given."""
        own = self.mixed() if channel is None else self.by_channel(lambda runs: runs[:, channel, None])
        (top, bottom), (left, right) = own.y.runs[:, 0, y].tolist(), own.x.runs[:, 0, x].tolist()
        box = Box(top, 1 - bottom, left, 1 - right)
        return Box(0, 0, 0, 0) if box.empty else box


def joined(sights: Sequence[Sight]) -> Sight | None:
    """Return what a sum or a product of layers sees; None if their cells do not line up."""
    return _each_axis(sights, lambda parts: np.minimum.reduce(np.broadcast_arrays(*parts)))


def stacked(sights: Sequence[Sight], channels: Sequence[int]) -> Sight | None:
    """Return what layers of so many channels see, when those are laid one after the other."""

    def merge(parts: list[Array]) -> Array:
        return np.hstack([np.broadcast_to(each, (2, count, each.shape[2])) for each, count in zip(parts, channels)])

    return _each_axis(sights, merge)


def _each_axis(sights: Sequence[Sight], merge: Callable[[list[Array]], Array]) -> Sight | None:
    y, x = (_merged(reaches, merge) for reaches in zip(*sights))
    return Sight(y, x) if y and x else None
