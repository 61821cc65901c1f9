"""The one reader of kernels and matrices in text: comments, settings, blocks and titles.

`cells.py` reads rows of plain cells, and `brackets.py` what programming languages print.
"""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from imgconv.core import parsers
from imgconv.core.errors import ImgconvError, located, quoted
from imgconv.core.layout import Array
from imgconv.core.limits import MAX_TEXT_BYTES
from imgconv.core.parsers import Share, parse_divisor
from imgconv.core.words import TYPOGRAPHY, parse_number
from imgconv.formats.registry import UTF_16
from imgconv.formats.source import Source
from imgconv.formats.text import brackets, cells, labels
from imgconv.formats.text.cells import Line

# A spreadsheet writes #N/A, #DIV/0! or ### for a bad cell; that is no comment.
_COMMENT = r"(?<![,;\t\"])#(?!N/?[AV]\b|[A-Z/0]+[!?])|(?<=[,;\t])# |(?:^|\s)//|^\s*%"
_SECTION = r'(?i)[\s"]*#\s*(channel|frame)(?:\s+(.*))?'
_SETTING = (
    r'(?i)[\s",;]*(divisor|offset|(?:combine|kernel|anchor|border|channels|linear)(?="?\s*:))'
    r'"?\s*[:=,;\s][\s",;]*(.*?)[\s",;]*'
)
_SIZE = r"\s*(\d{1,9})(?:\s*[xX*]\s*(\d{1,9}))?(?:\+(\d{1,9})\+(\d{1,9}))?\s*:(?=\s*($|[-+.\d]))"
_UNUSED = r'-(?![^\s,;"|])(?<![^\s,;:"|]-)'
_YES_OR_NO = {"yes": True, "true": True, "on": True, "1": True, "no": False, "false": False, "off": False, "0": False}
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "divisor": parse_divisor,
    "offset": parsers.parse_offset,
    "anchor": parsers.parse_position,
    "border": parsers.parse_border,
    "channels": parsers.parse_channels,
    "combine": parsers.parse_combine,
    "linear": lambda word: _YES_OR_NO[word.lower()],
}
_MISSING = {"na", "n/a", "null", "none", "?", "-"}


class Block(NamedTuple):
    """One matrix, with what the text says about it."""

    values: Array
    line: int
    frame: int = 0
    name: str = ""
    divisor: float = 1
    offset: float | Share = 0
    anchor: tuple[int, int] | None = None
    border: str | None = None
    channels: tuple[str, ...] | None = None
    linear: bool = False
    bare: bool = False  # a single run of numbers, with nothing to show its shape


class Document(NamedTuple):
    blocks: list[Block]
    combine: str | None = None


def refuse_utf_16(source: Source) -> None:
    if re.match(UTF_16, source.head):
        raise ImgconvError(
            'it is UTF-16 text, and imgconv reads UTF-8. Save it as UTF-8: in Excel choose "CSV UTF-8", and in '
            "Notepad the encoding UTF-8."
        )


def decoded(source: Source) -> str:
    refuse_utf_16(source)
    if source.head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"%", b"<") or source.head.startswith(
        b"#?"
    ):  # some begin as text
        from imgconv.formats.unreadable import refuse_if_known

        refuse_if_known(source.head)
    if source.size > MAX_TEXT_BYTES:
        raise ImgconvError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB of text. Save the numbers as .npy.")
    return str(source.data, "utf-8-sig", "replace")


def parse(text: str, inline: bool = False, vips: bool = False, weights: bool = False) -> Document:
    """Read text from a file or, with `inline`, from the command line. `vips` says that a size line comes first.

    Among `weights`, a lone `-` is an unused cell, as in ImageMagick.

    >>> parse("1 2 1; 2 4 2 / 12", inline=True).blocks[0].divisor
    12.0
    """
    if not text.isascii():
        text = text.translate(TYPOGRAPHY)
    if "```" in text:  # copied from Markdown
        text = re.sub(r"(?m)^[ \t]*```\w*", "", text)
    if found := re.match(r'((?:\s|(?:#|//).*)*+)\{\s*"', text):
        return Document([_from_json("\n" * found[1].count("\n") + text[found.end(1) :])])
    sections: list[tuple[list[Line], dict[str, Any]]] = [([], {})]
    frame, combine = 0, None
    for number, line in enumerate(re.split(r"\r\n?|\n", text) if "\r" in text else text.split("\n"), 1):
        lines, settings = sections[-1]
        if "#" in line or "%" in line or "//" in line:
            if found := re.fullmatch(_SECTION, line):
                if found[1].lower() == "frame":
                    frame += 1
                if lines:
                    sections.append(([], {}))
                continue
            line = re.split(_COMMENT, line, maxsplit=1)[0] if line.lstrip()[:2] != '"#' or "!" in line else ""
        start = line.lstrip(' \t",;|')[:1]
        if start.isalpha() and (found := re.fullmatch(_SETTING, line[:400])) and _is_setting(found):
            name, value = found[1].lower(), found[2]
            if name == "kernel":
                if lines:
                    sections.append(([], {}))
                sections[-1][1]["name"] = value
                continue
            with located(f"line {number}"):
                if name in settings:
                    raise ImgconvError(f"a second {name}. Keep one.")
                valid = _valid(name, value)
            if name == "combine":
                combine = valid
            else:
                settings[name] = valid
        elif start.strip() and not (start in "-=:" and re.fullmatch(r"[\s|:]*(?:[-=]{3}[-=\s|:+]*)", line)):
            lines.append((number, line))
            settings["frame"] = frame
    blocks = [
        _block(lines, settings, inline, vips, weights)
        for lines, settings in sections
        if not _only_titles(lines, sections)
    ]
    if not blocks:
        raise ImgconvError("there are no numbers in it. Write one row of numbers on each line.")
    return Document(blocks, combine)


def _only_titles(lines: list[Line], sections: list[Any]) -> bool:
    return not lines or (len(sections) > 1 and all(_is_title(line, math.inf) for _, line in lines))


def _is_setting(found: re.Match[str]) -> bool:
    """Tell `offset: 5` from a title such as `Offset filter`, and `linear: yes` from `Linear: a ramp`."""
    if found[1].lower() == "linear":
        return found[2].lower() in _YES_OR_NO
    return bool(re.search("[:=]", found[0]) or re.match(r"[-+.\d]", found[2]))


def _valid(name: str, value: Any) -> Any:
    try:
        return _PARSERS[name](value)
    except ImgconvError as error:
        raise ImgconvError(f"{name}: {error.problem}") from None


def _from_json(text: str) -> Block:
    import json

    try:
        record = {key.lower(): value for key, value in json.loads(text).items()}
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError):
            place = f"line {error.lineno}, column {error.colno}"
            raise ImgconvError(f"this is not valid JSON ({error.msg}).", place) from None
        raise ImgconvError("this is not valid JSON (it is too large).") from None
    key = next((key for key in ("weights", "kernel", "matrix") if isinstance(record.get(key), list)), None)
    if key is None:
        raise ImgconvError('this JSON has no list under "weights". Write {"weights": [[1, 2], [3, 4]]}.')
    for unknown in record.keys() & {"scale", "bias", "factor", "div", "normalize"}:
        raise ImgconvError(f'{quoted(unknown)} is not understood. Give "divisor" and "offset".')
    start = re.search(rf'(?i)"{key}"\s*:\s*', text)
    if start is None:
        raise ImgconvError(f"write the key {key} without escapes.")
    body = text[start.end() : json.JSONDecoder().raw_decode(text, start.end())[1]]
    values = brackets.nested(body, text.count("\n", 0, start.end()) + 1)
    settings = {name: _valid(name, record[name]) for name in ("divisor", "offset") if record.get(name) is not None}
    return Block(values, 1, linear=record.get("linear") is True, **settings)


def _tokens(line: str) -> list[str]:
    return [token for token in re.split(r'[\s,;"|]+', line) if token]


def _is_title(line: str, width: float) -> bool:
    """Tell words above the numbers from a first row with a bad cell, which must not be dropped."""
    tokens = _tokens(line[:2000])
    words = [token for token in tokens if parse_number(token) is None]
    numbers = len(tokens) - len(words)
    if not words or any(word.lower() in _MISSING - {"-"} or word[0] == "#" for word in words):
        return False
    if not numbers:
        return any(word.lstrip("([{<*'")[:1].isalpha() for word in words)
    if not any(re.search(r"[^\W\d_]{3}", word) for word in words):
        return False
    sized = re.match(r'[\s"]*\d+ ?[x*] ?\d', line)
    return len(words) > numbers or (len(tokens) != width and numbers < width and bool(tokens[0] == words[0] or sized))


def _block(lines: list[Line], settings: dict[str, Any], inline: bool, vips: bool, weights: bool) -> Block:
    width, skipped = len(_tokens(lines[-1][1][:20000])), 0
    has_unused = weights and any(re.search(_UNUSED, line) for _, line in lines[-2:])  # then a dash is a cell, no word
    while not inline and skipped < len(lines) - 1:
        line = lines[skipped][1]
        if brackets.opening(line) or re.match(_SIZE, line):
            break
        if rows := labels.without_labels(lines, skipped):
            lines, skipped = rows, 0
            break
        if not _is_title(re.sub(_UNUSED, "0", line) if has_unused else line, width):
            break
        skipped += 1
    lines = lines[skipped:]
    (first, head), (last, tail) = lines[0], lines[-1]
    extra: dict[str, Any] = {}
    if brackets.opening(head):
        values, extra["divisor"] = brackets.parse(lines)
    else:
        if found := re.search(r"(?:^|[\s;])/\s*([^\s;/]+)[\s;]*$", tail[-200:]):
            with located(f"line {last}"):
                extra["divisor"] = parse_divisor(found[1])
            lines[-1] = (last, tail[: len(tail) - len(found[0])])
        values = _sized(_without_dashes(lines, inline) if weights else lines, extra, inline, vips)
    if extra.get("divisor", 1) != 1:
        extra["divisor"] *= settings.get("divisor", 1)
    else:
        extra.pop("divisor", None)
    return Block(values, first, **settings | extra)


def _without_dashes(lines: list[Line], inline: bool) -> list[Line]:
    """Write 0 for each unused cell, unless the dashes could as well be minus signs that stand apart."""
    marked = next(((number, line) for number, line in lines if "-" in line and re.search(_UNUSED, line)), None)
    if marked is None:
        return lines
    if not re.match(_SIZE, lines[0][1]):  # a stated size leaves only one reading
        try:
            cells.rows([(number, re.sub(r"- +(?=[.\d])", "-", line)) for number, line in lines], inline)
        except ImgconvError:
            pass
        else:
            raise ImgconvError(
                "a lone '-' could be an unused cell or a minus sign. Write 0, or join the sign to its number.",
                f"line {marked[0]}",
            )
    return [(number, re.sub(_UNUSED, "0", line)) for number, line in lines]


def _sized(lines: list[Line], extra: dict[str, Any], inline: bool, vips: bool) -> Array:
    """Read rows, under a size in ImageMagick's or libvips's manner if there is one."""
    first, head = lines[0]
    if found := re.match(_SIZE, head):
        width, height = int(found[1]), int(found[2] or found[1])
        lines[0] = (first, head[found.end() :])
        run = cells.run(lines)
        if run.size != width * height or not run.size:
            raise ImgconvError(f"{width}x{height} needs {width * height} numbers, not {run.size}.", f"line {first}")
        if found[3]:
            extra["anchor"] = (int(found[3]), int(found[4]))
        return run.reshape(height, width)
    header = [parse_number(token) for token in _tokens(head[:200])]
    if not inline and 2 <= len(header) <= 4 and None not in header and len(lines) > 1:
        fits = header[:2] == [len(_tokens(lines[1][1])), len(lines) - 1]
        if vips and not fits and len(header) != len(_tokens(lines[1][1])):
            raise ImgconvError(f"the size {quoted(head.strip())} does not match the rows under it.", f"line {first}")
        if fits and (vips or len(header) != header[0]) and not re.search("[,;]", head):
            with located(f"line {first}"):
                extra |= {name: _valid(name, value) for name, value in zip(("divisor", "offset"), header[2:])}
            return cells.rows(lines[1:], inline)
    values = cells.rows(lines, inline)
    extra["bare"] = len(values) == 1 and ";" not in head
    return values
