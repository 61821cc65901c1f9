"""Between Pillow's images and our frames and metadata."""

from typing import Any

import numpy as np
from PIL import Image as Pillow

from imgconv.core.layout import UINT8, Array, Layout
from imgconv.formats.pictures.depth import with_channels, without_lone_channel
from imgconv.formats.registry import BY_NAME
from imgconv.image import Frame, Metadata

_DEEP_MODES = {"I": "int32", "F": "float32", "I;16": "uint16", "I;16L": "uint16", "I;16B": "uint16", "I;16N": "uint16"}


def layout_of(picture: Any, animated: bool = False) -> Layout:
    shape = (picture.height, picture.width)
    if picture.mode in _DEEP_MODES:
        return Layout.of((*shape, 1), _DEEP_MODES[picture.mode])
    if picture.mode == "CMYK":
        return Layout.of((*shape, 4), UINT8, "cmyk")
    # A GIF's later frames may bring colours of their own.
    gray = picture.mode in ("1", "L", "LA", "La") and not (animated and picture.format == "GIF")
    alpha = picture.has_transparency_data
    return Layout.of((*shape, (1 if gray else 3) + alpha), UINT8, alpha=alpha)


def _mode(layout: Layout) -> str:
    colours = {"gray": "L", "rgb": "RGB", "cmyk": "CMYK"}[layout.model]
    return f"{colours}A" if layout.alpha else colours


def pixels_of(picture: Any, layout: Layout) -> Array:
    picture.load()
    if picture.size != (layout.width, layout.height):
        raise ValueError("its frames differ in size")
    if layout.dtype == UINT8 and picture.mode != _mode(layout):
        picture = picture.convert(_mode(layout))
    return with_channels(np.asarray(picture))


def _gif_plays(repeats: int | None) -> int:
    if repeats is None:
        return 1
    return repeats + 1 if repeats else 0


def metadata_of(picture: Any) -> Metadata:
    info = picture.info
    xmp, dpi, loop = info.get("xmp"), info.get("dpi"), info.get("loop")
    comment = info.get("comment")
    name = (picture.format or "").lower()
    return Metadata(
        name if name in BY_NAME else "picture",
        icc=info.get("icc_profile") or None,
        exif=info.get("exif"),
        xmp=xmp.encode() if isinstance(xmp, str) else xmp,
        dpi=(float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 0 else None,
        comment=comment.encode() if isinstance(comment, str) else comment or None,
        plays=_gif_plays(loop) if name == "gif" else loop or 0,
    )


def to_pillow(frame: Frame) -> Any:
    """Make a Pillow image of a frame whose type and channels Pillow has a mode for."""
    pixels, layout = frame.pixels(), frame.layout
    if layout.dtype == UINT8:
        return Pillow.frombytes(_mode(layout), (layout.width, layout.height), pixels.data)
    return Pillow.fromarray(without_lone_channel(pixels))


def info_of(metadata: Metadata) -> dict[str, Any]:
    """Spell metadata as Pillow's `info` and `save` do."""
    prefixed = metadata.exif and b"Exif\0\0" + metadata.exif
    info = {"icc_profile": metadata.icc, "exif": prefixed, "xmp": metadata.xmp, "dpi": metadata.dpi}
    info["comment"] = metadata.comment
    return {name: value for name, value in info.items() if value}
