"""imgconv live"""

import os
from typing import Annotated

from imgconv.cli import process
from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter
from imgconv.cli.standard import STANDARD
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.parsers import parse_flag, whole
from imgconv.language.options import Option

EXAMPLES = """
imgconv live
imgconv live photo.jpg
imgconv live 'apply sharpen | pool' smiley.txt
imgconv live @network.steps
imgconv live net.onnx photo.jpg
"""

_PORT = Option("port", whole(0, 65535), "Listen on this port. Default: any free one.", "N")
_NO_BROWSER = Option("no_browser", parse_flag, "Only print the address.")


def live(
    steps: Annotated[
        str | None, cli.argument("[STEPS]", "The steps to start with, as for run. Default: the identity.")
    ] = None,
    image: Annotated[
        str | None, cli.argument("[IMAGE]", "A picture, a .npy array or a text matrix. Default: a sample.")
    ] = None,
    port: Annotated[int, cli.typed(_PORT, cli.FIRST)] = 0,
    no_browser: Annotated[bool, cli.typed(_NO_BROWSER, cli.FIRST)] = False,
    labels: cli.Labels = None,
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    quiet: cli.Quiet = False,
) -> None:
    """Edit kernels, or draw digits, with a live preview in the browser.

    The page is served from this machine, and only to it. Ctrl-C ends it.
    """
    import threading
    import webbrowser

    from imgconv.cli.inputs import Input
    from imgconv.formats.reading import Reading
    from imgconv.live.pictures import Picture
    from imgconv.live.server import Server
    from imgconv.live.studio import Studio

    if steps is not None and image is None and _is_image(steps):
        steps, image = None, steps
    reading, picture = Reading(gray, frames, max_pixels, nodata), None
    if image is not None:
        item = Input(image, reading)
        picture = Picture(os.path.basename(item.label), None if image == STANDARD else image, item.source, reading)
    server = Server(Studio(steps, picture, reading, labels), port)
    process.resume_collection()
    with process.until_interrupted():
        serving = threading.Thread(target=server.serve, daemon=True)  # so Ctrl-C need not wait for a long answer
        serving.start()
        print(server.address, flush=True)
        Reporter(quiet).info("the page is at that address. Ctrl-C ends it.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        while serving.is_alive():
            serving.join(0.5)  # on Windows, a wait without end cannot be interrupted


def _is_image(word: str) -> bool:
    """Tell a lone argument's kind. A name like a picture's counts even if it is missing, so that the error fits."""
    from imgconv.formats import registry
    from imgconv.formats.source import image_and_part

    if word.startswith("@") or word.lower().endswith((".steps", ".onnx")):
        return False
    is_named = " " not in word and registry.suffix_of(word) in registry.BY_SUFFIX
    return word == STANDARD or is_named or os.path.isfile(image_and_part(word)[0])
