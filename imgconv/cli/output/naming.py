"""The names of outputs, and whether they may be written."""

import os
import re
from typing import NamedTuple

from imgconv.cli.inputs import STANDARD
from imgconv.cli.output.guard import Guard
from imgconv.core.errors import ExistsError, ImgconvError
from imgconv.export import fitting
from imgconv.export.atomic import Destination
from imgconv.formats import registry
from imgconv.formats.registry import Format

EXISTS = "it exists already. Add --force to replace it, or --skip-existing."


def slug(name: str) -> str:
    """Make a name fit for a file.

    >>> slug("unsharp:2:amount=1.5")
    'unsharp-2-amount-1.5'
    """
    return re.sub(r"[^\w.+-]+", "-", name).strip("-.")[:80] or "filtered"


class Placing(NamedTuple):
    """The options of `command.PLACING`, and the name of what is being done."""

    name: str
    output: str | None = None
    dir: str | None = None
    split: bool = False
    force: bool = False
    skip_existing: bool = False

    def check(self) -> None:
        if self.output and self.dir:
            raise ImgconvError("-o and -d both say where the result goes. Give one of them.")
        if self.force and self.skip_existing:
            raise ImgconvError("--force and --skip-existing contradict each other. Give one of them.")
        if self.output == "" or self.dir == "":
            raise ImgconvError("the output's name is empty. Give a name after -o or -d.")
        if self.output and (os.path.isdir(self.output) or self.output.endswith(os.sep)):
            raise ImgconvError(f"-o {self.output} is a folder. Use -d for folders.")

    def derived(self, path: str, relative: str, content: Format, asked: str | None) -> tuple[str, Format]:
        """Name the output of an input, under `dir` or beside it. `content` is the format that the input really has."""
        if path == STANDARD:
            relative = slug(self.name)
        stem, suffix = os.path.splitext(os.path.join(self.dir, relative) if self.dir else path)
        named = registry.BY_SUFFIX.get(suffix[1:].lower())
        if asked:
            format = registry.writable(asked)
            suffix = "." + asked.strip().lower().lstrip(".")
        elif named and named.depths and (named.module == content.module or (self.dir and not content.has("numbers"))):
            format = named
        else:
            format = fitting.own_format(content.name)
            if not (self.dir and format is content and path != STANDARD):
                suffix = "." + format.suffix
        return stem + ("" if self.dir or self.split else f"-{slug(self.name)}") + suffix, format

    def parts(self, target: str, labels: list[str]) -> list[str]:
        """Name a file for each map that `--split` gives."""
        if not self.split:
            return [target]
        stem, suffix = os.path.splitext(target)
        if labels == [""]:
            return [target if self.output or self.dir else f"{stem}-{slug(self.name)}{suffix}"]
        if all(label.isdecimal() for label in labels):
            start = "" if self.output else f"{slug(self.name)}-"
            labels = [start + label.zfill(len(labels[-1])) for label in labels]
        targets = [f"{stem}-{slug(label)}{suffix}" for label in labels]
        if len(set(targets)) < len(targets):
            raise ImgconvError("two of the kernels would give their files one name. List each kernel once.")
        return targets

    def destination(self, target: str, image: str, guard: Guard) -> Destination | None:
        """Return where to write a file, or None to skip it; raise if it is there and may not be replaced."""
        exists = os.path.isfile(Destination.of(target).path)
        if exists and self.skip_existing:
            return None
        if target == self.output:
            return guard.named(target)._replace(replace=not self.skip_existing)
        destination = guard.derived(target, image, self.force)
        if exists and not self.force:
            raise ExistsError(f"{target}: {EXISTS}")
        return destination
