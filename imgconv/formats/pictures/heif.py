"""HEIC and AVIF, which share a container."""

import struct
from functools import cache, partial
from typing import IO, Any

import numpy as np

from imgconv.compute.threads import thread_count
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import UINT8, UINT16, Array, Layout
from imgconv.formats.metadata import photo
from imgconv.formats.metadata.exif import ORIENTATION, Exif
from imgconv.formats.pictures import heif_items, pillow, pillow_images
from imgconv.formats.pictures.boxes import boxes
from imgconv.formats.pictures.depth import holding, rescaled, unassociated, with_channels, without_lone_channel
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata


def read(source: Source, request: Request) -> Image:
    found = list(boxes(source.data))
    coded = [
        struct.unpack_from(">3H", content, 4)
        for kind, content in found
        if kind == b"colr" and bytes(content[:4]) == b"nclx"
    ]
    primaries, curve, matrix = coded[0] if coded else (2, 2, 2)
    image = _read_heic(source) if request.format.name == "heic" else _read_avif(source, found, request)
    special = not image.metadata.icc and (primaries > 2 or curve in (8, 16, 18))
    cicp = (primaries, curve) if special else None
    metadata = image.metadata._replace(format=request.format.name, cicp=cicp, lossless=matrix == 0)
    return Image(
        image.frames, metadata._replace(plays=heif_items.plays(found)).dropping(*heif_items.dropped(source, found))
    )


def _read_heic(source: Source) -> Image:
    import pillow_heif

    file = pillow_heif.open_heif(source.stream(), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    main, info = file[file.primary_index], file.info
    top = 2 ** info["bit_depth"] - 1
    channels = len(main.mode.partition(";")[0])
    layout = Layout.of((*main.size[::-1], channels), holding(top), alpha=main.has_alpha)

    def decode() -> Array:
        # The copy matters: pillow-heif frees its buffer with the file, even while an array still views it.
        pixels = rescaled(with_channels(np.asarray(main))[:, : layout.width].copy(), top)
        return unassociated(pixels, layout.opaque or 1) if main.premultiplied_alpha else pixels

    metadata = Metadata(icc=info.get("icc_profile"), exif=info.get("exif"), xmp=info.get("xmp"))
    if len(file) > 1:
        metadata = metadata.dropping("further pictures")
    return photo.upright([Frame.lazy(layout, decode)], metadata, turned=1)  # libheif has turned it


def _read_avif(source: Source, found: list[tuple[bytes, memoryview]], request: Request) -> Image:
    picture = pillow.open_picture(source)
    frames = pillow.frames_of(picture, request)
    flags = next((content[2] for kind, content in found if kind == b"av1C"), 0)
    if flags & 0x40:  # more than 8 bits, which Pillow would cut
        import imagecodecs

        layout = Layout.of(frames[0].layout.shape, UINT16, alpha=frames[0].layout.alpha)
        decode_all = cache(lambda: imagecodecs.avif_decode(source.data, numthreads=thread_count()))

        def decode(index: int) -> Array:
            pixels = with_channels(decode_all()[index] if len(frames) > 1 else decode_all())
            if pixels.shape[2] < layout.channels:  # Pillow has no gray with alpha here
                pixels = pixels[:, :, [0, 0, 0, -1][: layout.channels]]
            return rescaled(pixels, 4095 if flags & 0x20 else 1023)

        frames = [Frame.lazy(layout, partial(decode, index), frame.delay) for index, frame in enumerate(frames)]
    # Pillow reports the container's rotation as the EXIF orientation, and XMP has no say.
    metadata = pillow_images.metadata_of(picture)._replace(exif=heif_items.exif(source, found))
    return photo.upright(frames, metadata, turned=picture.getexif().get(0x112, 1))


def _write_plainly(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    """Write 8 bits with loss, through Pillow. Only its encoder keeps metadata and timing."""
    metadata = image.metadata
    if block := photo.exif_with_resolution(metadata):
        exif = Exif(block)
        exif.tags.remove(ORIENTATION)  # Pillow would rewrite the whole block to take it out, and spoil its text
        metadata = metadata._replace(exif=bytes(exif))
    if len(image.frames) > 1 and metadata.plays:
        encoding.leave_out("loop count")
    settings: dict[str, Any] = {"quality": encoding.lossy_quality, "subsampling": "4:4:4", "speed": 8}
    pillow.write(Image(image.frames, metadata), out, format, encoding, max_threads=max(thread_count(), 2), **settings)


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    metadata = image.metadata
    if image.layout.dtype == UINT8 and not metadata.cicp and not encoding.without_loss(image, "avif"):
        _write_plainly(image, out, format, encoding)
        return
    held = {"colour profile": metadata.icc, "EXIF": metadata.exif, "XMP": metadata.xmp, "resolution": metadata.dpi}
    for name in filter(held.get, held):
        encoding.leave_out(name)
    import imagecodecs

    if len(image.frames) > 1:
        raise ImgconvError("animated AVIF is written at 8 bits and with loss. Use <--depth 8> <--quality 92>, or png.")
    pixels, deep = image.frames[0].pixels(), image.layout.dtype == UINT16
    primaries, curve = image.metadata.cicp or (None, None)
    encoded = imagecodecs.avif_encode(
        without_lone_channel(rescaled(pixels, 65535, 4095) if deep else pixels),
        100 if encoding.without_loss(image, "avif") else min(encoding.lossy_quality, 99),
        speed=8,
        bitspersample=12 if deep else 8,
        primaries=primaries,
        transfer=curve,
        numthreads=max(thread_count(), 2),  # with one thread the encoder takes another path, and gives other bytes
    )
    out.write(encoded)
