"""Writing a file so that it is either whole or not there, and an older one stays until then."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from imgconv.errors import FileError

unfinished: set[str] = set()  # named temporary files, for a signal handler to remove


@contextmanager
def writing(name: str) -> Iterator[None]:
    """Turn an error of the operating system into one that names the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"{name}: cannot be written: {error.strerror or error}.") from error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of `path` if the block ends well. Devices and FIFOs are written directly."""
    with writing(os.fsdecode(path)):
        try:
            old = os.stat(path)
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):
            with open(path, "wb") as file:
                yield file
            return
        target = os.path.realpath(path)
        if old and not os.access(target, os.W_OK):
            raise PermissionError(0, "it is read-only")
        temporary = os.path.join(os.path.dirname(target), f".imgconv-{os.urandom(6).hex()}.part")
        unfinished.add(temporary)
        try:
            descriptor, named = _create(temporary)
            with open(descriptor, "w+b") as file:
                if old and hasattr(os, "fchmod"):
                    with suppress(OSError):  # some file systems have no permissions
                        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
                yield file
                if not named:
                    file.flush()
                    # Given a directory descriptor, which an absolute path ignores, Python calls linkat and follows.
                    os.link(f"/proc/self/fd/{descriptor}", temporary, src_dir_fd=descriptor)
            os.replace(temporary, target)
        finally:
            with suppress(OSError):
                os.unlink(temporary)
            unfinished.discard(temporary)


def _create(temporary: str) -> tuple[int, bool]:
    """Open the temporary file. Where it can go without a name until it is whole, even SIGKILL leaves nothing."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(os.path.dirname(temporary), os.O_TMPFILE | os.O_RDWR, 0o666), False
    return os.open(temporary, os.O_CREAT | os.O_EXCL | os.O_RDWR | getattr(os, "O_BINARY", 0), 0o666), True
