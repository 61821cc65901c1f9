"""The bytes of an input, from a file or a pipe.

A user's file is never mapped. Another program could change the pixels under us, or kill us with SIGBUS by cutting it.
"""

import io
import mmap
import os
import stat
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, Protocol

import numpy as np

from imgconv.compute import arrays
from imgconv.core.errors import FileError, ImgconvError, located, reading
from imgconv.core.layout import UINT8, Array

HEAD_BYTES = 4096
_PIECE_BYTES = 2**24


class Bytes(Protocol):
    """Bytes that may still be arriving. Each call gives less than was asked for only at their end."""

    def part(self, start: int, stop: int) -> bytes | memoryview: ...

    def some(self, start: int, least: int) -> bytes | memoryview:
        """Return `least` bytes, and as many more as are to be had cheaply."""


class Source:
    """Bytes that nobody else can change: in memory, or in a temporary file of our own."""

    # Gives the first picture's pixels, if work on those began before its header was read, and went well.
    head_start: Callable[[], Array | None] | None = None

    def __init__(self, name: str, data: bytes | mmap.mmap) -> None:
        self.name, self.size, self._data = name, len(data), data

    @staticmethod
    def from_path(path: str | os.PathLike[str]) -> Source:
        name = os.fsdecode(path)
        with reading(name), open(path, "rb") as file:
            return Source.from_file(name, file)

    @staticmethod
    def from_file(name: str, file: IO[bytes]) -> Source:
        """Take what is left of a file or a pipe."""
        with reading(name):
            status = os.fstat(file.fileno()) if isinstance(file, io.BufferedReader) else None
            if not status or not stat.S_ISREG(status.st_mode) or file.tell():
                return Source(name, collected(_pieces(name, file)))
            if status.st_size > arrays.IN_MEMORY_BYTES:
                return _LargeFile(name, file, status)
            return Source(name, file.read())

    @property
    def data(self) -> bytes | mmap.mmap:
        """All the bytes, for a codec that needs them at once. Other ways to read spare a copy of a large file."""
        return self._data

    @cached_property
    def head(self) -> bytes:
        return bytes(self.part(0, HEAD_BYTES))

    def part(self, start: int, stop: int) -> memoryview:
        """Return these bytes, or as many of them as there are."""
        return memoryview(self._data)[start:stop]

    def some(self, start: int, least: int) -> memoryview:
        return self.part(start, start + max(least, 2**18))

    def stream(self) -> IO[bytes]:
        """Return a file object with a position of its own."""
        return io.BufferedReader(_Stream(self))

    def require(self, end: int) -> None:
        """Refuse a file that ends before byte `end`. Several codecs would fill the rest with gray."""
        if end > self.size:
            raise EOFError(f"it ends at byte {self.size:,} of {end:,}")

    @property
    def in_memory(self) -> bool:
        """Whether `part` is free, or has to read."""
        return True


def split_part(path: str) -> tuple[str, str | None]:
    """Split `FILE#PART`. A file's own name may hold a `#`, and so may the part."""
    cuts = [place for place, character in enumerate(path) if character == "#"]
    if not cuts or os.path.exists(path):
        return path, None
    cut = next((cut for cut in cuts if os.path.isfile(path[:cut])), cuts[-1])
    return path[:cut], path[cut + 1 :]


def image_and_part(name: str) -> tuple[str, str | None]:
    """Split an image's name likewise, but only if the file is there: else it is the whole name that is missing."""
    path, part = split_part(name)
    return (path, part) if part is not None and os.path.isfile(path) else (name, None)


@contextmanager
def decoding(name: str, kind: str) -> Iterator[None]:
    """Turn whatever a codec raises into an error that names the file."""
    with located(name, FileError):
        try:
            yield
        except ImgconvError:
            raise
        except MemoryError as error:
            raise FileError("there is not enough memory to decode it.") from error
        except Exception as error:
            detail = (str(error).strip().splitlines() or [type(error).__name__])[0][:120].rstrip(".")
            raise FileError(f"this {kind} file is cut short or damaged ({detail}).") from error


class _LargeFile(Source):
    """A file too large for memory. It is read part by part, and must stay as it is until we are done."""

    def __init__(self, name: str, file: IO[bytes], status: os.stat_result) -> None:
        self.name, self.size, self._modified = name, status.st_size, status.st_mtime_ns
        self._file, self._lock = io.FileIO(os.dup(file.fileno())), threading.Lock()
        weakref.finalize(self, self._file.close)

    @property
    def in_memory(self) -> bool:
        return False

    @cached_property
    def data(self) -> bytes | mmap.mmap:
        with reading(self.name):
            return collected(_pieces(self.name, self.stream()))

    def part(self, start: int, stop: int) -> memoryview:
        part: Array = np.empty(max(min(stop, self.size) - start, 0), UINT8)
        with reading(self.name), self._lock:
            self._file.seek(start)
            rest = part.data
            while rest and (count := self._file.readinto(rest)):
                rest = rest[count:]
            status = os.fstat(self._file.fileno())
        if rest or (status.st_size, status.st_mtime_ns) != (self.size, self._modified):
            raise FileError("it was changed or cut short while it was being read. Try again.", self.name)
        return part.data.toreadonly()


class _Stream(io.RawIOBase):
    def __init__(self, source: Source) -> None:
        self.source, self.position = source, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self.position = max(offset + (0, self.position, self.source.size)[whence], 0)
        return self.position

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        part = self.source.part(self.position, self.position + min(len(target), _PIECE_BYTES))
        target[: len(part)] = part
        self.position += len(part)
        return len(part)

    def readall(self) -> bytes:
        start, self.position = self.position, self.source.size
        return bytes(self.source.part(start, self.source.size))


def _pieces(name: str, file: IO[bytes]) -> Iterator[bytes]:
    # Only an empty read is the end: an unbuffered pipe gives whatever has arrived.
    while piece := file.read(_PIECE_BYTES):
        if isinstance(piece, str):
            raise ImgconvError("it is open as text. Open it with the mode 'rb'.", name)
        yield piece


def collected(pieces: Iterator[bytes]) -> bytes | mmap.mmap:
    """Join pieces in memory or, if they grow too large for that, in a temporary file."""
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        size += len(piece)
        if size > arrays.IN_MEMORY_BYTES // 2:  # joining takes as much again
            with arrays.scratch_file() as spool:
                spool.writelines(kept)
                kept.clear()
                spool.writelines(pieces)
                spool.flush()
                return mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ)
    return b"".join(kept)
