"""Numbers as the text in a grid's cells."""

import re

from imgconv.core.errors import ImgconvError, located
from imgconv.core.layout import Array
from imgconv.core.parsers import parse_finite
from imgconv.core.words import exact
from imgconv.formats import registry
from imgconv.formats.reading import read
from imgconv.formats.source import Source
from imgconv.image import Image

MATRIX_SIDE = 16
TOO_LARGE = f"the grid takes one matrix of up to {MATRIX_SIDE}x{MATRIX_SIDE}."


def as_cells(values: Array) -> list[list[str]]:
    return [[exact(value) for value in row] for row in values.tolist()]


def editable(image: Image) -> list[list[str]] | None:
    """Return the cells of a small text matrix; None for any other image."""
    is_text = registry.is_text(registry.BY_NAME[image.metadata.format or "picture"])
    if not is_text or len(image.frames) > 1 or image.layout.channels > 1 or max(image.layout.shape) > MATRIX_SIDE:
        return None
    return as_cells(image.frames[0].pixels()[:, :, 0])


def pasted_matrix(text: str) -> list[list[str]]:
    cells = editable(read(Source("", text.encode())))
    if cells is None:
        raise ImgconvError(TOO_LARGE)
    return cells


def numbers_in(cells: list[list[str]]) -> list[list[str]]:
    """Check that each cell of a grid holds one number, and spell those so that no reader can split them."""
    rows: list[list[str]] = []
    for row, texts in enumerate(cells, 1):
        rows.append([])
        for column, text in enumerate(texts, 1):
            with located(f"row {row}, column {column}"):
                if not text.strip():
                    raise ImgconvError("the cell is empty. Write 0 if that is what it means.")
                number = float(text) if text.strip().lower() in ("nan", "inf", "-inf") else parse_finite(text)
            rows[-1].append(text if re.fullmatch(r"-?\d+/\d+", text, re.ASCII) else exact(number))
    return rows
