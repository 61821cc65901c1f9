"""From bytes to an image, and the options that apply to any input, whichever front end it comes through."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from imgconv.core.errors import FileError, quoted
from imgconv.core.limits import MAX_PIXELS
from imgconv.formats import registry
from imgconv.formats.registry import BY_NAME, Request
from imgconv.formats.source import Source, decoding
from imgconv.image import Frame, Image
from imgconv.steps.channels import Gray
from imgconv.steps.missing import MarkMissing
from imgconv.steps.step import Step


def read(source: Source, frames: bool = False, max_pixels: int = MAX_PIXELS, part: str | None = None) -> Image:
    """Read an image's header, and refuse one past the limit. Pixels are decoded when a frame is asked for them."""
    if not source.size:
        raise FileError("it is empty. Expected a picture, a .npy array or a text matrix.", source.name)
    format = registry.recognise(source)
    if part is not None and format.name != "fits":
        raise FileError(f"only FITS images have parts. Leave out {quoted('#' + part)}.", source.name)
    request = Request(format, frames, max_pixels, part)
    with decoding(source.name, format.label):
        image = _read_first(source, request)
        if image.metadata.end and image.metadata.end < source.size:
            from imgconv.formats import runs

            image = runs.continued(image, source, request, _read_first)
        image.check_size(max_pixels)
    label = BY_NAME.get(image.metadata.format or "", format).label

    def guarded[R](decode: Callable[[], R]) -> R:
        with decoding(source.name, label):
            return decode()

    def with_guards(frame: Frame) -> Frame:
        return frame._replace(read=partial(guarded, frame.read), delay=frame.delay and partial(guarded, frame.delay))

    return image.each(with_guards)


def _read_first(source: Source, request: Request) -> Image:
    return import_module(f"imgconv.formats.{request.format.module}").read(source, request)


class Reading(NamedTuple):
    """The options of `options.READING`."""

    gray: bool = False
    frames: bool = False
    max_pixels: int = MAX_PIXELS
    nodata: float | None = None

    def header(self, source: Source, part: str | None = None) -> Image:
        """Read an image as it is stored. No pixel is decoded yet."""
        return read(source, self.frames, self.max_pixels, part)

    @property
    def first_steps(self) -> tuple[Step, ...]:
        """The steps that these options stand for."""
        steps: list[Step] = []
        if self.nodata is not None:
            steps.append(MarkMissing(self.nodata))
        if self.gray:
            steps.append(Gray())
        return tuple(steps)

    def planned(self, image: Image, steps: tuple[Step, ...] = ()) -> Image:
        """Plan the steps, and refuse a result that is past the limit. Nothing is computed yet."""
        for step in self.first_steps:  # on their own, so that errors count the steps as the user does
            image = image.then(step)
        result = image.then(*steps)
        result.check_size(self.max_pixels)
        return result
