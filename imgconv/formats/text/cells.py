"""Rows of plain cells, as people type them and spreadsheets save them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

from imgconv.core.errors import ImgconvError, quoted
from imgconv.core.layout import Array
from imgconv.core.words import counted, parse_number

type Line = tuple[int, str]
type Row = tuple[int, list[str]]

_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"  # digits in threes, around a thousands mark
_BATCH = 2**16
_LARGE = 10_000  # characters


def split_loosely(line: str) -> list[str]:
    """Split at commas and at spaces. Only two commas in a row leave an empty cell."""
    if "," not in line:
        return line.split()
    return [word for cell in line.split(",") for word in cell.split() or [""]]


def _bad_cell(number: int, column: int, cell: str) -> ImgconvError:
    place = f"line {number}, column {column}"
    if not cell:
        return ImgconvError("the cell is empty. Write 0 if that is what it means.", place)
    if cell in ("...", "…"):
        return ImgconvError("'...' stands for numbers that were left out. Save the whole array.", place)
    hint = "Save the file as UTF-8." if "\ufffd" in cell else "Write one like 2, -0.5 or 1/9; start a remark with #."
    return ImgconvError(f"{quoted(cell)} is not a number. {hint}", place)


def numbers(rows: list[Row]) -> Array:
    """Convert the cells of some rows, end to end."""
    cells = [cell for _, row in rows for cell in row]
    try:
        if "_" not in "".join(cells):
            return np.array(cells, float)
    except ValueError:
        pass
    values = []
    for number, row in rows:
        for column, cell in enumerate(row, 1):
            values.append(parse_number(cell))
            if values[-1] is None:
                raise _bad_cell(number, column, cell)
    return np.array(values, float)


def _filled(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if cell]


def table(rows: Iterable[Row], same_line: bool = False) -> Array:
    """Make a matrix of rows. Columns that are empty in every row are left out; any other gap is an error."""
    parts: list[Array] = []
    batch: list[Row] = []
    first, columns, count, dense = 0, [], 0, True
    for number, row in rows:
        if not any(row):
            continue
        count += 1
        if count == 1:
            first, columns = number, _filled(row)
            dense = columns[-1] == len(columns) - 1
        if not (dense and len(row) == len(columns) and all(row)):
            filled = _filled(row)
            if filled != columns:
                numbers([*batch, (number, [cell or "0" for cell in row])])  # a bad cell is the likelier cause
                raise _mismatch((first, columns), (number, filled), count if same_line else 0, len(row))
            if not dense and None in map(parse_number, filter(None, row)):
                numbers([(number, [cell or "0" for cell in row])])
            row = [row[column] for column in columns]
        batch.append((number, row))
        if len(batch) * len(columns) >= _BATCH:
            parts.append(numbers(batch))
            batch = []
    if not count:
        raise ImgconvError("there are no numbers in it. Write one row of numbers on each line.")
    if count == 1 and columns[-1] - columns[0] >= len(columns):
        raise _bad_cell(first, next(n for n in range(columns[0], columns[-1]) if n not in columns) + 1, "")
    return np.concatenate([*parts, numbers(batch)]).reshape(count, -1)


def _mismatch(first: tuple[int, list[int]], other: tuple[int, list[int]], row: int, cells: int) -> ImgconvError:
    column = min(set(first[1]) ^ set(other[1]))
    number, filled = other if column in first[1] else first
    if column < (cells if column in first[1] else filled[-1]):
        return _bad_cell(number, column + 1, "")
    here, there = (f"row {row}", "row 1") if row else (f"line {other[0]}", f"line {first[0]}")
    return ImgconvError(
        f"{counted(len(other[1]), 'number')}, but {there} has {len(first[1])}. Fill the gap with 0.", here
    )


def run(lines: list[Line]) -> Array:
    """Read all numbers end to end, for text that states its own size."""
    return numbers([(number, split_loosely(line.replace(";", " ").strip(" \t,"))) for number, line in lines])


def typed(lines: Iterable[Line]) -> Iterator[Row]:
    """Split as on the command line: rows end at `;`, cells at commas and spaces."""
    for number, line in lines:
        for row in line.split(";"):
            if "," in row:
                _refuse_decimal_commas(number, row)
            yield number, split_loosely(row.replace('"', " ") if '"' in row else row)


def _refuse_decimal_commas(number: int, row: str) -> None:
    """Stop at `0,25 0,5` and `0,05`, whose commas could as well be decimal marks."""
    words = row.split(maxsplit=5000)
    paired = len(words) > 1 and all(re.fullmatch(r"[-+]?\d+(,\d+)?", word) for word in words)
    if paired or (len(words) == 1 and re.fullmatch(r"-0,\d+|[-+]?\d+,0\d+", words[0])):
        decimals, cells = (quoted(row.strip().replace(",", mark)) for mark in ". ")
        raise ImgconvError(
            f"its commas could be decimal marks or separators. Write {decimals} or {cells}.", f"line {number}"
        )


def _delimited(lines: list[Line], delimiter: str) -> Iterator[Row]:
    import csv

    for number, line in lines:
        try:
            row = (
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                if '"' in line
                else line.split(delimiter)
            )
        except csv.Error as error:
            raise ImgconvError(f"{error}.", f"line {number}") from None
        yield number, [cell.strip() for cell in row]


def _with_decimal_commas(make_rows: Callable[[], Iterator[Row]], certain: bool) -> Iterator[Row]:
    """Read commas inside cells as decimal marks, unless they could all be thousands marks."""
    with_commas = ((number, cell) for number, row in make_rows() for cell in row if "," in cell)
    example = None
    for example in with_commas:
        if certain or not re.fullmatch(_GROUPED % "," + r"(\.\d*)?", example[1]):
            break
    else:
        if example:
            raise _ambiguous(*example, ",")
        yield from make_rows()
        return
    for number, row in make_rows():
        for cell in row:
            if "." in cell and re.fullmatch(_GROUPED % r"\.", cell):
                raise _ambiguous(number, cell, ".")
        grouped = _GROUPED % r"[. ]" + r",\d*"
        row = [re.sub("[. ]", "", cell) if len(cell) > 5 and re.fullmatch(grouped, cell) else cell for cell in row]
        yield number, [cell.replace(",", ".") if cell.count(",") == 1 and "." not in cell else cell for cell in row]


def _ambiguous(number: int, cell: str, mark: str) -> ImgconvError:
    return ImgconvError(
        f"the {mark!r} in {quoted(cell)} could mark thousands or decimals. "
        "Save the numbers without thousands marks, and with one kind of decimal mark.",
        f"line {number}",
    )


def _one_line(line: Line) -> Array:
    """Read a file of one line with semicolons, which may separate cells or rows."""
    readings: list[Array | ImgconvError] = []
    for in_cells in (True, False):
        try:
            readings.append(_spreadsheet([line], ";") if in_cells else table(typed([line]), same_line=True))
        except ImgconvError as error:
            readings.append(error)
    as_cells, as_rows = readings
    if isinstance(as_cells, ImgconvError):
        if isinstance(as_rows, ImgconvError):
            raise as_rows if re.search(r"\d\s+[-+.\d]", line[1]) else as_cells
        return as_rows
    if "," in line[1] and not isinstance(as_rows, ImgconvError):
        text = line[1].strip()
        row, rows = text.replace(",", ".").replace(";", " "), f"[{text.replace(',', ' ').replace(';', '; ')}]"
        raise ImgconvError(
            f"{quoted(text)} could be one row with decimal commas, or several rows. "
            f"Write {quoted(row)} or {quoted(rows)}.",
            f"line {line[0]}",
        )
    return as_cells


def _spreadsheet(lines: list[Line], delimiter: str) -> Array:
    if any("," in line for _, line in lines):
        return table(_with_decimal_commas(lambda: _delimited(lines, delimiter), certain=delimiter == ";"))
    return table(_delimited(lines, delimiter))


def _clean(lines: list[Line]) -> Array | None:
    """Let NumPy read a table that has nothing but numbers and one separator. It is fastest on whole numbers."""
    delimiter = next((mark for mark in "\t;," if any(mark in line for _, line in lines)), None)
    for dtype in (np.int64, np.float64):
        with suppress(ValueError):
            values = np.loadtxt([line for _, line in lines], dtype, None, delimiter, ndmin=2).astype(float, copy=False)
            return None if delimiter == "," and values.shape[1] == 2 else values  # one comma could be a decimal mark
    return None


def rows(lines: list[Line], inline: bool) -> Array:
    """Read lines as a matrix, by whichever separator they use."""
    if inline and not any("\t" in line for _, line in lines):
        return table(typed(lines), same_line=len(lines) == 1)
    if sum(len(line) for _, line in lines) > _LARGE and (values := _clean(lines)) is not None:
        return values

    def seen(character: str, pattern: str) -> bool:
        return any(character in line and re.search(pattern, line) for _, line in lines)

    if not inline and seen(";", r";\s*[^\s;]"):
        return _one_line(lines[0]) if len(lines) == 1 else _spreadsheet(lines, ";")
    if seen("|", r"\|"):
        return _spreadsheet(lines, "|")
    if seen("\t", r"\S *\t\s*\S") and not seen(" ", r"[^\s,] +[^\s,]") and not seen(",", r",\s") and not seen(";", ";"):
        return _spreadsheet(lines, "\t")
    if seen('"', '"[^"]*,[^"]*"|^\\s*"[^"]*"\\s*$') and not seen('"', r'"\s+"'):
        return _spreadsheet(lines, ",")
    return table(typed(lines))
