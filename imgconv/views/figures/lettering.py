"""Words as pixels."""

from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from imgconv.core.layout import Array


@lru_cache(maxsize=16)
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def length(words: str, size: int) -> int:
    return round(_font(size).getlength(words))


def lettering(words: str, size: int, width: int, height: int, centred: bool = False) -> Array:
    """Return how much ink covers each pixel, `(height, width, 1)` from 0 to 1. Long words are set smaller."""
    words = words.translate(str.maketrans({"×": "x", "÷": "/"}))  # the built-in font lacks these
    size = max(min(size, size * width // max(length(words, size) + 2, 1)), 8)
    canvas = Image.new("L", (width, height))
    place, anchor = ((width / 2, height / 2), "mm") if centred else ((0, height / 2), "lm")
    ImageDraw.Draw(canvas).text(place, words, 255, _font(size), anchor)
    return np.asarray(canvas)[:, :, None] / 255
