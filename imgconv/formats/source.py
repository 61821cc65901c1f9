"""The bytes of an input, from a file or a pipe."""

import io
import mmap
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from imgconv.compute.arrays import scratch_file
from imgconv.errors import FileError, ImgconvError

_MAP_FROM = 4 * 2**20  # larger files are mapped, so that only what is used is read
_SPILL_FROM = 128 * 2**20


class _Reader(io.RawIOBase):
    """A file object over mapped bytes, with a position of its own."""

    def __init__(self, data: mmap.mmap) -> None:
        self.view, self.position = memoryview(data), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self.position = offset + (0, self.position, len(self.view))[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        part = self.view[self.position : self.position + len(target)]
        target[: len(part)] = part
        self.position += len(part)
        return len(part)


class Source:
    def __init__(self, name: str, data: bytes | mmap.mmap) -> None:
        self.name, self.data = name, data

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> "Source":
        name = os.fsdecode(path)
        try:
            with open(path, "rb") as file:
                return cls.from_file(name, file)
        except OSError as error:
            raise FileError(f"{name}: cannot be read: {error.strerror}.") from error

    @classmethod
    def from_file(cls, name: str, file: IO[bytes]) -> "Source":
        status = os.fstat(file.fileno()) if isinstance(file, io.BufferedReader) else None
        if status and stat.S_ISREG(status.st_mode) and file.tell() == 0:
            return cls(name, _mapped(file) if status.st_size >= _MAP_FROM else file.read())
        data = file.read(_SPILL_FROM)
        if len(data) < _SPILL_FROM:
            return cls(name, data)
        with scratch_file() as spool:
            while data:
                spool.write(data)
                data = file.read(2**24)
            spool.flush()
            return cls(name, _mapped(spool))

    def stream(self) -> IO[bytes]:
        return io.BytesIO(self.data) if isinstance(self.data, bytes) else io.BufferedReader(_Reader(self.data))

    def require(self, end: int) -> None:
        """Refuse a file that ends before byte `end`. Several codecs would fill the rest with gray."""
        if end > len(self.data):
            raise EOFError(f"it ends at byte {len(self.data):,} of {end:,}")

    @contextmanager
    def decoding(self, kind: str) -> Iterator[None]:
        """Turn whatever a codec raises into an error that names the file."""
        try:
            yield
        except ImgconvError as error:
            place = self.name + (", " if str(error).startswith("line ") else ": ")
            raise FileError(f"{place}{error}") from error.__cause__
        except MemoryError as error:
            raise FileError(f"{self.name}: there is not enough memory to decode it.") from error
        except Exception as error:
            detail = (str(error).strip().splitlines() or [type(error).__name__])[0][:120].rstrip(".")
            raise FileError(f"{self.name}: this {kind} file is cut short or damaged ({detail}).") from error


def _mapped(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
