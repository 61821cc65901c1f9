"""JPEG, through libjpeg-turbo straight to and from arrays."""

import struct
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import IO, Any, NamedTuple

import numpy as np
import simplejpeg

from imgconv.compute.arrays import allocate
from imgconv.core.layout import UINT8, Array, Layout
from imgconv.formats.metadata import exif
from imgconv.formats.pictures.depth import holding, rescaled, with_channels
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata

_SCAN, _TABLES, _COMMENT, _JFIF, _APP1, _APP2, _PHOTOSHOP = 0xDA, 0xDB, 0xFE, 0xE0, 0xE1, 0xE2, 0xED
_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_EXIF, _XMP, _ICC = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
_SUBSAMPLING = {(2, 2): "420", (2, 1): "422", (4, 1): "422"}
_HARMLESS = ("extraneous bytes", "Invalid SOS", "JFIF", "Adobe", "ICC", "subsampling", "Unsupported")
_LEAST_QUALITY = 75  # a second pass at a lower quality adds visible blocks of its own


class Original(NamedTuple):
    """How a source was compressed, and its captions."""

    tables: tuple[tuple[int, ...], ...]
    subsampling: str
    captions: bytes

    def stripped(self) -> "Original":
        return self._replace(captions=b"")


def _segments(data: Any) -> Iterator[tuple[int, int, bytes]]:
    """Yield `(marker, offset, content)` up to the first scan's header."""
    place, marker = 2, 0
    while marker != _SCAN:
        place = data.find(b"\xff", place)
        if not 0 <= place < len(data) - 4:
            raise EOFError("it ends within its header")
        marker = data[place + 1]
        if marker in (0, 0xFF):
            place += 1
            continue
        end = place + 2 + struct.unpack_from(">H", data, place + 2)[0]
        yield marker, place, data[place + 4 : end]
        place = end


def _segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _tables(segments: list[tuple[int, int, bytes]]) -> tuple[tuple[int, ...], ...]:
    tables = {}
    for content in (content for marker, _, content in segments if marker == _TABLES):
        while content:
            codes = "64H" if content[0] >> 4 else "64B"
            tables[content[0] & 15] = struct.unpack_from(">" + codes, content, 1)
            content = content[1 + struct.calcsize(codes) :]
    return tuple(table for _, table in sorted(tables.items()))


def _captions(segments: list[tuple[int, int, bytes]]) -> bytes:
    """Keep comments and IPTC, but not the rest of Photoshop's block, which has a thumbnail."""
    kept = b""
    for marker, _, content in segments:
        start = content.find(b"8BIM\x04\x04\0\0") if marker == _PHOTOSHOP else -1
        if marker == _COMMENT:
            kept += _segment(marker, content)
        elif start >= 14:
            size = int.from_bytes(content[start + 8 : start + 12])
            kept += _segment(marker, content[:14] + content[start : start + 12 + size + size % 2])
    return kept


def _require_all_views(source: Source, segments: list[tuple[int, int, bytes]]) -> None:
    """Refuse an MPO that ends inside a further view. Editors drop those and keep the index, which is no cut."""
    for marker, place, content in segments:
        if marker == _APP2 and content.startswith(b"MPF\0"):
            for size, offset in exif.multi_picture_views(content[4:]):
                if offset and source.data[place + 8 + offset : place + 10 + offset] == b"\xff\xd8":
                    source.require(place + 8 + offset + size)


def read(source: Source, request: Request) -> Image:
    segments = list(_segments(source.data))
    _require_all_views(source, segments)

    def tagged(marker: int, prefix: bytes) -> list[bytes]:
        return [
            content[len(prefix) :] for kind, _, content in segments if kind == marker and content.startswith(prefix)
        ]

    kind, header = next((marker, content) for marker, _, content in segments if marker in _FRAME_MARKERS)
    bits, height, width, channels = struct.unpack_from(">BHHB", header)
    if channels not in (1, 3, 4) or not height * width:
        raise ValueError(f"{width}x{height} with {channels} components")
    model = {1: "gray", 3: "rgb", 4: "cmyk"}[channels]
    layout = Layout.of((height, width, channels), holding(2**bits - 1), model)
    dpi = None
    for jfif in tagged(_JFIF, b"JFIF\0")[:1]:
        unit, across, down = struct.unpack_from(">BHH", jfif.ljust(7, b"\0"), 2)
        if unit in (1, 2) and across and down:
            dpi = (across, down) if unit == 1 else (across * 2.54, down * 2.54)
    chroma = header[10] if channels == 3 else header[7]
    ratio = ((header[7] >> 4) // (chroma >> 4), (header[7] & 15) // (chroma & 15))
    metadata = Metadata(
        "jpeg",
        icc=b"".join(part[2:] for part in sorted(tagged(_APP2, _ICC))) or None,
        exif=next(iter(tagged(_APP1, _EXIF)), None),
        xmp=next(iter(tagged(_APP1, _XMP)), None),
        dpi=dpi,
        lossless=False,
        own=Original(_tables(segments), _SUBSAMPLING.get(ratio, "444"), _captions(segments)),
    )

    def decode() -> Array:
        if bits != 8 or kind & 3 == 3:  # deep or lossless
            import imagecodecs

            if source.data.find(b"\xff\xd9", segments[-1][1]) < 0:
                raise EOFError("it has no end marker")
            return rescaled(with_channels(imagecodecs.jpeg8_decode(source.data)), 2**bits - 1)
        if model != "cmyk":
            pixels = allocate(layout.shape, UINT8)
            try:
                simplejpeg.decode_jpeg(source.data, model.upper(), buffer=pixels)
                return pixels
            except ValueError as error:
                # This decoder stops at any warning; Pillow reads past the harmless ones, and still notices a cut.
                if not any(words in str(error) for words in _HARMLESS):
                    raise
        from imgconv.formats.pictures import pillow, pillow_images

        return pillow_images.pixels_of(pillow.open_picture(source), layout)

    return exif.upright([Frame.lazy(layout, decode)], metadata)


@cache
def _standard_tables(quality: int) -> tuple[tuple[int, ...], ...]:
    return _tables(list(_segments(simplejpeg.encode_jpeg(np.zeros((1, 1, 3), UINT8), quality))))


@lru_cache(maxsize=64)
def _matching_quality(tables: tuple[tuple[int, ...], ...]) -> int:
    """Return the lowest quality at which no coefficient is coarser than under these tables."""
    for quality in range(_LEAST_QUALITY, 100):
        if all(ours <= theirs for pair in zip(_standard_tables(quality), tables) for ours, theirs in zip(*pair)):
            return quality
    return 100


def _head(metadata: Metadata, layout: Layout) -> bytes:
    """Return the start of the file, with all metadata."""
    head = b"\xff\xd8"
    density = [min(max(round(value), 1), 65535) for value in metadata.dpi or (1, 1)]
    if layout.model != "cmyk" or metadata.dpi:
        head += _segment(_JFIF, b"JFIF\0\1\1" + struct.pack(">BHHH", bool(metadata.dpi), *density, 0))
    for prefix, content in ((_EXIF, metadata.exif), (_XMP, metadata.xmp)):
        if content:
            head += _segment(_APP1, prefix + content)
    profile = metadata.icc or b""
    parts = [profile[start : start + 65519] for start in range(0, len(profile), 65519)]
    for number, part in enumerate(parts, 1):
        head += _segment(_APP2, _ICC + bytes((number, len(parts))) + part)
    return head + (metadata.own.captions if isinstance(metadata.own, Original) else b"")


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    """Encode strips on threads, and join them with restart markers: the pixels are those of a single pass."""
    (frame,), original = image.frames, image.metadata.own
    layout = frame.layout
    quality, subsampling = encoding.lossy_quality, "444"
    if isinstance(original, Original) and original.tables:
        quality, subsampling = encoding.quality or _matching_quality(original.tables), original.subsampling
    if layout.model != "rgb":
        subsampling = "Gray" if layout.model == "gray" else "444"
    block_width, block_height = {"420": (16, 16), "422": (16, 8)}.get(subsampling, (8, 8))
    across = -(-layout.width // block_width)
    rows = min(frame.strip_height(16), 65535 // across * block_height)

    def encode(strip: Array) -> bytes:
        pixels = ~strip if layout.model == "cmyk" else strip  # Adobe's inversion, which every reader expects
        return simplejpeg.encode_jpeg(pixels, quality, layout.model.upper(), subsampling)

    for index, encoded in enumerate(frame.strips(encode, rows)):
        *tables, (_, scan, header) = _segments(encoded)
        if index:
            out.write(bytes((0xFF, 0xD0 + (index - 1) % 8)))
        else:
            out.write(_head(image.metadata, layout))
            for marker, _, content in tables:
                if marker in _FRAME_MARKERS:
                    content = content[:1] + struct.pack(">H", layout.height) + content[3:]
                if marker != _JFIF:
                    out.write(_segment(marker, content))
            if rows < layout.height:
                out.write(_segment(0xDD, struct.pack(">H", across * rows // block_height)))
            out.write(_segment(_SCAN, header))
        out.write(memoryview(encoded)[scan + 4 + len(header) : -2])
    out.write(b"\xff\xd9")
