"""Keeping EXIF true to a filtered picture.

It is changed in place. Writing it anew would break maker notes, which point to fixed offsets.
"""

import re
import struct
from contextlib import suppress

from imgconv.core.layout import Layout

EXIF_IFD = 0x8769
ORIENTATION, X_RESOLUTION, Y_RESOLUTION, UNIT = 0x112, 0x11A, 0x11B, 0x128
_WIDTHS, _HEIGHTS = (0x100, 0xA002), (0x101, 0xA003)
_FOCAL_PLANE, _SUBJECT = (0xA20E, 0xA20F), (0x9214, 0xA214)
_THUMBNAILS = ((0x201, 0x202), (0x111, 0x117))  # offset and length: of a JPEG, and of raw pixels
_PER_INCH = {0: 1, 2: 1, 3: 2.54}


class _Directory:
    """One directory of tags. Damaged data raises `struct.error`."""

    def __init__(self, data: bytearray, start: int | None = None) -> None:
        self.data, self.order = data, "<" if data[:2] == b"II" else ">"
        self.start = self._unpack("I", 4)[0] if start is None else start
        self._index()

    def _index(self) -> None:
        self.end = self.start + 2 + 12 * self._unpack("H", self.start)[0]
        self.entries = {self._unpack("H", place)[0]: place for place in range(self.start + 2, self.end, 12)}

    def _unpack(self, codes: str, place: int) -> tuple[int, ...]:
        return struct.unpack_from(self.order + codes, self.data, place)

    def _value(self, tag: int) -> tuple[str, int]:
        kind, _, pointer = self._unpack("HII", self.entries[tag] + 2)
        return ("II", pointer) if kind == 5 else ("H" if kind == 3 else "I", self.entries[tag] + 8)

    def get(self, tag: int) -> tuple[int, ...]:
        """Return a whole number or a fraction's two; `(0,)` if the tag is absent."""
        return self._unpack(*self._value(tag)) if tag in self.entries else (0,)

    def set(self, tag: int, *numbers: int) -> None:
        if tag in self.entries:
            codes, place = self._value(tag)
            with suppress(struct.error):
                struct.pack_into(self.order + codes, self.data, place, *numbers)

    def fraction(self, tag: int) -> float:
        top, bottom = (*self.get(tag), 1)[:2]
        return top / bottom if bottom else 0

    def set_fraction(self, tag: int, number: float) -> None:
        self.set(tag, *_as_fraction(number))

    def remove(self, *tags: int) -> bool:
        """Take tags out by closing up the entries, so that no value moves. Say whether any was there."""
        present = [tag for tag in tags if tag in self.entries]
        for tag in present:
            place = self.entries[tag]
            self.data[place : self.end + 4] = self.data[place + 12 : self.end + 4] + bytes(12)
            struct.pack_into(self.order + "H", self.data, self.start, (self.end - self.start) // 12 - 1)
            self._index()
        return bool(present)

    def details(self) -> _Directory | None:
        return _Directory(self.data, self.get(EXIF_IFD)[0]) if EXIF_IFD in self.entries else None

    def drop_next(self) -> bool:
        """Unlink the next directory, which holds the thumbnail, and wipe that. Say whether there was one."""
        (offset,) = self._unpack("I", self.end)
        self.data[self.end : self.end + 4] = bytes(4)
        if not offset:
            return False
        following = _Directory(self.data, offset)
        for offset_tag, length_tag in _THUMBNAILS:
            start, length = following.get(offset_tag)[0], following.get(length_tag)[0]
            if start > self.end:
                _wipe(self.data, start, start + length)
        return True


def _as_fraction(number: float) -> tuple[int, int]:
    bottom = 10_000 if number < 400_000 else 1
    return min(round(number * bottom), 2**32 - 1), bottom


def _wipe(data: bytearray, start: int, stop: int) -> None:
    """Clear bytes without moving any that follow; at the end of the block, cut them off."""
    if any(data[stop:]):
        data[start:stop] = bytes(stop - start)
    else:
        del data[start:]


def multi_picture_views(index: bytes) -> list[tuple[int, ...]]:
    """Return the size and offset of each picture that an MPO's index lists."""
    try:
        tags = _Directory(bytearray(index))
        start, count = tags.get(0xB002)[0], tags.get(0xB001)[0]
        return list(struct.iter_unpack(tags.order + "4xII4x", index[start : start + 16 * count]))
    except struct.error:
        return []


class Exif:
    """An EXIF block that is being edited. Making one of damaged data raises `struct.error`."""

    def __init__(self, block: bytes) -> None:
        self.data = bytearray(block.removeprefix(b"Exif\0\0"))
        self.tags = _Directory(self.data)
        self.dropped: list[str] = []  # the names of what the edits took out

    @classmethod
    def empty(cls) -> Exif:
        return cls(b"II*\0\x08\0\0\0" + bytes(6))

    def __bytes__(self) -> bytes:
        return bytes(self.data)

    @property
    def dpi(self) -> tuple[float, float] | None:
        across, down = self.tags.fraction(X_RESOLUTION), self.tags.fraction(Y_RESOLUTION)
        inch = _PER_INCH.get(self.tags.get(UNIT)[0])
        return (across * inch, down * inch) if across and down and inch else None

    def reset_orientation(self) -> int:
        """Mark the picture as upright, and return how it was stored; 0 if that was not said."""
        (orientation,) = self.tags.get(ORIENTATION)
        self.tags.set(ORIENTATION, 1)
        return orientation

    def drop_previews(self) -> None:
        """Wipe the thumbnail, and any JPEG that a maker note hides."""
        with suppress(struct.error):
            if self.tags.drop_next():
                self.dropped.append("thumbnail")
        while found := re.search(rb"(?s)\xff\xd8\xff[\xc4\xdb\xe0\xe1].*?\xff\xda.*?(\xff\xd9|\Z)", self.data):
            start, stop = found.span()
            del found  # it holds the buffer, which could then not shrink
            _wipe(self.data, start, stop)
            self.dropped.append("thumbnail")

    def drop_positions(self) -> None:
        """Take out what points at pixels that have moved."""
        with suppress(struct.error):
            if (details := self.tags.details()) and details.remove(*_SUBJECT):
                self.dropped.append("subject's position")

    def resize(self, layout: Layout) -> None:
        with suppress(struct.error):
            details = self.tags.details()
            for directory, width, height in zip((self.tags, details), _WIDTHS, _HEIGHTS):
                if directory:
                    directory.set(width, layout.width)
                    directory.set(height, layout.height)
            for tag, axis in zip(_FOCAL_PLANE, layout.mapping):
                if details and axis.step != 1:
                    details.set_fraction(tag, details.fraction(tag) / axis.step)

    def set_resolution(self, dpi: tuple[float, float]) -> None:
        """Correct the resolution, if it is there."""
        with suppress(struct.error):
            for tag, value in zip((X_RESOLUTION, Y_RESOLUTION), dpi):
                self.tags.set_fraction(tag, value / _PER_INCH.get(self.tags.get(UNIT)[0], 1))

    def add_resolution(self, dpi: tuple[float, float]) -> None:
        """Add the resolution, in a new first directory at the end of the block. All values stay where they are."""
        tags, data = self.tags, self.data
        tags.remove(X_RESOLUTION, Y_RESOLUTION, UNIT)
        entries = {tag: bytes(data[place : place + 12]) for tag, place in tags.entries.items()}
        data += bytes(len(data) % 2)
        for tag, value in zip((X_RESOLUTION, Y_RESOLUTION), dpi):
            entries[tag] = struct.pack(tags.order + "HHII", tag, 5, 1, len(data))
            data += struct.pack(tags.order + "II", *_as_fraction(value))
        entries[UNIT] = struct.pack(tags.order + "HHIH2x", UNIT, 3, 1, 2)
        struct.pack_into(tags.order + "I", data, 4, len(data))
        data += struct.pack(tags.order + "H", len(entries)) + b"".join(entries[tag] for tag in sorted(entries))
        data += bytes(4)
        self.tags = _Directory(data)
