"""JPEG 2000, through imagecodecs."""

import struct
from typing import IO

import imagecodecs
import numpy as np

from imgconv.compute.threads import thread_count
from imgconv.core.errors import FileError
from imgconv.core.layout import Array, Layout
from imgconv.formats.pictures.boxes import box, boxes, unknown
from imgconv.formats.pictures.depth import rescaled, with_channels, without_lone_channel
from imgconv.formats.pictures.quiet import codec_log
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata


def read(source: Source, request: Request) -> Image:
    found = dict(boxes(source.data)) if request.format.name == "jp2" else {b"jp2c": memoryview(source.data)}
    stream = found[b"jp2c"]
    right, bottom, left, top, channels, depth = struct.unpack_from(">4I16xHB", stream, 8)
    components = bytes(stream[42 : 42 + 3 * channels])
    if b"pclr" in found or components != bytes((depth, 1, 1)) * channels:
        raise FileError("this JPEG 2000 has a palette, or channels of unlike size or depth. Convert it to PNG first.")
    bits, signed = (depth & 127) + 1, depth > 127
    dtype = np.dtype(f"{'i' if signed else 'u'}{1 if bits <= 8 else 2 if bits <= 16 else 4}")
    colour = bytes(found.get(b"colr", b""))
    profile = colour[3:] if colour[:1] in (b"\2", b"\3") else None
    cmyk = channels >= 4 and (colour[3:] == b"\0\0\0\x0c" or colour[19:23] == b"CMYK")
    alpha = channels == 5 if cmyk else channels in (2, 4)
    layout = Layout.of((bottom - top, right - left, channels), dtype, "cmyk" if cmyk else None, alpha)

    def decode() -> Array:
        if b"\xff\xd9" not in bytes(stream[-16:]):
            raise EOFError("it has no end marker")
        with codec_log("imagecodecs"):
            pixels = with_channels(imagecodecs.jpeg2k_decode(source.data, planar=False, numthreads=thread_count()))
        return pixels if signed or bits > 16 else rescaled(pixels, 2**bits - 1)

    style = bytes(stream[:4096]).find(b"\xff\x52", 42)
    reversible = style > 0 and stream[style + 13] == 1
    metadata = Metadata(request.format.name, icc=profile, lossless=reversible)
    if request.format.name == "jp2":  # XMP and a GeoJP2's place on the map are among these
        metadata = metadata.dropping(*unknown(source.data, (b"jP  ", b"ftyp", b"rreq", b"jp2h", b"jp2c", b"free")))
    if b"res " in found:
        metadata = metadata.dropping("resolution")
    return Image([Frame.lazy(layout, decode)], metadata)


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    lossless = encoding.without_loss(image, format.name)
    encoded = imagecodecs.jpeg2k_encode(
        without_lone_channel(image.frames[0].pixels()),
        None if lossless else round(20 + 0.28 * encoding.lossy_quality),  # in decibels; 92 is 46, like JPEG's 92
        codecformat=format.name,
        colorspace="SRGB" if image.layout.model == "rgb" else "GRAY",
        planar=False,
        reversible=lossless,
        numthreads=thread_count(),
    )
    if image.metadata.icc:
        found = dict(boxes(encoded))
        old = found[b"jp2h"]
        profile = box(b"colr", b"\2\0\0" + image.metadata.icc)
        header = b"".join(profile if kind == b"colr" else box(kind, content) for kind, content in boxes(old))
        encoded = encoded.replace(box(b"jp2h", old), box(b"jp2h", header), 1)
    out.write(encoded)
