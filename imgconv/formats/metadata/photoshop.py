"""Photoshop's block of resources, in which JPEG, TIFF and PNG keep IPTC captions."""

import struct

_IPTC = 0x0404
_THUMBNAILS = (0x0409, 0x040C)
_REPEATED = (0x03ED, 0x0425)  # the resolution, which the file also has; and a digest of the IPTC


def read(block: bytes) -> tuple[bytes | None, list[str]]:
    """Return the IPTC, and the names of what else the block holds."""
    iptc, others, place = None, [], 0
    while block[place : place + 4] == b"8BIM" and place + 12 <= len(block):
        kind, name_length = struct.unpack_from(">HB", block, place + 4)
        start = place + 12 + name_length // 2 * 2
        size = int.from_bytes(block[start - 4 : start])
        if kind == _IPTC:
            iptc = block[start : start + size]
        elif kind not in _REPEATED:
            others.append("thumbnail" if kind in _THUMBNAILS else "Photoshop settings")
        place = start + size + size % 2
    return iptc or None, others


def block_of(iptc: bytes) -> bytes:
    return b"8BIM" + struct.pack(">HHI", _IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
