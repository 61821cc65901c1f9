"""Accounting for what a HEIC or AVIF file holds besides its main picture."""

import struct
from collections.abc import Iterator

from imgconv.formats.pictures.boxes import boxes, unknown
from imgconv.formats.source import Source

type Boxes = list[tuple[bytes, memoryview]]

_TOP = (b"ftyp", b"meta", b"mdat", b"moov", b"free", b"skip")
_PICTURES = (b"av01", b"hvc1", b"grid", b"iden", b"iovl", b"Exif")


def _items(found: Boxes) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield each item's number, its type, and the rest of its entry."""
    for table in (content for kind, content in found if kind == b"iinf"):
        for _, entry in boxes(table[8 if table[0] else 6 :]):
            codes = ">4xH2x4s" if entry[0] < 3 else ">4xI2x4s"
            number, kind = struct.unpack_from(codes, entry)
            yield number, kind, bytes(entry[struct.calcsize(codes) :])


def dropped(source: Source, found: Boxes) -> list[str]:
    names = unknown(source.data, _TOP)
    for _, kind, rest in _items(found):
        if kind not in _PICTURES and b"application/rdf+xml" not in rest:
            names.append("gain map" if kind == b"tmap" else f"{kind.decode('ascii', 'replace').strip()} item")
    for kind, content in found:
        if kind == b"iref" and any(reference == b"thmb" for reference, _ in boxes(content[4:])):
            names.append("thumbnail")
        elif kind == b"auxC" and not any(mark in bytes(content) for mark in (b"alpha", b"auxid:1")):
            role = bytes(content)
            is_depth = b"depth" in role or b"auxid:2" in role
            names.append("gain map" if b"gainmap" in role else "depth map" if is_depth else "auxiliary picture")
    return names


def exif(source: Source, found: Boxes) -> bytes | None:
    """Return the EXIF as it is stored. Pillow rewrites that of a turned picture, and spoils its text."""
    wanted = next((number for number, kind, _ in _items(found) if kind == b"Exif"), None)
    table = dict(found).get(b"iloc")
    if wanted is None or table is None:
        return None
    version, place = table[0], 6

    def take(size: int) -> int:
        nonlocal place
        place += size
        return int.from_bytes(table[place - size : place])

    offset_size, length_size, base_size, index_size = table[4] >> 4, table[4] & 15, table[5] >> 4, table[5] & 15
    for _ in range(min(take(2 if version < 2 else 4), len(table))):
        number, inline = take(2 if version < 2 else 4), take(2 if version else 0) & 15 == 1
        take(2)
        base, block = take(base_size), b""
        for _ in range(take(2)):
            take(index_size if version else 0)
            start, length = base + take(offset_size), take(length_size)
            if number == wanted:
                block += dict(found)[b"idat"][start : start + length] if inline else source.part(start, start + length)
        if number == wanted:
            return block[4 + int.from_bytes(block[:4]) :]
    return None


def plays(found: Boxes) -> int:
    """Return how often an animation plays: as often as its one edit fits into its track, if that repeats."""
    first = dict(reversed(found))
    edits, track = first.get(b"elst"), first.get(b"tkhd")
    if edits is None or track is None:
        return 0
    (once,) = struct.unpack_from(">Q" if edits[0] else ">I", edits, 8)
    (total,) = struct.unpack_from(">28xQ" if track[0] else ">20xI", track)
    if not edits[3] & 1:
        return 1
    return 0 if total >= 2**32 - 1 or not once else -(-total // once)
