"""The one place where an output's name becomes a path, and is checked against the inputs."""

import os
import stat
from collections.abc import Iterable

from imgconv.cli.inputs import STANDARD
from imgconv.core.errors import FileError
from imgconv.export.atomic import Access, Destination


def _regular_file(file: str | int) -> os.stat_result | None:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _inputs(paths: Iterable[str]) -> list[os.stat_result]:
    statuses = (_regular_file(0 if path == STANDARD else path) for path in paths)
    return [status for status in statuses if status]


def access_of(paths: Iterable[str]) -> Access:
    """Return the access that lets nobody read a result who cannot read all of these inputs."""
    mode, groups = Access().mode, set()
    for status in _inputs(paths):
        if not status.st_mode & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
            groups.add(status.st_gid)
        if not status.st_mode & stat.S_IRGRP or len(groups) > 1:
            mode &= ~stat.S_IRWXG
    return Access(mode, groups.pop() if groups and mode & stat.S_IRWXG else None)


class Guard:
    """Knows the files that a command reads: its images, and `others` such as kernel files."""

    def __init__(self, images: Iterable[str], others: Iterable[str] = ()) -> None:
        self.images = list(images)
        # The device and the inode tell a file from all others, under whichever name or link.
        self.inputs = {(status.st_dev, status.st_ino) for status in _inputs([*self.images, *others])}

    def _refuse_input(self, name: str, file: str | int) -> None:
        status = _regular_file(file)
        if status and (status.st_dev, status.st_ino) in self.inputs:
            raise FileError(f"{name}: this is an input, and inputs are never replaced. Choose another output.")

    def named(self, name: str) -> Destination:
        """Check a file that the user named. It replaces an existing one, whose permissions it keeps."""
        if name == STANDARD:
            self._refuse_input("standard output", 1)
            return Destination(STANDARD, STANDARD)
        destination = Destination.of(name)
        self._refuse_input(name, destination.path)
        if os.path.exists(destination.path):
            return destination
        return destination._replace(access=access_of(self.images))

    def derived(self, name: str, image: str, force: bool) -> Destination:
        """Check a file whose name was derived from that of an image."""
        destination = Destination.of(name)
        self._refuse_input(name, destination.path)
        return destination._replace(replace=force, access=access_of([image]))
