"""Finding the pictures in folders."""

import os
from collections.abc import Callable, Iterator

from imgconv.core.errors import FileError
from imgconv.formats import registry


def _is_picture(name: str) -> bool:
    format = registry.BY_SUFFIX.get(registry.suffix_of(registry.unpacked_name(name)))
    return format is not None and not format.has("numbers")


def pictures(
    top: str, recursive: bool, output: str | None, failed: Callable[[FileError], None]
) -> Iterator[tuple[str, str]]:
    """Yield each picture's path, and its path below `top`. Hidden names and the `output` folder are passed over."""
    left_out = output and os.path.realpath(output)
    pending: list[tuple[str, frozenset[str]]] = [("", frozenset())]
    while pending:
        relative, above = pending.pop()
        folder = os.path.join(top, relative)
        real = os.path.realpath(folder)
        if real in above or (relative and real == left_out):  # a link back up would never end
            continue
        try:
            with os.scandir(folder) as listing:
                entries = sorted((entry for entry in listing if not entry.name.startswith(".")), key=lambda e: e.name)
        except OSError as error:
            failed(FileError(f"cannot be read: {error.strerror}.", folder))
            continue
        inner = []
        for entry in entries:
            if os.path.isdir(entry.path):
                inner.append((os.path.join(relative, entry.name), above | {real}))
            elif _is_picture(entry.name) and (os.path.isfile(entry.path) or not os.path.exists(entry.path)):
                yield entry.path, os.path.join(relative, entry.name)
        if recursive:
            pending += reversed(inner)
