"""The one rule for where a result goes, under which name and in which format, for one input or many."""

import os
import sys
from enum import Enum, auto
from typing import NamedTuple

from imgconv.cli.inputs import Input
from imgconv.cli.output import names
from imgconv.cli.output.guard import Guard
from imgconv.cli.reporter import is_terminal
from imgconv.cli.standard import STANDARD, StandardOutput
from imgconv.core.errors import ExistsError, ImgconvError, Note, located
from imgconv.export import choice, fitting
from imgconv.export.atomic import Destination
from imgconv.export.choice import Saving
from imgconv.formats import registry
from imgconv.formats.registry import Format
from imgconv.image import Image

TABLE = "table"
PRINTED = {
    TABLE: TABLE,
    "latex": "latex",
    "tex": "latex",
    "markdown": "markdown",
    "md": "markdown",
}  # -f takes these too


class Placing(NamedTuple):
    """The options that say where results go."""

    output: str | None = None
    dir: str | None = None
    split: bool = False
    force: bool = False
    skip_existing: bool = False
    top: int | None = None  # list so many of the best scores
    wants_guesses: bool = False  # whether scores are listed even without that, and without labels

    def check(self) -> None:
        if self.output and self.dir:
            raise ImgconvError("-o and -d both say where the result goes. Give one of them.")
        if self.force and self.skip_existing:
            raise ImgconvError("--force and --skip-existing contradict each other. Give one of them.")
        if self.output and (os.path.isdir(self.output) or self.output.endswith(os.sep)):
            raise ImgconvError(f"-o {self.output} is a folder. Use -d for folders.")


class Place(Enum):
    NAMED = auto()  # the file that -o names
    FOLDER = auto()  # under -d
    BESIDE = auto()  # beside the input
    STREAM = auto()  # standard output, as a file's bytes
    SCREEN = auto()  # a view on the terminal
    TABLE = auto()  # the table, whatever takes it
    GUESSES = auto()  # lines in the list of the best scores


class Plan(NamedTuple):
    place: Place
    format: Format | None = None  # None where nothing is encoded
    targets: tuple[Destination | None, ...] = ()  # one for each map under --split; None for one that is skipped
    one_by_one: bool = False  # whether a run of pictures leaves as one
    note: Note | None = None  # why, where the place may come as a surprise


def suffix_of(target: str) -> str:
    """Return a target's suffix. That of standard output is its file's, if that is known and names a format."""
    if target != STANDARD:
        return registry.suffix_of(target)
    suffix = registry.suffix_of(StandardOutput.examine().name or "")
    return suffix if suffix in registry.BY_SUFFIX or suffix in choice.TEXT_SUFFIXES else ""


def printed_as(format: str | None, target: str | None) -> str | None:
    """Return the kind of table that -f asks for, or else the suffix of the target; None for any other format."""
    if format or (target and target != STANDARD):
        return PRINTED.get(format or registry.suffix_of(target or ""))
    return None


def format_of(target: str, image: Image, saving: Saving) -> Format:
    """Choose the format for a target that the user named. Pipes and devices without a suffix are streams."""
    suffix = suffix_of(target)
    if not suffix and (target == STANDARD or (os.path.exists(target) and not os.path.isfile(target))):
        return choice.stream_format(image, saving)
    with located("" if saving.format else "standard output" if target == STANDARD else target):
        return choice.file_format(suffix, image, saving)


class Planner:
    """Plans the outputs of one command. `action` says what is being done, for derived names."""

    def __init__(self, placing: Placing, saving: Saving, action: str, guard: Guard, batch: bool) -> None:
        self.placing, self.saving, self.action, self.guard, self.batch = placing, saving, action, guard, batch
        self.stdout = StandardOutput.examine()

    def plan(self, item: Input) -> Plan:
        place, output = self._place(item), self.placing.output
        if place in (Place.SCREEN, Place.GUESSES):
            return Plan(place)
        if place == Place.TABLE:
            return Plan(place, targets=(self.guard.named(output or STANDARD),))
        if place == Place.STREAM:
            return self.stream(item)
        if output:
            name, format = output, format_of(output, item.result, self.saving)
        else:
            name, format = self._derived(item)
        paths = self._names(name, item)
        targets = tuple(self._destination(path, item) for path in paths)
        note = None
        if place == Place.BESIDE and self.stdout.redirected and not (self.batch or self.placing.split):
            what = "is open for appending" if self.stdout.appends else "is not named like a picture"
            note = Note(f"wrote {paths[0]}, since standard output {what}.", "Use -o - to send it there.")
        return Plan(place, format, targets, note=note)

    def _place(self, item: Input) -> Place:
        """Take the first place that fits. docs/input-output.md has the same list."""
        placing, named = self.placing, item.path != STANDARD
        if self._lists_guesses(item):
            return Place.GUESSES
        if printed_as(self.saving.format, placing.output):
            if self.batch or placing.dir:
                raise ImgconvError("a table is printed, for one input. Use -f txt or -f csv for files.")
            return Place.TABLE
        if placing.output:
            return Place.STREAM if placing.output == STANDARD else Place.NAMED
        if placing.dir:
            return Place.FOLDER
        if self.batch or (placing.split and named):
            return Place.BESIDE
        if self.stdout.redirected:
            return Place.BESIDE if named and self._stdout_is_a_log() and not self.is_text(item) else Place.STREAM
        if self.is_text(item):
            return Place.SCREEN if is_terminal(sys.stdout) else Place.STREAM
        if named:
            return Place.BESIDE
        if is_terminal(sys.stdout):
            return Place.SCREEN
        raise ImgconvError("the result has nowhere to go. Name a file with -o, or use -o - for standard output.")

    def _lists_guesses(self, item: Input) -> bool:
        placing = self.placing
        asks_for_files = placing.output or placing.dir or placing.split or self.saving.format not in (None, TABLE)
        if placing.top and asks_for_files:
            raise ImgconvError("--top prints a list, and -o, -d and -f write all the scores. Give one or the other.")
        if placing.top:
            from imgconv.analysis import guesses

            guesses.check_scores(item.result.layout)
            return True
        if asks_for_files or not item.gives_scores:
            return False
        is_wanted = placing.wants_guesses or bool(item.result.layout.classes)
        return self.batch or (is_wanted and suffix_of(STANDARD) in ("", "txt"))

    def _stdout_is_a_log(self) -> bool:
        """Say whether standard output is a file that was not meant for a picture, as under `find -exec ... > log`."""
        if self.stdout.appends:
            return True
        return self.stdout.name is not None and suffix_of(STANDARD) in ("", "txt")

    def is_text(self, item: Input) -> bool:
        """Say whether the result is numbers to read, and not a picture or an array."""
        if self.saving.format:
            return registry.is_text(registry.writable(self.saving.format))
        return registry.is_text(item.format) or item.gives_scores

    @property
    def streams_runs(self) -> bool:
        """Whether results go to standard output in a format whose pictures can follow each other."""
        placing = self.placing
        streams = placing.output == STANDARD or (self.stdout.redirected and not (placing.output or placing.dir))
        suffix = suffix_of(STANDARD)
        format = registry.BY_SUFFIX.get(self.saving.format or suffix or "png")
        is_one_file = format is not None and format.suffix == suffix == "png"  # as with -o, that is an animation
        return streams and format is not None and format.has("runs") and not is_one_file

    def stream(self, item: Input) -> Plan:
        if self.placing.split:
            raise ImgconvError("--split writes several files. Name them with -o FILE, or give -d DIR.")
        target = self.guard.named(STANDARD)
        return Plan(Place.STREAM, format_of(STANDARD, item.result, self.saving), (target,), self.streams_runs)

    def _derived(self, item: Input) -> tuple[str, Format]:
        """Return the input's name, in its new folder and with its new suffix; and the format."""
        folder, asked = self.placing.dir, self.saving.format
        relative = names.slug(self.action) if item.path == STANDARD else item.relative
        stem, suffix = os.path.splitext(registry.unpacked_name(os.path.join(folder, relative) if folder else item.path))
        if item.part:
            stem += f"-{names.slug(item.part)}"
        if asked:
            return f"{stem}.{asked}", registry.writable(asked)
        content = item.format
        if item.gives_scores and not content.has("numbers"):
            return f"{stem}.txt", registry.BY_NAME["txt"]
        # A folder mirrors its inputs' names, so there a picture takes the format that its suffix names.
        named = registry.BY_SUFFIX.get(suffix[1:].lower())
        if named and named.depths and (named.module == content.module or (folder and not content.has("numbers"))):
            return stem + suffix, named
        format = choice.own_format(content.name)
        keeps_name = folder and format is content and item.path != STANDARD
        return stem + suffix if keeps_name else f"{stem}.{format.suffix}", format

    def _names(self, name: str, item: Input) -> list[str]:
        """Tell the outputs from the input, and under --split from each other."""
        placing = self.placing
        labels = [label for label, _ in fitting.split(item.result)] if placing.split else []
        if len(labels) > 1:
            return names.for_maps(name, labels, "" if placing.output else names.slug(self.action))
        return [name if placing.output or placing.dir else names.with_word(name, self.action)]

    def _destination(self, name: str, item: Input) -> Destination | None:
        """Return where to write a file, or None to skip it; raise if it is there and may not be replaced."""
        placing = self.placing
        if placing.skip_existing and os.path.isfile(Destination.of(name).path):
            return None
        if name == placing.output:
            return self.guard.named(name)._replace(replace=not placing.skip_existing)
        destination = self.guard.derived(name, item.path, placing.force)
        if not placing.force and os.path.isfile(destination.path):
            elsewhere = "folder with -d" if self.batch else "file with -o"
            advice = f"Name another {elsewhere}, or add --force to replace it, or --skip-existing."
            raise ExistsError(f"it exists already. {advice}", name)
        return destination
