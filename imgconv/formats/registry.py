"""The one table of formats: how each is recognised, who owns it, and what it holds."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import IO, NamedTuple

from imgconv.core.errors import ImgconvError, quoted, suggest
from imgconv.core.limits import MAX_PIXELS, check_pixels
from imgconv.core.words import canonical
from imgconv.formats.source import Source
from imgconv.image import Image


class Encoding(NamedTuple):
    """What the user asked of an encoder."""

    quality: int | None = None
    lossless: bool = False
    small: bool = False
    leave_out: Callable[[str], object] = str  # to be told the name of any metadata that the writer does not write

    @property
    def lossy_quality(self) -> int:
        return self.quality or 92

    def without_loss(self, image: Image, format: str) -> bool:
        """A lossless source stays lossless in its own format, unless a quality is asked for."""
        inherited = image.metadata.format == format and image.metadata.lossless and self.quality is None
        return self.lossless or inherited


class Format(NamedTuple):
    """A format. Its module has `read(source, request)` and, with `depths`, `write(image, out, format, encoding)`.

    `holds` names what a written file keeps: gray, rgb, cmyk, alpha, extras (channels), frames, their timing, pages
    (frames of unlike sizes), maps (as data), nodata, and fields of `Metadata`; or `numbers`, for the exact values.
    `runs` says that pictures of this format can follow each other in a stream, and `rgba-only` that other programs
    misread gray with alpha.
    """

    name: str
    suffixes: str
    module: str
    magic: bytes = b""
    depths: str = ""
    holds: str = ""
    max_side: int = 2**31 - 1
    max_channels: int = 65535

    @property
    def suffix(self) -> str:
        return self.suffixes.split()[0]

    @property
    def label(self) -> str:
        return self.name.upper()

    def has(self, feature: str) -> bool:
        return feature in self.holds.split()

    def write(self, image: Image, out: IO[bytes], encoding: Encoding) -> None:
        import_module(f"imgconv.formats.{self.module}").write(image, out, self, encoding)


class Request(NamedTuple):
    """What a reader is asked for."""

    format: Format
    frames: bool = False  # whether a 3-D array is (frames, height, width)
    max_pixels: int = MAX_PIXELS
    part: str | None = None  # what follows the # of FILE#PART

    def admit(self, pixels: int, frames: int) -> None:
        """Refuse what is past the limits. A reader asks before it lists frames, which takes time if they are many."""
        check_pixels(pixels, self.max_pixels, frames)


UTF_16 = rb"\xff\xfe|\xfe\xff|\0?(?:[\t\n\r -~]\0){6}"  # recognised only so that its refusal can name it
_ALL = "icc exif xmp dpi"
_JPEG = f"gray rgb cmyk runs iptc comment {_ALL}"
_ANIMATION = "alpha frames timing"
_SCIENCE = "gray rgb extras frames pages maps nodata"
FORMATS = (
    Format("jpeg", "jpg jpeg jpe jfif mpo", "pictures.jpeg", rb"\xff\xd8\xff", "8", _JPEG, 65500),
    Format("mjpeg", "mjpeg mjpg", "pictures.jpeg", b"", "8", f"{_JPEG} frames pages", 65500),
    Format(
        "png", "png apng", "pictures.png", rb"\x89PNG", "8 16", f"gray rgb {_ANIMATION} runs cicp iptc comment {_ALL}"
    ),
    Format("npy", "npy", "arrays.npy", rb"\x93NUMPY", "any", "numbers"),
    Format(
        "tiff",
        "tif tiff btf",
        "pictures.tiff",
        rb"II[*+]\0|MM\0[*+]|IIR[OS]\x08\0|MMOR\0|IIU\0|FUJIFILMCCD|....ftypcrx ",
        "8 16 float any",
        f"{_SCIENCE} cmyk alpha iptc {_ALL}",
    ),
    Format("gif", "gif", "pictures.pillow", rb"GIF8[79]a", "8", f"gray rgb {_ANIMATION} comment", 65535),
    Format("webp", "webp", "pictures.pillow", rb"RIFF....WEBP", "8", f"rgb {_ANIMATION} {_ALL}", 16383),
    Format(
        "avif",
        "avif avifs",
        "pictures.heif",
        rb"....ftyp(....){0,8}?avi[fs]",
        "8 16",
        f"gray rgb {_ANIMATION} cicp {_ALL}",
        32768,
    ),
    Format("heic", "heic heif hif", "pictures.heif", rb"....ftyp(he[iv][cxms]|m[is]f1)"),
    Format("jxl", "jxl", "pictures.jxl", rb"\xff\x0a|\0\0\0\x0cJXL ", "8 16 float", f"gray rgb {_ANIMATION} {_ALL}"),
    Format("jp2", "jp2 jpx jpf", "pictures.jpeg2000", rb"\0\0\0\x0cjP  ", "8 16", "gray rgb alpha icc"),
    Format("j2k", "j2k j2c jpc", "pictures.jpeg2000", rb"\xff\x4f\xff\x51", "8 16", "gray rgb alpha rgba-only"),
    Format("pnm", "pnm", "pictures.netpbm", rb"P[1-6]\s+(#[^\n]*\n\s*)*\d+\s", "8 16", "gray rgb runs comment"),
    Format("ppm", "ppm", "pictures.netpbm", b"", "8 16", "rgb runs comment"),
    Format("pgm", "pgm", "pictures.netpbm", b"", "8 16", "gray runs comment"),
    Format("pbm", "pbm", "pictures.netpbm"),
    Format("pam", "pam", "pictures.netpbm", rb"P7\s+[#A-Z]", "8 16", "gray rgb alpha runs comment"),
    Format("pfm", "pfm", "pictures.netpbm", rb"P[Ff]\s+\d+\s", "float", "gray rgb runs"),
    Format("qoi", "qoi", "pictures.qoi", rb"qoif", "8", "rgb alpha runs"),
    Format("fits", "fits fit fts", "pictures.fits", rb"SIMPLE  =", "8 16 float any", _SCIENCE),
    Format("bmp", "bmp dib", "pictures.pillow", b"", "8", "gray rgb alpha runs dpi"),
    Format("tga", "tga", "pictures.pillow", b"", "8", "gray rgb alpha rgba-only", 65535),
    Format("ico", "ico", "pictures.pillow", b"", "8", "rgb alpha", 256),
    Format("pcx", "pcx", "pictures.pillow", b"", "8", "gray rgb dpi", 65535),
    Format("sgi", "sgi rgb rgba bw", "pictures.pillow", b"", "8", "rgb alpha", 65535),
    Format("dds", "dds", "pictures.pillow", b"", "8", "gray rgb alpha rgba-only"),
    Format("psd", "psd", "pictures.pillow", rb"8BPS"),
    Format("picture", "cur icns ras xbm xpm", "pictures.pillow", rb"/\* XPM|#define \w+_width"),
    Format("txt", "txt", "text.matrix", UTF_16, "any", "numbers"),
    Format("csv", "csv", "text.matrix", b"", "any", "numbers"),
    Format("json", "json", "text.matrix", b"", "any", "numbers"),
)
BY_NAME = {format.name: format for format in FORMATS}
BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes.split()}


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def unpacked_name(path: str) -> str:
    """Return a compressed FITS file's name as it is once unpacked, and any other name as it is."""
    stem, suffix = os.path.splitext(path)
    return stem if suffix.lower() in (".gz", ".fz") and suffix_of(stem) in BY_NAME["fits"].suffixes.split() else path


def is_text(format: Format) -> bool:
    return format.module == "text.matrix"


def writable(name: str) -> Format:
    """Find the format to write, by name or suffix."""
    format = BY_SUFFIX.get(canonical(name).lstrip("."))
    names = [each.suffix for each in FORMATS if each.depths]
    if format is None:
        hint = suggest(canonical(name), names, f"Use one of {', '.join(names)}.")
        raise ImgconvError(f"there is no format {quoted(name)} to write. {hint}")
    if not format.depths:
        raise ImgconvError(f"{name.upper()} can be read but not written. Write png, tif or avif.")
    return format


def _unzipped(head: bytes) -> bytes:
    import zlib

    try:
        return zlib.decompressobj(31).decompress(head, 80)
    except zlib.error:
        return b""


def recognise(source: Source) -> Format:
    """Tell the format from the content."""
    head = source.head
    for format in FORMATS:
        if format.magic and re.match(format.magic, head, re.DOTALL):
            return format
    if head.startswith(b"\x1f\x8b") and _unzipped(head).startswith(b"SIMPLE  ="):
        return BY_NAME["fits"]
    return BY_NAME["picture" if re.search(rb"[\0-\x08\x0e-\x19\x1b-\x1f]", head) else "txt"]
