"""How names and numbers are spelled, coming in and going out."""

import math
import re
from collections.abc import Sequence

# Word processors and web pages put these where a minus sign or a space was typed.
TYPOGRAPHY = str.maketrans(
    dict.fromkeys("−–—‐‑‒－", "-")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")
    | dict.fromkeys("“”„‘’", '"')
    | dict.fromkeys("\ufeff\u200b\u200e\u200f", "")
    | {"⁄": "/", "×": "*"}
    | dict(zip("０１２３４５６７８９．，；＋／\u3000", "0123456789.,;+/ "))  # as East Asian keyboards type them
)


def canonical(name: str) -> str:
    """Spell a name the one way in which names are compared.

    >>> canonical("Edge_Detect")
    'edge-detect'
    """
    return name.strip().lower().replace("_", "-")


def parse_number(text: str) -> float | None:
    """Read a decimal or a fraction; None if the text is neither.

    >>> parse_number("-1/4"), parse_number("1_0")
    (-0.25, None)
    """
    top, slash, bottom = text.partition("/")
    if "_" in text:  # float() would read 1_0 as ten
        return None
    try:
        return float(top) / float(bottom) if slash else float(top)
    except ValueError, ZeroDivisionError:
        return None


def exact(value: float) -> str:
    """Write a number so that it reads back the same, whole numbers without `.0`."""
    return str(value + 0).removesuffix(".0")


def brief(value: float, digits: int = 4) -> str:
    """Write a number for people: whole numbers in full, others to a few digits.

    >>> brief(65535.0), brief(1 / 3), brief(12345.678)
    ('65535', '0.3333', '12345.7')
    """
    if math.isfinite(value) and 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value + 0:.{digits}g}"


def plus(number: float) -> str:
    """Spell an offset as it follows a sum; 0 as nothing."""
    return f" {'-' if number < 0 else '+'} {brief(abs(number), 6)}" if number else ""


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, in the plural where needed."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: list[str], most: int) -> str:
    """List names, and count those that would make the list too long.

    >>> some_of(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def spoken_list(names: Sequence[str]) -> str:
    """List each name once, as in a sentence. A very long list ends in a count.

    >>> spoken_list(["EXIF", "XMP", "EXIF", "IPTC"])
    'EXIF, XMP and IPTC'
    """
    *others, last = distinct = list(dict.fromkeys(names))
    if len(distinct) > 20:
        return some_of(distinct, 20)
    return f"{', '.join(others)} and {last}" if others else last


def printable(text: str) -> str:
    """Escape control characters and undecodable bytes, so that a file's name cannot steer a terminal."""
    return re.sub(r"[^ -~]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], text)
