"""What the user asked of a file, and which format a result gets."""

from typing import NamedTuple

from imgconv.core.choices import Compress, Depth, Range
from imgconv.core.layout import WHITE
from imgconv.formats import registry
from imgconv.formats.registry import BY_NAME, Format
from imgconv.image import Image

TEXT_SUFFIXES = ("tsv", "dat")  # besides txt


class Saving(NamedTuple):
    """The options of `options.SAVE`."""

    format: str | None = None
    range: Range | None = None
    depth: Depth | None = None
    quality: int | None = None
    lossless: bool = False
    compress: Compress = "fast"
    strip: bool = False
    detail: tuple[int, int] | None = None


def own_format(name: str | None) -> Format:
    """Return the input's format, or PNG where that cannot be written."""
    format = BY_NAME.get(name or "png")
    return format if format and format.depths else BY_NAME["png"]


def stream_format(image: Image, saving: Saving) -> Format:
    """Choose the format for a pipe: one that loses nothing, however long the pipeline is."""
    own, frame = own_format(image.metadata.format), image.frames[0]
    if saving.format:
        return registry.writable(saving.format)
    if own.has("numbers"):
        return own
    if frame.layout.kind != "picture":
        return BY_NAME["txt"]
    if own.name in ("tiff", "fits"):  # no other format holds their sums, axes and calibration
        return own
    whole = saving.depth in ("8", "16") or (not saving.depth and (frame.source.dtype in WHITE or saving.range))
    plain = frame.layout.model != "cmyk" and not frame.layout.extras
    fits_png = frame.layout.maps or (whole and plain)
    fits_animation = len(image.frames) == 1 or image.metadata.run or (image.uniform and frame.delay)
    return BY_NAME["png" if fits_png and fits_animation else "tiff"]


def file_format(suffix: str, image: Image, saving: Saving) -> Format:
    """Choose the format for a named file: by the `format` option, else the suffix, else the input."""
    if saving.format:
        return registry.writable(saving.format)
    if suffix in TEXT_SUFFIXES:
        return BY_NAME["txt"]
    return registry.writable(suffix) if suffix else own_format(image.metadata.format)
