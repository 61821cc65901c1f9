"""Pillow's images."""

from typing import Any

import numpy as np

from imgconv.core.errors import ImgconvError
from imgconv.core.layout import UINT8, UINT16, WHITE
from imgconv.core.limits import check_pixels
from imgconv.formats import tone
from imgconv.formats.metadata import photo
from imgconv.formats.pictures import pillow_images
from imgconv.formats.source import decoding
from imgconv.image import Frame, Image
from imgconv.steps.store import Store


class PillowInput:
    """A Pillow image that came in, and the way to make one of a result."""

    def __init__(self, picture: Any, max_pixels: int) -> None:
        # Pillow decodes on first use, so this is where a damaged file shows.
        with decoding(str(getattr(picture, "filename", "") or "image"), picture.format or "picture"):
            layout = pillow_images.layout_of(picture)
            check_pixels(layout.pixel_count, max_pixels)
            pixels = pillow_images.pixels_of(picture, layout)
            self.image = photo.upright([Frame.lazy(layout, lambda: pixels)], pillow_images.metadata_of(picture))

    def restore(self, result: Image) -> Any:
        frame, layout = result.frames[0], result.layout
        if layout.maps or layout.extras or (layout.channels > 1 and frame.source.dtype != UINT8):
            raise ImgconvError(f"a Pillow image cannot hold {layout.describe()}. Pass an array or a loaded image.")
        if layout.channels == 1 and layout.dtype not in WHITE:
            frame = frame.then(Store(np.dtype(np.float32 if layout.dtype.kind == "f" else np.int32)))
        else:
            (frame,) = tone.toned([frame], UINT16 if layout.dtype == UINT16 and layout.channels == 1 else UINT8)
        picture = pillow_images.to_pillow(frame)
        picture.info.update(pillow_images.info_of(photo.refreshed(result.metadata, layout)))
        return picture
