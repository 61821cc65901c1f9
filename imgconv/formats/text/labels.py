"""Tables whose first column holds the names of the rows, as R and pandas write them."""

import re

from imgconv.core.errors import ImgconvError
from imgconv.core.words import parse_number
from imgconv.formats.text.cells import Line

_QUOTED = r'"(?:[^"]|"")*"'


def without_labels(lines: list[Line], place: int) -> list[Line] | None:
    """If the line at `place` is a header over labelled rows, return those rows with their labels blanked."""
    header = lines[place]
    if header[1][0] not in ' \t,;|"':  # the place of the labels' name is empty; or all names are in quotes
        return None
    delimiter = next((mark for mark in "\t;|," if mark in re.sub(_QUOTED, "", header[1])), None)
    names, first = _cells(header[1], delimiter), _cells(lines[place + 1][1], delimiter)
    named, filled = _filled(names), _filled(first)
    if delimiter and named and len(filled) > 1 and filled[0] < named[0] and set(filled[1:]) <= set(named):
        return _under_an_empty_cell(header, lines[place + 1 :], delimiter, filled[0])
    if len(names) == len(first) - 1:
        return _under_no_cell(header, lines[place + 1 :], delimiter)
    return None


def _cells(line: str, delimiter: str | None) -> list[str]:
    """Split a line, and keep its quotes."""
    if delimiter is None:
        return re.findall(rf"{_QUOTED}|\S+", line)
    mark = re.escape(delimiter)
    return [cell.strip() for cell in re.findall(rf"( *{_QUOTED} *|[^{mark}]*){mark}", line + delimiter)]


def _filled(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell not in ("", '""')]


def _count_from(start: int, cells: list[str]) -> bool:
    return all(parse_number(cell.strip('"')) == number for number, cell in enumerate(cells, start))


def _are_words(cells: list[str]) -> bool:
    return all(parse_number(cell.strip('"').replace(",", ".")) is None for cell in cells)


def _blanked(rows: list[Line], delimiter: str, column: int) -> tuple[list[str], list[Line]]:
    """Return a column's cells, and the rows with those cells emptied. Errors then count columns as the file does."""
    mark = re.escape(delimiter)
    pattern = re.compile(rf"((?:[^{mark}]*{mark}){{{column}}})( *{_QUOTED} *|[^{mark}]*)")
    labels, blanked = [], []
    for number, line in rows:
        found = pattern.match(line)
        labels.append(found[2].strip() if found else "")
        blanked.append((number, found[1] + line[found.end() :] if found else line))
    return labels, blanked


def _under_an_empty_cell(header: Line, rows: list[Line], delimiter: str, column: int) -> list[Line] | None:
    labels, blanked = _blanked(rows, delimiter, column)
    if len(_filled(labels)) < len(labels):
        return None
    cells = _cells(header[1], delimiter)
    names = [cells[index] for index in _filled(cells)]
    only_labels_quoted = all(cell[0] == '"' for cell in labels) and '"' not in blanked[0][1]
    numbered = _count_from(0, names) or (_count_from(1, names) and _count_from(1, labels))
    if numbered or only_labels_quoted or _are_words(names) or _are_words(labels):
        return blanked
    raise ImgconvError(
        "the cell is empty, so this line is either a header over labelled "
        "rows or a row that lacks a number. Save the table without header and labels (in pandas, header=False, "
        "index=False), or fill the cell.",
        f"line {header[0]}, column {column + 1}",
    )


def _under_no_cell(header: Line, rows: list[Line], delimiter: str | None) -> list[Line] | None:
    """Read R's write.table and a printed DataFrame, whose headers are a cell short. So may a title be, by chance."""
    labels, blanked = _blanked([(number, line.lstrip(" ")) for number, line in rows], delimiter or " ", 0)
    if all(label[:1] == '"' for label in labels) and '"' not in blanked[0][1]:
        return blanked
    aligned = all(len(line.rstrip()) == len(header[1].rstrip()) for _, line in rows)
    if delimiter is None and aligned and (_count_from(0, labels) or _are_words(labels)):
        return blanked
    return None
