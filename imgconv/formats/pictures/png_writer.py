"""Writing PNG and APNG: rows are filtered in NumPy, and strips are deflated side by side."""

import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import IO, Any

import numpy as np
from isal import isal_zlib

from imgconv.core.layout import UINT8, Array
from imgconv.formats.pictures import png_metadata
from imgconv.formats.pictures.png_chunks import SIGNATURE, chunk
from imgconv.formats.registry import Encoding, Format
from imgconv.image import Frame, Image

_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
NONE, SUB, UP, AVERAGE, PAETH = range(5)
_ADLER = 65521
_LARGE_BYTES = 2**22


def _filtered(rows: Array, pixel: int, kind: int) -> Array:
    """Apply one filter to rows of bytes. The first row is made to stand alone, since its neighbour is elsewhere."""
    lines = np.empty((len(rows), rows.shape[1] + 1), UINT8)
    lines[:, 0] = kind
    out, left, above = lines[:, 1:], rows[:, :-pixel], rows[:-1]
    if kind in (NONE, SUB):
        out[:] = rows
        if kind == SUB:
            out[:, pixel:] -= left
        return lines
    lines[:1] = _filtered(rows[:1], pixel, SUB)
    if kind == UP:
        np.subtract(rows[1:], above, out=out[1:])
        return lines
    a, b = left[1:], above[:, pixel:]
    if kind == AVERAGE:
        edge, guess = above[:, :pixel] // 2, (a & b) + (a ^ b) // 2
    else:
        edge, guess = above[:, :pixel], _paeth(a, b, left[:-1])
    np.subtract(rows[1:, :pixel], edge, out=out[1:, :pixel])
    np.subtract(rows[1:, pixel:], guess, out=out[1:, pixel:])
    return lines


def _paeth(a: Array, b: Array, c: Array) -> Array:
    """Pick, of the left, upper and upper left bytes, the one nearest to `a + b - c`; without leaving 8 bits."""
    low, high = np.minimum(a, b), np.maximum(a, b)
    below, beyond = np.maximum(c, low) - low, high - np.minimum(c, high)
    takes_low, takes_high = (below // 2 >= beyond).view(UINT8), (beyond // 2 >= below).view(UINT8)
    guess = c + (low - c) * takes_low
    return guess + (high - guess) * takes_high


def _deflated(strip: Array, small: bool, kinds: Sequence[int]) -> tuple[bytes, int, int]:
    """Return a strip as raw deflate blocks that others can follow, with its Adler-32 and length."""
    pixel = strip.shape[2] * strip.itemsize
    rows = strip.astype(strip.dtype.newbyteorder(">"), copy=False).reshape(len(strip), -1).view(UINT8)
    library: Any = zlib if small else isal_zlib

    def deflate(lines: Array) -> bytes:
        deflater = library.compressobj(6 if small else 1, zlib.DEFLATED, -15)
        return deflater.compress(lines) + deflater.flush(zlib.Z_SYNC_FLUSH)

    # Photos and screenshots want different filters, so try each on a few rows.
    sample = rows[len(rows) // 2 :][: max(len(rows) // (8 if small else 12), 3)]
    first = 1 if len(sample) > 1 else 0  # the first row is filtered alike under every kind
    kind = min(kinds, key=lambda each: len(deflate(_filtered(sample, pixel, each)[first:])) if len(kinds) > 1 else 0)
    lines = _filtered(rows, pixel, kind)
    return deflate(lines), isal_zlib.adler32(lines), lines.size


def _stream(frame: Frame, small: bool, kinds: Sequence[int], wrap: Callable[[bytes], bytes]) -> Iterator[bytes]:
    """Yield a frame's zlib stream in pieces. The threads `wrap` each, so that its checksum is taken there too."""

    def encode(strip: Array) -> tuple[bytes, int, int]:
        blocks, checksum, length = _deflated(strip, small, kinds)
        return wrap(blocks), checksum, length

    low, high = 1, 0
    for index, (piece, checksum, length) in enumerate(frame.strips(encode)):
        if not index:
            yield wrap(b"\x78\x01")
        yield piece
        low, high = (low + (checksum & 0xFFFF) - 1) % _ADLER, (high + (checksum >> 16) + length * (low - 1)) % _ADLER
    yield wrap(b"\x03\x00" + struct.pack(">HH", high, low))  # an empty last block


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    layout, animated = image.layout, len(image.frames) > 1
    size = struct.pack(">II", layout.width, layout.height)
    header = chunk(b"IHDR", size + bytes((layout.dtype.itemsize * 8, _COLOUR_TYPES[layout.channels], 0, 0, 0)))
    start = SIGNATURE + header + png_metadata.written(image.metadata)
    if animated:
        start += chunk(b"acTL", struct.pack(">II", len(image.frames), image.metadata.plays))
    # The difference from the row above is much the fastest to take and to undo, and Paeth saves only a few percent.
    kinds = range(5) if encoding.small else (UP, PAETH) if layout.bytes <= _LARGE_BYTES else (UP,)
    sequence = (struct.pack(">I", number) for number in count())
    for index, frame in enumerate(image.frames):
        if animated:
            start += chunk(b"fcTL", next(sequence) + size + bytes(8) + _delay(frame.milliseconds) + bytes(2))
        for piece in _stream(frame, encoding.small, kinds, bytes if index else partial(chunk, b"IDAT")):
            out.write(start)  # not before there are pixels: an input that fails to decode then sends nothing
            start = b""
            out.write(chunk(b"fdAT", next(sequence) + piece) if index else piece)
    out.write(chunk(b"IEND", b""))


def _delay(milliseconds: float) -> bytes:
    from fractions import Fraction

    seconds = Fraction(milliseconds / 1000).limit_denominator(max(int(65535 / max(milliseconds / 1000, 1)), 1))
    return struct.pack(">HH", min(seconds.numerator, 65535), seconds.denominator)
