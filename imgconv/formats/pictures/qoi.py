"""QOI, through imagecodecs: Pillow's codec for it is written in Python."""

import struct
from typing import IO

import imagecodecs

from imgconv.core.layout import UINT8, Array, Layout
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata


def read(source: Source, request: Request) -> Image:
    width, height, channels = struct.unpack_from(">IIB", source.data, 4)
    if channels not in (3, 4) or not width * height:
        raise ValueError(f"{width}x{height} with {channels} channels")

    def decode() -> Array:
        if source.data[-8:] != bytes(7) + b"\1":
            raise EOFError("it has no end marker")
        return imagecodecs.qoi_decode(source.data)

    layout = Layout.of((height, width, channels), UINT8, alpha=channels == 4)
    return Image([Frame.lazy(layout, decode)], Metadata("qoi"))


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    out.write(imagecodecs.qoi_encode(image.frames[0].pixels()))
