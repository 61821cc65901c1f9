"""Files that name a classifier's scores."""

import csv
import json
import re
from typing import Any

from imgconv.core.errors import ImgconvError, located
from imgconv.formats.source import Source
from imgconv.formats.text import reader
from imgconv.steps.labels import Labels

_NUMBERED = re.compile(r"""["']?(\d+)["']?\s*[:,;\t ]\s*(\S.*)""")  # as in 0,cat or 0: 'cat',
_LONGEST = 200  # letters that are kept of a label


def read(path: str) -> Labels:
    """Read a label on each line, with or without its number; or JSON, such as a model's config.json."""
    source = Source.from_path(path)
    with located(path):
        text = reader.decoded(source).strip()
        if "\0" in text:
            raise ImgconvError("this is no text. Give a file with a label on each line.")
        names = _from_json(text) or _from_lines(text)
        if not names:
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
    lines = [line.strip().rstrip(",;\t") for line in text.splitlines()]
    lines = [line for line in lines if line.strip(",;\t ") and not line.startswith("# ")]
    found = [_NUMBERED.fullmatch(line) for line in lines]
    start = next((place for place, each in enumerate(found) if each), len(lines))  # what is above that is a title
    numbered = [(int(each[1]), each[2]) for each in found[start:] if each and len(each[1]) < 10]
    numbers = sorted(number for number, _ in numbered)
    counts_up = bool(numbers) and numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[-1] + 1))
    if counts_up and len(numbered) == len(lines) - start > max(start, 1):
        lines = _in_order(numbered)
    return [_unquoted(line) for line in lines]


def _in_order(numbered: list[tuple[int, Any]]) -> list[Any]:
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
