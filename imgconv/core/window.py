"""How a window moves over an image: output sizes, the input behind an output, and receptive fields."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np


class Box(NamedTuple):
    """Rows `top:bottom` and columns `left:right`. It may reach past the image, into the padding."""

    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def cell(cls, x: int, y: int) -> Box:
        return cls(y, y + 1, x, x + 1)

    @classmethod
    def around(cls, marks: np.ndarray[Any, Any]) -> Box:
        """Return the smallest box that holds all that is not 0 in a plane. It is empty if there is nothing."""
        rows = np.flatnonzero(marks.max(axis=1))
        if not len(rows):
            return cls(0, 0, 0, 0)
        columns = np.flatnonzero(marks.max(axis=0))
        return cls(int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1)

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def empty(self) -> bool:
        return self.height <= 0 or self.width <= 0

    def overlap(self, other: Box) -> Box:
        """Return what two boxes share, which may be empty."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, min(self.bottom, other.bottom), left, min(self.right, other.right))

    def hull(self, other: Box) -> Box:
        """Return the smallest box that holds both."""
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Box(top, max(self.bottom, other.bottom), left, max(self.right, other.right))

    def moved(self, down: int, right: int) -> Box:
        return Box(self.top + down, self.bottom + down, self.left + right, self.right + right)

    def within(self, outer: Box) -> Box:
        """Return this box counted from the top left of another."""
        return self.moved(-outer.top, -outer.left)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


class Axis(NamedTuple):
    """How a window of `size` cells moves along `length` pixels, with `before` and `after` cells of padding."""

    length: int
    size: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    partial: bool = False  # whether a last window that hangs over the end counts
    border: str = "zero"

    def padded(self, padding: str | int, anchor: int) -> Axis:
        """Return this axis with the padding that a name or a size stands for."""
        reach = self.extent - 1
        if padding == "same":
            before, after = anchor * self.dilation, reach - anchor * self.dilation
        elif padding == "tf":
            total = max((-(-self.length // self.stride) - 1) * self.stride + self.extent - self.length, 0)
            before, after = total // 2, total - total // 2
        else:
            before = after = padding if isinstance(padding, int) else {"valid": 0, "full": reach}[padding]
        return self._replace(before=before, after=after)

    @property
    def extent(self) -> int:
        """The pixels from the window's first cell to its last."""
        return (self.size - 1) * self.dilation + 1

    @property
    def outputs(self) -> int:
        """Count the window's positions; less than 1 where it does not fit.

        >>> Axis(5, size=3).outputs, Axis(5, size=2, stride=2, partial=True).outputs
        (3, 3)
        """
        room = self._room
        if not self.partial:
            return room // self.stride + 1
        starts_inside = (self.length + self.before - 1) // self.stride
        return min(max(-(-room // self.stride), 0), starts_inside) + 1

    @property
    def _room(self) -> int:
        return self.length + self.before + self.after - self.extent

    @property
    def inside(self) -> tuple[int, int]:
        """The run of outputs whose windows hold no padding.

        >>> Axis(5, size=3, before=1, after=1).inside
        (1, 4)
        """
        return -(-self.before // self.stride), self.fitting(self.length + self.before)

    def fitting(self, cells: int) -> int:
        """Count the window's positions in a run of cells that is already padded."""
        return (cells - self.extent) // self.stride + 1

    def span(self, start: int, stop: int) -> tuple[int, int]:
        """Return the cells, padding included, under the windows of outputs `start:stop`."""
        return start * self.stride - self.before, (stop - 1) * self.stride - self.before + self.extent

    def pixel(self, cells: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        """Return the pixel that each cell copies. A zero border copies none, and is given the nearest.

        >>> Axis(4, border="reflect").pixel(np.arange(-3, 1))
        array([3, 2, 1, 0])
        """
        if self.border == "wrap":
            return cells % self.length
        if self.border in ("mirror", "reflect") and self.length > 1:
            repeats_edge = self.border == "mirror"
            period = 2 * (self.length - 1 + repeats_edge)
            return np.minimum(cells % period, period - repeats_edge - cells % period)
        return cells.clip(0, self.length - 1)

    def source(self, start: int, stop: int) -> tuple[int, int]:
        """Return the run of real pixels on which outputs `start:stop` depend; it may be empty."""
        if start >= stop:
            return 0, 0
        first, last = self.span(start, stop)
        if self.border == "zero" or (first >= 0 and last <= self.length):
            return min(max(first, 0), self.length), max(min(last, self.length), 0)
        pixels = self.pixel(np.arange(first, last))
        return int(pixels.min()), int(pixels.max()) + 1

    def runs(self, start: int, stop: int) -> tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]:
        """Return where the real pixels begin and end, in the undilated window of each of the outputs `start:stop`."""
        first = np.arange(start, stop) * self.stride - self.before
        return np.maximum(first, 0), np.minimum(first + self.size, self.length)

    def real_cells(self, start: int, stop: int) -> np.ndarray[Any, Any]:
        """Count the real pixels in each of those windows."""
        begins, ends = self.runs(start, stop)
        return ends - begins

    def formula(self) -> str:
        """Spell out how the number of outputs comes about.

        >>> Axis(5, size=3).formula()
        '(5 - 3) / 1 + 1 = 3'
        """
        padding = "".join(f" + {side}" for side in (self.before, self.after) if side)
        if self.before == self.after > 0:
            padding = f" + 2×{self.before}"
        extent = self.size if self.dilation == 1 else f"({self.dilation}×{self.size - 1} + 1)"
        quotient = f"({self.length}{padding} - {extent}) / {self.stride}"
        if self.partial and self._room < 0:
            return f"one window covers all {self.length} = 1"
        if self._room % self.stride:
            rounds_up = self.outputs > self._room // self.stride + 1
            quotient = f"{'ceil' if rounds_up else 'floor'}({quotient})"
        elif self.outputs <= self._room // self.stride:
            return f"{quotient} = {self.outputs}"  # the last window would start in the padding
        return f"{quotient} + 1 = {self.outputs}"


class Scaling(NamedTuple):
    """How `length` pixels are scaled to `scaled` ones, of which `outputs` in the middle are kept."""

    length: int
    scaled: int
    outputs: int
    filter: str = "lanczos"

    @property
    def step(self) -> float:
        """The input pixels from one output to the next."""
        return self.length / self.scaled

    def centre(self, output: Any) -> Any:
        """Return where outputs lie, counted between the centres of the input's pixels.

        >>> Scaling(8, 4, 2).centre(0)
        2.5
        """
        return (output + (self.scaled - self.outputs) // 2 + 0.5) * self.step - 0.5


class AxisMapping(NamedTuple):
    """Where a result's pixels lie along one axis of the original image, counted between pixels' centres.

    Each lies at the centre of its window, so that a hill or a star keeps its place.

    >>> AxisMapping().through(Axis(8, size=2, stride=2))
    AxisMapping(origin=0.5, step=2)
    """

    origin: float = 0  # of the first pixel
    step: float = 1

    def through(self, axis: Axis) -> AxisMapping:
        """Return the mapping of what a window makes of these pixels."""
        centre = (axis.extent - 1) / 2 - axis.before
        return self.then(AxisMapping(centre, axis.stride))

    def scaled(self, scaling: Scaling) -> AxisMapping:
        return self.then(AxisMapping(scaling.centre(0), scaling.step))

    def then(self, inner: AxisMapping) -> AxisMapping:
        """Return the mapping of pixels that lie among these as `inner` says."""
        return AxisMapping(self.origin + inner.origin * self.step, self.step * inner.step)

    @property
    def edge(self) -> float:
        """Where the result's first edge lies, counted from the original's."""
        return self.origin + 0.5 - self.step / 2

    def to_output(self, position: float) -> float:
        return (position - self.origin) / self.step

    def mirrored(self, original: int, result: int) -> AxisMapping:
        """Return the mapping with both axes, of these lengths, counted from their far ends."""
        return AxisMapping(original - 1 - self.origin - self.step * (result - 1), self.step)


class Window(NamedTuple):
    """A window's movement down the rows and along the columns."""

    y: Axis
    x: Axis

    @classmethod
    def whole(cls, height: int, width: int) -> Window:
        """Return the window that covers an image at once."""
        return cls(Axis(height, height, height), Axis(width, width, width))

    @property
    def formulas(self) -> list[str]:
        """The arithmetic of the width, and of the height if that differs."""
        across, down = self.x.formula(), self.y.formula()
        return [across] if across == down else [f"width {across}", f"height {down}"]

    def span(self, box: Box) -> Box:
        return Box(*self.y.span(box.top, box.bottom), *self.x.span(box.left, box.right))

    def source(self, box: Box) -> Box:
        return Box(*self.y.source(box.top, box.bottom), *self.x.source(box.left, box.right))

    def fitting(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Count the output rows and columns that a padded tile of this shape gives."""
        return self.y.fitting(shape[0]), self.x.fitting(shape[1])


def receptive_field(axes: Iterable[Axis]) -> int:
    """Count the input pixels, along one axis, that one output of a chain of windows sees.

    >>> receptive_field([Axis(227, size=11, stride=4), Axis(55, size=3, stride=2)])
    19
    """
    field = jump = 1
    for axis in axes:
        field += (axis.extent - 1) * jump
        jump *= axis.stride
    return field
