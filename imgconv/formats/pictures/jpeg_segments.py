"""JPEG's container: its segments, and where a picture ends."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from imgconv.formats.source import Bytes

SCAN, RESTART_INTERVAL, APP2, END = 0xDA, 0xDD, 0xE2, b"\xff\xd9"
FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_BETWEEN_SCANS = {0xC4, 0xCC, 0xDB, 0xDC, 0xDD, 0xFE, *range(0xE0, 0xF0)}
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # inside a scan, 0xFF is followed by 0 or counts a restart


class Segment(NamedTuple):
    marker: int
    start: int
    content: bytes

    @property
    def end(self) -> int:
        return self.start + 4 + len(self.content)


def segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _next_marker(data: Bytes, place: int) -> tuple[int, int]:
    """Return the next marker and its place."""
    while len(part := data.some(place, 2)) >= 2:
        if found := _MARKER.search(part):
            return found[0][1], place + found.start()
        place += len(part) - 1
    raise EOFError("it has no end marker")


def _segment_at(data: Bytes, marker: int, place: int) -> Segment:
    length = max(int.from_bytes(data.part(place + 2, place + 4)), 2)
    content = bytes(data.part(place + 4, place + 2 + length))
    if len(content) < length - 2:
        raise EOFError("it ends within its header")
    return Segment(marker, place, content)


def segments(data: Bytes) -> Iterator[Segment]:
    """Yield the segments up to the first scan's header."""
    place, marker = 2, 0
    while marker != SCAN:
        marker, place = _next_marker(data, place)
        yield (found := _segment_at(data, marker, place))
        place = found.end


def has_one_scan(found: list[Segment]) -> bool:
    """Say whether the first scan is the whole picture: not progressive, and with all the components."""
    frame = next(each for each in found if each.marker in FRAME_MARKERS)
    return frame.marker & 3 != 2 and found[-1].content[0] == frame.content[5]


def end_of_scans(data: Bytes, found: list[Segment]) -> int:
    """Return where the end marker lies; or where it should, since some phones put a trailer in its place."""
    one_scan = has_one_scan(found)
    marker, place = _next_marker(data, found[-1].end)
    while not one_scan and (marker == SCAN or marker in _BETWEEN_SCANS):
        marker, place = _next_marker(data, _segment_at(data, marker, place).end)
    return place


def further_views(found: list[Segment]) -> list[tuple[int, int]]:
    """Return where an MPO's index says that its other pictures start and end."""
    for each in found:
        if each.marker == APP2 and each.content.startswith(b"MPF\0"):
            from imgconv.formats.metadata.exif import multi_picture_views

            views = multi_picture_views(each.content[4:])
            return [(each.start + 8 + offset, each.start + 8 + offset + size) for size, offset in views if offset]
    return []


def end_of_views(data: Bytes, found: list[Segment], end: int) -> int:
    """Return the end of the last further view. Editors drop those and keep the index, so each is looked for."""
    for start, stop in further_views(found):
        if start >= end and data.part(start, start + 2) == b"\xff\xd8":
            end = stop
    return end
