"""What the system tells about standard output."""

import os
import stat
import sys
from contextlib import suppress
from typing import NamedTuple

STANDARD = "-"  # in place of a file's name: standard input or output


class StandardOutput(NamedTuple):
    redirected: bool = False  # to a pipe or a file that messages do not also go to
    name: str | None = None  # of that file, where the system tells it
    appends: bool = False

    @classmethod
    def examine(cls) -> StandardOutput:
        try:
            status = os.fstat(1)
        except OSError:
            return cls()
        if stat.S_IFMT(status.st_mode) not in (stat.S_IFIFO, stat.S_IFREG, stat.S_IFSOCK) or _takes_messages(status):
            return cls()
        if not stat.S_ISREG(status.st_mode) or sys.platform == "win32":
            return cls(redirected=True)
        import fcntl

        return cls(True, _name_of(status), appends=bool(fcntl.fcntl(1, fcntl.F_GETFL) & os.O_APPEND))


def _takes_messages(status: os.stat_result) -> bool:
    try:
        return bool(status.st_ino) and os.path.samestat(status, os.fstat(2))  # on Windows every pipe has the inode 0
    except OSError:
        return False


def _name_of(status: os.stat_result) -> str | None:
    with suppress(OSError):
        if sys.platform == "darwin":
            import fcntl

            name = os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
        else:
            name = os.readlink("/proc/self/fd/1")
        if os.path.samestat(status, os.stat(name)):  # a temporary file may have lost its name
            return name
    return None
