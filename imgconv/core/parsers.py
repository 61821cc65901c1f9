"""Parsers of the values that options and kernel files take.

Each takes what a user typed or a Python value. This module loads no NumPy, since `--help` reads it.
"""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, get_args

from imgconv.core import choices
from imgconv.core.errors import ImgconvError, quoted, suggest
from imgconv.core.words import TYPOGRAPHY, canonical, exact, parse_number

NEGATIVE = re.compile(r"-(\.?\d|[\s,;])")  # an argument that starts like this is a value, never an option


class Share(NamedTuple):
    """A share of white."""

    fraction: float

    def __repr__(self) -> str:
        return f"{exact(round(self.fraction * 100, 12))}%"


class Region(NamedTuple):
    width: int
    height: int
    x: int
    y: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}{self.x:+}{self.y:+}"


class Choice:
    """A parser of the words of a type in `choices`. Anything else goes to `otherwise`, if there is such a parser."""

    def __init__(
        self, words: Any, otherwise: Callable[[Any], Any] | None = None, aliases: Mapping[str, str] | None = None
    ) -> None:
        self.words: tuple[str, ...] = get_args(words.__value__)
        self.meanings = {**{word: word for word in self.words}, **(aliases or {})}
        self.otherwise = otherwise

    def __call__(self, value: Any) -> Any:
        word = canonical(str(value))
        if word in self.meanings:
            return self.meanings[word]
        if self.otherwise is None:
            problem = f"{quoted(value)} is not known. {suggest(word, self.words)}".rstrip()
            raise ImgconvError(f"{problem} Choose from {', '.join(self.words)}.")
        try:
            return self.otherwise(value)
        except ImgconvError as error:
            raise ImgconvError(f"{error.problem} Or choose from {', '.join(self.words)}.") from None


parse_border, parse_combine = Choice(choices.Border), Choice(choices.Combine)


def parse_flag(value: Any) -> bool:
    """Take only truth values: to Python, "false" is true."""
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise ImgconvError(f"{value!r:.40} is neither True nor False.")
    return bool(value)


def parse_name(value: Any) -> str:
    return canonical(str(value)).lstrip(".")


def parse_finite(value: Any) -> float:
    if isinstance(value, str):
        number = parse_number(value.translate(TYPOGRAPHY).replace(",", "."))
    else:
        number = float(value) if hasattr(value, "__float__") and not getattr(value, "ndim", 0) else None
    if number is None or not math.isfinite(number):
        raise ImgconvError(f"{quoted(value)} is not a number. Write one like 2, -0.5 or 1/9.")
    return number


def parse_divisor(value: Any) -> float:
    divisor = parse_finite(value)
    if not divisor:
        raise ImgconvError("the divisor is 0, and nothing can be divided by 0. Use 1 to leave the sums as they are.")
    return divisor


def parse_offset(value: Any) -> float | Share:
    if isinstance(value, str) and value.strip().endswith("%"):
        return Share(parse_finite(value.strip()[:-1]) / 100)
    return value if isinstance(value, Share) else parse_finite(value)


def whole(least: int, most: float = 2**31) -> Callable[[Any], int]:
    """Make a parser of whole numbers in a range."""

    def parse(value: Any) -> int:
        if type(value) is int and least <= value <= most:
            return value
        number = parse_number(str(value))
        if number is None or not number.is_integer() or not least <= number <= most:
            bounded = most < 2**31 or (number or 0) > most
            wanted = f"from {least} to {most:.0f}" if bounded else f"of {least} or more"
            raise ImgconvError(f"{quoted(value)} is not a whole number {wanted}.")
        return int(number)

    return parse


def _parts(value: Any, separators: str) -> list[Any]:
    return list(value) if isinstance(value, tuple | list) else re.split(separators, str(value))


def size(least: int) -> Callable[[Any], tuple[int, int]]:
    """Make a parser of `N` or `WIDTHxHEIGHT`, which gives `(width, height)`."""

    def parse(value: Any) -> tuple[int, int]:
        if type(value) is int and least <= value < 2**31:  # the usual case in Python, where a call takes microseconds
            return value, value
        parts = _parts(value, "[xX×]")
        if len(parts) not in (1, 2) or any(parse_number(str(part)) is None for part in parts):
            raise ImgconvError(f"{quoted(value)} is not a size. Write N or WIDTHxHEIGHT, such as 2 or 3x2.")
        return whole(least)(parts[0]), whole(least)(parts[-1])

    return parse


def parse_shape(value: Any) -> tuple[int, ...]:
    """Read `WIDTHxHEIGHTxCHANNELS`, or a size."""
    parts = _parts(value, "[xX×]")
    return (*size(1)(parts[:2]), whole(1, 65535)(parts[2])) if len(parts) == 3 else size(1)(value)


def parse_position(value: Any) -> tuple[int, int]:
    parts = _parts(value, ",")
    if len(parts) != 2:
        raise ImgconvError(f"{quoted(value)} is not a position. Write X,Y, counted from 0 at the top left.")
    return whole(0)(parts[0]), whole(0)(parts[1])


def parse_region(value: Any) -> Region:
    """Read `WIDTHxHEIGHT+X+Y`. X and Y may be negative, and are 0 if both are left out.

    >>> parse_region("200x100-5+80")
    Region(width=200, height=100, x=-5, y=80)
    """
    written = re.sub(r"\s*([-+*x])\s*", r"\1", str(value).translate(TYPOGRAPHY).lower().strip()).replace("+-", "-")
    found = re.fullmatch(r"(\d+(?:[*x]\d+)?)(?:([-+]\d{1,10})([-+]\d{1,10}))?", written)
    if not isinstance(value, str) or not found or found[0].isdecimal():
        raise ImgconvError(f"{quoted(value)} is not a region. Write WIDTHxHEIGHT+X+Y, such as 200x200+340+80.")
    return Region(*size(1)(found[1].replace("*", "x")), int(found[2] or 0), int(found[3] or 0))


def parse_channels(value: Any) -> tuple[str, ...]:
    """Read `rg`, `red,green` or `0,1`. Which channels those are depends on the image."""
    parts = [canonical(str(part)) for part in _parts(value, r"[,\s]+") if part != ""]
    names = tuple(name for part in parts for name in (part if re.fullmatch("[rgbacmyk]+", part) else [part]))
    if not names:
        raise ImgconvError("no channel is named. Write letters such as rg, or numbers such as 0,1.")
    return names
