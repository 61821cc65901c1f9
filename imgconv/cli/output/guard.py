"""The one place where an output's name becomes a path, and is checked against the inputs."""

import os
import stat
from collections.abc import Iterable

from imgconv.cli.standard import STANDARD
from imgconv.core.errors import FileError
from imgconv.export.atomic import Access, Destination
from imgconv.formats.source import image_and_part


def _regular_file(file: str | int) -> os.stat_result | None:
    try:
        status = os.stat(file)
    except OSError, ValueError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _identity(path: str, standard: int) -> object:
    """Return what tells a regular file from all others, under whichever name or link; None for anything else."""
    status = _regular_file(standard if path == STANDARD else path)
    if status is None or status.st_ino:
        return status and (status.st_dev, status.st_ino)
    # Some network drives on Windows give every file the inode 0.
    return None if path == STANDARD else os.path.normcase(os.path.realpath(path))


def access_of(paths: Iterable[str]) -> Access:
    """Return the access that lets nobody read a result who cannot read all of these inputs."""
    mode, groups = Access().mode, set()
    for status in filter(None, (_regular_file(0 if path == STANDARD else path) for path in paths)):
        if not status.st_mode & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
            groups.add(status.st_gid)
        if not status.st_mode & stat.S_IRGRP or len(groups) > 1:
            mode &= ~stat.S_IRWXG
    return Access(mode, groups.pop() if groups and mode & stat.S_IRWXG else None)


class Guard:
    """Knows the files that a command reads: its images, and `others` such as kernel files."""

    def __init__(self, images: Iterable[str], others: Iterable[str] = ()) -> None:
        self.images = [image_and_part(image)[0] for image in images]
        self.inputs = {_identity(path, standard=0) for path in (*self.images, *others)} - {None}

    def _refuse_input(self, name: str, path: str) -> None:
        if _identity(path, standard=1) in self.inputs:
            raise FileError("this is an input, and inputs are never replaced. Choose another output.", name)

    def named(self, name: str) -> Destination:
        """Check a file that the user named. It replaces an existing one, whose permissions it keeps."""
        if name == STANDARD:
            self._refuse_input("standard output", STANDARD)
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
