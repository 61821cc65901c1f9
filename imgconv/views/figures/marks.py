"""A picture with the hits of a search framed."""

from collections.abc import Sequence

import numpy as np

from imgconv.analysis.search import Hit
from imgconv.core.layout import UINT8, UINT16, Layout, full_scale
from imgconv.formats import tone
from imgconv.image import Frame, Image
from imgconv.steps.channels import ToRgb
from imgconv.steps.store import Store


def marked(image: Image, hits: Sequence[Hit], template: Layout) -> Image:
    """Frame each hit in red, with a white line around that so that it shows on any ground."""
    dtype = UINT16 if image.layout.dtype == UINT16 else UINT8
    frame = tone.tiles(image.frames[0])[0][1]
    frame = tone.toned([frame], dtype)[0].then(ToRgb(image.metadata.icc), Store(dtype))
    pixels, white = frame.pixels(spill=True), full_scale(dtype)
    thickness = max(min(image.layout.shape[:2]) // 300, 1)
    red, halo = (0, (1, 0, 0, 1)), (thickness, (1, 1, 1, 1))  # how far outside the hit, and the colour
    rings = [halo, red] if min(template.shape[:2]) >= 8 else [red]
    for outset, colour in rings:
        paint = np.array(colour[: frame.layout.channels]) * white
        for x, y, _ in hits:
            rows = slice(max(y - outset, 0), y + template.height + outset)
            region = pixels[rows, max(x - outset, 0) : x + template.width + outset]
            region[:thickness] = region[-thickness:] = region[:, :thickness] = region[:, -thickness:] = paint
    return Image([Frame.of(pixels, alpha=frame.layout.alpha)], image.metadata)
