"""The inputs that the page can work on: given on the command line, built in, or uploaded."""

import os
import threading
from collections import OrderedDict
from itertools import count
from typing import Any

from imgconv.core.errors import ImgconvError, located
from imgconv.core.words import printable
from imgconv.formats import registry
from imgconv.formats.reading import Reading
from imgconv.formats.source import Source
from imgconv.image import Image
from imgconv.live import limits
from imgconv.live.cells import MATRIX_SIDE, TOO_LARGE, editable, numbers_in
from imgconv.views.explorer.data import Maps

_KEPT_BYTES, _KEPT_COUNT = 2**30, 256


class Picture:
    """An input, with its first frame decoded. `word` names it in a command; without one, it is piped in."""

    def __init__(self, name: str, word: str | None, stored: Image, reading: Reading) -> None:
        with located(name):
            first, *others = reading.planned(stored).frames
        self.name, self.word = name, word
        self.image = Image([first.decoded(), *others], stored.metadata)
        self.maps = Maps(self.image.frames[0], stored.metadata.icc)
        self.cells = editable(stored)


class Shelf:
    """Holds pictures by number. Uploads that have not been used for longest make room for new ones."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._lasting: dict[int, Picture] = {}
        self._uploads: OrderedDict[int, tuple[Picture, int]] = OrderedDict()
        self._numbers, self._lock = count(), threading.Lock()

    def keep(self, picture: Picture) -> int:
        self._lasting[number := next(self._numbers)] = picture
        return number

    def __getitem__(self, number: int) -> Picture:
        with self._lock:
            if number in self._uploads:
                self._uploads.move_to_end(number)
                return self._uploads[number][0]
        if number not in self._lasting:
            raise ImgconvError("this picture is no longer in the server's memory. Choose it again.")
        return self._lasting[number]

    def record(self, number: int) -> dict[str, Any]:
        picture = self[number]
        return {"number": number, "name": printable(picture.name), "cells": picture.cells}

    def upload(self, name: str, content: bytes) -> int:
        """Take a file's bytes. Its name is only a label, and what a command would call it."""
        name = os.path.basename(name.replace("\\", "/"))[-200:] or "picture"
        return self._add(name, name, content)

    def matrix(self, cells: list[list[str]]) -> int:
        """Take the cells of a small matrix, as they were typed."""
        if max(len(cells), *map(len, cells)) > MATRIX_SIDE:
            raise ImgconvError(TOO_LARGE)
        return self._add("matrix", None, "\n".join(map(" ".join, numbers_in(cells))).encode())

    def _add(self, name: str, word: str | None, content: bytes) -> int:
        source = Source(name, content)
        if len(content) > limits.UPLOAD_TEXT_BYTES and registry.is_text(registry.recognise(source)):
            raise limits.TooLargeError(f"text is limited to {limits.UPLOAD_TEXT_BYTES >> 20} MB in the page.", name)
        stored = self.reading.header(source)
        pixels, size = (
            sum(getattr(frame.source, what) for frame in stored.frames) for what in ("pixel_count", "bytes")
        )
        if pixels > limits.UPLOAD_PIXELS or size > limits.DECODED_BYTES:
            raise limits.TooLargeError(
                f"it is past the page's limit of {limits.UPLOAD_PIXELS:,} pixels or {limits.DECODED_BYTES >> 20} MB. "
                "Name it on the command line.",
                name,
            )
        picture = Picture(name, word, stored, self.reading)
        with self._lock:
            self._uploads[number := next(self._numbers)] = (picture, size + len(content))
            while len(self._uploads) > _KEPT_COUNT or sum(size for _, size in self._uploads.values()) > _KEPT_BYTES:
                self._uploads.popitem(last=False)
        return number
