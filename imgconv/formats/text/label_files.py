"""Files that name a classifier's scores."""

import csv
import json
import re
from collections.abc import Callable
from typing import Any

from imgconv.core.errors import ImgconvError, located
from imgconv.core.words import some_of
from imgconv.formats.source import Source
from imgconv.formats.text import reader
from imgconv.steps.labels import Labels

_NUMBERED = re.compile(r"""["']?(\d+)["']?\s*[:. ]\s*(\S.*)""")  # as in 0 cat, or 0: 'cat',
_LONGEST = 200  # letters that are kept of a label


def read(path: str) -> Labels:
    """Read a label on each line, with or without its number; or JSON, such as a model's config.json."""
    source = Source.from_path(path)
    with located(path):
        text = reader.decoded(source).strip()
        if "\0" in text:
            raise ImgconvError("this is no text. Give a file with a label on each line.")
        try:
            names = _from_json(text) or _from_lines(text)
        except csv.Error as error:
            raise ImgconvError(f"its lines cannot be read ({error}). Write a label on each.") from None
        if not any(names):
            raise ImgconvError("there are no labels in it. Write one on each line.")
    return Labels(tuple(name[:_LONGEST] for name in names), path)


def _from_json(text: str) -> list[str] | None:
    if not re.match(r'\[\s*["\[]|\{\s*"', text):
        return None
    try:
        names = in_record(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise ImgconvError(f"this JSON is damaged ({error}).") from None
    if not names:
        raise ImgconvError('there are no labels in this JSON. Give a list, or an object such as {"0": "cat"}.')
    return names


def in_record(record: Any) -> list[str] | None:
    """Return the labels in a list, in an object by number, or in the configuration of a model; None if it has none."""
    if isinstance(record, dict):
        descriptions = record.get("label_descriptions")
        record = record.get("id2label") or record.get("label_names") or record
        if isinstance(record, list) and isinstance(descriptions, dict):  # timm's names are then only codes
            record = [descriptions.get(str(name), name) for name in record]
    if isinstance(record, dict) and all(type(value) is int for value in record.values()):  # PyTorch's class_to_idx
        record = {str(number): name for name, number in record.items()}
    if isinstance(record, dict) and all(key.isdecimal() for key in record):
        record = _in_order([(int(key), value) for key, value in record.items()])
    if not isinstance(record, list):
        return None
    return [str(each[-1] if isinstance(each, list) and each else each) for each in record]  # Keras has [code, name]


def _from_lines(text: str) -> list[str]:
    if re.match(r"\{\s*\d+\s*:", text):  # a Python dict, as ImageNet's labels are often passed around
        text = text.removeprefix("{").removesuffix("}")
    lines = [line for line in text.splitlines() if line.strip(",;\t ") and not line.startswith(("# ", "```"))]
    for delimiter in "\t;,":
        if names := _from_table(list(csv.reader(map("{}\n".format, lines), delimiter=delimiter)), delimiter):
            return names
    lines = [line.strip().rstrip(",;\t") for line in lines]
    pairs = [list(found.groups()) if (found := _NUMBERED.fullmatch(line)) else [line] for line in lines]
    return [_unquoted(name) for name in _from_table(pairs, "") or lines]


def _from_table(rows: list[list[str]], delimiter: str) -> list[str] | None:
    """Read rows in which one column numbers the labels. What stands above those rows is a title, and a header."""
    for column in range(min(len(rows[-1]), 16) if rows and len(rows[-1]) > 1 else 0):
        numbers = [_number(row[column]) if len(row) > max(column, 1) else None for row in rows]
        start = max((place for place, number in enumerate(numbers, 1) if number is None), default=0)
        found = sorted(number for number in numbers[start:] if number is not None)
        if len(found) >= max(start, 2) and found[0] <= 1 and found == list(range(found[0], found[-1] + 1)):
            wanted = _label_columns(rows[start - 1] if start else [], column)
            cells = [[cell for place, cell in enumerate(row) if wanted(place) and cell.strip()] for row in rows[start:]]
            return _in_order([(number, delimiter.join(own).strip()) for number, own in zip(numbers[start:], cells)])
    return None


def _number(cell: str) -> int | None:
    found = re.fullmatch(r"(\d{1,9})(\.0*)?", cell.strip())
    return int(found[1]) if found else None


def _label_columns(header: list[str], numbers: int) -> Callable[[int], bool]:
    """Without a header that names several columns, the whole rest of a row is its label, commas and all."""
    named = {place: name.strip().lower() for place, name in enumerate(header) if name.strip() and place != numbers}
    if len(named) < 2:
        return lambda place: place != numbers
    likely = [place for place, name in named.items() if re.fullmatch(r"(class|label|category|display)?.?(name)?", name)]
    if len(likely) != 1:
        raise ImgconvError(f"any of the columns {some_of([*named.values()], 4)} could be the labels. Keep one of them.")
    return lambda place: place == likely[0]


def _in_order(numbered: list[tuple[Any, Any]]) -> list[Any]:
    numbered.sort(key=lambda each: each[0])
    for place, (number, _) in enumerate(numbered, min(numbered[0][0], 1) if numbered else 0):
        if number != place:
            raise ImgconvError(f"the labels are numbered, and number {place} is missing. Give one for every score.")
    return [name for _, name in numbered]


def _unquoted(name: str) -> str:
    if len(name) > 1 and name[0] == name[-1] and name[0] in "\"'":
        cells = next(csv.reader([name[:_LONGEST]], quotechar=name[0]))
        return cells[0] if len(cells) == 1 else name
    return name
