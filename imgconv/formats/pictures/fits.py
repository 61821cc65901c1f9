"""FITS, through Astropy. Each plane of each image extension is a frame, with its top row first."""

import gzip
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from astropy.io import fits

from imgconv.compute.arrays import allocate
from imgconv.core.errors import FileError, quoted, suggest
from imgconv.core.layout import FLOAT64, Array, DType, Layout
from imgconv.core.words import some_of
from imgconv.formats.metadata import wcs
from imgconv.formats.metadata.calibration import Calibration
from imgconv.formats.raw import raw_array
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata

_BLOCK = 2880
_STRUCTURE = r"SIMPLE|XTENSION|BITPIX|NAXIS\d*|PCOUNT|GCOUNT|EXTEND|NEXTEND|BZERO|BSCALE|BLANK"
_OF_THE_NUMBERS = ("CHECKSUM", "DATASUM", "DATAMIN", "DATAMAX")
_DISTORTION_TABLES = ("WCSDVARR", "D2IMARR")  # stored as images, though they are none


class Unit(NamedTuple):
    """One header with its data: an image, nothing, or something else, such as a table."""

    name: str
    header: Any
    planes: tuple[int, ...] | None = None  # an image's axes before its rows and columns
    other: tuple[Source, int, int] | None = None  # where the bytes of something else lie

    @property
    def top_down(self) -> bool:
        return str(self.header.get("ROWORDER", "")).strip().upper() == "TOP-DOWN"


class Original(NamedTuple):
    units: tuple[Unit, ...]

    @property
    def contents(self) -> list[str]:
        says_more = any(not re.fullmatch(_STRUCTURE, key) for unit in self.units for key in unit.header)
        names = [f"FITS extension {unit.name}" for unit in self.units if unit.other]
        return ["FITS header", *names] if says_more else names

    def calibration(self, stored: Layout) -> Calibration:
        return next((wcs.calibration(unit.header) for unit in self.units if unit.planes is not None), Calibration())

    def stripped(self) -> Original:
        def bare(header: Any) -> Any:
            return fits.Header([card for card in header.cards if card.keyword in ("EXTNAME", "EXTVER", "ROWORDER")])

        return Original(tuple(unit._replace(header=bare(unit.header)) for unit in self.units if not unit.other))


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings():  # Astropy warns of every card that is not quite standard
        warnings.simplefilter("ignore")
        yield


def _is_image(hdu: Any) -> bool:
    has_pixels = hdu.is_image and not isinstance(hdu, fits.GroupsHDU) and hdu.shape and min(hdu.shape) > 0
    return bool(has_pixels) and hdu.name not in _DISTORTION_TABLES


def _chosen(hdus: Sequence[Any], part: str) -> Any:
    """Find an image by its name, its name and version, or its number."""
    images = {number: hdu for number, hdu in enumerate(hdus) if _is_image(hdu)}
    wanted = part.strip().upper().replace(" ", "")
    found = [hdu for n, hdu in images.items() if wanted in (str(n), hdu.name.replace(" ", ""), f"{hdu.name},{hdu.ver}")]
    if len(found) == 1:
        return found[0]
    if found:
        raise FileError(f"it has {len(found)} images called {wanted}. Add the version, as in #{wanted},{found[0].ver}.")
    names = list(dict.fromkeys(hdu.name or str(number) for number, hdu in images.items()))
    raise FileError(f"it has no image {quoted(part)}. {suggest(wanted, names, f'It has {some_of(names, 12)}.')}")


@_quietly()
def read(source: Source, request: Request) -> Image:
    if source.head.startswith(b"\x1f\x8b"):
        source = Source.from_file(source.name, gzip.GzipFile(fileobj=source.stream()))  # type: ignore[arg-type]
    hdus = fits.open(source.stream(), memmap=False, lazy_load_hdus=False, do_not_scale_image_data=True)
    places = [hdu.fileinfo() for hdu in hdus]
    source.require(places[-1]["datLoc"] + max(places[-1]["datSpan"] - _BLOCK + 1, 0))  # some writers omit the padding
    end = places[-1]["datLoc"] + places[-1]["datSpan"]
    if bytes(source.part(end, end + 8)) == b"XTENSION":
        raise EOFError("it ends within a header")
    only = _chosen(hdus, request.part) if request.part else None
    frames: list[Frame] = []
    units, pixels = [], 0
    for number, (hdu, place) in enumerate(zip(hdus, places)):
        name = hdu.name or str(number)
        if _is_image(hdu) and (only is None or hdu is only):
            units.append(Unit(name, hdu.header, hdu.shape[:-2]))
            pixels += math.prod(hdu.shape)
            request.admit(pixels, len(frames) + math.prod(hdu.shape[:-2]))
            frames += _frames(hdu, units[-1], source, place["datLoc"])
        elif number == 0:
            units.append(Unit(name, hdu.header))
        elif only is None:
            units.append(Unit(name, hdu.header, other=(source, place["hdrLoc"], place["datLoc"] + place["datSpan"])))
    if not frames:
        raise FileError("this FITS file holds only tables or headers, and no image.")
    return Image(frames, Metadata("fits", own=Original(tuple(units))))


def _stored_type(bits: int) -> DType:
    return np.dtype("u1" if bits == 8 else f"{'i' if bits > 0 else 'f'}{abs(bits) // 8}")


def _other_sign(dtype: DType) -> tuple[DType, int]:
    """FITS has one integer type of each size. Return its twin of the other sign, and the BZERO that stands for it."""
    half = 2 ** (8 * dtype.itemsize - 1)
    return (np.dtype(f"i{dtype.itemsize}"), -half) if dtype.kind == "u" else (np.dtype(f"u{dtype.itemsize}"), half)


def _with_other_sign(numbers: Array) -> Array:
    unsigned = numbers.astype(numbers.dtype.newbyteorder("=")).view(f"u{numbers.itemsize}")
    unsigned ^= 2 ** (8 * numbers.itemsize - 1)
    return unsigned.view(_other_sign(numbers.dtype)[0])


def _frames(hdu: Any, unit: Unit, source: Source, start: int) -> list[Frame]:
    header, (height, width) = hdu.header, (1, *hdu.shape)[-2:]
    dtype = stored = _stored_type(header["BITPIX"])
    zero, scale = header.get("BZERO", 0), header.get("BSCALE", 1)
    blank = header.get("BLANK") if stored.kind != "f" and isinstance(header.get("BLANK"), int) else None
    if (zero, scale) != (0, 1):
        twin, twin_zero = _other_sign(stored)
        dtype = twin if stored.kind != "f" and (zero, scale) == (twin_zero, 1) else FLOAT64

    @_quietly()
    def converted(index: tuple[int, ...]) -> Array:
        plane = allocate((height, width), dtype)
        rows = max(2**22 // width, 1)
        for top in range(0, height, rows):
            part = hdu.section[(*index, slice(top, top + rows))] if len(hdu.shape) > 1 else hdu.section[:]
            if dtype.kind == "f" and (zero, scale) != (0, 1):
                part = np.where(part == blank, np.nan, part.astype(FLOAT64) * scale + zero)
            plane[top : top + rows] = _with_other_sign(part) if dtype.kind not in (stored.kind, "f") else part
        return plane

    def decode(number: int, index: tuple[int, ...]) -> Array:
        if (zero, scale) == (0, 1) and not isinstance(hdu, fits.CompImageHDU):  # which saves Astropy's two copies
            plane = raw_array(source, start + number * layout.bytes, (height, width), stored.newbyteorder(">"))
        else:
            plane = converted(index)
        return (plane if unit.top_down else plane[::-1])[:, :, None]

    layout = Layout.of((height, width, 1), dtype)
    frames = [Frame.lazy(layout, partial(decode, *each)) for each in enumerate(np.ndindex(unit.planes or ()))]
    if blank is None or dtype.kind == "f":
        return frames
    return [frame.with_nodata(blank + int(zero)) for frame in frames]


@_quietly()
def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    own, rest = image.metadata.own, list(image.frames)
    units = own.units if isinstance(own, Original) else _plain_units(image)
    moved = any(frame.layout.moved for frame in image.frames)
    for number, unit in enumerate(units):
        if unit.other and moved:  # tables of stars, of events and of distortions all count in the old pixels
            encoding.leave_out(f"FITS extension {unit.name}")
        elif unit.other:
            source, start, stop = unit.other
            out.write(bytes(source.part(start, stop)).ljust(stop - start, b"\0"))
        else:
            count = 0 if unit.planes is None else math.prod(unit.planes)
            frames, rest = rest[:count], rest[count:]
            header = _header(unit, frames, number == 0, encoding)
            out.write(header.tostring().encode("ascii", "replace"))
            out.write(bytes(-sum(map(out.write, _data(frames, unit.top_down))) % _BLOCK))


def _plain_units(image: Image) -> tuple[Unit, ...]:
    if not image.uniform:
        return tuple(Unit("", fits.Header(), ()) for _ in image.frames)
    return (Unit("", fits.Header(), (len(image.frames),) if len(image.frames) > 1 else ()),)


def _structure(unit: Unit, frames: list[Frame], first: bool) -> list[tuple[str, Any]]:
    """Return the cards that say how the data is stored. Channels are one more axis, after any that the input had."""
    layout = frames[0].layout if frames else None
    sides = [layout.width, layout.height, *reversed(unit.planes or ())] if layout else []
    if layout and layout.channels > 1:
        sides.append(layout.channels)
    elif layout and layout.height == 1 and unit.header.get("NAXIS") == 1:
        sides.pop()
    dtype = layout.dtype if layout else np.dtype("u1")
    bits = 8 * dtype.itemsize * (-1 if dtype.kind == "f" else 1)
    cards: list[tuple[str, Any]] = [("SIMPLE", True) if first else ("XTENSION", "IMAGE")]
    cards += [("BITPIX", bits), ("NAXIS", len(sides)), *((f"NAXIS{n}", side) for n, side in enumerate(sides, 1))]
    cards += [("EXTEND", True)] if first else [("PCOUNT", 0), ("GCOUNT", 1)]
    zero = 0 if dtype == _stored_type(bits) else _other_sign(_stored_type(bits))[1]
    if zero:
        cards += [("BSCALE", 1), ("BZERO", zero)]
    if layout and layout.nodata is not None and dtype.kind != "f":
        cards.append(("BLANK", int(layout.nodata) - zero))
    return cards


def _header(unit: Unit, frames: list[Frame], first: bool, encoding: Encoding) -> Any:
    header = fits.Header(_structure(unit, frames, first))
    stale = _OF_THE_NUMBERS if not frames or frames[0].layout.same_units else (*_OF_THE_NUMBERS, "BUNIT")
    gone = []
    for card in unit.header.copy().cards:
        if card.keyword in stale:
            gone.append(card.keyword)
        elif not re.fullmatch(_STRUCTURE, card.keyword):
            try:
                card.verify("silentfix")
                header.append(card, useblanks=False, end=True)
            except fits.VerifyError, ValueError:
                gone.append(card.keyword)
    if frames and frames[0].layout.moved:
        source, layout = frames[0].original, frames[0].layout
        across, down = layout.mapping
        gone += wcs.moved(header, across, down if unit.top_down else down.mirrored(source.height, layout.height))
    if gone:
        encoding.leave_out(f"FITS keywords {some_of(list(dict.fromkeys(gone)), 6)}")
    return header


def _data(frames: list[Frame], top_down: bool) -> Iterator[memoryview]:
    channels = frames[0].layout.channels if frames else 0
    if channels > 1:  # each frame is needed once for each channel
        frames = [frame.computed() for frame in frames]
    for channel in range(channels):
        for frame in frames:
            plane = (np.asarray(frame.read()) if channels > 1 else frame.pixels(spill=True))[:, :, channel]
            dtype = plane.dtype
            plain = dtype.kind == "f" or dtype == _stored_type(8 * dtype.itemsize)
            for rows in np.array_split(plane if top_down else plane[::-1], -(-plane.nbytes // 2**20)):
                stored = rows if plain else _with_other_sign(rows)
                yield stored.astype(stored.dtype.newbyteorder(">"), order="C").view(np.uint8).ravel().data
