"""PNG's container: chunks, and the metadata in them."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from isal import isal_zlib

from imgconv.formats.source import Source
from imgconv.image import Metadata

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_NEEDED = (b"IDAT", b"IHDR", b"PLTE", b"tRNS", b"acTL", b"fcTL", b"fdAT")  # what the pixels depend on
_XMP = b"XML:com.adobe.xmp"
_RAW_EXIF = (b"Raw profile type exif", b"Raw profile type APP1")  # as ImageMagick and GIMP wrote it before eXIf
_MAX_METADATA = 2**26
_INCH = 0.0254


class Extras(NamedTuple):
    """Chunks that go from one PNG to the next as they are."""

    colour: bytes
    text: bytes

    def stripped(self) -> None:
        return None


class Chunk(NamedTuple):
    """Where a chunk lies. Its content is read when it is needed, so that a large file is gone through only once."""

    kind: bytes
    source: Source
    start: int
    length: int

    def _read(self) -> tuple[memoryview, int]:
        data = self.source.part(self.start, self.start + self.length + 4)
        return data[:-4], int.from_bytes(data[-4:])

    def content(self) -> memoryview:
        content, checksum = self._read()
        if _checksum(self.kind, content) != checksum:
            raise ValueError(f"its {self.kind.decode()} chunk fails its checksum")
        return content

    def is_sound(self) -> bool:
        """Say whether an optional chunk can be trusted. Raise if it is a needed one whose name was damaged."""
        content, checksum = self._read()
        if _checksum(self.kind, content) == checksum:
            return True
        if any(_checksum(kind, content) == checksum for kind in _NEEDED):
            raise ValueError("the name of a chunk fails its checksum")
        return False


def chunks(source: Source) -> list[Chunk]:
    """List the chunks before the end marker, but for optional ones that are damaged."""
    found: list[Chunk] = []
    place = len(SIGNATURE)
    while True:
        source.require(place + 12)
        length, kind = struct.unpack(">I4s", source.part(place, place + 8))
        source.require(place + 12 + length)
        if kind == b"IEND":
            return found
        each = Chunk(kind, source, place + 8, length)
        if kind in _NEEDED or each.is_sound():
            found.append(each)
        place += 12 + length


def check_pixels(found: Iterable[Chunk]) -> None:
    """Check all that the pixels depend on. Decoders let most damage through, and give wrong pixels."""
    for each in found:
        if each.kind in _NEEDED:
            each.content()


def _checksum(kind: bytes, content: Any) -> int:
    return isal_zlib.crc32(content, isal_zlib.crc32(kind))


def chunk(kind: bytes, content: Any) -> bytes:
    return b"".join((struct.pack(">I4s", len(content), kind), content, struct.pack(">I", _checksum(kind, content))))


def inflated(stream: Iterable[memoryview], size: int, total: int) -> Iterator[list[bytes]]:
    """Yield the first `total` bytes of a zlib stream, `size` at a time, in parts. Then check its end."""
    inflater, step = isal_zlib.decompressobj(), 2**18
    pieces = (content[start : start + step] for content in stream for start in range(0, len(content), step))

    def take(count: int) -> list[bytes]:
        parts = []
        while count and not inflater.eof:
            piece = inflater.unconsumed_tail or next(pieces, b"")
            parts.append(inflater.decompress(piece, count))
            count -= len(parts[-1])
            if not piece and not parts[-1] and not inflater.eof:
                raise EOFError("its pixels end early")
        return parts

    for start in range(0, total, size):
        yield take(min(size, total - start))
    take(1)
    for _ in pieces:  # reading the chunks that are left checks them
        pass


def uncompressed(parts: list[bytes]) -> bytes:
    """Make a zlib stream that holds these bytes as they are."""
    blocks: list[Any] = [b"\x78\x01"]
    checksum = 1
    for part in parts:
        checksum = isal_zlib.adler32(part, checksum)
        for start in range(0, len(part), 65535):
            block = memoryview(part)[start : start + 65535]
            blocks += [struct.pack("<BHH", 0, len(block), 65535 - len(block)), block]
    return b"".join([*blocks, b"\x03\x00", struct.pack(">I", checksum)])


def _small_inflated(data: bytes) -> bytes | None:
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(data, _MAX_METADATA)
    except zlib.error:
        return None
    return content if inflater.eof else None


def _text(kind: bytes, rest: bytes) -> bytes | None:
    if kind == b"iTXt":
        text = rest[2:].split(b"\0", 2)[-1]
        return _small_inflated(text) if rest[:1] == b"\1" else text
    return _small_inflated(rest[1:]) if kind == b"zTXt" else rest


def read_metadata(found: list[Chunk]) -> Metadata:
    fields: dict[str, Any] = {}
    colour = text = b""
    for each in found:
        if each.kind in (b"IDAT", b"fdAT"):
            continue
        kind, content = each.kind, each.content()
        if kind in (b"gAMA", b"cHRM", b"sRGB", b"mDCV", b"cLLI"):
            colour += chunk(kind, content)
        elif kind == b"cICP" and len(content) == 4:
            fields["cicp"] = tuple(content[:2])
        elif kind == b"iCCP":
            fields["icc"] = _small_inflated(bytes(content).partition(b"\0")[2][1:])
        elif kind == b"eXIf":
            fields["exif"] = bytes(content)
        elif kind == b"pHYs" and bytes(content[8:]) == b"\1":
            fields["dpi"] = tuple(value * _INCH for value in struct.unpack_from(">II", content))
        elif kind == b"acTL":
            plays = struct.unpack(">II", content)[1]
            fields["loop"] = None if plays == 1 else plays
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            keyword, _, rest = bytes(content).partition(b"\0")
            if keyword == _XMP:
                fields["xmp"] = _text(kind, rest)
            elif keyword in _RAW_EXIF:
                digits = b"".join((_text(kind, rest) or b"").split()[2:])
                fields.setdefault("exif", bytes.fromhex(digits.decode()))
            else:
                text += chunk(kind, content)
    return Metadata("png", own=Extras(colour, text), **fields)


def metadata_chunks(metadata: Metadata) -> bytes:
    parts = list(metadata.own) if isinstance(metadata.own, Extras) else []
    if metadata.cicp:
        parts.append(chunk(b"cICP", bytes((*metadata.cicp, 0, 1))))
    if metadata.icc:
        parts.append(chunk(b"iCCP", b"ICC profile\0\0" + isal_zlib.compress(metadata.icc)))
    if metadata.dpi:
        parts.append(chunk(b"pHYs", struct.pack(">IIB", *(min(round(v / _INCH), 2**31 - 1) for v in metadata.dpi), 1)))
    if metadata.exif:
        parts.append(chunk(b"eXIf", metadata.exif))
    if metadata.xmp:
        parts.append(chunk(b"iTXt", _XMP + bytes(5) + metadata.xmp))
    return b"".join(parts)
