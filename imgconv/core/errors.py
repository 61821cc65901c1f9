"""Errors and notes, as values that each front end words in its own way.

In their texts an option is marked `<--stride>`, with a value `<--padding same>`, and a flag `<--gray=True>`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

_OPTION = r"<--([a-z-]+)(?: ([^<>]+)|=(True))?>"


def as_flags(text: str) -> str:
    """Spell the marked options as the command line does.

    >>> as_flags("Add <--gray=True>, or use <--padding same> or a smaller <--max-pixels>.")
    'Add --gray, or use --padding same or a smaller --max-pixels.'
    """
    return re.sub(_OPTION, lambda found: f"--{found[1]} {found[2]}" if found[2] else f"--{found[1]}", text)


def as_keywords(text: str) -> str:
    """Spell the marked options as Python does.

    >>> as_keywords("Add <--gray=True>, or use <--padding same> or a smaller <--max-pixels>.")
    "Add gray=True, or use padding='same' or a smaller max_pixels."
    """

    def keyword(found: re.Match[str]) -> str:
        name, value = found[1].replace("-", "_"), found[2]
        if value:
            return f"{name}={value if value.isdecimal() else repr(value)}"
        return f"{name}=True" if found[3] else name

    return re.sub(_OPTION, keyword, text)


class ImgconvError(Exception):
    """Bad usage, a bad kernel or bad steps.

    `problem` gives the value and the way out. `places` lead to it from the outside in, such as a file and its line.
    `shell_advice` is a further way out that only the command line has.
    """

    exit_status = 2

    def __init__(self, problem: str, *places: str, shell_advice: str = "") -> None:
        super().__init__(problem, *places)
        self.problem, self.places, self.shell_advice = problem, places, shell_advice

    def _placed(self, words: str) -> str:
        return f"{', '.join(self.places)}: {words}" if self.places else words

    def __str__(self) -> str:
        return self._placed(as_keywords(self.problem))

    def for_shell(self) -> str:
        return self._placed(f"{as_flags(self.problem)} {self.shell_advice}".rstrip())


class FileError(ImgconvError):
    """A file cannot be read or written."""

    exit_status = 1


class ExistsError(FileError):
    """A file is in the way of an output."""


class Note(NamedTuple):
    """Something that the user should know about a result that was written all the same."""

    what: str  # in words that fit every file that it happens to, so that a batch can count them
    advice: str = ""
    exactly: str = ""  # the same with this file's own figures, if it has any

    def __str__(self) -> str:
        return as_keywords(self._words)

    def for_shell(self) -> str:
        return as_flags(self._words)

    def in_general(self) -> Note:
        return self._replace(exactly="")

    @property
    def _words(self) -> str:
        return f"{self.exactly or self.what} {self.advice}".rstrip()


@contextmanager
def located(place: str, kind: type[ImgconvError] | None = None) -> Iterator[None]:
    """Add a place to any error raised inside, and make it a `kind` if one is given."""
    try:
        yield
    except ImgconvError as error:
        places = (place, *error.places) if place and place not in error.places else error.places
        raise (kind or type(error))(error.problem, *places, shell_advice=error.shell_advice) from error.__cause__


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror or error}.", name) from error


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Name the known words nearest to a wrong one.

    >>> suggest("shrapen", ["blur", "sharpen"])
    'Did you mean sharpen?'
    """
    from difflib import get_close_matches

    known = list(known)
    longer = [each for each in known if each.startswith(f"{word}-")]  # as edge-detect is for edge
    nearest = longer[:3] or get_close_matches(word[:60], known, n=3)
    return f"Did you mean {' or '.join(nearest)}?" if nearest else otherwise


def quoted(text: object) -> str:
    """Quote a user's value for a message, shortened so that the message stays one line."""
    words = str(text)
    return repr(words if len(words) <= 40 else words[:37] + "...")
