"""JPEG XL."""

from functools import cache, partial
from typing import IO

import imagecodecs

from imgconv.compute.threads import thread_count
from imgconv.core.errors import FileError
from imgconv.core.layout import FLOAT32, Array, Layout
from imgconv.formats.metadata import photo
from imgconv.formats.pictures import libjxl
from imgconv.formats.pictures.boxes import boxes, unknown
from imgconv.formats.pictures.depth import holding, rescaled, unassociated
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata

_KNOWN_BOXES = (b"JXL ", b"ftyp", b"jxll", b"jxlc", b"jxlp", b"jxli", b"jbrd", b"brob", b"Exif", b"xml ", b"free")


def _boxes(source: Source) -> dict[bytes, bytes]:
    found = {}
    for kind, content in boxes(source.data) if source.head[:1] == b"\0" else ():
        if kind == b"brob" and bytes(content[:4]) in (b"Exif", b"xml "):
            found[bytes(content[:4])] = bytes(imagecodecs.brotli_decode(bytes(content[4:])))
        elif kind in (b"Exif", b"xml ", b"jbrd"):
            found[kind] = bytes(content)
    return found


def read(source: Source, request: Request) -> Image:
    found = _boxes(source)
    info, profile, durations = libjxl.read_header(source.data, request.max_pixels)
    alpha = info.alpha_bits > 0
    if info.extra_channels > alpha:
        raise FileError("this JPEG XL has channels besides colour and alpha, such as CMYK's black. Convert it to TIFF.")
    floats, top = info.exponent_bits or info.bits > 16, 2**info.bits - 1
    layout = Layout.of(
        (info.height, info.width, info.colours + alpha), FLOAT32 if floats else holding(top), alpha=alpha
    )
    decode_all = cache(lambda: imagecodecs.jpegxl_decode(source.data, numthreads=thread_count()))

    def decode(index: int) -> Array:
        pixels = decode_all().reshape(-1, *layout.shape)[index]
        pixels = pixels.astype(FLOAT32, copy=False) if floats else rescaled(pixels, top)
        return unassociated(pixels.copy(), layout.opaque or 1) if info.premultiplied else pixels

    frames = [
        Frame.lazy(layout, partial(decode, index), partial(float, 1000 * ticks * info.per_seconds / (info.ticks or 1)))
        for index, ticks in enumerate(durations)
    ]
    block = found.get(b"Exif", b"")
    metadata = Metadata(
        "jxl",
        icc=profile,
        exif=block[4 + int.from_bytes(block[:4]) :] or None,
        xmp=found.get(b"xml "),
        plays=info.loops,
        lossless=bool(info.original_profile) and b"jbrd" not in found,
    )
    if source.head[:1] == b"\0":
        packed = {bytes(content[:4]) for kind, content in boxes(source.data) if kind == b"brob"} - {b"Exif", b"xml "}
        metadata = metadata.dropping(
            *unknown(source.data, _KNOWN_BOXES), *(f"{kind.decode('latin-1')} box" for kind in packed)
        )
    return photo.upright(frames, metadata, turned=1)  # libjxl has turned it


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    frames = ((frame.pixels(), round(frame.milliseconds)) for frame in image.frames)
    # Floats are measurements more often than pictures, so they lose nothing unless a quality is asked for.
    exact = encoding.without_loss(image, "jxl") or (image.layout.dtype == FLOAT32 and not encoding.quality)
    quality = None if exact else encoding.lossy_quality
    metadata = image.metadata._replace(exif=photo.exif_with_resolution(image.metadata))
    out.writelines(libjxl.encode(frames, image.layout, metadata, len(image.frames) > 1, quality, thread_count()))
