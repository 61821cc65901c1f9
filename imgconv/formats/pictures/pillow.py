"""The formats that Pillow reads right."""

import io
import struct
from functools import partial
from importlib import import_module
from typing import IO, Any

import numpy as np
from PIL import Image as Pillow

from imgconv.core.errors import FileError
from imgconv.core.layout import UINT8, Array
from imgconv.formats.metadata import photo
from imgconv.formats.pictures import pillow_extras
from imgconv.formats.pictures.pillow_images import info_of, layout_of, metadata_of, pixels_of, to_pillow
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.formats.unreadable import refuse_if_known
from imgconv.image import Frame, Image

# Pillow hands these to other programs, or only recognises them.
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
_ANIMATED = {"AVIF", "DCX", "FLI", "GIF", "WEBP"}  # in the others, further frames are layers or other views
_WEBP_ANIMATION = 2  # a flag in its header


def _load_webp() -> None:
    """WebP is not among Pillow's few usual formats, and loading all the others takes 25 ms."""
    import_module("PIL.WebPImagePlugin")


def open_picture(source: Source) -> Any:
    """Open a file as `PIL.Image.open` does, but without Pillow's own limit on pixels, which only a global lifts."""
    head = source.head[:16]
    first = _load_webp if head[8:12] == b"WEBP" else Pillow.preinit
    for load_plugins in (first, Pillow.init):
        load_plugins()
        for name in Pillow.ID:
            factory, accepts = Pillow.OPEN[name]
            try:
                if name not in _NOT_PICTURES and (not accepts or accepts(head) is True):
                    return factory(source.stream(), "")
            except SyntaxError, IndexError, TypeError, struct.error:
                continue
    raise FileError("it is no picture that imgconv knows, or is cut short; nor is it a .npy array or UTF-8 text.")


def frames_of(picture: Any, request: Request) -> list[Frame]:
    count = getattr(picture, "n_frames", 1) if picture.format in _ANIMATED else 1
    layout = layout_of(picture, animated=count > 1)
    request.admit(layout.pixel_count * count, count)
    if count == 1:
        return [Frame.lazy(layout, partial(pixels_of, picture, layout))]

    def decode(index: int) -> Array:
        picture.seek(index)
        return pixels_of(picture, layout)

    def delay(index: int) -> float:
        if index not in delays:
            picture.seek(index)
            picture.load()
            delays[index] = picture.info.get("duration", 0)
        return delays[index]

    def remembered(index: int) -> Array:
        delay(index)  # seeking back for it later would decode from the start
        return decode(index)

    delays: dict[int, float] = {}
    return [Frame.lazy(layout, partial(remembered, index), partial(delay, index)) for index in range(count)]


def _check_icon(source: Source) -> None:
    """Check each size in an ICO file: that it is all there, and its checksums if it is a PNG."""
    from imgconv.formats.pictures import png_chunks

    entries = source.part(6, 6 + 16 * int.from_bytes(source.head[4:6], "little"))
    for size, start in struct.iter_unpack("<8xII", entries):
        source.require(start + size)
        if source.part(start, start + 8) == png_chunks.SIGNATURE:
            png_chunks.check_pixels(
                png_chunks.contents(Source(source.name, bytes(source.part(start, start + size)))).chunks
            )


def read(source: Source, request: Request) -> Image:
    head = source.head
    refuse_if_known(head)
    if request.format.name == "webp":
        source.require(8 + int.from_bytes(head[4:8], "little"))
    if request.format.name == "gif" and b"\0;" not in bytes(source.part(max(source.size - 4096, 0), source.size)):
        raise EOFError("it has no end marker")
    if head[:4] == b"\0\0\1\0":
        _check_icon(source)
    picture = open_picture(source)
    if picture.format == "SGI" and head[3] == 2:
        raise FileError("16-bit SGI would be cut to 8 bits. Convert it to PNG or TIFF first.")
    if picture.mode == "LAB":
        raise FileError("its colours are stored as Lab, which imgconv does not read. Save it as RGB.")
    metadata = pillow_extras.completed(metadata_of(picture), source, picture)
    frames = frames_of(picture, request)
    if picture.format == "WEBP" and not (head[12:16] == b"VP8X" and head[20] & _WEBP_ANIMATION):
        frames = [frames[0]._replace(read=partial(_still_webp, source, frames[0].layout.alpha))]
    return photo.upright(frames, metadata)


def _still_webp(source: Source, alpha: bool) -> Array:
    """Pillow decodes every WebP as an animation, and copies it three times."""
    import imagecodecs

    return imagecodecs.webp_decode(source.data, hasalpha=alpha)


def _paletted(picture: Any) -> Any:
    """Reduce to a palette that is exact up to 255 colours, with one more entry for what is mostly transparent."""
    if "A" not in picture.mode:
        return picture if picture.mode == "L" else _reduced(picture, 256)
    hidden = picture.getchannel("A").point(lambda alpha: 255 if alpha < 128 else 0)
    colours = picture.convert("RGB")
    colours.paste(0, mask=hidden)
    result = _reduced(colours, 255)
    result.putpalette(result.getpalette() + [0] * (768 - len(result.getpalette())))
    result.paste(255, mask=hidden)
    result.info["transparency"] = 255
    return result


def _reduced(picture: Any, most: int) -> Any:
    found = picture.getcolors(most)
    if not found:
        return picture.quantize(most, Pillow.Quantize.FASTOCTREE)
    # Of Pillow's own methods only median cut keeps every colour, and that takes ten times as long as a table.
    palette = np.array([colour for _, colour in found], UINT8)
    places = np.empty(2**24, UINT8)
    places[palette @ (1, 2**8, 2**16)] = np.arange(len(palette))
    codes = np.frombuffer(picture.tobytes("raw", "RGBX"), "<u4") & 0xFFFFFF
    result = Pillow.frombytes("P", picture.size, places[codes].data)
    result.putpalette(palette.tobytes())
    return result


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding, **options: Any) -> None:
    encoded = io.BytesIO()  # some encoders seek
    if format.name == "bmp" and image.layout.alpha:  # Pillow's header would not say that the fourth byte is alpha
        import imagecodecs

        encoded.write(imagecodecs.bmp_encode(np.asarray(to_pillow(image.frames[0]).convert("RGBA"))))
    else:
        pictures = [to_pillow(frame) for frame in image.frames]
        if format.name == "gif":
            pictures = [_paletted(picture) for picture in pictures]
        if format.name == "webp":
            _load_webp()
        options = _options(image, format, encoding) | options
        if len(pictures) > 1:
            options |= {"save_all": True, "append_images": pictures[1:]}
        pictures[0].save(encoded, format.label, **options)
    pillow_extras.set_resolution(encoded.getbuffer(), format.name, image.metadata.dpi)
    out.write(encoded.getbuffer())


def _options(image: Image, format: Format, encoding: Encoding) -> dict[str, Any]:
    layout, metadata = image.layout, image.metadata
    if format.name == "webp":
        metadata = metadata._replace(exif=photo.exif_with_resolution(metadata))
    options = info_of(metadata)
    if format.name == "gif":
        options |= {"disposal": 2 if layout.alpha else 0, "optimize": False}
    elif format.name == "webp":
        lossless = encoding.without_loss(image, "webp")
        options |= {"lossless": lossless, "quality": 50 if lossless else encoding.lossy_quality, "exact": lossless}
    elif format.name == "ico":
        options["sizes"] = [(layout.width, layout.height)]
    if len(image.frames) > 1:
        options["duration"] = [round(frame.milliseconds) for frame in image.frames]
        if format.name != "gif" or not metadata.plays:
            options["loop"] = min(metadata.plays, 65535)
        elif metadata.plays > 1:  # GIF counts the repeats, and plays once if it has no count
            options["loop"] = min(metadata.plays - 1, 65535)
    return options
