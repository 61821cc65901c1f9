"""Opening what the user named."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import Any

from imgconv.cli import process
from imgconv.cli.reporter import is_terminal
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import ImgconvError, located, reading
from imgconv.formats import registry
from imgconv.formats.reading import Reading
from imgconv.formats.source import HEAD_BYTES, Source, image_and_part
from imgconv.image import Image
from imgconv.steps.step import Step


class Input:
    """A file or standard input, and the steps to take on it. It is opened when that is first needed."""

    def __init__(self, path: str, reading: Reading, steps: tuple[Step, ...] = (), relative: str | None = None) -> None:
        self.name, self.reading, self.steps = path, reading, steps
        self.path, self.part = image_and_part(path)
        self.relative = relative or os.path.basename(self.path)  # its path below the folder that the user named
        self._source: Image | None = None

    @property
    def label(self) -> str:
        return "standard input" if self.path == STANDARD else self.name

    @property
    def is_pipe(self) -> bool:
        try:
            mode = os.stat(0 if self.path == STANDARD else self.path).st_mode
        except OSError, ValueError:
            return False
        return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)

    @property
    def source(self) -> Image:
        """The image as it is stored, with only its header read."""
        if self._source is None:
            self._source = process.begun.pop(self.name, None) or self.reading.header(self._bytes(), self.part)
        return self._source

    def holding(self, source: Source) -> Input:
        """Return this input with one picture of its stream in place of the whole."""
        item = Input(self.name, self.reading, self.steps)
        item._source = self.reading.header(source)
        return item

    def from_pipe(self, one_by_one: bool) -> Iterator[Source]:
        from imgconv.formats import runs

        with reading(self.label):
            opened: Any = nullcontext(sys.stdin.buffer) if self.path == STANDARD else open(self.path, "rb")  # noqa: SIM115
        with opened as file:
            yield from runs.from_pipe(self.label, file, self.reading.max_pixels, one_by_one)

    def _bytes(self) -> Source:
        if self.is_pipe:
            (source,) = self.from_pipe(one_by_one=False)
            return source
        if self.path != STANDARD:
            return Source.from_path(self.path)
        if sys.stdin is None or is_terminal(sys.stdin):
            raise ImgconvError("no image was given. Name a file, or pipe one in.")
        return Source.from_file(self.label, sys.stdin.buffer)

    @cached_property
    def result(self) -> Image:
        """The image after the steps, planned but not computed."""
        source = self.source
        with located(self.label):
            return self.reading.planned(source, self.steps)

    @property
    def gives_scores(self) -> bool:
        # Most chains cannot, and a batch then need not open every file to plan its outputs.
        return any(step.may_give_scores for step in self.steps) and self.result.layout.kind != "picture"

    @property
    def format(self) -> registry.Format:
        """The format that it really has; for a pipe that has not been opened, the one that its suffix names."""
        if self._source:
            return registry.BY_NAME[self.source.metadata.format or "picture"]
        try:
            if os.path.isfile(self.path):
                with open(self.path, "rb", buffering=0) as file:
                    return registry.recognise(Source(self.path, file.read(HEAD_BYTES)))
        except OSError:
            pass  # opening it will report that
        return registry.BY_SUFFIX.get(registry.suffix_of(self.path), registry.BY_NAME["picture"])

    def unopened(self, path: str | None = None) -> Input:
        """Return this input without what was read of it, to wait its turn in a batch. A pipe cannot be read again."""
        if self._source and not os.path.isfile(self.path):
            return self
        return Input(path or self.name, self.reading, self.steps, self.relative)
