"""JPEG, through libjpeg-turbo straight to and from arrays."""

import struct
from bisect import bisect_left
from functools import cache, lru_cache
from typing import IO, NamedTuple

import numpy as np
import simplejpeg

from imgconv.compute.arrays import allocate
from imgconv.core.layout import UINT8, Array, Layout
from imgconv.formats.metadata import photo
from imgconv.formats.pictures import jpeg_metadata, jpeg_segments
from imgconv.formats.pictures.depth import holding, rescaled, with_channels
from imgconv.formats.pictures.jpeg_segments import END, FRAME_MARKERS, RESTART_INTERVAL, SCAN, Segment, segment
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image

_TABLES = 0xDB
_SUBSAMPLING = {(2, 2): "420", (2, 1): "422", (4, 1): "422"}
_HARMLESS = ("extraneous bytes", "Invalid SOS", "JFIF", "Adobe", "ICC", "subsampling", "Unsupported")
_LEAST_QUALITY = 75  # a second pass at a lower quality adds visible blocks of its own


class Original(NamedTuple):
    """How a source was compressed."""

    tables: tuple[tuple[int, ...], ...]
    subsampling: str

    @property
    def contents(self) -> tuple[str, ...]:
        return ()

    def stripped(self) -> Original:
        return self


def _segments_of(encoded: bytes) -> list[Segment]:
    return list(jpeg_segments.segments(Source("", encoded)))


def _tables(segments: list[Segment]) -> tuple[tuple[int, ...], ...]:
    tables = {}
    for content in (each.content for each in segments if each.marker == _TABLES):
        while content:
            codes = "64H" if content[0] >> 4 else "64B"
            tables[content[0] & 15] = struct.unpack_from(">" + codes, content, 1)
            content = content[1 + struct.calcsize(codes) :]
    return tuple(table for _, table in sorted(tables.items()))


def read(source: Source, request: Request) -> Image:
    segments = list(jpeg_segments.segments(source))
    kind, _, header = next(each for each in segments if each.marker in FRAME_MARKERS)
    bits, height, width, channels = struct.unpack_from(">BHHB", header)
    if channels not in (1, 3, 4) or not height * width:
        raise ValueError(f"{width}x{height} with {channels} components")
    model = {1: "gray", 3: "rgb", 4: "cmyk"}[channels]
    layout = Layout.of((height, width, channels), holding(2**bits - 1), model)
    request.admit(layout.pixel_count, 1)
    chroma = header[10] if channels == 3 else header[7]
    ratio = ((header[7] >> 4) // (chroma >> 4), (header[7] & 15) // (chroma & 15))

    try:
        scans_end = jpeg_segments.end_of_scans(source, segments)
    except EOFError:
        if not jpeg_segments.has_one_scan(segments):  # the codec would not miss later scans
            raise
        scans_end = source.size
    has_marker = source.part(scans_end, scans_end + 2) == END
    own_end = scans_end + 2 if has_marker else scans_end
    source.require(end := jpeg_segments.end_of_views(source, segments, own_end))
    original = Original(_tables(segments), _SUBSAMPLING.get(ratio, "444"))
    metadata = jpeg_metadata.read(segments)._replace(own=original, end=end)
    if end > own_end:
        metadata = metadata.dropping("further views")
    if scans_end == source.size:  # only the codec can tell where the scan ends and a trailer starts
        metadata = metadata.dropping("data after the picture's end (if any)")

    def decode() -> Array:
        # Without its end marker a scan may still be whole. If it is not, the codec says so.
        data = source.part(0, own_end) if has_marker else bytes(source.part(0, scans_end)) + END
        if bits != 8 or kind & 3 == 3:  # deep or lossless
            import imagecodecs

            if not has_marker:  # this codec would fill the rest with gray
                raise EOFError("it has no end marker")
            return rescaled(with_channels(imagecodecs.jpeg8_decode(bytes(data))), 2**bits - 1)
        pixels = source.head_start() if source.head_start and has_marker else None
        return _decode(data, layout) if pixels is None else pixels

    return photo.upright([Frame.lazy(layout, decode)], metadata)


def _decode(data: bytes | memoryview, layout: Layout) -> Array:
    from imgconv.formats.pictures import jpeg_strips

    pixels = allocate(layout.shape, UINT8)
    try:
        jpeg_strips.decode(data, layout.model.upper(), pixels)
        if layout.model != "cmyk":  # only Pillow knows when the inks are stored inverted
            return pixels
    except ValueError as error:
        # This decoder stops at any warning; Pillow reads past the harmless ones.
        if not any(words in str(error) for words in _HARMLESS):
            raise
    from imgconv.formats.pictures import pillow, pillow_images

    return pillow_images.pixels_of(pillow.open_picture(Source("", bytes(data))), layout)


@cache
def _standard_tables(quality: int) -> tuple[tuple[int, ...], ...]:
    return _tables(_segments_of(simplejpeg.encode_jpeg(np.zeros((1, 1, 3), UINT8), quality)))


@lru_cache(maxsize=64)
def _matching_quality(tables: tuple[tuple[int, ...], ...]) -> int:
    """Return the lowest quality at which no coefficient is coarser than under these tables."""

    def is_as_fine(quality: int) -> bool:
        return all(ours <= theirs for pair in zip(_standard_tables(quality), tables) for ours, theirs in zip(*pair))

    return _LEAST_QUALITY + bisect_left(range(_LEAST_QUALITY, 100), True, key=is_as_fine)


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
        if index:
            out.write(bytes((0xFF, 0xD0 + (index - 1) % 8)))
        else:
            *tables, scan = _segments_of(encoded)  # every strip's header has this length
            out.write(b"\xff\xd8" + jpeg_metadata.written(image.metadata, layout.model == "cmyk", encoding.leave_out))
            for marker, _, content in tables:
                if marker in FRAME_MARKERS:
                    content = content[:1] + struct.pack(">H", layout.height) + content[3:]
                if marker != jpeg_metadata.JFIF:
                    out.write(segment(marker, content))
            if rows < layout.height:
                out.write(segment(RESTART_INTERVAL, struct.pack(">H", across * rows // block_height)))
            out.write(segment(SCAN, scan.content))
        out.write(memoryview(encoded)[scan.end : -2])
    out.write(END)
