"""Opening what the user named, and keeping it from being overwritten."""

import os
import stat
import sys
from collections.abc import Iterable
from typing import NamedTuple

from imgconv.cli import head_start
from imgconv.cli.messages import is_terminal
from imgconv.errors import FileError, ImgconvError, located
from imgconv.formats import table
from imgconv.formats.source import Source
from imgconv.image import Image
from imgconv.limits import MAX_PIXELS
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
        image = head_start.begun.pop(path, None) or table.read(_source(path), self.frames)
        with located(label(path)):
            image.check_size(self.max_pixels)
        return image

    def through(self, path: str, image: Image, steps: tuple[Step, ...] = ()) -> Image:
        """Plan the steps. Nothing is computed yet."""
        with located(label(path)):
            result = (image.then(Gray()) if self.gray else image).then(*steps)
            result.check_size(self.max_pixels)
        return result

    def open(self, path: str, steps: tuple[Step, ...] = ()) -> Image:
        return self.through(path, self.stored(path), steps)


def identity(file: str | int) -> tuple[int, int] | None:
    """Return what tells a regular file from all others, under whichever name or link."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


class Guard:
    """Knows the files that a command reads."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.inputs = {identity(0 if path == STANDARD else path) for path in paths} - {None}

    def check(self, target: str) -> None:
        if identity(1 if target == STANDARD else target) in self.inputs:
            name = "standard output" if target == STANDARD else target
            raise FileError(f"{name}: this is an input, and inputs are never replaced. Choose another output.")
