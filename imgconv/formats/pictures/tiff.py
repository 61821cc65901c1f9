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
from imgconv.formats.metadata import exif
from imgconv.formats.pictures.depth import holding, rescaled, unassociated
from imgconv.formats.pictures.quiet import codec_log
from imgconv.formats.pictures.tiff_writer import CREDITS, Original, write
from imgconv.formats.raw import raw_pixels
from imgconv.formats.registry import Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata

__all__ = ["read", "write"]

_WHITE_IS_ZERO, _PALETTE, _YCBCR = 0, 3, 6
_MODELS = {_WHITE_IS_ZERO: "gray", 1: "gray", 2: "rgb", _PALETTE: "rgb", 5: "cmyk", _YCBCR: "rgb"}
_SENSOR = (32803, 34892)  # colour filter array, linear raw
_JPEG = (6, 7, 33007, 34892)
_DNG_VERSION, _ORIENTATION, _XMP, _ICC = 50706, 274, 700, 34675


def read(source: Source, request: Request) -> Image:
    if not re.match(rb"(II[*+]\0|MM\0[*+])(?!....CR)", source.head[:10], re.DOTALL):
        raise _camera_raw()
    with codec_log("tifffile") as errors:
        file = tifffile.TiffFile(source.stream(), is_lsm=False, is_scanimage=False)
        pages = _pages(file, request)
        if errors or not pages:  # tifffile only logs a broken chain of pages, and goes on with those it has
            raise ValueError(re.sub(r"^<.*?> ", "", errors[0]) if errors else "it has no pages")
        if _is_raw(pages[0]):
            raise _camera_raw()
        pages = [page for page in pages if not page.is_reduced and not page.is_mask] or pages
        frames = [_Page(source, page).frame() for page in pages]
        if file.is_imagej and len(pages) == 1 and pages[0].is_final:
            # Past 4 GB, ImageJ describes only the first page, and the others follow it.
            count = int((file.imagej_metadata or {}).get("images", 1))
            request.admit(frames[0].layout.pixel_count * count, count)
            frames += [_Page(source, pages[0], skip=index).frame() for index in range(1, count)]
        metadata = _metadata(source, pages[0], len(frames))
    turned = metadata.dpi and 5 <= pages[0].tags.valueof(_ORIENTATION, 1) <= 8
    metadata = metadata._replace(dpi=metadata.dpi[::-1]) if turned and metadata.dpi else metadata
    return exif.upright(frames, metadata, turned=1 if _ORIENTATION in pages[0].tags else None)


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


class _Page:
    """Undoes what tifffile leaves raw: palettes, odd depths, white as zero, associated alpha and orientation."""

    def __init__(self, source: Source, page: Any, skip: int = 0) -> None:
        self.source, self.page, self.offset = source, page, page.dataoffsets[0] + skip * page.nbytes
        plain_ycbcr = page.photometric == _YCBCR and page.compression not in _JPEG
        if page.photometric not in _MODELS or (plain_ycbcr and page.subsampling not in (None, (1, 1))):
            colours = getattr(page.photometric, "name", page.photometric)
            raise FileError(f"its colours are stored as {colours}, which imgconv does not read. Save it as RGB.")
        if page.dtype is None or page.dtype.kind not in "buif" or page.imagedepth > 1:
            raise FileError("it holds complex numbers, an odd sample type or a volume in one page. Save it as pages.")
        self.model, self.plain_ycbcr = _MODELS[page.photometric], plain_ycbcr
        self.top = 2**page.bitspersample - 1 if isinstance(page.bitspersample, int) else 255
        self.dtype = holding(self.top) if page.dtype.kind in "bu" and self.top <= 65535 else page.dtype
        self.channels = page.samplesperpixel
        first_extra = self.channels - len(page.extrasamples)
        self.alpha = next((first_extra + n for n, kind in enumerate(page.extrasamples) if kind in (1, 2)), None)
        self.associated = self.alpha is not None and page.extrasamples[self.alpha - first_extra] == 1
        if page.photometric == _PALETTE:
            self.palette = _palette(page.colormap)
            self.dtype, self.channels = self.palette.dtype, self.channels + 2
        if self.channels - (self.alpha is not None) < len(COLOURS[self.model]):
            self.model = "gray"

    def frame(self) -> Frame:
        page = self.page
        shape = (page.imagelength, page.imagewidth, self.channels)
        if not math.prod(shape):
            raise ValueError("a page has no pixels")
        layout = Layout.of(shape, self.dtype, self.model, alpha=self.alpha is not None)
        return Frame.lazy(layout, partial(self._decode, layout)).oriented(int(page.tags.valueof(_ORIENTATION, 1)))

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
        samples, kind = self._samples(), self.page.photometric
        reorders = self.alpha not in (None, self.page.samplesperpixel - 1)
        scales = self.page.dtype.kind in "bu" and self.top < 65535 and self.top != 255
        inverts = kind == _WHITE_IS_ZERO and layout.white  # measurements have no white, and stay as they are
        if not (inverts or kind == _PALETTE or self.plain_ycbcr or self.associated or reorders or scales):
            return samples
        result = allocate(layout.shape, layout.dtype)
        for row in range(0, layout.height, 64):
            strip = samples[row : row + 64, :]
            strip = strip.astype(strip.dtype.newbyteorder("="))
            if reorders:
                strip = strip[:, :, sorted(range(strip.shape[2]), key=lambda channel: channel == self.alpha)]
            if kind == _PALETTE:
                rest = rescaled(strip[:, :, 1:], self.top, full_scale(layout.dtype))
                strip = np.dstack([self.palette[strip[:, :, 0]], rest])
            elif scales:
                strip = rescaled(strip, self.top)
            if inverts:
                strip[:, :, 0] = ~strip[:, :, 0]
            if self.plain_ycbcr:
                strip[:, :, :3] = _from_ycbcr(strip[:, :, :3], full_scale(layout.dtype))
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


def _metadata(source: Source, page: Any, frames: int) -> Metadata:
    resolution = None
    if 282 in page.tags and 283 in page.tags:
        fractions = (page.tags.valueof(282), page.tags.valueof(283))
        resolution = tuple(top / bottom for top, bottom in fractions) if all(map(all, fractions)) else None
    inch = {2: 1, 3: 2.54}.get(page.resolutionunit)
    xmp = page.tags.valueof(_XMP)
    return Metadata(
        "tiff",
        icc=page.tags.valueof(_ICC),
        exif=_exif(source) if any(tag in page.tags for tag in (*CREDITS, exif.EXIF_IFD, exif.GPS_IFD)) else None,
        xmp=xmp.encode() if isinstance(xmp, str) else xmp and bytes(xmp),
        dpi=(resolution[0] * inch, resolution[1] * inch) if resolution and inch else None,
        own=Original(
            page.description, None if inch else resolution, page.compression != 1, frames, page.samplesperpixel
        ),
    )


def _exif(source: Source) -> bytes | None:
    """Gather the tags that describe the photo, and not how this file stores it, into an EXIF block."""
    from PIL.Image import Exif

    stored, kept = Exif(), Exif()
    stored.bigtiff = b"+" in source.head[:4]
    stored.endian = "<" if source.head[:2] == b"II" else ">"
    try:
        stored.load_from_fp(source.stream())
        kept.update({tag: stored[tag] for tag in CREDITS if tag in stored})
        for tag in (exif.EXIF_IFD, exif.GPS_IFD):
            if inner := {code: value for code, value in stored.get_ifd(tag).items() if code != 0xA005}:
                kept[tag] = inner
        return kept.tobytes()
    except Exception:  # Pillow raises many kinds on odd tags, and none of them concerns the pixels
        return None
