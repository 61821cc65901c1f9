"""Pictures laid end to end, as ffmpeg's image2pipe and Motion JPEG have them."""

import mmap
import re
import struct
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from itertools import chain

from imgconv.compute import arrays
from imgconv.core.errors import reading
from imgconv.core.layout import Array
from imgconv.formats.registry import BY_NAME, BY_SUFFIX, Request, recognise, suffix_of
from imgconv.formats.source import Bytes, Source, collected
from imgconv.image import Image

_STARTS = rb"\x89PNG|\xff\xd8\xff|P[4-7Ff]\s|BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"
_OF_EACH = ("icc", "exif", "xmp", "iptc", "comment")
_PIECE_BYTES = 2**20


def starts_picture(data: Bytes, place: int = 0) -> bool:
    """Say whether a picture of a kind that can be part of a run starts here."""
    head = data.part(place, place + 4)
    return bool(re.match(_STARTS, data.part(place, place + 18) if head[:2] == b"BM" else head, re.DOTALL))


def end_of(data: Bytes) -> int | None:
    """Return where the first picture ends, and look no further than that. None if it does not end as it should."""
    first = bytes(data.part(0, 1))
    try:
        return {b"\x89": _png_end, b"\xff": _jpeg_end, b"P": _netpbm_end, b"B": bmp_end}[first](data)
    except EOFError, ValueError, LookupError, StopIteration, struct.error:
        return None  # its reader will say what is wrong with it


def _png_end(data: Bytes) -> int:
    place, kind = 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", data.part(place, place + 8))
        place += 12 + length
    return place


def _jpeg_end(data: Bytes) -> int | None:
    from imgconv.formats.pictures import jpeg_segments

    found = list(jpeg_segments.segments(data))
    end = jpeg_segments.end_of_scans(data, found)
    has_marker = data.part(end, end + 2) == jpeg_segments.END
    return jpeg_segments.end_of_views(data, found, end + 2) if has_marker else None


def _netpbm_end(data: Bytes) -> int | None:
    from imgconv.formats.pictures.netpbm_header import read_header

    size = 0
    while size < len(head := bytes(data.some(0, size + 1)[: 2**16])):
        if header := read_header(head):
            return header.end
        size = len(head)
    return None


def bmp_end(data: Bytes) -> int | None:
    size, start, header, width, height, bits, compression = struct.unpack("<2xI4xIIii2xHI", data.part(0, 34))
    if header < 40:
        return None
    # Some writers leave the size at 0.
    least = start + abs(height) * (-(-abs(width) * bits // 32) * 4) if compression in (0, 3) else start + 1
    return size if size >= least else None


def trailer_name(source: Source, start: int) -> str | None:
    """Name what follows the last picture; None if it is only padding."""
    head = bytes(source.part(start, start + 2**16))
    if source.size - start <= len(head) and not head.strip(b"\0\xff \t\r\n"):
        return None
    return "video" if b"ftyp" in head else "data after the picture's end"


class _From:
    """A source from some place on."""

    def __init__(self, source: Source, start: int) -> None:
        self.source, self.start = source, start

    def part(self, start: int, stop: int) -> memoryview:
        return self.source.part(self.start + start, self.start + stop)

    def some(self, start: int, least: int) -> memoryview:
        return self.source.some(self.start + start, least)


def _is_attachment(later: Image, first: Image, name: str) -> bool:
    """Cameras put a preview, a depth map or the unedited picture after a photo. Those are no frames."""
    is_preview = not later.metadata.exif and later.layout.pixel_count < first.layout.pixel_count
    return bool(first.metadata.exif) and (is_preview or BY_SUFFIX.get(suffix_of(name)) is BY_NAME["jpeg"])


def continued(first: Image, source: Source, request: Request, read: Callable[[Source, Request], Image]) -> Image:
    """Add the pictures that follow the first in its file, as frames; and name whatever else follows."""

    def picture(start: int, stop: int) -> Image:
        part = Source(source.name, bytes(source.part(start, stop)))
        return read(part, request._replace(format=recognise(part)))

    def pixels(start: int, stop: int, index: int) -> arrays.Pixels:
        return picture(start, stop).frames[index].read()  # read again, so that a long run is never all in memory

    frames, metadata, place = list(first.frames), first.metadata, first.metadata.end or source.size
    count = sum(frame.layout.pixel_count for frame in frames)
    while starts_picture(source, place) and not {"gain map", "depth map"} & set(metadata.dropped):
        length = end_of(_From(source, place))
        stop = place + length if length else source.size
        image = picture(place, stop)
        if _is_attachment(image, first, source.name):
            return Image(frames, metadata.dropping("appended picture"))
        frames += [frame._replace(read=partial(pixels, place, stop, n)) for n, frame in enumerate(image.frames)]
        count += image.layout.pixel_count * len(image.frames)
        request.admit(count, len(frames))
        metadata, place = metadata._replace(run=True).dropping(*image.metadata.dropped), stop
        if any(getattr(image.metadata, field) not in (None, getattr(metadata, field)) for field in _OF_EACH):
            metadata = metadata.dropping("metadata of later pictures")
    if metadata.run and metadata.format == "jpeg":
        metadata = metadata._replace(format="mjpeg")
    trailer = trailer_name(source, place)
    return Image(frames, metadata.dropping(trailer) if trailer else metadata)


class _TooLargeError(Exception):
    pass


class _Arriving:
    """What has come down a pipe since the last picture. It waits only for bytes that are asked for."""

    def __init__(self, file: BufferedIOBase) -> None:
        self.file, self.buffer = file, bytearray()

    def _wait_for(self, size: int) -> None:
        if size > arrays.IN_MEMORY_BYTES // 2:
            raise _TooLargeError
        while len(self.buffer) < size and (piece := self.file.read1(_PIECE_BYTES)):
            self.buffer += piece

    def part(self, start: int, stop: int) -> bytes:
        self._wait_for(stop)
        with memoryview(self.buffer) as view:
            return bytes(view[start:stop])

    def some(self, start: int, least: int) -> bytes:
        self._wait_for(start + least)
        return self.part(start, max(min(len(self.buffer), start + 2**16), start + least))

    def head_start(self, max_pixels: int) -> Callable[[], Array | None] | None:
        """Decode the next picture while it comes, if it is a large PNG."""
        if self.part(0, 4) != b"\x89PNG":
            return None
        from imgconv.formats.pictures import png

        pixels = png.decoded_as_it_arrives(self, max_pixels)
        return lambda: pixels

    def picture(self) -> bytes | None:
        """Take the next picture; None if what comes is none, or too large to hold."""
        try:
            end = end_of(self) if starts_picture(self) else None
            picture = self.part(0, end) if end else None
        except _TooLargeError:
            return None
        del self.buffer[: end or 0]
        return picture

    def rest(self) -> bytes | mmap.mmap:
        return collected(chain([bytes(self.buffer)], iter(lambda: self.file.read(_PIECE_BYTES), b"")))


def from_pipe(name: str, file: BufferedIOBase, max_pixels: int, one_by_one: bool) -> Iterator[Source]:
    """Yield each picture as soon as it is all there, and last whatever else the pipe holds; or all of it as one."""
    arriving = _Arriving(file)
    with reading(name):
        while True:
            head_start = arriving.head_start(max_pixels)
            picture = arriving.picture() if one_by_one else None
            source = Source(name, picture or arriving.rest())
            source.head_start = head_start
            yield source
            if not picture:
                return
