"""Reading PNG and APNG."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from imgconv.compute.arrays import IN_MEMORY_BYTES, allocate
from imgconv.compute.threads import in_background
from imgconv.core.layout import UINT8, UINT16, Array, Layout
from imgconv.formats.metadata import photo
from imgconv.formats.pictures import png_metadata
from imgconv.formats.pictures.depth import without_lone_channel
from imgconv.formats.pictures.png_chunks import SIGNATURE, Chunk, arriving, chunk, contents, inflated, uncompressed
from imgconv.formats.pictures.png_writer import SUB, UP, write
from imgconv.formats.pictures.quiet import codec_log
from imgconv.formats.registry import Request
from imgconv.formats.source import Bytes, Source
from imgconv.image import Frame, Image

__all__ = ["read", "write"]

_CHANNELS = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}
_BACKGROUND, _PREVIOUS = 1, 2
_STRIP_BYTES = 2**21


class _Header(NamedTuple):
    layout: Layout
    plain: bool  # whether it is 8-bit colour with nothing to expand
    in_strips: bool  # whether it is large, and its rows can be decoded a few at a time

    @classmethod
    def of(cls, content: Any, has_transparency: bool) -> _Header:
        width, height, bits, kind, interlaced = struct.unpack_from(">IIBB2xB", content)
        if not width * height:
            raise ValueError("it has no pixels")
        channels = _CHANNELS[kind] + (has_transparency and kind < 4)
        layout = Layout.of((height, width, channels), UINT16 if bits == 16 else UINT8, alpha=channels % 2 == 0)
        is_direct = bits >= 8 and kind != 3 and not has_transparency
        in_strips = is_direct and not interlaced and layout.bytes > 2 * _STRIP_BYTES
        return cls(layout, is_direct and bits == 8 and kind in (2, 6), in_strips)


def read(source: Source, request: Request) -> Image:
    found, damaged, end = contents(source)
    first = {each.kind: each for each in reversed(found)}
    layout, plain, in_strips = _Header.of(header := first[b"IHDR"].content(), b"tRNS" in first)
    stream = [each for each in found if each.kind == b"IDAT"]
    if b"acTL" in first and b"fcTL" in first:
        count = sum(each.kind == b"fcTL" for each in found)
        request.admit(layout.pixel_count * count, count)
        frames = _Animation(found, layout, plain).frames()
    elif source.head_start and (pixels := source.head_start()) is not None:
        frames = [Frame.lazy(layout, lambda: pixels)]
    elif in_strips:
        frames = [Frame.lazy(layout, lambda: _decode_in_strips(header, map(Chunk.content, stream), layout, plain))]
    else:
        frames = [Frame.lazy(layout, lambda: _decode_whole(found, layout, plain))]
    return photo.upright(frames, png_metadata.read(found, damaged)._replace(end=end))


def _decode(data: Any, layout: Layout, plain: bool, out: Array | None = None) -> Array:
    import imagecodecs

    pixels = allocate(layout.shape, layout.dtype) if out is None else out
    # libspng is a third faster, but only libpng expands every kind of PNG right.
    with codec_log("imagecodecs"):
        (imagecodecs.spng_decode if plain else imagecodecs.png_decode)(data, out=without_lone_channel(pixels))
    return pixels


def _decode_whole(found: list[Chunk], layout: Layout, plain: bool) -> Array:
    """Hand the codec only the chunks that make the pixels, so that it cannot stumble over any other."""
    needed = [chunk(each.kind, each.content()) for each in found if each.kind in (b"IHDR", b"PLTE", b"tRNS", b"IDAT")]
    return _decode(b"".join((SIGNATURE, *needed, chunk(b"IEND", b""))), layout, plain)


def _still(width: int, height: int, header: Any, stream: bytes, palette: bytes = b"") -> bytes:
    """Wrap a zlib stream as a PNG of its own, with all but the size from another's header."""
    start = SIGNATURE + chunk(b"IHDR", struct.pack(">II", width, height) + header[8:]) + palette
    return b"".join((start, chunk(b"IDAT", stream), chunk(b"IEND", b"")))


def _decode_in_strips(header: Any, stream: Iterable[memoryview], layout: Layout, plain: bool) -> Array:
    """Inflate on one thread, with a faster library than the codec's own, while another undoes the filters."""
    pixels = allocate(layout.shape, layout.dtype)
    line = layout.bytes // layout.height + 1
    rows = max(_STRIP_BYTES // line, 1)
    strips = inflated(stream, rows * line, layout.height * line)
    coming = in_background(strips.__next__)
    try:
        for top in range(0, layout.height, rows):
            lines, coming = coming(), in_background(lambda: next(strips, []))
            if top:  # filters refer to the row above, so each strip starts with that row, unfiltered
                lines.insert(0, b"\0" + pixels[top - 1].astype(layout.dtype.newbyteorder(">")).tobytes())
            out, filtered = pixels[max(top - 1, 0) : top + rows], b"".join(lines)
            if not _added_up(np.frombuffer(filtered, UINT8).reshape(len(out), line), out):
                _decode(_still(layout.width, len(out), header, uncompressed([filtered])), layout, plain, out)
    finally:
        coming()  # it checks the stream's end; and after an error it must not go on reading a pipe
    return pixels


def _added_up(lines: Array, out: Array) -> bool:
    """Undo the filters if they are as imgconv writes them, which takes one addition for most rows."""
    kinds = lines[:, 0]
    if out.dtype != UINT8 or out.shape[1] < 256 or kinds.max() > UP or np.count_nonzero(kinds == SUB) > len(out) // 4:
        return False
    above: Any = 0
    for kind, differences, row in zip(kinds.tolist(), lines[:, 1:].reshape(out.shape), out):
        if kind == SUB:
            np.cumsum(differences, axis=0, dtype=UINT8, out=row)
        else:
            np.add(differences, above if kind == UP else 0, out=row)
        above = row
    return True


def decoded_as_it_arrives(data: Bytes, max_pixels: int) -> Array | None:
    """Decode a large PNG while it comes down a pipe.

    Return None if it is not of that kind, or if anything is wrong with it: `read` will then say what.
    """
    chunks = arriving(data)
    before: dict[bytes, memoryview] = {}

    def stream(kind: bytes, content: memoryview) -> Iterator[memoryview]:
        while kind == b"IDAT":
            yield content
            kind, content = next(chunks)

    with suppress(Exception):
        while (each := next(chunks))[0] not in (b"IDAT", b"IEND"):
            before.setdefault(*each)
        layout, plain, in_strips = _Header.of(before[b"IHDR"], b"tRNS" in before)
        if in_strips and b"acTL" not in before and layout.bytes <= IN_MEMORY_BYTES and layout.pixel_count <= max_pixels:
            return _decode_in_strips(before[b"IHDR"], stream(*each), layout, plain)
    return None


class _Animation:
    """Composes APNG frames, each of which is drawn on what the one before left."""

    def __init__(self, found: list[Chunk], layout: Layout, plain: bool) -> None:
        self.layout, self.plain = layout, plain
        self.header = found[0].content()
        self.palette = b"".join(chunk(each.kind, each.content()) for each in found if each.kind in (b"PLTE", b"tRNS"))
        self.parts: list[tuple[tuple[int, ...], list[Chunk]]] = []
        for each in found:
            if each.kind == b"fcTL":
                self.parts.append((struct.unpack_from(">IIIIHHBB", each.content(), 4), []))
            elif each.kind in (b"IDAT", b"fdAT") and self.parts:  # pixels before any fcTL are only a poster
                self.parts[-1][1].append(each)
        self.next = len(self.parts)
        self.canvas: Array

    def frames(self) -> list[Frame]:
        delays = [1000 * control[4] / (control[5] or 100) for control, _ in self.parts]
        return [
            Frame.lazy(self.layout, partial(self._frame, n), partial(float, delay)) for n, delay in enumerate(delays)
        ]

    def _frame(self, index: int) -> Array:
        if index < self.next:
            self.canvas, self.next = np.zeros(self.layout.shape, self.layout.dtype), 0
        while True:
            shown = self._draw(*self.parts[self.next])
            self.next += 1
            if self.next > index:
                return shown

    def _draw(self, control: tuple[int, ...], data: list[Chunk]) -> Array:
        width, height, left, top, _, _, disposal, over = control
        if left + width > self.layout.width or top + height > self.layout.height:
            raise ValueError("a frame lies outside the picture")
        stream = b"".join(each.content()[4 if each.kind == b"fdAT" else 0 :] for each in data)
        still = _still(width, height, self.header, stream, self.palette)
        pixels = _decode(still, self.layout._replace(width=width, height=height), self.plain)
        shown, region = self.canvas.copy(), (slice(top, top + height), slice(left, left + width))
        shown[region] = _over(pixels, shown[region], self.layout.opaque) if over and self.layout.opaque else pixels
        if disposal != _PREVIOUS:
            self.canvas[region] = 0 if disposal == _BACKGROUND else shown[region]
        return shown


def _over(top: Array, under: Array, opaque: float) -> Array:
    cover = top[:, :, -1:] / opaque
    through = under[:, :, -1:] / opaque * (1 - cover)
    alpha = cover + through
    blend = (top * cover + under * through) / np.where(alpha, alpha, 1)
    blend[:, :, -1:] = alpha * opaque
    return np.rint(blend)
