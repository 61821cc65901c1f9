"""Matrices in brackets, as JSON, NumPy, PyTorch, MATLAB and C spell them."""

import re
from typing import Any

import numpy as np

from imgconv.core.errors import ImgconvError, located, quoted
from imgconv.core.layout import Array
from imgconv.core.parsers import parse_divisor
from imgconv.formats.text import cells
from imgconv.formats.text.cells import Line

# Such as `K = 1/9 * np.array(`, up to the first bracket.
_OPENING = (
    r"\s*(?:Out\[\d+\]:\s*)?(?:[A-Za-z_][\w .\[\]]{0,60}=\s*)?(?:\(?([-+.\d/ ]{1,40})\)?\s*\*\s*)?"
    r"(?:[A-Za-z_][\w.]*\(\s*)?"
    r"(?=[\[{]\s*(?:$|[-+.\d\[{\]]|(?i:nan|inf|null)))"
)
_CLOSING = r"""\s*(?:,\s*\w+=(?:\([\d, ]*\)|[\w.'"<>:]+)\s*)*\)?\s*(?:\.?/\s*([^\s;]+))?[\s;,]*"""
_PRINT_WIDTH = 75  # at which NumPy wraps a row


def opening(line: str) -> re.Match[str] | None:
    return re.match(_OPENING, line[:400]) if "[" in line[:400] or "{" in line[:400] else None


def parse(lines: list[Line]) -> tuple[Array, float]:
    """Return the numbers, and the divisor that stands before or after them."""
    first = previous = lines[0][0]
    pieces = []
    for number, line in lines:
        pieces += ["\n" * (number - previous), line]
        previous = number
    text = "".join(pieces)
    start, end = opening(lines[0][1]), max(text.rfind("]"), text.rfind("}")) + 1
    assert start
    if end <= start.end():
        raise ImgconvError("a bracket opens here and never closes.", f"line {first}")
    after = re.fullmatch(_CLOSING, " ".join(text[end:].split())[:400])
    with located(f"line {previous}"):
        if not after:
            raise ImgconvError(f"{quoted(text[end:].strip())} follows the last bracket. Only a divisor may, as in / 9.")
        divisor = parse_divisor(after[1] or 1) / parse_divisor((start[1] or "1").replace(" ", ""))
    return nested(text[start.end() : end], first), divisor


def nested(text: str, line: int) -> Array:
    """Read brackets, the first of which is on `line`."""
    open_lists: list[list[Any]] = [[]]
    leaves: list[Line] = []
    parts = re.split(r"([\[\]{}])", text.replace("null", "nan"))
    for index, part in enumerate(parts):
        if index % 2 == 0:
            if 0 < index < len(parts) - 1 and parts[index - 1] in "[{" and parts[index + 1] in "]}":
                leaves.append((line, part))
                open_lists[-1].append(None)
            elif part.strip(" \t\r\n,;"):
                cells.numbers(
                    [(line + part[: -len(part.lstrip(" \t\r\n,;"))].count("\n"), part.replace(",", " ").split())]
                )
                raise ImgconvError(f"{quoted(part.strip())} stands outside the brackets of a row.", f"line {line}")
            line += part.count("\n")
        elif part in "[{":
            open_lists.append([])
            if len(open_lists) > 5:
                raise ImgconvError("brackets nest more than four deep. An image has four axes at most.", f"line {line}")
        elif len(open_lists) == 1:
            raise ImgconvError("a bracket closes that was never opened.", f"line {line}")
        else:
            inner = open_lists.pop()
            open_lists[-1].append(() if inner == [None] else _shape(inner, line))
    if len(open_lists) > 1 or not leaves:
        raise ImgconvError("a bracket is never closed.", f"line {line}")
    shape = open_lists[0][0] if len(open_lists[0]) == 1 else _shape(open_lists[0], line)
    if not shape:
        return _single(*leaves[0])
    rows = [(number, cells.split_loosely(leaf.strip().rstrip(","))) for number, leaf in leaves]
    for number, row in rows:
        if not row or not all(row):
            cells.numbers([(number, row or [""])])
    return cells.table(rows, same_line=leaves[0][0] == leaves[-1][0]).reshape(*shape, -1)


def _shape(inner: list[tuple[int, ...]], line: int) -> tuple[int, ...]:
    if len(set(inner)) != 1:
        raise ImgconvError("the lists that end here are not all of one size.", f"line {line}")
    return (len(inner), *inner[0])


def _single(first: int, body: str) -> Array:
    """Read one pair of brackets: MATLAB's rows, or one row that may be wrapped over lines."""
    lines = [
        (number, line) for number, line in enumerate(body.replace("...\n", " ").split("\n"), first) if line.strip()
    ]
    if ";" not in body and len(lines) > 1:
        counts = {len(cells.split_loosely(line.strip(" ,"))) for _, line in lines}
        cell = len(lines[0][1]) // max(counts) + 4
        listed = all(line.rstrip().endswith(",") for _, line in lines[:-1])
        shortest = _PRINT_WIDTH - cell - len("tensor([") * listed
        wrapped = all(shortest <= len(line) <= _PRINT_WIDTH + 5 for _, line in lines[:-1])
        if wrapped and len(counts) == 1 and not listed:
            raise ImgconvError("these lines could be rows, or one wrapped row. End each row with ';'.", f"line {first}")
        if wrapped or (listed and counts == {1}):
            return np.atleast_2d(cells.run(lines))
    rows = ((number, cells.split_loosely(row)) for number, line in lines for row in line.split(";"))
    return cells.table(rows, same_line=len(lines) == 1)
