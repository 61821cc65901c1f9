"""Grids as LaTeX and Markdown, ready to paste, and as HTML for notebooks. Titles stay text in each."""

import html
import math
import re
from collections.abc import Sequence

from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Bank
from imgconv.core.words import brief, printable
from imgconv.image import Image
from imgconv.views import grid as grids
from imgconv.views.colour import as_hex
from imgconv.views.grid import Grid

MAX_VALUES = 100_000
_BMATRIX_COLUMNS = 10  # amsmath's limit


def _latex_number(value: float) -> str:
    if not math.isfinite(value):
        return r"\mathrm{NaN}" if math.isnan(value) else r"\infty" if value > 0 else r"-\infty"
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", brief(value, 6))


def _aligned(rows: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [[cell.rjust(width) for cell, width in zip(row, widths)] for row in rows]


def _latex(grid: Grid, titled: bool) -> str:
    rows = _aligned([[_latex_number(value) for value in row] for row in grid.values.tolist()])
    opening, closing = r"\begin{bmatrix}", r"\end{bmatrix}"
    if len(rows[0]) > _BMATRIX_COLUMNS:
        opening, closing = rf"\left[\begin{{array}}{{{'r' * len(rows[0])}}}", r"\end{array}\right]"
    if grid.divisor != 1:
        opening = rf"\frac{{1}}{{{_latex_number(grid.divisor)}}} {opening}"
    if grid.offset:
        closing += " " + re.sub(r"[\d.]+e[-+]\d+", lambda found: _latex_number(float(found[0])), grid.offset)
    body = " \\\\\n".join("  " + " & ".join(row) for row in rows)
    title = f"% {printable(grid.title)}\n" if titled else ""
    return title + "\n".join((opening, body, closing.replace("%", r"\%")))


def _markdown(grid: Grid, titled: bool) -> str:
    rows = [[brief(value, 6) for value in row] for row in grid.values.tolist()]
    header, *rows = _aligned([["    "] * len(rows[0]), *rows])  # Markdown has no table without a header
    rule = ["-" * (len(cell) - 1) + ":" for cell in header]
    parts = ["\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))]
    if titled:
        parts.insert(0, "**{}**".format(re.sub(r"([!-+/:-@\[-`{-~])", r"\\\1", printable(grid.title))))
    if grid.footer:
        parts.append(grid.footer if grid.footer.startswith("÷") else f"\\{grid.footer}")  # else it would start a list
    return "\n\n".join(parts)


FORMATS = {"latex": _latex, "markdown": _markdown}


def _check_count(count: int) -> None:
    if count > MAX_VALUES:
        raise ImgconvError(f"{count:,} numbers are too many to paste; the limit is {MAX_VALUES:,}. Write txt or csv.")


def of_image(image: Image, format: str) -> str:
    _check_count(sum(math.prod(frame.layout.shape) for frame in image.frames))
    return _written(grids.of_image(image), format)


def of_bank(bank: Bank, format: str) -> str:
    _check_count(sum(kernel.weights.size for kernel in bank.kernels))
    return _written([each for one in bank.kernels for each in grids.of_kernel(one, one.name or "kernel")], format)


def _written(tables: Sequence[Grid], format: str) -> str:
    """Write grids one under the other. Only several need titles."""
    return "\n\n".join(FORMATS[format](table, len(tables) > 1) for table in tables) + "\n"


def as_html(tables: Sequence[Grid]) -> str:
    """Lay coloured tables side by side. Styles are inline, since notebooks drop or leak style sheets."""
    parts = []
    for table in tables:
        rows = "".join(
            "<tr>"
            + "".join(
                f'<td style="background:{as_hex(cell.paper)};color:{as_hex(cell.ink)};border:1px solid #555;'
                f'padding:.3em .55em;text-align:right">{cell.text}</td>'
                for cell in row
            )
            + "</tr>"
            for row in table.cells()
        )
        caption = html.escape(printable(f"{table.title} {table.footer}".strip()))
        parts.append(
            '<table style="display:inline-table;vertical-align:top;margin:0 1em .5em 0;border-collapse:collapse">'
            f'<caption style="caption-side:top;white-space:nowrap">{caption}</caption>{rows}</table>'
        )
    return f"<div>{''.join(parts)}</div>"
