"""What files in Pillow's formats hold that Pillow does not hand over, or sets wrongly."""

import re
import struct
from typing import Any

from imgconv.formats import runs
from imgconv.formats.source import Source
from imgconv.image import Metadata

_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP", b"EXIF", b"XMP ")
_GIF_LOOPS = (b"NETSCAPE2.0", b"ANIMEXTS1.0")
_METRE = 39.3701  # inches


def completed(metadata: Metadata, source: Source, picture: Any) -> Metadata:
    if picture.format == "WEBP":
        return _webp(metadata, source)
    if picture.format == "GIF":
        names = re.findall(rb"\x21\xff\x0b([ -~]{11})", source.data)
        return metadata.dropping(*(f"GIF extension {name.decode()}" for name in names if name not in _GIF_LOOPS))
    if picture.format == "BMP":
        return _bmp(metadata, source)
    if picture.format == "PSD":
        resources = {number for number, _, _ in picture.resources} - {1039}  # that one is the colour profile
        layers = ["layers"] if getattr(picture, "n_frames", 1) > 1 else []
        return metadata.dropping(*layers, *(["Photoshop settings and captions"] if resources else []))
    if len(picture.info.get("sizes", ())) > 1:
        return metadata.dropping("icon's other sizes")
    return metadata._replace(comment=metadata.comment or picture.info.get("id_section"))


def _webp(metadata: Metadata, source: Source) -> Metadata:
    end, place, unknown = 8 + int.from_bytes(source.head[4:8], "little"), 12, []
    while place + 8 <= end:
        kind, size = struct.unpack("<4sI", source.part(place, place + 8))
        if kind not in _WEBP_CHUNKS:
            unknown.append(f"WebP chunk {kind.decode('ascii', 'replace')}")
        place += 8 + size + size % 2
    lossless = not re.search(rb"VP8 .{7}\x9d\x01\x2a", source.data, re.DOTALL)
    return metadata._replace(lossless=lossless, end=end).dropping(*unknown)


def _bmp(metadata: Metadata, source: Source) -> Metadata:
    metadata = metadata._replace(end=runs.bmp_end(source) if source.size >= 34 else None)
    if source.head[14] == 124 and source.head[70:74] == b"DEBM":  # a profile, at an offset from the second header
        start, size = struct.unpack_from("<II", source.head, 126)
        end = metadata.end and max(metadata.end, 14 + start + size)
        return metadata._replace(icc=bytes(source.part(14 + start, 14 + start + size)), end=end)
    return metadata


def set_resolution(encoded: memoryview, format: str, dpi: tuple[float, float] | None) -> None:
    """Put the resolution into a header, or 0 for none. Left alone, the encoders make one up."""
    if format == "bmp":
        struct.pack_into("<II", encoded, 38, *(min(round(each * _METRE), 2**31 - 1) for each in dpi or (0, 0)))
    elif format == "pcx":
        struct.pack_into("<HH", encoded, 12, *(min(round(each), 65535) for each in dpi or (0, 0)))
