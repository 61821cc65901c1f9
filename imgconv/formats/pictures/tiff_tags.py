"""Accounting for every tag of a TIFF: it says how the pixels are stored, or it is kept, or it is named as dropped."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import tifffile

from imgconv.core.layout import Layout
from imgconv.formats.metadata import geotiff, ifd, photoshop, stacks
from imgconv.formats.metadata.calibration import Calibration
from imgconv.formats.source import Source
from imgconv.image import Metadata

DESCRIPTION, ORIENTATION, SOFTWARE, SUB_IFDS, COLOUR_MAP, MAKER_NOTE = 270, 274, 305, 330, 320, 0x927C
XMP, IPTC, PHOTOSHOP, ICC, GDAL_ITEMS, GDAL_NODATA = 700, 33723, 34377, 34675, 42112, 42113
# How this file stores its pixels, and their least and greatest value. A writer sets these anew.
STORAGE = {
    *(254, 255, 256, 257, 258, 259, 262, 263, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283, 284, 292, 293, 296),
    *(297, 317, 320, 322, 323, 324, 325, 332, 334, 336, 338, 339, 340, 341, 347, 32995, 32996, 32997, 32998, 50674),
    *range(512, 522),
    *range(529, 533),
}
# Text and colorimetry that stay true of a filtered picture. They go into the EXIF, and so into other formats too.
DESCRIPTIVE = {
    269,
    271,
    272,
    285,
    301,
    305,
    306,
    315,
    316,
    318,
    319,
    333,
    337,
    18246,
    18249,
    33432,
    *range(40091, 40096),
}
PALETTE = 3
_DIRECTORIES = {ifd.EXIF_IFD, ifd.GPS_IFD}
_GEOGRAPHY = {*geotiff.PLACE, *geotiff.PROJECTION}
_OF_ANY_PAGE = {DESCRIPTION, GDAL_ITEMS, GDAL_NODATA, ICC, *_GEOGRAPHY, *DESCRIPTIVE}
_OF_THE_FILE = {XMP, IPTC, PHOTOSHOP, 50838, 50839, *_DIRECTORIES}  # the two numbers are ImageJ's
_UNITS = {1: "", 3: "cm", 4: "mm", 5: "µm"}  # of a resolution; one in inches is for print, and counts as dpi
_OWN_SOFTWARE = (b"tifffile.py", b"imgconv")  # which say only who stored it


class Page(NamedTuple):
    """What one page says besides its pixels."""

    description: str = ""
    tags: tuple[tuple[int, ifd.Entry], ...] = ()
    resolution: tuple[float, float] | None = None
    unit: int = 1  # none; 2 is the inch, and 3 the centimetre
    size: int = 0  # of its stored array
    display: bytes | None = None  # a colour table that only says how to show the numbers

    @property
    def geography(self) -> tuple[geotiff.Doubles, list[int]]:
        """The numbers of its place on the map, and the keys of its projection. Damaged tags raise ValueError."""
        entries = dict(self.tags)
        keys = np.frombuffer(entries[geotiff.KEYS].value, np.uint16).tolist() if geotiff.KEYS in entries else []
        return {tag: np.frombuffer(entries[tag].value).tolist() for tag in geotiff.PLACE if tag in entries}, keys


class Original(NamedTuple):
    pages: tuple[Page, ...]  # one for each frame
    compressed: bool = False
    imagej: dict[str, Any] | None = None  # labels, colour tables and the like, from its binary tag

    @property
    def contents(self) -> list[str]:
        names = []
        for number, page in enumerate(dict.fromkeys(self.pages)):
            tags, text = {tag for tag, _ in page.tags}, page.description
            record = stacks.shape_record(text)
            held = {
                "place on the map": tags & _GEOGRAPHY,
                "GDAL metadata": GDAL_ITEMS in tags,
                "ImageJ metadata": stacks.is_imagej(text),
                "OME metadata": stacks.is_ome(text),
                "colour table": page.display,
                "names of the axes": record and record.keys() - {"shape", "truncated"},
                "pixel size": page.resolution and page.unit == 1,
                "text of later pages": number and (tags & DESCRIPTIVE or (text and not describes_axes(text))),
            }
            names += [name for name, present in held.items() if present]
        return names

    def calibration(self, stored: Layout) -> Calibration:
        page = self.pages[0]
        found = stacks.calibration(page.description, page.resolution, stored.height, stored.width)
        with suppress(ValueError):
            if (on_the_map := geotiff.calibration(*page.geography)).pixel:
                return on_the_map._replace(axes=found.axes)
        if not found.pixel and page.resolution and page.unit in _UNITS and (page.resolution, page.unit) != ((1, 1), 1):
            return found._replace(pixel=(1 / page.resolution[0], 1 / page.resolution[1]), unit=_UNITS[page.unit])
        return found

    def stripped(self) -> Original:
        return Original(tuple(Page() for _ in self.pages), self.compressed)


def describes_axes(text: str) -> bool:
    return stacks.is_imagej(text) or stacks.is_ome(text) or stacks.shape_record(text) is not None


def _name(tag: int) -> str:
    name = tifffile.TIFF.TAGS.get(tag)
    return f"TIFF tag {tag} ({name})" if name else f"TIFF tag {tag}"


def _resolution(page: Any) -> tuple[float, float] | None:
    try:
        (left, across), (top, down) = page.tags.valueof(282), page.tags.valueof(283)
        resolution = left / across, top / down
    except TypeError, ValueError, ZeroDivisionError:
        return None
    says_nothing = resolution == (1, 1) and page.resolutionunit == 1 and not stacks.is_imagej(page.description)
    return resolution if min(resolution) > 0 and not says_nothing else None


def _text(entry: Any) -> bytes:
    return entry.value.rstrip(b"\0") if isinstance(entry, ifd.Entry) else b""


class Account:
    """Reads the tags of a file's pages."""

    def __init__(self, source: Source, file: Any) -> None:
        self.reader, self.file = ifd.Reader(source.part), file
        self.dropped: list[str] = []
        self.first: ifd.Directory = {}

    def page(self, page: Any, is_first: bool) -> Page:
        known = _OF_ANY_PAGE | _OF_THE_FILE if is_first else _OF_ANY_PAGE
        present = {entry[1] for entry in self.reader.entries(page.offset)} - STORAGE  # tifffile hides damaged tags
        self.dropped += ["smaller copies" if tag == SUB_IFDS else _name(tag) for tag in sorted(present - known)]
        try:
            tags = self.reader.directory(page.offset, known.__contains__) if present & known else {}
        except struct.error:
            tags = {}
        self.dropped += [f"damaged {_name(tag)}" for tag in sorted(present & known - tags.keys())]
        if _text(tags.get(SOFTWARE)).startswith(_OWN_SOFTWARE):
            del tags[SOFTWARE]
        if page.tags.valueof(ORIENTATION, 1) != 1 and tags.keys() & _GEOGRAPHY:  # it counts in the stored pixels
            self.dropped.append("place on the map")
            tags = {tag: entry for tag, entry in tags.items() if tag not in _GEOGRAPHY}
        if is_first:
            self.first = tags
        own = {GDAL_ITEMS, *_GEOGRAPHY} if is_first else {GDAL_ITEMS, ICC, *_GEOGRAPHY, *DESCRIPTIVE}
        resolution = _resolution(page)
        for_display = COLOUR_MAP in page.tags and (self.file.is_imagej or page.photometric != PALETTE)
        display = page.colormap if for_display else None
        return Page(
            _text(tags.get(DESCRIPTION)).decode("utf-8", "surrogateescape"),
            tuple((tag, entry) for tag, entry in tags.items() if tag in own and isinstance(entry, ifd.Entry)),
            resolution[::-1] if resolution and page.tags.valueof(ORIENTATION, 1) in (5, 6, 7, 8) else resolution,
            int(page.resolutionunit) if page.resolutionunit in range(1, 6) else 1,
            page.size,
            None if display is None else np.asarray(display, np.uint16).tobytes(),
        )

    def metadata(self, pages: Sequence[Page], compressed: bool) -> Metadata:
        first, page = self.first, pages[0]
        iptc, others = photoshop.read(_text(first.get(PHOTOSHOP)) + b"\0")
        if isinstance(entry := first.get(IPTC), ifd.Entry):  # it is bytes, though most files call it 32-bit numbers
            words = np.frombuffer(entry.value, "=u4" if entry.kind == ifd.LONG else "u1")
            iptc = words.astype(f"{self.reader.order}u{words.itemsize}").tobytes()
        exif = {tag: entry for tag, entry in first.items() if tag in DESCRIPTIVE | _DIRECTORIES}
        if page.description and not describes_axes(page.description):
            exif[DESCRIPTION] = first[DESCRIPTION]
        if without_maker_note(exif):
            others.append("maker notes")
        inch, profile = {2: 1, 3: 2.54}.get(page.unit), first.get(ICC)
        imagej = self.file.pages.first.tags.valueof(50839)
        return Metadata(
            "tiff",
            icc=profile.value if isinstance(profile, ifd.Entry) else None,
            exif=ifd.as_block(exif) if exif else None,
            xmp=_text(first.get(XMP)) or None,
            iptc=iptc,
            dpi=(page.resolution[0] * inch, page.resolution[1] * inch) if page.resolution and inch else None,
            own=Original(tuple(pages), compressed, imagej if isinstance(imagej, dict) else None),
        ).dropping(*self.dropped, *others)


def without_maker_note(exif: ifd.Directory) -> bool:
    """Take out the maker note, and say whether there was one. It points to fixed offsets, so it cannot be moved."""
    details = exif.get(ifd.EXIF_IFD)
    return isinstance(details, dict) and details.pop(MAKER_NOTE, None) is not None
