"""The arguments of the Python functions, turned into images, readings and steps."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from imgconv.adapters.arrays import number_type
from imgconv.adapters.inputs import Input, OwnInput, adapted
from imgconv.core.errors import ImgconvError, as_flags
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.parsers import Region
from imgconv.formats.reading import Reading
from imgconv.formats.source import Source, image_and_part
from imgconv.image import Frame, Image
from imgconv.language import grammar, options
from imgconv.language.options import validate
from imgconv.steps.step import Step
from imgconv.steps.store import Store

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

type Path = str | os.PathLike[str]
type ImageLike = Image | Path | PillowImage | ArrayLike


def reading_of(
    gray: bool = False, frames: bool = False, max_pixels: int = MAX_PIXELS, nodata: float | None = None
) -> Reading:
    return Reading(**validate(options.READING, gray=gray, frames=frames, max_pixels=max_pixels, nodata=nodata))


def loaded(source: Any, reading: Reading) -> Image:
    part = None
    if isinstance(source, bytes | bytearray | memoryview):
        opened = Source("image", bytes(source))
    elif isinstance(source, str | os.PathLike):
        path, part = image_and_part(os.fsdecode(source))
        opened = Source.from_path(path)
    elif hasattr(source, "read"):
        opened = Source.from_file(str(getattr(source, "name", "image")), source)
    else:
        raise ImgconvError(f"load takes a path, bytes or a binary file, not {type(source).__name__}.")
    return reading.header(opened, part).each(Frame.decoded)


def taken(image: ImageLike, reading: Reading, alpha: bool = False) -> Input:
    if isinstance(image, str | os.PathLike):
        return OwnInput(loaded(image, reading))
    return adapted(image, reading.frames, alpha, reading.max_pixels)


def selection(region: object, mask: ImageLike | None) -> tuple[tuple[Region, ...], Image | None]:
    regions = () if region is None else options.REGION.parse(region)
    if region is not None and not regions:  # else a search that found no face would blur the whole photo
        raise ImgconvError("<--region>: the list is empty. To filter everywhere, pass None.")
    return regions, None if mask is None else taken(mask, Reading()).image


def snapshot(image: Image) -> Image:
    """Copy an image's first frame, for what is drawn later, when the caller's array may have changed."""
    frame = image.frames[0]
    pixels = np.array(frame.read())
    return Image([frame._replace(read=lambda: pixels)], image.metadata)


def pair(first: ImageLike, second: ImageLike, gray: bool) -> tuple[Image, Image]:
    reading = reading_of(gray)
    return reading.planned(taken(first, reading).image), reading.planned(taken(second, reading).image)


def result_of(given: Input, reading: Reading, steps: tuple[Step, ...], dtype: Any) -> Any:
    result = reading.planned(given.image, steps)
    if dtype is not None:
        result = result.then(Store(number_type(dtype), as_is=True))
    return given.restore(result)


def fitting_steps(
    steps: Path | Sequence[str], given: Input, reading: Reading, labels: Path | None = None
) -> tuple[Step, ...]:
    try:
        chain = grammar.parse(_steps_text(steps), None if labels is None else os.fsdecode(labels))
        given.image.frames[0].then(*reading.first_steps).then(*chain.steps)  # only to see that the steps fit
    except ImgconvError as error:  # inside steps, options are spelled as on the command line
        raise type(error)(as_flags(error.problem), *error.places) from error.__cause__
    return chain.steps


def _steps_text(steps: Path | Sequence[str]) -> str:
    if isinstance(steps, os.PathLike):
        return f"@{os.fsdecode(steps)}"
    if isinstance(steps, str):
        return steps
    if not isinstance(steps, Sequence) or not all(isinstance(step, str) for step in steps):
        raise ImgconvError("steps must be text, a list of texts, or the Path of a steps file.")
    return " | ".join(steps)
