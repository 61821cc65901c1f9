"""Decoding a large picture on another core while Typer loads, which takes about as long."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from imgconv.core.errors import ImgconvError

if TYPE_CHECKING:
    from imgconv.image import Image

_LEAST_BYTES = 2**19

begun: dict[str, "Image"] = {}  # by path, for the command to take in place of reading the file


def _is_large(path: str) -> bool:
    return (
        path.lower().endswith((".jpg", ".jpeg", ".png"))
        and os.path.isfile(path)
        and os.path.getsize(path) > _LEAST_BYTES
    )


def begin(arguments: Sequence[str]) -> None:
    """Guess the input from arguments that are not parsed yet. A wrong guess costs only the other core's time."""
    # A long line is a batch; and a limit on pixels or cores must be known before any decoding.
    if len(arguments) > 30 or any(each.lower().startswith(("--max", "-j", "--jobs")) for each in arguments):
        return
    paths = [path for flag, path in pairwise(arguments) if flag not in ("-o", "--output") and _is_large(path)]
    if len(paths) != 1:
        return

    from imgconv.compute.arrays import IN_MEMORY_BYTES
    from imgconv.compute.threads import in_background
    from imgconv.formats import registry
    from imgconv.formats.source import Source

    with suppress(ImgconvError):  # the command will meet it again, in its turn
        image = registry.read(Source.from_path(paths[0]))
        if (
            image.metadata.format in ("jpeg", "png")
            and len(image.frames) == 1
            and image.layout.bytes <= IN_MEMORY_BYTES
        ):
            begun[paths[0]] = image.each(lambda frame: frame._replace(read=in_background(frame.read)))
