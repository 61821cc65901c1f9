"""Opening what the user named, and keeping it from being overwritten."""

import sys
from typing import NamedTuple

from imgconv.cli import head_start
from imgconv.cli.messages import is_terminal
from imgconv.core.errors import ImgconvError, located
from imgconv.core.limits import MAX_PIXELS
from imgconv.formats import registry
from imgconv.formats.source import Source
from imgconv.image import Image
from imgconv.steps.channels import Gray
from imgconv.steps.step import Step

STANDARD = "-"


def label(path: str) -> str:
    return "standard input" if path == STANDARD else path


def _source(path: str) -> Source:
    if path != STANDARD:
        return Source.from_path(path)
    if sys.stdin is None or is_terminal(sys.stdin):
        raise ImgconvError("no image was given. Name a file, or pipe one in.")
    return Source.from_file(label(path), sys.stdin.buffer)


class Reading(NamedTuple):
    """The options of `command.READING`."""

    gray: bool = False
    frames: bool = False
    max_pixels: int = MAX_PIXELS

    def stored(self, path: str) -> Image:
        """Read a header, and refuse an image that is past the limit."""
        return head_start.begun.pop(path, None) or registry.read(_source(path), self.frames, self.max_pixels)

    def through(self, path: str, image: Image, steps: tuple[Step, ...] = ()) -> Image:
        """Plan the steps. Nothing is computed yet."""
        with located(label(path)):
            result = (image.then(Gray()) if self.gray else image).then(*steps)
            result.check_size(self.max_pixels)
        return result

    def open(self, path: str, steps: tuple[Step, ...] = ()) -> Image:
        return self.through(path, self.stored(path), steps)
