"""Images: frames that are decoded and computed when they are asked for, and the metadata that goes with them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from imgconv.compute.arrays import Pixels, read_only
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.stage import Pull
from imgconv.compute.strips import Program
from imgconv.core.errors import FileError, ImgconvError
from imgconv.core.layout import Array, DType, Layout
from imgconv.core.limits import MAX_PIXELS, check_pixels
from imgconv.core.promise import public
from imgconv.steps import plan
from imgconv.steps.step import Plane, Step

type Delay = Callable[[], float]  # milliseconds; some codecs tell it only when they decode the frame


class Own(Protocol):
    """What only a writer of the source's own format understands."""

    @property
    def contents(self) -> Sequence[str]:
        """The names of what it holds, for the note when another format is written."""

    def stripped(self) -> Own | None:
        """Return the part that `strip` leaves: how to store the pixels, and nothing about the picture."""


class Metadata(NamedTuple):
    """What a file says besides its pixels. All that a reader meets is in one of these fields, or is `dropped`."""

    format: str | None = None
    icc: bytes | None = None
    exif: bytes | None = None  # a TIFF structure, without JPEG's "Exif" prefix
    xmp: bytes | None = None
    iptc: bytes | None = None
    comment: bytes | None = None
    dpi: tuple[float, float] | None = None
    cicp: tuple[int, int] | None = None  # H.273 primaries and transfer curve, where they are not sRGB's
    narrow: bool = False  # whether black and white are 16 and 235, as in video
    plays: int = 0  # how often an animation plays; 0 for ever
    lossless: bool = True
    own: Own | None = None
    dropped: tuple[str, ...] = ()  # the names of what no writer can keep true
    end: int | None = None  # where the picture ends in its file, if the format tells
    run: bool = False  # whether the frames came as pictures laid end to end

    def dropping(self, *names: str) -> Metadata:
        return self._replace(dropped=tuple(dict.fromkeys((*self.dropped, *names))))


class Frame(NamedTuple):
    """Stored pixels, and the steps still to be taken on them."""

    source: Layout
    read: Callable[[], Pixels]  # decodes `(height, width, channels)`
    source_bounds: Bounds  # what `read` gives
    layout: Layout  # after the steps
    steps: tuple[Step, ...] = ()
    delay: Delay | None = None
    plane: Plane | None = None
    before: Layout | None = None  # the file's layout, once `source` is that of computed steps

    @classmethod
    def lazy(cls, layout: Layout, read: Callable[[], Pixels], delay: Delay | None = None) -> Frame:
        return cls(layout, read, stored(layout.dtype), layout, delay=delay)

    @classmethod
    def of(cls, pixels: Array, model: str | None = None, alpha: bool = False, delay: Delay | None = None) -> Frame:
        return cls.lazy(Layout.of(pixels.shape, pixels.dtype, model, alpha), lambda: pixels, delay)

    @classmethod
    def holding(cls, layout: Layout, values: Array) -> Frame:
        """Wrap numbers that were computed, whose type may be wider than the layout's."""
        return cls(layout, lambda: values, stored(values.dtype), layout)

    def then(self, *steps: Step) -> Frame:
        if self.plane:
            steps = tuple(step.on_plane(self.plane) for step in steps)
        return self._replace(steps=self.steps + steps, layout=plan.layouts(self.layout, steps)[-1])

    def with_nodata(self, value: float) -> Frame:
        from imgconv.steps.missing import MarkMissing

        return self.then(MarkMissing(value))

    @property
    def original(self) -> Layout:
        """The layout that it had in its file."""
        return self.before or self.source

    def oriented(self, orientation: int) -> Frame:
        """Turn stored pixels upright, by their EXIF orientation. No pixel is copied."""
        if orientation not in range(2, 9):
            return self
        turned = orientation >= 5
        rows = slice(None, None, -1 if orientation in (3, 4, 6, 7) else 1)
        columns = slice(None, None, -1 if orientation in (2, 3, 7, 8) else 1)
        layout = self.source._replace(height=self.source.width, width=self.source.height) if turned else self.source

        def read() -> Array:
            pixels = np.asarray(self.read())[rows, columns]
            return pixels.swapaxes(0, 1) if turned else pixels

        return Frame.lazy(layout, read, self.delay)._replace(plane=self.plane).then(*self.steps)

    @property
    def milliseconds(self) -> float:
        """How long the frame shows in an animation."""
        return self.delay() if self.delay else 100

    @property
    def program(self) -> Program:
        return plan.program(self.source, self.source_bounds, self.steps)

    @property
    def bounds(self) -> Bounds:
        """The type and bounds of the numbers that the steps give."""
        return self.program.last.bounds

    def pixels(self, spill: bool = False) -> Array:
        """Compute all pixels; into a temporary file if they are many and may `spill`."""
        program = self.program
        return program.last.render(program.prepare(self.read()), spill)

    def puller(self) -> Pull:
        """Return a function that computes any box of pixels."""
        program = self.program
        return program.last.puller(program.prepare(self.read()))

    def strip_height(self, multiple: int = 1) -> int:
        return self.program.last.strip_height(multiple)

    def strips[R](self, encode: Callable[[Array], R], rows: int | None = None) -> Iterator[R]:
        """Yield `encode(strip)` for each run of rows, from the top, computing on threads."""
        program = self.program
        return program.last.strips(program.prepare(self.read()), encode, rows or self.strip_height())

    def decoded(self) -> Frame:
        """Decode now, so that several uses share the work."""
        pixels = self.read()
        return self._replace(read=lambda: pixels, delay=self.delay and partial(float, self.delay()))

    def computed(self) -> Frame:
        """Take the steps now, so that several uses share the work."""
        if not self.steps:
            return self.decoded()
        pixels = self.pixels(spill=True)
        return Frame(self.layout, lambda: pixels, self.bounds, self.layout, (), self.delay, self.plane, self.original)


class Image:
    """One or more frames with their metadata. It never changes; `np.asarray(image)` gives its numbers."""

    def __init__(self, frames: Sequence[Frame], metadata: Metadata | None = None) -> None:
        self.frames = tuple(frames)
        self.metadata = metadata or Metadata()

    @classmethod
    def of(
        cls,
        array: Array,
        frames: bool = False,
        metadata: Metadata | None = None,
        alpha: bool = False,
        max_pixels: int = MAX_PIXELS,
    ) -> Image:
        """Wrap a 1-D signal, `(H, W)`, `(H, W, C)`, `(N, H, W, C)` or, with `frames`, `(N, H, W)`."""
        shape = stack_shape(array.shape, array.dtype, frames)
        layout = Layout.of(shape[1:], np.int8 if array.dtype.kind == "b" else array.dtype, alpha=alpha)
        check_pixels(layout.pixel_count * shape[0], max_pixels, shape[0])
        if array.dtype.kind == "b":
            # True is 1, with no white level. Its byte may be anything but 0: Pillow stores 255.
            array = (array.view(np.uint8) != 0).view(np.int8)
        stack = array.reshape(shape)
        return cls([Frame.lazy(layout, partial(stack.__getitem__, index)) for index in range(len(stack))], metadata)

    @property
    def layout(self) -> Layout:
        """The layout of the first frame. Pages of a TIFF may differ."""
        return self.frames[0].layout

    @property
    def uniform(self) -> bool:
        """Whether all frames have one size and type. Each may mark its missing values in its own way."""
        first = self.layout
        others = {frame.layout for frame in self.frames} - {first}
        return all(layout._replace(nodata=first.nodata) == first for layout in others)

    @property
    def dtype(self) -> DType:
        """The type that holds the numbers of every frame."""
        chains = {(frame.source, frame.steps): frame for frame in self.frames}
        return np.result_type(*{frame.bounds.dtype for frame in chains.values()})

    @property
    def shape(self) -> tuple[int, ...]:
        """`(H, W)`, `(H, W, C)` or, for several frames, `(N, H, W, C)`."""
        if not self.uniform:
            raise FileError("its pages differ in size or depth, so they make no single array. Write a TIFF.")
        if len(self.frames) > 1:
            return (len(self.frames), *self.layout.shape)
        return self.layout.shape[: 2 if self.layout.channels == 1 else 3]

    @cached_property
    @public
    def pixels(self) -> Array:
        """The numbers, unclipped and read-only, in an array of `shape`."""
        shape = self.shape
        frames = [frame.pixels() for frame in self.frames]
        return read_only((frames[0] if len(frames) == 1 else np.stack(frames)).reshape(shape))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.pixels, dtype=dtype, copy=copy)

    def each(self, change: Callable[[Frame], Frame]) -> Image:
        return Image([change(frame) for frame in self.frames], self.metadata)

    def then(self, *steps: Step) -> Image:
        return self.each(lambda frame: frame.then(*steps))

    def check_size(self, max_pixels: int) -> None:
        """Refuse too many pixels, at any step, from the header and the plan alone."""
        chains: dict[tuple[Layout, tuple[Step, ...]], int] = {}
        total = 0
        for frame in self.frames:
            key = (frame.source, frame.steps)
            if key not in chains:
                chains[key] = max(layout.pixel_count for layout in plan.layouts(*key))
            total += chains[key]
        check_pixels(total, max_pixels)

    def __repr__(self) -> str:
        frames = f", {len(self.frames)} frames" if len(self.frames) > 1 else ""
        return f"<imgconv.Image {self.layout.size}, {self.layout.depth} {self.layout.describe()}{frames}>"


def stack_shape(shape: tuple[int, ...], dtype: DType, frames: bool) -> tuple[int, int, int, int]:
    """Read an array's shape as `(frames, height, width, channels)`, or refuse the array."""
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise ImgconvError(f"pixels must be real numbers of up to 64 bits, not {dtype.name}.")
    if not 1 <= len(shape) <= 4 or min(shape) < 1:
        raise ImgconvError(f"an array of shape {shape} is no image. Give (H, W), (H, W, C) or (N, H, W, C).")
    if len(shape) < 3 or (len(shape) == 3 and frames):
        shape = (*shape, 1)
    count, height, width, channels = (1, 1, *shape)[-4:]
    return count, height, width, channels
