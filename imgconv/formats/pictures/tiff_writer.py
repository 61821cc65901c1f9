"""Writing TIFF strip by strip, with each page's tags corrected for its new pixels."""

import json
import shutil
import struct
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import IO, Any

import numpy as np
import tifffile
from isal import isal_zlib

from imgconv.compute.arrays import scratch_file
from imgconv.compute.threads import in_order, thread_count
from imgconv.core.layout import UINT8, Array, Layout
from imgconv.core.words import exact
from imgconv.formats.metadata import geotiff, ifd, stacks
from imgconv.formats.pictures import tiff_tags
from imgconv.formats.pictures.tiff_tags import Original, Page
from imgconv.formats.registry import Encoding, Format
from imgconv.image import Frame, Image

_PHOTOMETRIC = {"gray": "minisblack", "rgb": "rgb", "cmyk": "separated"}
_DOUBLE = 12
_GROUP_BYTES = 2**23


def _deflated(strip: Array) -> bytes:
    if _takes_differences(strip.dtype):
        differences = strip.copy()
        differences[:, 1:] -= strip[:, :-1]
        strip = differences
    return isal_zlib.compress(strip, 1)


def _takes_differences(dtype: np.dtype[Any]) -> bool:
    return dtype.kind != "f" and dtype.itemsize < 8


def _strips(frames: Sequence[Frame], encode: Callable[[Array], bytes], rows: int) -> Iterator[bytes]:
    """Yield the strips of all frames. Threads share a large frame's strips, or else take a small frame each."""
    count = _GROUP_BYTES // frames[0].source.bytes
    if rows < frames[0].layout.height or not 1 < count < 1000 or thread_count() == 1:  # tiny frames hold the GIL
        for frame in frames:
            yield from frame.strips(encode, rows)
        return
    for start in range(0, len(frames), count):
        group = [frame.decoded() for frame in frames[start : start + count]]  # most readers serve one thread
        yield from in_order(lambda frame: b"".join(frame.strips(encode, rows)), group, frames=len(group))


def _write_pages(writer: Any, frames: Sequence[Frame], compressed: bool, **tags: Any) -> None:
    """Write frames of one layout; uncompressed ones end to end, as ImageJ needs them."""
    layout, rows = frames[0].layout, frames[0].strip_height()
    writer.write(
        _strips(frames, _deflated if compressed else np.ndarray.tobytes, rows),
        shape=(len(frames), *layout.shape[: 2 if layout.channels == 1 else 3]),
        dtype=layout.dtype,
        photometric="palette" if "colormap" in tags else _PHOTOMETRIC[layout.model],
        planarconfig="contig" if layout.channels > 1 else None,
        extrasamples=["unspecified"] * layout.extras + (["unassalpha"] if layout.alpha else []),
        rowsperstrip=min(rows, layout.height),
        compression="zlib" if compressed else None,
        predictor=compressed and _takes_differences(layout.dtype),
        metadata=None,
        **tags,
    )


class _Tags:
    """Works out tifffile's keywords for each run of pages."""

    def __init__(self, image: Image, original: Original, encoding: Encoding, big: bool) -> None:
        self.image, self.original, self.leave_out, self.big = image, original, encoding.leave_out, big
        self.exif = self._exif()
        # tifffile writes no pointer tags, so stand-ins with the number before hold their places until the end.
        self.directories = {tag: inner for tag, inner in self.exif.items() if isinstance(inner, dict)}

    def _exif(self) -> ifd.Directory:
        try:
            exif = ifd.Reader.of(self.image.metadata.exif).directory() if self.image.metadata.exif else {}
        except struct.error:
            self.leave_out("damaged EXIF")
            return {}
        if tiff_tags.without_maker_note(exif):
            self.leave_out("maker notes")
        kept = {*tiff_tags.DESCRIPTIVE, tiff_tags.DESCRIPTION, ifd.EXIF_IFD, ifd.GPS_IFD}
        for tag in sorted(exif.keys() - kept - tiff_tags.STORAGE):
            self.leave_out(f"EXIF tag {tag}")
        return {tag: entry for tag, entry in exif.items() if tag in kept}

    def keywords(self, page: Page, frame: Frame, is_first: bool) -> dict[str, Any]:
        layout, metadata = frame.layout, self.image.metadata
        entries = self._geography(page, frame)
        if is_first:
            entries |= self._of_the_file()
        description = self._description(page, frame, is_first) or _value(entries.get(tiff_tags.DESCRIPTION))
        entries.pop(tiff_tags.DESCRIPTION, None)
        software = _value(entries.pop(tiff_tags.SOFTWARE, None)) or "imgconv"
        profile = entries.pop(tiff_tags.ICC, None)
        extra: list[Any] = [(tag, entry.kind, entry.count, entry.value, True) for tag, entry in entries.items()]
        if layout.nodata is not None:
            extra.append((tiff_tags.GDAL_NODATA, "s", 0, exact(layout.nodata), False))
        if is_first:
            extra += [(tag - 1, "Q" if self.big else "I", 1, 0, True) for tag in self.directories]
            extra += self._imagej(layout)
        keywords: dict[str, Any] = {"description": description, "software": software, "extratags": extra}
        if is_first or (profile and frame.original.model == layout.model):
            keywords["iccprofile"] = metadata.icc if is_first else profile and profile.value
        if page.resolution:
            resolution = tuple(each / axis.step for each, axis in zip(page.resolution, layout.mapping))
            keywords |= {"resolution": resolution, "resolutionunit": page.unit}
        elif metadata.dpi and (is_first or metadata.format != "tiff"):
            keywords |= {"resolution": metadata.dpi, "resolutionunit": "inch"}
        if page.display and len(page.display) == 3 * 256 * 2 and (layout.dtype, layout.channels) == (UINT8, 1):
            if stacks.is_imagej(page.description):
                keywords["colormap"] = np.frombuffer(page.display, np.uint16).reshape(3, 256)
            else:  # beside gray numbers, as GDAL writes it. As a palette it would turn them into colours.
                extra.append((tiff_tags.COLOUR_MAP, "H", 3 * 256, page.display, False))
        elif page.display:
            self.leave_out("colour table")
        return keywords

    def _of_the_file(self) -> dict[int, ifd.Entry]:
        metadata = self.image.metadata
        entries = {tag: entry for tag, entry in self.exif.items() if isinstance(entry, ifd.Entry)}
        if metadata.xmp:
            entries[tiff_tags.XMP] = ifd.Entry(1, len(metadata.xmp), metadata.xmp)
        if metadata.iptc:
            padded = metadata.iptc + bytes(-len(metadata.iptc) % 4)
            entries[tiff_tags.IPTC] = ifd.Entry(ifd.LONG, len(padded) // 4, padded)
        return entries

    def _geography(self, page: Page, frame: Frame) -> dict[int, ifd.Entry]:
        """Return a page's own tags, with its place on the map and GDAL's items corrected."""
        entries, layout = {tag: entry for tag, entry in page.tags if tag not in geotiff.PLACE}, frame.layout
        try:
            for tag, values in geotiff.moved(*page.geography, layout).items():
                entries[tag] = ifd.Entry(_DOUBLE, len(values), np.array(values).tobytes())
        except ValueError, IndexError:
            self.leave_out("damaged place on the map")
        if items := _value(entries.get(tiff_tags.GDAL_ITEMS)):
            items, stale = geotiff.gdal_items(items, layout.channels == frame.original.channels, layout.same_units)
            entries[tiff_tags.GDAL_ITEMS] = ifd.Entry(ifd.ASCII, len(items) + 1, items + b"\0")
            for what in stale:
                self.leave_out(what)
        return entries

    def _description(self, page: Page, frame: Frame, is_first: bool) -> bytes | None:
        text: str | None = page.description
        if stacks.is_imagej(page.description):
            text = stacks.fresh_imagej(page.description, frame.layout, self.leave_out)
        elif stacks.is_ome(page.description):
            text = stacks.fresh_ome(page.description, self.image.frames, self.leave_out)
            if text is None:
                self.leave_out("OME metadata")
        elif record := stacks.shape_record(page.description):
            text = stacks.fresh_shape(record, frame, page.size)
        elif not text and is_first and frame.layout.labels and tiff_tags.DESCRIPTION not in self.exif:
            text = "channels: " + json.dumps(frame.layout.labels)
        return text.encode("utf-8", "surrogateescape") if text else None

    def _imagej(self, layout: Layout) -> list[Any]:
        kept = {}
        for key, value in (self.original.imagej or {}).items():
            stale = layout.moved if key in ("ROI", "Overlays") else key == "Ranges" and not layout.same_units
            if key in ("Info", "Labels", "LUTs", "Ranges", "Properties", "ROI", "Overlays") and not stale:
                kept[key] = value
            else:
                self.leave_out(f"ImageJ {key}")
        return list(tifffile.imagej_metadata_tag(kept, "<" if np.little_endian else ">")) if kept else []

    def append_directories(self, out: IO[bytes]) -> None:
        """Write EXIF's own directories at the end of the file, and turn the stand-ins into pointers to them."""
        if not self.directories:
            return
        out.seek(0)
        with tifffile.TiffFile(out, name="output") as file:
            places = {tag: file.pages.first.tags[tag - 1] for tag in self.directories}
        for tag, directory in self.directories.items():
            out.write(bytes(out.seek(0, 2) % 2))
            offset = out.tell()
            out.write(ifd.packed(directory, offset, self.big))
            out.seek(places[tag].offset)
            out.write(struct.pack("=HHQQ" if self.big else "=HHII", tag, places[tag].dtype, 1, offset))
        out.seek(0, 2)


def _value(entry: ifd.Entry | None) -> bytes | None:
    return entry.value.rstrip(b"\0") if entry else None


def _runs(frames: Sequence[Frame], pages: Sequence[Page]) -> Iterator[tuple[Page, list[Frame]]]:
    """Group pages that can be written in one go: of one layout, with nothing of their own to say after the first."""
    number, head = 0, (frames[0].layout, pages[0])
    numbered: list[tuple[int, Page, Frame]] = []
    for frame, page in zip(frames, pages):
        is_plain = not page.tags and page.description in ("", head[1].description) and page.display == head[1].display
        if numbered and not (is_plain and frame.layout == head[0] and page.resolution in (None, head[1].resolution)):
            number, head = number + 1, (frame.layout, page)
        numbered.append((number, head[1], frame))
    for (_, page), run in groupby(numbered, key=lambda each: each[:2]):
        yield page, [frame for _, _, frame in run]


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    if not (out.seekable() and out.readable() and out.tell() == 0):  # a TIFF's offsets are filled in afterwards
        with scratch_file() as spool:
            write(image, spool, format, encoding)
            spool.seek(0)
            shutil.copyfileobj(spool, out)
        return
    own = image.metadata.own
    original = own if isinstance(own, Original) else Original(tuple(Page() for _ in image.frames))
    big = sum(frame.layout.bytes + 1024 for frame in image.frames) > 3.5e9
    tags = _Tags(image, original, encoding, big)
    with tifffile.TiffWriter(tifffile.FileHandle(out, name="output"), bigtiff=big, ome=False) as writer:
        for number, (page, frames) in enumerate(_runs(image.frames, original.pages)):
            keywords = tags.keywords(page, frames[0], is_first=number == 0)
            _write_pages(writer, frames, original.compressed or encoding.small, **keywords)
    tags.append_directories(out)
