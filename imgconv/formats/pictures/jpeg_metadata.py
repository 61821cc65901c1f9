"""Accounting for every segment of a JPEG, and writing those that are kept."""

import re
import struct
from collections.abc import Callable

from imgconv.core.words import printable
from imgconv.formats.pictures.jpeg_segments import APP2, Segment, segment
from imgconv.image import Metadata

JFIF, _APP1, _PHOTOSHOP, _ADOBE, _COMMENT = 0xE0, 0xE1, 0xED, 0xEE, 0xFE
_EXIF, _XMP, _MORE_XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_ICC, _RESOURCES = b"ICC_PROFILE\0", b"Photoshop 3.0\0"
_KEPT = ((JFIF, b"JFIF\0"), (_APP1, _EXIF), (_APP1, _XMP), (_APP1, _MORE_XMP), (APP2, _ICC), (_PHOTOSHOP, _RESOURCES))
_STORAGE = ((_ADOBE, b"Adobe"), (APP2, b"MPF\0"), (JFIF, b"AVI1"))
_KNOWN = {b"JFXX": "thumbnail", b"urn:iso:std:iso:ts:21496": "gain map", b"JP": "content credentials"}
_ROOM = 65533  # in one segment


def _name(each: Segment) -> str:
    for start, name in _KNOWN.items():
        if each.content.startswith(start):
            return name
    word = re.match(rb"[ -~]{3,24}", each.content)
    return f"JPEG segment APP{each.marker - JFIF}" + (f" ({printable(word[0].decode())})" if word else "")


def read(segments: list[Segment]) -> Metadata:
    def tagged(marker: int, prefix: bytes) -> list[bytes]:
        return [each.content[len(prefix) :] for each in segments if _starts(each, marker, prefix)]

    applications = (each for each in segments if JFIF <= each.marker <= 0xEF)
    dropped = [_name(each) for each in applications if not any(_starts(each, *kind) for kind in _KEPT + _STORAGE)]
    dpi = None
    for jfif in tagged(JFIF, b"JFIF\0")[:1]:
        unit, across, down, thumbnail = struct.unpack_from(">BHHB", jfif.ljust(8, b"\0"), 2)
        if unit in (1, 2) and across and down:
            dpi = (across, down) if unit == 1 else (across * 2.54, down * 2.54)
        elif across != down:
            dropped.append("pixel aspect ratio")
        if thumbnail:
            dropped.append("thumbnail")
    xmp, iptc = next(iter(tagged(_APP1, _XMP)), None), None
    if more := tagged(_APP1, _MORE_XMP):  # each part has a digest, the whole length and its own offset
        from imgconv.formats.metadata.xmp import joined

        parts = sorted((part[36:40], part[40:]) for part in more if xmp and part[:32] in xmp)
        xmp = xmp and joined(xmp, b"".join(content for _, content in parts))
        if len(parts) < len(more):
            dropped.append("stray extended XMP")
    if resources := tagged(_PHOTOSHOP, _RESOURCES):
        from imgconv.formats.metadata import photoshop

        iptc, others = photoshop.read(b"".join(resources))
        dropped += others
    return Metadata(
        "jpeg",
        icc=b"".join(part[2:] for part in sorted(tagged(APP2, _ICC))) or None,
        exif=b"".join(tagged(_APP1, _EXIF)) or None,
        xmp=xmp,
        iptc=iptc,
        comment=b"\n".join(each.rstrip(b"\0") for each in tagged(_COMMENT, b"")) or None,
        dpi=dpi,
        lossless=False,
    ).dropping(*dropped)


def _starts(each: Segment, marker: int, prefix: bytes) -> bool:
    return each.marker == marker and each.content.startswith(prefix)


def _parts(content: bytes, size: int) -> list[tuple[int, bytes]]:
    return [(start, content[start : start + size]) for start in range(0, len(content), size)]


def _xmp_segments(packet: bytes, leave_out: Callable[[str], object]) -> list[bytes]:
    room, extended, digest = _ROOM - len(_XMP), b"", b""
    if len(packet) > room:
        from imgconv.formats.metadata.xmp import split

        packet, extended, digest = split(packet, room)
    if len(packet) > room:
        leave_out("XMP, which is too large for JPEG")
        return []
    more = (
        _MORE_XMP + digest + struct.pack(">II", len(extended), start) + part
        for start, part in _parts(extended, _ROOM - len(_MORE_XMP) - 40)
    )
    return [segment(_APP1, content) for content in (_XMP + packet, *more)]


def written(metadata: Metadata, is_cmyk: bool, leave_out: Callable[[str], object]) -> bytes:
    """Return the segments that go at the start of the file."""
    segments = []
    if not is_cmyk or metadata.dpi:
        density = [min(max(round(value), 1), 65535) for value in metadata.dpi or (1, 1)]
        segments.append(segment(JFIF, b"JFIF\0\1\1" + struct.pack(">BHHH", bool(metadata.dpi), *density, 0)))
    if metadata.exif and len(_EXIF + metadata.exif) <= _ROOM:
        segments.append(segment(_APP1, _EXIF + metadata.exif))
    elif metadata.exif:
        leave_out("EXIF, which is too large for JPEG")
    if metadata.xmp:
        segments += _xmp_segments(metadata.xmp, leave_out)
    profile = _parts(metadata.icc or b"", _ROOM - len(_ICC) - 2)
    segments += [segment(APP2, _ICC + bytes((n, len(profile))) + part) for n, (_, part) in enumerate(profile, 1)]
    if metadata.iptc:
        from imgconv.formats.metadata import photoshop

        parts = _parts(photoshop.block_of(metadata.iptc), _ROOM - len(_RESOURCES))
        segments += [segment(_PHOTOSHOP, _RESOURCES + part) for _, part in parts]
    segments += [segment(_COMMENT, part) for _, part in _parts(metadata.comment or b"", _ROOM)]
    return b"".join(segments)
