"""PNG's container: chunks, their checksums, and the stream of pixels in them."""

import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from isal import isal_zlib

from imgconv.formats.source import Bytes, Source

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_NEEDED = (b"IDAT", b"IHDR", b"PLTE", b"tRNS", b"acTL", b"fcTL", b"fdAT")  # what the pixels depend on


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
            raise ValueError(f"its {self.kind.decode(errors='replace')} chunk fails its checksum")
        return content

    def is_sound(self) -> bool:
        """Say whether an optional chunk can be trusted. Raise if it is a needed one whose name was damaged."""
        content, checksum = self._read()
        if _checksum(self.kind, content) == checksum:
            return True
        if any(_checksum(kind, content) == checksum for kind in _NEEDED):
            raise ValueError("the name of a chunk fails its checksum")
        return False


class Contents(NamedTuple):
    chunks: list[Chunk]
    damaged: list[bytes]  # the kinds of the optional chunks that were left out
    end: int


def contents(source: Source) -> Contents:
    """List the chunks before the end marker."""
    found: list[Chunk] = []
    damaged: list[bytes] = []
    place = len(SIGNATURE)
    while True:
        source.require(place + 12)
        length, kind = struct.unpack(">I4s", source.part(place, place + 8))
        each = Chunk(kind, source, place + 8, length)
        place += 12 + length
        source.require(place)
        if kind == b"IEND":
            return Contents(found, damaged, place)
        if kind in _NEEDED or each.is_sound():
            found.append(each)
        else:
            damaged.append(kind)


def arriving(data: Bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Yield each chunk's kind and checked content, and wait for no byte past it."""
    place = len(SIGNATURE)
    while True:
        length, kind = struct.unpack(">I4s", data.part(place, place + 8))
        source = Source("", bytes(data.part(place + 8, place + 12 + length)))
        source.require(length + 4)
        yield kind, Chunk(kind, source, 0, length).content()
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
