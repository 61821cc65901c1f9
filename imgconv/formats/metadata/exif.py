"""Keeping EXIF and XMP true to a filtered picture.

EXIF is changed in place. Writing it anew would break maker notes, which point to fixed offsets.
"""

import re
import struct
from collections.abc import Iterable
from contextlib import suppress

from imgconv.core.layout import Layout
from imgconv.image import Frame, Image, Metadata

EXIF_IFD, GPS_IFD = 0x8769, 0x8825
_ORIENTATION, _X_RESOLUTION, _Y_RESOLUTION, _UNIT = 0x112, 0x11A, 0x11B, 0x128
_THUMBNAILS = ((0x201, 0x202), (0x111, 0x117))  # offset and length: of a JPEG, and of raw pixels
_PROFILE_SPACES = {"gray": b"GRAY", "rgb": b"RGB ", "cmyk": b"CMYK"}
_XMP_ORIENTATION = rb"""(tiff:Orientation\s*(?:=\s*["']|>)\s*)(\d)"""


class _Directory:
    """One directory of tags. Damaged data raises `struct.error`."""

    def __init__(self, data: bytearray, offset: int | None = None) -> None:
        self.data, self.order = data, "<" if data[:2] == b"II" else ">"
        start = self._unpack("I", 4)[0] if offset is None else offset
        self.end = start + 2 + 12 * self._unpack("H", start)[0]
        self.entries = {self._unpack("H", place)[0]: place for place in range(start + 2, self.end, 12)}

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

    def resolution(self, tag: int) -> float:
        top, bottom = (*self.get(tag), 1)[:2]
        return top / bottom if bottom else 0

    def drop_next(self) -> None:
        """Unlink the next directory, which holds the thumbnail, and wipe the thumbnail itself."""
        (offset,) = self._unpack("I", self.end)
        self.data[self.end : self.end + 4] = bytes(4)
        following = _Directory(self.data, offset) if offset else None
        for offset_tag, length_tag in _THUMBNAILS if following else ():
            assert following
            start, length = following.get(offset_tag)[0], following.get(length_tag)[0]
            if start > self.end:
                at_end = not any(self.data[start + length :])
                self.data[start : None if at_end else start + length] = b"" if at_end else bytes(length)


def multi_picture_views(index: bytes) -> list[tuple[int, ...]]:
    """Return the size and offset of each picture that an MPO's index lists."""
    try:
        tags = _Directory(bytearray(index))
        start, count = tags.get(0xB002)[0], tags.get(0xB001)[0]
        return list(struct.iter_unpack(tags.order + "4xII4x", index[start : start + 16 * count]))
    except struct.error:
        return []


def upright(frames: Iterable[Frame], metadata: Metadata, turned: int | None = None) -> Image:
    """Turn frames by their orientation tag, and reset it. `turned` overrides the tag; 1 if a codec has done it."""
    orientation, dpi = 0, metadata.dpi
    exif = bytearray((metadata.exif or b"").removeprefix(b"Exif\0\0"))
    try:
        tags = _Directory(exif)
        orientation = tags.get(_ORIENTATION)[0]
        tags.set(_ORIENTATION, 1)
        across, down = (tags.resolution(tag) for tag in (_X_RESOLUTION, _Y_RESOLUTION))
        inch = {0: 1, 2: 1, 3: 2.54}.get(tags.get(_UNIT)[0])
        if not dpi and across and down and inch:
            dpi = (across * inch, down * inch)
    except struct.error:
        exif.clear()
    xmp = metadata.xmp
    if xmp and (found := re.search(_XMP_ORIENTATION, xmp)):
        orientation = orientation or int(found[2])
        xmp = re.sub(_XMP_ORIENTATION, rb"\g<1>1", xmp)
    orientation = turned or orientation
    if dpi and 5 <= orientation <= 8:
        dpi = dpi[::-1]
    metadata = metadata._replace(exif=bytes(exif) or None, xmp=xmp or None, dpi=dpi)
    return Image([frame.oriented(orientation) for frame in frames], metadata)


def refreshed(metadata: Metadata, layout: Layout) -> Metadata:
    """Bring sizes and resolution up to date. Drop thumbnails, and a profile of another colour space."""
    dpi = metadata.dpi and (metadata.dpi[0] / layout.spacing[0], metadata.dpi[1] / layout.spacing[1])
    exif = bytearray(metadata.exif or b"")
    with suppress(struct.error):
        tags = _Directory(exif)
        for tag, value in zip((_X_RESOLUTION, _Y_RESOLUTION), dpi or ()):
            tags.set(tag, round(value / (2.54 if tags.get(_UNIT)[0] == 3 else 1) * 10_000), 10_000)
        tags.set(0x100, layout.width)
        tags.set(0x101, layout.height)
        with suppress(struct.error):
            tags.drop_next()
        if EXIF_IFD in tags.entries:
            details = _Directory(exif, tags.get(EXIF_IFD)[0])
            details.set(0xA002, layout.width)
            details.set(0xA003, layout.height)
    if metadata.icc and metadata.icc[16:20] != _PROFILE_SPACES[layout.model]:
        metadata = metadata._replace(icc=None)
    return metadata._replace(dpi=dpi, exif=bytes(exif) or None, xmp=metadata.xmp and _fresh_xmp(metadata.xmp, layout))


def _fresh_xmp(xmp: bytes, layout: Layout) -> bytes:
    xmp = re.sub(rb"<(xmp|xap):Thumbnails>.*?</\1:Thumbnails>", b"", xmp, flags=re.DOTALL)
    value = rb"""\s*(?:=\s*["']|>)\s*"""
    sizes = (rb"exif:PixelXDimension|tiff:ImageWidth", rb"exif:PixelYDimension|tiff:ImageLength")
    for names, axis, size, spacing in zip(sizes, (b"X", b"Y"), (layout.width, layout.height), layout.spacing):
        xmp = re.sub(rb"((?:%b)%b)\d+" % (names, value), rb"\g<1>%d" % size, xmp)
        if found := re.search(rb"tiff:%bResolution%b\d+/(\d{1,9})" % (axis, value), xmp):
            xmp = xmp[: found.start(1)] + b"%d" % (int(found[1]) * spacing) + xmp[found.end(1) :]
    return xmp
