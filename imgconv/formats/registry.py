"""The one table of formats: how each is recognised, who owns it, and what it holds."""

import os
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import IO, NamedTuple, TypeVar

from imgconv.core.errors import FileError, ImgconvError, quoted, suggest
from imgconv.core.limits import MAX_PIXELS, check_pixels
from imgconv.core.words import canonical
from imgconv.formats.source import Source, decoding
from imgconv.image import Frame, Image

R = TypeVar("R")


class Encoding(NamedTuple):
    """What the user asked of an encoder."""

    quality: int | None = None
    lossless: bool = False
    small: bool = False

    @property
    def lossy_quality(self) -> int:
        return self.quality or 92

    def without_loss(self, image: Image, format: str) -> bool:
        """A lossless source stays lossless in its own format, unless a quality is asked for."""
        inherited = image.metadata.format == format and image.metadata.lossless and self.quality is None
        return self.lossless or inherited


class Format(NamedTuple):
    """A format. Its module has `read(source, request)` and, with `depths`, `write(image, out, format, encoding)`.

    `holds` names what a written file keeps: gray, rgb, cmyk, alpha, extras (channels), frames, pages (frames of unlike
    sizes), icc, exif, xmp, cicp; or `numbers`, for the exact values.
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

    def admit(self, pixels: int, frames: int) -> None:
        """Refuse what is past the limits. A reader asks before it lists frames, which takes time if they are many."""
        check_pixels(pixels, self.max_pixels, frames)


UTF_16 = rb"\xff\xfe|\xfe\xff|\0?(?:[\t\n\r -~]\0){6}"  # recognised only so that its refusal can name it
_ALL = "icc exif xmp"
FORMATS = (
    Format("jpeg", "jpg jpeg jpe jfif mpo", "pictures.jpeg", rb"\xff\xd8\xff", "8", f"gray rgb cmyk {_ALL}", 65500),
    Format("png", "png apng", "pictures.png", rb"\x89PNG", "8 16", f"gray rgb alpha frames cicp {_ALL}"),
    Format("npy", "npy", "arrays.npy", rb"\x93NUMPY", "any", "numbers"),
    Format(
        "tiff",
        "tif tiff btf",
        "pictures.tiff",
        rb"II[*+]\0|MM\0[*+]|IIR[OS]\x08\0|MMOR\0|IIU\0|FUJIFILMCCD|....ftypcrx ",
        "8 16 float any",
        f"gray rgb cmyk alpha extras frames pages {_ALL}",
    ),
    Format("gif", "gif", "pictures.pillow", rb"GIF8[79]a", "8", "gray rgb alpha frames", 65535),
    Format("webp", "webp", "pictures.pillow", rb"RIFF....WEBP", "8", f"rgb alpha frames {_ALL}", 16383),
    Format(
        "avif",
        "avif avifs",
        "pictures.heif",
        rb"....ftyp(....){0,8}?avi[fs]",
        "8 16",
        f"gray rgb alpha frames cicp {_ALL}",
        32768,
    ),
    Format("heic", "heic heif hif", "pictures.heif", rb"....ftyp(he[iv][cxms]|m[is]f1)"),
    Format("jxl", "jxl", "pictures.jxl", rb"\xff\x0a|\0\0\0\x0cJXL ", "8 16 float", f"gray rgb alpha frames {_ALL}"),
    Format("jp2", "jp2 jpx jpf", "pictures.jpeg2000", rb"\0\0\0\x0cjP  ", "8 16", "gray rgb alpha icc"),
    Format("j2k", "j2k j2c jpc", "pictures.jpeg2000", rb"\xff\x4f\xff\x51", "8 16", "gray rgb alpha"),
    Format("pnm", "pnm", "pictures.netpbm", rb"P[1-6]\s+(#[^\n]*\n\s*)*\d+\s", "8 16", "gray rgb"),
    Format("ppm", "ppm", "pictures.netpbm", b"", "8 16", "rgb"),
    Format("pgm", "pgm", "pictures.netpbm", b"", "8 16", "gray"),
    Format("pbm", "pbm", "pictures.netpbm"),
    Format("pam", "pam", "pictures.netpbm", rb"P7\s+[#A-Z]", "8 16", "gray rgb alpha"),
    Format("pfm", "pfm", "pictures.netpbm", rb"P[Ff]\s+\d+\s", "float", "gray rgb"),
    Format("qoi", "qoi", "pictures.qoi", rb"qoif", "8", "rgb alpha"),
    Format("fits", "fits fit fts", "pictures.fits", rb"SIMPLE  ="),
    Format("bmp", "bmp dib", "pictures.pillow", b"", "8", "gray rgb alpha"),
    Format("tga", "tga", "pictures.pillow", b"", "8", "gray rgb alpha", 65535),
    Format("ico", "ico", "pictures.pillow", b"", "8", "rgb alpha", 256),
    Format("pcx", "pcx", "pictures.pillow", b"", "8", "gray rgb", 65535),
    Format("sgi", "sgi rgb rgba bw", "pictures.pillow", b"", "8", "rgb alpha", 65535),
    Format("dds", "dds", "pictures.pillow", b"", "8", "gray rgb alpha"),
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


def recognise(source: Source) -> Format:
    """Tell the format from the content."""
    head = source.head
    for format in FORMATS:
        if format.magic and re.match(format.magic, head, re.DOTALL):
            return format
    return BY_NAME["picture" if re.search(rb"[\0-\x08\x0e-\x19\x1b-\x1f]", head) else "txt"]


def read(source: Source, frames: bool = False, max_pixels: int = MAX_PIXELS) -> Image:
    """Read an image's header, and refuse one past the limit. Pixels are decoded when a frame is asked for them."""
    if not source.size:
        raise FileError("it is empty. Expected a picture, a .npy array or a text matrix.", source.name)
    format = recognise(source)
    with decoding(source.name, format.label):
        module = import_module(f"imgconv.formats.{format.module}")
        image: Image = module.read(source, Request(format, frames, max_pixels))
        image.check_size(max_pixels)
    label = BY_NAME.get(image.metadata.format or "", format).label

    def guarded(decode: Callable[[], R]) -> R:
        with decoding(source.name, label):
            return decode()

    def with_guards(frame: Frame) -> Frame:
        return frame._replace(read=partial(guarded, frame.read), delay=frame.delay and partial(guarded, frame.delay))

    return image.each(with_guards)
