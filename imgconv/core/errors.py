"""The one exception that imgconv raises, and ways to give it context."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class ImgconvError(Exception):
    """Bad usage, a bad kernel or bad steps. The message gives the place, the value and the way out."""

    exit_status = 2


class FileError(ImgconvError):
    """A file cannot be read or written."""

    exit_status = 1


class ExistsError(FileError):
    """A file is in the way of an output."""


@contextmanager
def located(place: str, kind: type[ImgconvError] | None = None) -> Iterator[None]:
    """Put `place` before the message of any error raised inside, and make it a `kind` if one is given."""
    try:
        yield
    except ImgconvError as error:
        message = str(error)
        if place and not message.startswith((f"{place}:", f"{place},")):
            message = f"{place}{', ' if message.startswith(('line ', 'step ')) else ': '}{message}"
        raise (kind or type(error))(message) from error.__cause__


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Hold a function of the API to its promise of raising only `ImgconvError`. The original stays as the cause."""

    @wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            return function(*arguments, **keywords)
        except ImgconvError:
            raise
        except MemoryError as error:
            raise FileError("there is not enough memory for this. Use a smaller image or kernel.") from error
        except OSError as error:
            raise FileError(f"a file could not be read or written: {error.strerror or error}.") from error
        except Exception as error:
            raise ImgconvError(f"these arguments cannot be used ({type(error).__name__}: {error}).") from error

    return guarded


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Name the known words nearest to a wrong one.

    >>> suggest("shrapen", ["blur", "sharpen"])
    'Did you mean sharpen?'
    """
    from difflib import get_close_matches

    nearest = get_close_matches(word[:60], list(known), n=3)
    return f"Did you mean {' or '.join(nearest)}?" if nearest else otherwise


def quoted(text: object) -> str:
    """Quote a user's value for a message, shortened so that the message stays one line."""
    words = str(text)
    return repr(words if len(words) <= 40 else words[:37] + "...")
