"""Decoding a JPEG before anything else is known of it. This module loads little, so that the work starts soon."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import simplejpeg

from imgconv.compute.threads import Threads, in_background, thread_count, using

_MOST_PIXELS = 80_000_000  # a larger frame may belong in a temporary file


def begun(content: bytes) -> Callable[[], Any]:
    """Start on a thread, and return what waits for the pixels. It gives None for all but a plain, sound JPEG."""
    spare = thread_count() - 1  # the main thread has modules to load
    if spare > 1:
        from imgconv.formats.pictures import jpeg_strips

    def decode() -> Any:
        with suppress(ValueError, MemoryError):
            height, width, stored, _ = simplejpeg.decode_jpeg_header(content)
            if stored not in ("Gray", "YCbCr", "RGB") or height * width > _MOST_PIXELS:
                return None
            colours, channels = ("GRAY", 1) if stored == "Gray" else ("RGB", 3)
            if spare <= 1:
                return simplejpeg.decode_jpeg(content, colours)
            with using(Threads(spare)):
                jpeg_strips.decode(content, colours, pixels := np.empty((height, width, channels), np.uint8))
            return pixels
        return None

    return in_background(decode)
