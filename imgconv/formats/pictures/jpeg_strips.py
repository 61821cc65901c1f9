"""Decoding a JPEG on several threads, where it has restart markers at which the decoder can begin anew."""

import math
import struct
from itertools import pairwise

import numpy as np
import simplejpeg

from imgconv.compute.threads import in_order, thread_count
from imgconv.core.layout import UINT8, Array
from imgconv.formats.pictures import jpeg_segments
from imgconv.formats.pictures.jpeg_segments import END, FRAME_MARKERS, RESTART_INTERVAL
from imgconv.formats.source import Source

_FIRST_RESTART = 0xD0
_HEADER_BYTES = 2**20  # a file with more metadata than this is decoded in one pass
_BASELINE = (0xC0, 0xC1)
_LEAST_BYTES, _MOST_BYTES = 2**21, 2**24  # of a decoded strip


def decode(data: bytes | memoryview, colours: str, pixels: Array) -> None:
    """Fill the pixels from a whole JPEG of 8 bits, just as one pass of the decoder would."""
    count = max(min(thread_count(), pixels.nbytes // _LEAST_BYTES), 1)
    if count == 1 or not _decoded_in_strips(data, colours, pixels, max(count, pixels.nbytes // _MOST_BYTES)):
        simplejpeg.decode_jpeg(data, colours, buffer=pixels)


def _decoded_in_strips(data: bytes | memoryview, colours: str, pixels: Array, count: int) -> bool:
    try:
        found = list(jpeg_segments.segments(Source("", bytes(data[:_HEADER_BYTES]))))
    except EOFError:
        return False
    frame = next(each for each in found if each.marker in FRAME_MARKERS)
    interval = next((int.from_bytes(each.content) for each in reversed(found) if each.marker == RESTART_INTERVAL), 0)
    if not interval or frame.marker not in _BASELINE or not jpeg_segments.has_one_scan(found):
        return False
    (height, width, channels), samplings = pixels.shape, frame.content[7::3]
    block_width = 8 * max(each >> 4 for each in samplings) if channels > 1 else 8
    block_height = 8 * max(each & 15 for each in samplings) if channels > 1 else 8
    across = math.ceil(width / block_width)
    # A band is the fewest rows of blocks that end at a restart marker.
    band_rows, band_intervals = (
        math.lcm(interval, across) // across * block_height,
        math.lcm(interval, across) // interval,
    )
    bands = math.ceil(height / band_rows)
    scan = np.frombuffer(data, UINT8)[found[-1].end :]
    escapes = np.flatnonzero(scan[:-1] == 0xFF)
    markers = escapes[scan[escapes + 1] & 0xF8 == _FIRST_RESTART]
    is_whole = len(markers) + 1 == math.ceil(across * math.ceil(height / block_height) / interval)
    if bands < 8 or not is_whole or (scan[markers + 1] != _FIRST_RESTART + np.arange(len(markers)) % 8).any():
        return False

    def decode_strip(cuts: tuple[int, int]) -> None:
        # Colour is interpolated between rows, so a strip is decoded with a band of its neighbours on either side.
        first, stop = max(cuts[0] - 1, 0), min(cuts[1] + 1, bands)
        start = markers[first * band_intervals - 1] + 2 if first else 0
        part = scan[start : markers[stop * band_intervals - 1] if stop < bands else None].copy()
        own = markers[first * band_intervals : stop * band_intervals - 1] - start
        part[own + 1] = _FIRST_RESTART + np.arange(len(own)) % 8
        header = bytearray(data[: found[-1].end])
        struct.pack_into(">H", header, frame.start + 5, min(stop * band_rows, height) - first * band_rows)
        strip = simplejpeg.decode_jpeg(b"".join((header, part.data, END)), colours)
        out = pixels[cuts[0] * band_rows : cuts[1] * band_rows]
        out[...] = strip[(cuts[0] - first) * band_rows :][: len(out)]

    cuts = np.linspace(0, bands, min(count, bands // 4) + 1).astype(int).tolist()
    for _ in in_order(decode_strip, list(pairwise(cuts))):
        pass
    return True
