"""What a command is, and the options that commands share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from imgconv.core.parsers import whole
from imgconv.language import options
from imgconv.language.options import Option


class Argument(NamedTuple):
    name: str
    help: str
    number: str = "1"  # or "?" for an optional one, "*" for any number
    complete: Callable[[str], list[str]] | None = None


class Command(NamedTuple):
    """`run` takes the arguments and the options that were given, as typed, and returns the exit status."""

    summary: str
    examples: str
    arguments: tuple[Argument, ...]
    options: Mapping[str, tuple[Option, ...]]  # by heading
    run: Callable[[dict[str, Any]], int]


def picked(group: Iterable[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    return {option.name: given[option.name] for option in group if option.name in given}


def valid(group: tuple[Option, ...], given: Mapping[str, Any]) -> dict[str, Any]:
    return options.validate(group, picked(group, given))


def complete_kernel(start: str) -> list[str]:
    """Offer names and families. Where none fits, the shell offers files."""
    from imgconv.language import catalog, families

    done, comma, last = start.rpartition(",")
    names = [*catalog.built_in(), *catalog.users_own(), *(each.example for each in families.FAMILIES.values())]
    return [done + comma + name for name in sorted(names) if name.startswith(last.lower())]


IMAGE = Argument("image", "A picture, a .npy array or a text matrix. Default: standard input.", "?")
IMAGES = Argument("images", "Pictures, .npy arrays, text matrices or folders. Default: standard input.", "*")
STEPS = Argument("steps", "Steps joined by |, in quotes; or @FILE with one step on each line.")

READING = (options.GRAY, options.FRAMES, options.MAX_PIXELS)
OUTPUT = Option("output", "Write here; - is standard output.", "FILE", str, short="-o")
REPORTING = (
    Option("quiet", "Say nothing but errors.", short="-q"),
    Option("color", "auto (default), always or never.", choices=("auto", "always", "never")),
)
PLACING = (
    OUTPUT,
    Option("dir", "Write into this folder, under the inputs' names.", "DIR", str, short="-d"),
    Option("split", "Write a file for each kernel, not one sheet."),
    Option("force", "Replace existing files. Inputs are never replaced."),
    Option("skip_existing", "Leave existing files as they are, and go on."),
)
BATCH = (
    Option("recursive", "Descend into folders.", short="-r"),
    Option("jobs", "How many cores to use. Default: all.", "N", whole(1, 4096), short="-j"),
    Option("cluster", "Send the files to this Dask scheduler.", "ADDRESS", str),
)
FILTERING = {"Input": READING, "Output": (*PLACING, *options.SAVE, *REPORTING), "Batches": BATCH}
