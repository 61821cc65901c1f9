"""imgconv show"""

import os
from typing import TYPE_CHECKING, Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter, say
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import ImgconvError
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.parsers import parse_flag
from imgconv.language.options import Option

if TYPE_CHECKING:
    from imgconv.cli.inputs import Input

EXAMPLES = """
imgconv show photo.jpg
imgconv show *.tif --json
imgconv apply sobel-x smiley.txt | imgconv show
"""

_JSON = Option("json", parse_flag, "Print only the facts: one line of JSON for each file.")


def show(
    images: cli.Images = None,
    json: Annotated[bool, cli.typed(_JSON, cli.FIRST)] = False,
    format: cli.Markup = None,
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    range: cli.Range = None,
    quiet: cli.Quiet = False,
    color: cli.Color = "auto",
) -> int:
    """Print a table or a preview, with size, depth and range."""
    from imgconv.cli.batch import folders
    from imgconv.cli.inputs import Input
    from imgconv.formats.reading import Reading

    reporter, reading = Reporter(quiet, color), Reading(gray, frames, max_pixels, nodata)
    statuses = [0]

    def fail(error: ImgconvError) -> None:
        say(error.for_shell())
        statuses.append(error.exit_status)

    paths: list[str] = []
    for path in images or [STANDARD]:
        paths += [found for found, _ in folders.pictures(path, False, None, fail)] if os.path.isdir(path) else [path]
    if not paths:
        raise ImgconvError("there are no pictures in it.", *(images or ()))
    for number, path in enumerate(paths):
        try:
            if number and not json:
                print()
            _show(Input(path, reading), "json" if json else format, range, reporter)
        except ImgconvError as error:
            fail(error)
    return max(statuses)


def _show(item: Input, format: str | None, range: str | None, reporter: Reporter) -> None:
    from imgconv.analysis.description import Description
    from imgconv.formats import tone
    from imgconv.image import Image

    if format == "json":
        import json

        print(json.dumps(Description.of(item.name, item.result).record()), flush=True)
        return
    if format:
        from imgconv.views import markup

        print(markup.of_image(item.result, format), end="")
        return
    from imgconv.views.terminal import result, styled

    shown, screen = Image(tone.reusable(item.result.frames), item.result.metadata), reporter.screen()
    tables = result.small_tables(shown, screen.width)
    view = styled.flowed(tables, screen.width) if tables else result.preview(shown, screen, range)
    reporter.show([*view, styled.line(Description.of(item.label, shown).line())])
