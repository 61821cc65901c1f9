"""Decoding a JPEG before anything else is known of it. This module loads little, so that the work starts soon."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import simplejpeg

from imgconv.compute.threads import in_background

_MOST_PIXELS = 80_000_000  # a larger frame may belong in a temporary file


def begun(content: bytes) -> Callable[[], Any]:
    """Start on a thread, and return what waits for the pixels. It gives None for all but a plain, sound JPEG."""

    def decode() -> Any:
        with suppress(ValueError, MemoryError):
            height, width, colours, _ = simplejpeg.decode_jpeg_header(content)
            if colours in ("Gray", "YCbCr", "RGB") and height * width <= _MOST_PIXELS:
                return simplejpeg.decode_jpeg(content, "GRAY" if colours == "Gray" else "RGB")
        return None

    return in_background(decode)
