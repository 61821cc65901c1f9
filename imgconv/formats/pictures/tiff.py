"""Reading TIFF, through tifffile."""

import math
import re
from functools import partial
from typing import Any

import numpy as np
import tifffile

from imgconv.compute.arrays import Pixels, allocate
from imgconv.compute.threads import thread_count
from imgconv.core.errors import FileError
from imgconv.core.layout import COLOURS, UINT8, UINT16, Array, Layout, full_scale
from imgconv.core.words import parse_number
from imgconv.formats.metadata import geotiff, photo, stacks
from imgconv.formats.pictures import tiff_tags
from imgconv.formats.pictures.depth import holding, rescaled, unassociated
from imgconv.formats.pictures.quiet import codec_log
from imgconv.formats.pictures.tiff_tags import ORIENTATION, PALETTE
from imgconv.formats.pictures.tiff_writer import write
from imgconv.formats.raw import raw_pixels
from imgconv.formats.registry import Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image

__all__ = ["read", "write"]

_WHITE_IS_ZERO, _YCBCR = 0, 6
_MODELS = {_WHITE_IS_ZERO: "gray", 1: "gray", 2: "rgb", PALETTE: "rgb", 5: "cmyk", _YCBCR: "rgb"}
_SENSOR = (32803, 34892)  # colour filter array, linear raw
_JPEG = (6, 7, 33007, 34892)
_DNG_VERSION, _OLD_JPEG = 50706, 6


def read(source: Source, request: Request) -> Image:
    if not re.match(rb"(II[*+]\0|MM\0[*+])(?!....CR)", source.head[:10], re.DOTALL):
        raise _camera_raw()
    with codec_log("tifffile") as errors:
        file = tifffile.TiffFile(source.stream(), is_lsm=False, is_scanimage=False)
        pages = _pages(file, request)
        # tifffile only logs a broken chain of pages, and goes on with those it has. A broken tag blocks nothing.
        errors = [error for error in errors if "TiffTag" not in error]
        if errors or not pages:
            raise ValueError(re.sub(r"^<.*?> ", "", errors[0]) if errors else "it has no pages")
        if _is_raw(pages[0]):
            raise _camera_raw()
        full = [page for page in pages if not page.is_reduced and not page.is_mask] or pages
        account = tiff_tags.Account(source, file)
        frames: list[Frame] = []
        records: list[tiff_tags.Page] = []
        for page in full:
            record = account.page(page, is_first=not frames)
            count = stacks.pages_in_one(record.description, page.size, len(full) == 1) if page.is_final else 1
            first = _Page(source, page, file.is_imagej).frame()
            request.admit(first.layout.pixel_count * count, len(frames) + count)
            frames += [first, *(_Page(source, page, file.is_imagej, skip).frame() for skip in range(1, count))]
            records += [record, *[record._replace(description="", tags=())] * (count - 1)]
        metadata = account.metadata(records, compressed=full[0].compression != 1)
    if len(full) < len(pages):
        metadata = metadata.dropping(
            *("mask" if page.is_mask else "smaller copies" for page in pages if page not in full)
        )
    # Each page has been turned by its own tag, and the resolution with it.
    return photo.upright(_on_planes(frames, records[0]), metadata, turned=1 if ORIENTATION in full[0].tags else None)


def _on_planes(frames: list[Frame], first: tiff_tags.Page) -> list[Frame]:
    """Tell each gray page which channel of its stack it is."""
    try:
        planes = stacks.planes(first.description, len(frames), first.size) if len(frames) > 1 else {}
    except ValueError, LookupError, TypeError:  # a description that makes no sense blocks nothing
        return frames
    return [
        frame._replace(plane=planes.get(n)) if frame.layout.channels == 1 else frame for n, frame in enumerate(frames)
    ]


def _pages(file: Any, request: Request) -> list[Any]:
    """List the pages, and stop as soon as they are past the limit."""
    pages, pixels = [], 0
    for page in file.pages:
        pages.append(page := page.aspage())
        if not page.is_reduced and not page.is_mask:
            pixels += page.imagelength * page.imagewidth
            request.admit(pixels, len(pages))
    return pages


def _camera_raw() -> FileError:
    return FileError("this is a camera RAW file, whose picture is only a thumbnail. Develop it to TIFF or PNG first.")


def _is_raw(page: Any) -> bool:
    inner = list(page.pages or ())
    sensor = any(each.photometric in _SENSOR or each.compression in (32767, 34713, 65535) for each in (page, *inner))
    return sensor or _DNG_VERSION in page.tags or (page.is_reduced and bool(inner))


def _nodata(page: Any) -> float | None:
    text = page.tags.valueof(tiff_tags.GDAL_NODATA)
    return parse_number(text.replace(",", ".")) if isinstance(text, str) else None


class _Page:
    """Undoes what tifffile leaves raw: palettes, odd depths, white as zero, associated alpha and orientation."""

    def __init__(self, source: Source, page: Any, imagej: bool, skip: int = 0) -> None:
        self.source, self.page, self.offset = source, page, page.dataoffsets[0] + skip * page.nbytes
        if page.photometric not in _MODELS:
            colours = getattr(page.photometric, "name", page.photometric)
            raise FileError(f"its colours are stored as {colours}, which imgconv does not read. Save it as RGB.")
        if page.dtype is None or page.dtype.kind not in "buif" or page.imagedepth > 1:
            raise FileError("it holds complex numbers, an odd sample type or a volume in one page. Save it as pages.")
        # In ImageJ the numbers are measurements, and a colour table only says how to show them.
        self.kind = 1 if imagej and page.photometric == PALETTE else page.photometric
        self.model, self.nodata = _MODELS[self.kind], _nodata(page)
        self.plain_ycbcr = self.kind == _YCBCR and page.compression not in _JPEG
        self.needs_libtiff = page.compression == _OLD_JPEG or (self.plain_ycbcr and page.subsampling != (1, 1))
        self.top = 2**page.bitspersample - 1 if isinstance(page.bitspersample, int) else 255
        self.dtype = holding(self.top) if page.dtype.kind in "bu" and self.top <= 65535 else page.dtype
        # A few levels are a drawing's, and are scaled to fill 8 bits. On a map they are classes.
        is_map = self.nodata is not None or any(tag in page.tags for tag in geotiff.PLACE)
        self.scales = page.dtype.kind in "bu" and self.top < 255 and not is_map
        self.channels = page.samplesperpixel
        first_extra = self.channels - len(page.extrasamples)
        self.alpha = next((first_extra + n for n, kind in enumerate(page.extrasamples) if kind in (1, 2)), None)
        self.associated = self.alpha is not None and page.extrasamples[self.alpha - first_extra] == 1
        self.has_alpha = self.alpha is not None
        if self.kind == PALETTE:
            self._take_palette()
        if self.channels - self.has_alpha < len(COLOURS[self.model]):
            self.model = "gray"

    def _take_palette(self) -> None:
        self.palette = _palette(self.page.colormap)
        if self.nodata is not None and self.channels == 1:  # it names an entry, which becomes transparent
            alpha = np.where(np.arange(len(self.palette)) == self.nodata, 0, full_scale(self.palette.dtype))
            self.palette, self.has_alpha = np.column_stack([self.palette, alpha.astype(self.palette.dtype)]), True
        self.dtype, self.channels, self.nodata = self.palette.dtype, self.channels + self.palette.shape[1] - 1, None

    def frame(self) -> Frame:
        page = self.page
        shape = (page.imagelength, page.imagewidth, self.channels)
        if not math.prod(shape):
            raise ValueError("a page has no pixels")
        layout = Layout.of(shape, self.dtype, self.model, alpha=self.has_alpha)
        if (
            self.dtype in (UINT8, UINT16) and self.kind != PALETTE and not self.scales
        ):  # 12 bits keep their numbers, so white is 4095
            layout = layout._replace(white=self.top, opaque=self.top if self.has_alpha else None)
        frame = Frame.lazy(layout, partial(self._through_libtiff if self.needs_libtiff else self._decode, layout))
        frame = frame.oriented(int(page.tags.valueof(ORIENTATION, 1)))
        return frame if self.nodata is None else frame.with_nodata(self.nodata)

    def _through_libtiff(self, layout: Layout) -> Array:
        """Decode what tifffile cannot. libtiff flips a page by its tag, but does not turn it; the flip is undone."""
        import imagecodecs

        self.source.require(max(map(sum, zip(self.page.dataoffsets, self.page.databytecounts))))
        rgba = imagecodecs.tiff_decode(self.source.data, self.page.index, asrgb=True)
        flips = (int(self.page.tags.valueof(ORIENTATION, 1)) - 1) % 4
        return rgba[:: -1 if flips in (2, 3) else 1, :: -1 if flips in (1, 2) else 1, : layout.channels]

    def _samples(self) -> Pixels:
        page = self.page
        self.source.require(max(map(sum, zip(page.dataoffsets, page.databytecounts))))
        planes, _, height, width, interleaved = page.shaped
        if page.is_final:  # stored as it lies in memory
            dtype = page.dtype.newbyteorder(page.parent.byteorder)
            return raw_pixels(self.source, self.offset, (height, width, planes * interleaved), dtype, planes > 1)
        stored = allocate(page.shape, page.dtype)
        with codec_log("tifffile"):
            page.asarray(out=stored, maxworkers=thread_count(), buffersize=2**23)
        stored = stored.reshape(planes, height, width, interleaved).view(UINT8 if page.dtype == bool else page.dtype)
        return stored[0] if planes == 1 else stored[..., 0].transpose(1, 2, 0)

    def _decode(self, layout: Layout) -> Pixels:
        samples, paletted = self._samples(), self.kind == PALETTE
        reorders = self.alpha not in (None, self.page.samplesperpixel - 1)
        inverts = self.kind == _WHITE_IS_ZERO and layout.white  # measurements have no white, and stay as they are
        if not (inverts or paletted or self.plain_ycbcr or self.associated or reorders or self.scales):
            return samples
        result = allocate(layout.shape, layout.dtype)
        for row in range(0, layout.height, 64):
            strip = samples[row : row + 64, :]
            strip = strip.astype(strip.dtype.newbyteorder("="))
            if reorders:
                strip = strip[:, :, sorted(range(strip.shape[2]), key=lambda channel: channel == self.alpha)]
            if paletted:
                rest = rescaled(strip[:, :, 1:], self.top, full_scale(layout.dtype))
                strip = np.dstack([self.palette[strip[:, :, 0]], rest])
            elif self.scales:
                strip = rescaled(strip, self.top)
            if inverts:
                strip[:, :, 0] = int(inverts) - strip[:, :, 0]
            if self.plain_ycbcr:
                strip[:, :, :3] = _from_ycbcr(strip[:, :, :3], layout.white or 1)
            result[row : row + 64] = unassociated(strip, layout.opaque or 1) if self.associated else strip
        return result


def _palette(colormap: Array) -> Array:
    """Return a palette in 8 bits, unless it really uses 16."""
    colours = colormap.T
    if colours.max() < 256:
        return colours.astype(UINT8)
    return colours.astype(UINT16) if (colours % 256).any() and (colours % 257).any() else (colours >> 8).astype(UINT8)


def _from_ycbcr(pixels: Array, white: float) -> Array:
    matrix = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]])
    return np.rint((pixels - np.array([0, 1, 1]) * (white + 1) / 2) @ matrix).clip(0, white)
