"""imgconv explain"""

from typing import Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter
from imgconv.cli.standard import STANDARD
from imgconv.core import parsers
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.parsers import parse_flag
from imgconv.language import options
from imgconv.language.options import Option

EXAMPLES = """
imgconv explain 'apply box:11 -s 4 --padding valid | pool' --input-size 227
imgconv explain 'apply sharpen | pool' smiley.txt --at 1,2
imgconv explain 'apply sharpen' smiley.txt --play
imgconv explain 'apply sharpen | pool' smiley.txt -o figure.svg
imgconv explain @network.steps 7.png -o page.html
"""

_INPUT_SIZE = Option("input_size", parsers.parse_shape, "Explain for this size, without an image.", "WxHxC")
_PLAY = Option("play", parse_flag, "Slide the window in the terminal. Space pauses, and the arrow keys step.")
_JSON = Option("json", parse_flag, "Print the sizes, and with --at the value and its source, as JSON.")
_OUTPUT = "An explorer as .html, a figure as .svg, or an animation as .gif, .png or .webp. With --at, a still."


def explain(
    steps: cli.Steps,
    image: cli.Image = STANDARD,
    input_size: Annotated[cli.Shape | None, cli.typed(_INPUT_SIZE, "Explaining")] = None,
    at: Annotated[cli.Pair | None, cli.typed(options.AT, "Explaining")] = None,
    channel: Annotated[int | None, cli.typed(options.CHANNEL, "Explaining")] = None,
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
    from imgconv.cli.inputs import Input
    from imgconv.formats.reading import Reading
    from imgconv.language import grammar

    chain = grammar.parse(steps)
    item = Input(image, Reading(gray, frames, max_pixels, nodata), chain.steps)
    Explainer(chain, item, input_size, at, channel, Reporter(quiet, color)).show(play, output, json)
