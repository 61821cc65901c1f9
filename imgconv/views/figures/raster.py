"""A drawing as pixels."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from imgconv.core.layout import UINT8, Array, Layout
from imgconv.image import Delay, Frame
from imgconv.views.colour import WHITE
from imgconv.views.figures.drawing import Block, Drawing, Line, Pixels, Words, font

_LACKING = str.maketrans({"×": "x", "÷": "/", "·": ""})  # the built-in font has none of these
_SHADES = [round(level / 255 * 6) * 255 // 6 for level in range(256)]  # few, so that a GIF's palette holds them all


@lru_cache(maxsize=4096)
def _lettering(text: str, size: int, centred: bool) -> tuple[Image.Image, int, int]:
    """Return how much ink covers each pixel, and where that starts beside the text's place."""
    text, anchor = text.translate(_LACKING), "mm" if centred else "lm"
    left, top, right, bottom = font(size).getbbox(text, anchor=anchor)
    cover = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(cover).text((-left, -top), text, 255, font(size), anchor)
    return cover.point(_SHADES), left, top


def pixels(drawing: Drawing) -> Array:
    canvas = Image.new("RGB", (drawing.width, drawing.height), WHITE)
    pen = ImageDraw.Draw(canvas)
    for x, y, shape in drawing.shapes():
        match shape:
            case Block(width, height, colour):
                canvas.paste(colour, (x, y, x + width, y + height))
            case Line(right, down, colour, thickness):
                pen.line((x, y, x + right, y + down), colour, thickness)
            case Words(text, size, colour, centred):
                cover, left, top = _lettering(text, size, centred)
                canvas.paste(colour, (x + left, y + top), cover)
            case Pixels(width, height, rgb):
                canvas.paste(Image.fromarray(rgb).resize((width, height), Image.Resampling.NEAREST), (x, y))
    return np.asarray(canvas)


def frame(drawing: Drawing) -> Frame:
    return later(drawing.width, drawing.height, lambda: drawing)


def later(width: int, height: int, draw: Callable[[], Drawing], delay: Delay | None = None) -> Frame:
    """Return a frame of this size that is drawn only when it is written."""
    layout = Layout.of((height, width, 3), UINT8)
    return Frame.lazy(layout, lambda: pixels(draw()._replace(width=width, height=height)), delay)
