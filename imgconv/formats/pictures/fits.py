"""The first image of a FITS file."""

import math
from functools import partial

import numpy as np

from imgconv.core.errors import FileError
from imgconv.core.layout import FLOAT64, Array, Layout
from imgconv.formats.raw import raw_array
from imgconv.formats.registry import Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata

_BLOCK, _CARD = 2880, 80


def _header(source: Source, start: int) -> tuple[dict[str, str], int]:
    """Return a header's values, and where its data starts."""
    cards: dict[str, str] = {}
    while True:
        source.require(start + _CARD)
        card = str(source.part(start, start + _CARD), "latin-1")
        start += _CARD
        if card.rstrip() == "END":
            return cards, math.ceil(start / _BLOCK) * _BLOCK
        cards[card[:8].strip()] = card[10:].partition("/")[0].strip(" '")


def read(source: Source, request: Request) -> Image:
    cards, start = _header(source, 0)
    if cards["NAXIS"] == "0":
        cards, start = _header(source, start)
    sides = [int(cards[f"NAXIS{axis + 1}"]) for axis in range(int(cards["NAXIS"]))]
    if cards.get("XTENSION", "IMAGE") != "IMAGE" or not sides or min(sides) < 1:
        raise FileError("this FITS file starts with a table or a compressed image. Unpack it with funpack first.")
    bits = int(cards["BITPIX"])
    stored = np.dtype("u1" if bits == 8 else f">{'i' if bits > 0 else 'f'}{abs(bits) // 8}")
    zero, scale = (float(cards.get(name, usual).replace("D", "E")) for name, usual in (("BZERO", "0"), ("BSCALE", "1")))
    dtype = stored
    if "BLANK" in cards or scale != 1 or zero:
        unsigned = bits > 8 and "BLANK" not in cards and scale == 1 and zero == 2 ** (bits - 1)
        dtype = np.dtype(f"u{bits // 8}") if unsigned else FLOAT64
    width, height = (*sides, 1)[:2]
    count = math.prod(sides[2:])
    request.admit(math.prod(sides), count)
    source.require(start + math.prod(sides) * stored.itemsize)

    def decode(index: int) -> Array:
        offset = start + index * height * width * stored.itemsize
        plane = raw_array(source, offset, (height, width, 1), stored)[::-1]  # the first row is the bottom one
        if dtype == stored:
            return plane
        if dtype.kind == "u":
            return plane.astype(dtype) + dtype.type(zero)
        return np.where(plane == float(cards.get("BLANK", "nan")), np.nan, plane.astype(FLOAT64) * scale + zero)

    layout = Layout.of((height, width, 1), dtype)
    return Image([Frame.lazy(layout, partial(decode, index)) for index in range(count)], Metadata("fits"))
