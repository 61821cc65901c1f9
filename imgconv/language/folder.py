"""Where the paths in steps start, and which files they may name."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from imgconv.core.errors import ImgconvError, quoted
from imgconv.formats import source


class Folder(NamedTuple):
    """Steps open no file but through `opened`, so steps from a stranger can be held to a few."""

    path: str = ""
    allowed: dict[str, str] | None = None  # from absolute paths to the paths as they were given; None allows all

    @classmethod
    def with_only(cls, paths: Iterable[str]) -> Folder:
        return cls(allowed={os.path.abspath(path): path for path in paths})

    def beside(self, file: str) -> Folder:
        return self._replace(path=os.path.dirname(file))

    def joined(self, name: str) -> str:
        return os.path.join(self.path, os.path.expanduser(name))

    def split(self, spec: str) -> tuple[str, str | None]:
        """Return the path and the part of `FILE#PART`."""
        return source.split_part(self.joined(spec))

    def allows(self, path: str) -> bool:
        return self.allowed is None or os.path.abspath(path) in self.allowed

    def holds(self, path: str) -> bool:
        """Say whether there is such a file. One that is not allowed is as good as absent."""
        return self.allows(path) and os.path.exists(path) and not os.path.isdir(path)

    def opened(self, path: str) -> str:
        """Return the path to open, or refuse it."""
        if not self.allows(path):
            raise ImgconvError(
                f"{quoted(path)} was not given on the command line, so the page cannot use it. "
                "Start imgconv live again, with that file in its steps."
            )
        return path if self.allowed is None else self.allowed[os.path.abspath(path)]


HERE = Folder()
