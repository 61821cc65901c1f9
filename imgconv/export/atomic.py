"""Writing a file so that it is either whole or not there, and an older one stays until then."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import IO, Any, NamedTuple

from imgconv.core.errors import ExistsError, FileError, ImgconvError

unfinished: set[str] = set()  # named temporary files, for a signal handler to remove


class Access(NamedTuple):
    """Who may use a file, at most."""

    mode: int = 0o7777
    group: int | None = None  # the group that the mode's group bits are meant for, if it matters which


class Destination(NamedTuple):
    """A file to write. Its path is resolved once, so that what was checked is what gets written."""

    name: str  # as the user spelled it, for messages
    path: str
    replace: bool = True  # whether it may take the place of an existing file
    access: Access = Access()

    @classmethod
    def of(cls, name: str) -> Destination:
        # Devices and pipes keep their name: /dev/fd/63 resolves to something that cannot be opened.
        special = os.path.exists(name) and not os.path.isfile(name)
        return cls(name, name if special else os.path.realpath(name))


@contextmanager
def writing(name: str) -> Iterator[None]:
    """Turn an error of the operating system into one that names the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot be written: {error.strerror or error}.", name) from error


@contextmanager
def replacing(destination: Destination) -> Iterator[IO[bytes]]:
    """Yield a file that appears at the destination if the block ends well. Devices and FIFOs are written directly."""
    path = destination.path
    with writing(destination.name):
        try:
            old = os.stat(path)
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):
            with open(path, "wb") as file:
                yield file
            return
        if old and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        temporary = os.path.join(os.path.dirname(path), f".imgconv-{os.urandom(6).hex()}.part")
        unfinished.add(temporary)
        try:
            mode = (stat.S_IMODE(old.st_mode) if old else 0o666) & destination.access.mode
            descriptor, named = _create(temporary, mode)
            with open(descriptor, "w+b") as file:
                _set_access(descriptor, destination.access, old)
                yield file
                if not named:
                    file.flush()
                    with suppress(FileExistsError):
                        _link(descriptor, path)
                        return
                    _link(descriptor, temporary)
            if destination.replace:
                os.replace(temporary, path)
            else:
                _add(temporary, destination)
        finally:
            with suppress(OSError):
                os.unlink(temporary)
            unfinished.discard(temporary)


@contextmanager
def into_file(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield a file that the user has opened, and see to it that a full disk shows before the block ends."""
    if isinstance(file, io.TextIOBase) or not hasattr(file, "write"):
        raise ImgconvError(f"the target must be a path, or a file opened with 'wb'; not {type(file).__name__}.")
    buffered: Any = io.BufferedWriter(_Borrowed(file)) if isinstance(file, io.RawIOBase) else nullcontext(file)
    with writing(str(getattr(file, "name", "image"))), buffered as out:
        yield out
        out.flush()


class _Borrowed(io.RawIOBase):
    """An unbuffered file, which may take only part of a write. A buffer over this retries, and never closes it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return self.file.write(data)


def _create(temporary: str, mode: int) -> tuple[int, bool]:
    """Open the temporary file, and say whether it has its name yet. Without one, even SIGKILL leaves nothing."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(os.path.dirname(temporary), os.O_TMPFILE | os.O_RDWR, mode), False
    return os.open(temporary, os.O_CREAT | os.O_EXCL | os.O_RDWR | getattr(os, "O_BINARY", 0), mode), True


def _link(descriptor: int, path: str) -> None:
    """Give a name to a file that has none. It fails if the name is taken."""
    # Given a directory descriptor, which an absolute path ignores, Python calls linkat and follows the link in /proc.
    os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


def _set_access(descriptor: int, access: Access, old: os.stat_result | None) -> None:
    """Give a new file the permissions of the one that it replaces, within `access`."""
    if not hasattr(os, "fchown") or (old is None and access.group is None):
        return
    status = old or os.fstat(descriptor)
    mode = stat.S_IMODE(status.st_mode) & access.mode
    try:
        os.fchown(descriptor, -1, status.st_gid if access.group is None else access.group)
    except OSError:  # the file stays in another group, whose members get no more than anyone else
        mode &= ~0o070 | (mode & 0o007) << 3
    with suppress(OSError):  # some file systems have no permissions
        os.fchmod(descriptor, mode)


def _add(temporary: str, destination: Destination) -> None:
    """Give a finished file its name, unless another file has taken that name in the meantime."""
    try:
        os.link(temporary, destination.path)  # unlike a rename, this fails if the name is taken
    except OSError:
        if not os.path.lexists(destination.path):  # a file system without links, such as a memory card's
            os.rename(temporary, destination.path)
            return
        import filecmp

        # A cluster does a file again if its worker dies before reporting. The same bytes are no conflict.
        if not filecmp.cmp(temporary, destination.path, shallow=False):
            raise ExistsError(
                "it appeared during the work, and was left as it is. Add --force to replace it.", destination.name
            ) from None
