"""Directories of tags, as TIFF and EXIF have them.

Values stay bytes. Pillow would read text as Latin-1, and write it as ASCII.
"""

import struct
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

ASCII, LONG = 2, 4
EXIF_IFD, GPS_IFD, _INTEROPERABILITY_IFD = 0x8769, 0x8825, 0xA005
_POINTERS = (EXIF_IFD, GPS_IFD, _INTEROPERABILITY_IFD)
# For each type: the bytes of one word, and the words in one value.
_TYPES = {1: (1, 1), 2: (1, 1), 3: (2, 1), 4: (4, 1), 5: (4, 2), 6: (1, 1), 7: (1, 1), 8: (2, 1), 9: (4, 1)}
_TYPES |= {10: (4, 2), 11: (4, 1), 12: (8, 1), 13: (4, 1), 16: (8, 1), 17: (8, 1), 18: (8, 1), 129: (1, 1)}


class Entry(NamedTuple):
    kind: int
    count: int  # type: ignore[assignment]
    value: bytes  # in this machine's byte order


type Directory = dict[int, Entry | Directory]


class Reader:
    """Reads directories through `part(start, stop)`, from a structure that starts with TIFF's header."""

    def __init__(self, part: Callable[[int, int], Any]) -> None:
        self.part, head = part, bytes(part(0, 4))
        self.order, self.big = "<" if head[:2] == b"II" else ">", b"+" in head[2:]

    @classmethod
    def of(cls, block: bytes) -> Reader:
        return cls(lambda start, stop: block[start:stop])

    def _unpack(self, codes: str, start: int) -> tuple[Any, ...]:
        codes = self.order + codes
        return struct.unpack(codes, self.part(start, start + struct.calcsize(codes)))

    def entries(self, start: int | None = None) -> Iterator[tuple[int, ...]]:
        """Yield each entry's place, tag, type, count, and pointer to its value."""
        word, size = ("Q", 8) if self.big else ("I", 4)
        start = start or self._unpack(word, size)[0]
        (count,), first = self._unpack("Q" if self.big else "H", start), start + (8 if self.big else 2)
        table = self.part(first, first + min(count, 4096) * (4 + 2 * size))
        for number, entry in enumerate(struct.iter_unpack(f"{self.order}HH{word}{word}", table)):
            yield (first + number * (4 + 2 * size), *entry)

    def directory(self, start: int | None = None, wanted: Callable[[int], bool] = bool, depth: int = 0) -> Directory:
        """Read the `wanted` tags, with the directories that they point to. A damaged tag is left out."""
        size = 8 if self.big else 4
        found: Directory = {}
        for place, tag, kind, number, pointer in self.entries(start):
            if kind not in _TYPES or not wanted(tag):
                continue
            length = _TYPES[kind][0] * _TYPES[kind][1] * number
            begin = place + 4 + size if length <= size else pointer
            value = self.part(begin, begin + length)
            if len(value) < length:
                continue
            words = np.frombuffer(value, f"{self.order}u{_TYPES[kind][0]}")
            if tag not in _POINTERS:
                found[tag] = Entry(kind, number, words.astype(words.dtype.newbyteorder("=")).tobytes())
            elif depth < 2 and number == 1 and words[0]:
                found[tag] = self.directory(int(words[0]), lambda _: True, depth + 1)
        return found


def packed(directory: Directory, start: int, big: bool = False) -> bytes:
    """Lay out a directory that is to lie at `start`, with its values and inner directories after it."""
    word, size = ("Q", 8) if big else ("I", 4)
    table, values = struct.pack("=Q" if big else "=H", len(directory)), b""
    values_start = start + len(table) + len(directory) * (4 + 2 * size) + size
    for tag, entry in sorted(directory.items()):
        place = values_start + len(values)
        if isinstance(entry, dict):
            table += struct.pack(f"=HH{word}{word}", tag, 16 if big else LONG, 1, place)
            values += packed(entry, place, big)
        elif len(entry.value) <= size:
            table += struct.pack(f"=HH{word}", tag, entry.kind, entry.count) + entry.value.ljust(size, b"\0")
        else:
            table += struct.pack(f"=HH{word}{word}", tag, entry.kind, entry.count, place)
            values += entry.value + bytes(len(entry.value) % 2)
    return table + bytes(size) + values


def as_block(directory: Directory) -> bytes:
    """Make an EXIF block of a directory."""
    return (b"II" if sys.byteorder == "little" else b"MM") + struct.pack("=HI", 42, 8) + packed(directory, 8)
