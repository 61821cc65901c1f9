"""Writing TIFF strip by strip, with ImageJ and OME axes carried over."""

import json
import re
import shutil
import struct
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import IO, Any, NamedTuple

import numpy as np
import tifffile
from isal import isal_zlib

from imgconv.compute.arrays import scratch_file
from imgconv.core.layout import Array, Layout
from imgconv.formats.metadata.exif import EXIF_IFD, GPS_IFD
from imgconv.formats.registry import Encoding, Format
from imgconv.image import Frame, Image, Metadata

CREDITS = (271, 272, 306, 315, 33432)  # make, model, date, artist, copyright
_PHOTOMETRIC = {"gray": "minisblack", "rgb": "rgb", "cmyk": "separated"}


class Original(NamedTuple):
    """What a TIFF source said of itself."""

    description: str
    resolution: tuple[float, ...] | None  # in the description's unit, such as ImageJ's microns
    compressed: bool
    frames: int
    channels: int

    def stripped(self) -> "Original":
        return self._replace(description="", resolution=None)

    @property
    def describes_axes(self) -> bool:
        return self.description.startswith(("ImageJ=", '{"')) or self.description.rstrip().endswith("OME>")


def _description(original: Original, image: Image) -> str | None:
    """Bring the description up to date; None if it would no longer be true."""
    text, layout = original.description, image.layout
    if not original.describes_axes:
        return text or None
    if len(image.frames) != original.frames or not image.uniform:
        return None
    if text.startswith("ImageJ="):
        return re.sub(r"(?m)^(min|max)=.*\n?", "", text)  # the display range was for the old values
    if layout.channels != original.channels:
        return None
    return _shaped(text, image) if text.startswith("{") else _ome(text, layout)


def _shaped(text: str, image: Image) -> str | None:
    """Update tifffile's own record of an array's shape and axes."""
    layout = image.layout
    try:
        record = json.loads(text)
        leading = list(record["shape"][: -2 if layout.channels == 1 else -3])
    except (ValueError, KeyError, TypeError):
        return text
    if np.prod(leading) != len(image.frames) or (layout.channels > 1 and record["shape"][-1] != layout.channels):
        return None
    return json.dumps(record | {"shape": leading + list(layout.shape[: 2 if layout.channels == 1 else 3])})


def _ome(xml: str, layout: Layout) -> str | None:
    if len(set(re.findall(r'FileName="([^"]*)"', xml))) > 1:  # its planes lie in several files
        return None
    xml = re.sub(r"<((?:\w+:)?UUID)\b[^>]*>[^<]*</\1>", "", xml)
    kind = {"float32": "float", "float64": "double"}.get(layout.dtype.name, layout.dtype.name)

    def updated(found: re.Match[str]) -> str:
        pixels = re.sub(r'\s(SignificantBits|BigEndian|Interleaved)="[^"]*"', "", found[0])
        for name, value in (("SizeX", layout.width), ("SizeY", layout.height), ("Type", kind)):
            pixels = re.sub(rf'(?<=\s{name}=")[^"]*', str(value), pixels)
        for axis, spacing in zip("XY", layout.spacing):
            if size := re.search(rf'\sPhysicalSize{axis}="([\d.eE+-]+)"', pixels):
                pixels = pixels[: size.start(1)] + repr(float(size[1]) * spacing) + pixels[size.end(1) :]
        return pixels

    return re.sub(r"<(?:\w+:)?Pixels\b[^>]*>", updated, xml)


def _deflated(strip: Array) -> bytes:
    if strip.dtype.kind != "f" and strip.itemsize < 8:
        differences = strip.copy()
        differences[:, 1:] -= strip[:, :-1]
        strip = differences
    return isal_zlib.compress(strip, 1)


def _write_pages(writer: Any, frames: Sequence[Frame], compressed: bool, **tags: Any) -> None:
    """Write frames of one layout; uncompressed ones end to end, as ImageJ needs them."""
    layout, rows = frames[0].layout, frames[0].strip_height()

    def strips() -> Iterator[bytes]:
        for frame in frames:
            yield from frame.strips(_deflated if compressed else np.ndarray.tobytes, rows)

    writer.write(
        strips(),
        shape=(len(frames), *layout.shape[: 2 if layout.channels == 1 else 3]),
        dtype=layout.dtype,
        photometric=_PHOTOMETRIC[layout.model],
        planarconfig="contig" if layout.channels > 1 else None,
        extrasamples=["unspecified"] * layout.extras + (["unassalpha"] if layout.alpha else []),
        rowsperstrip=min(rows, layout.height),
        compression="zlib" if compressed else None,
        predictor=compressed and layout.dtype.kind != "f" and layout.dtype.itemsize < 8,
        software="imgconv",
        metadata=None,
        **tags,
    )


class _Exif:
    """Carries EXIF into a TIFF. tifffile writes no pointer tags, so stand-ins hold their places until the end."""

    def __init__(self, metadata: Metadata, big: bool) -> None:
        self.tags: list[tuple[Any, ...]] = []
        self.directories: dict[int, dict[int, Any]] = {}
        self.big = big
        if metadata.exif:
            from PIL.Image import Exif

            exif = Exif()
            exif.load(metadata.exif)
            self.tags = [(tag, "s", 0, exif[tag].encode(), True) for tag in CREDITS if isinstance(exif.get(tag), str)]
            self.directories = {tag: inner for tag in (EXIF_IFD, GPS_IFD) if (inner := exif.get_ifd(tag))}
            self.tags += [(tag - 1, "Q" if big else "I", 1, 0, True) for tag in self.directories]

    def append(self, out: IO[bytes]) -> None:
        if not self.directories:
            return
        from PIL.TiffImagePlugin import ImageFileDirectory_v2

        out.seek(0)
        header = out.read(16 if self.big else 8)
        out.seek(0)
        with tifffile.TiffFile(out, name="output") as file:
            places = {tag: file.pages.first.tags[tag - 1] for tag in self.directories}
        for tag, entries in self.directories.items():
            directory = ImageFileDirectory_v2(header, group=tag)
            directory.update({code: value for code, value in entries.items() if code != 0xA005})
            out.write(bytes(out.seek(0, 2) % 2))
            offset = out.tell()
            out.write(directory.tobytes(offset))
            out.seek(places[tag].offset)
            out.write(struct.pack("=HHQQ" if self.big else "=HHII", tag, places[tag].dtype, 1, offset))


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    if not (out.seekable() and out.readable() and out.tell() == 0):  # a TIFF's offsets are filled in afterwards
        with scratch_file() as spool:
            write(image, spool, format, encoding)
            spool.seek(0)
            return shutil.copyfileobj(spool, out)
    metadata, layout = image.metadata, image.layout
    original = metadata.own if isinstance(metadata.own, Original) else Original("", None, False, 0, 0)
    size = sum(frame.layout.bytes + 1024 for frame in image.frames)
    exif = _Exif(metadata, big=size > 3.5e9)
    shared: dict[str, Any] = {}
    if metadata.dpi:
        shared = {"resolution": metadata.dpi, "resolutionunit": "inch"}
    elif original.resolution:
        shared = {
            "resolution": tuple(np.divide(original.resolution, layout.spacing).tolist()),
            "resolutionunit": "none",
        }
    description = _description(original, image)
    first = {
        "description": description and description.encode(),
        "iccprofile": metadata.icc,
        "extratags": exif.tags + ([(700, "B", len(metadata.xmp), metadata.xmp, True)] if metadata.xmp else []),
    }
    with tifffile.TiffWriter(tifffile.FileHandle(out, name="output"), bigtiff=exif.big, ome=False) as writer:
        for _, frames in groupby(image.frames, key=lambda frame: frame.layout):
            _write_pages(writer, list(frames), original.compressed or encoding.small, **shared, **first)
            first = {}
    exif.append(out)
    return None
