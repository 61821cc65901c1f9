"""The options that apply to any input, whichever front end it comes through."""

from typing import NamedTuple

from imgconv.core.limits import MAX_PIXELS
from imgconv.formats import registry
from imgconv.formats.source import Source
from imgconv.image import Image
from imgconv.steps.channels import Gray
from imgconv.steps.step import Step


class Reading(NamedTuple):
    """The options of `options.READING`."""

    gray: bool = False
    frames: bool = False
    max_pixels: int = MAX_PIXELS

    def header(self, source: Source) -> Image:
        """Read an image as it is stored. No pixel is decoded yet."""
        return registry.read(source, self.frames, self.max_pixels)

    def steps(self, steps: tuple[Step, ...] = ()) -> tuple[Step, ...]:
        """Return all the steps that an input goes through."""
        return (Gray(), *steps) if self.gray else steps

    def planned(self, image: Image, steps: tuple[Step, ...] = ()) -> Image:
        """Plan the steps, and refuse a result that is past the limit. Nothing is computed yet."""
        if self.gray:  # on its own, so that errors count the steps as the user does
            image = image.then(Gray())
        result = image.then(*steps)
        result.check_size(self.max_pixels)
        return result
