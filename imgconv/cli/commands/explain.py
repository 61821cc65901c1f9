"""imgconv explain"""

from typing import Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter
from imgconv.cli.standard import STANDARD
from imgconv.core import parsers
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.parsers import parse_flag
from imgconv.language.options import Option

EXAMPLES = """
imgconv explain 'apply box:11 -s 4 --padding valid | pool' --input-size 227
imgconv explain 'apply sharpen | pool' smiley.txt --at 1,2
imgconv explain 'apply sharpen' smiley.txt --play
imgconv explain @network.steps 7.png -o page.html
"""

_INPUT_SIZE = Option("input_size", parsers.parse_shape, "Explain for this size, without an image.", "WxHxC")
_AT = Option("at", parsers.parse_position, "Show the arithmetic behind this output cell.", "X,Y")
_CHANNEL = Option("channel", parsers.whole(0), "With --at, follow this channel. Default: the largest there.", "N")
_PLAY = Option("play", parse_flag, "Slide the window in the terminal.")
_JSON = Option("json", parse_flag, "Print the sizes, and with --at the value and its source, as JSON.")
_OUTPUT = "Record the sliding window as .gif, .png or .webp; or write an explorer as .html."


def explain(
    steps: cli.Steps,
    image: cli.Image = STANDARD,
    input_size: Annotated[cli.Shape | None, cli.typed(_INPUT_SIZE, "Explaining")] = None,
    at: Annotated[cli.Pair | None, cli.typed(_AT, "Explaining")] = None,
    channel: Annotated[int | None, cli.typed(_CHANNEL, "Explaining")] = None,
    play: Annotated[bool, cli.typed(_PLAY, "Explaining")] = False,
    json: Annotated[bool, cli.typed(_JSON, "Explaining")] = False,
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    output: Annotated[str | None, cli.output(_OUTPUT)] = None,
    quiet: cli.Quiet = False,
    color: cli.Color = "auto",
) -> None:
    """Show the arithmetic, the sizes and where a value came from.

    The steps are those of run.
    """
    from imgconv.cli.explainer import Explainer
    from imgconv.formats.reading import Reading
    from imgconv.language import grammar

    reading, reporter = Reading(gray, frames, max_pixels, nodata), Reporter(quiet, color)
    Explainer(grammar.parse(steps), image, input_size, reading, reporter).show(at, channel, play, output, json)
