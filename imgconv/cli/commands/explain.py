"""imgconv explain"""

import sys
from typing import Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter, is_terminal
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
imgconv explain net.onnx
"""

_INPUT_SIZE = Option("input_size", parsers.parse_shape, "Explain for this size, without an image.", "WxHxC")
_PLAY = Option("play", parse_flag, "Slide the window in the terminal. Space pauses, and the arrow keys step.")
_JSON = Option("json", parse_flag, "Print the sizes, and with --at the value and its source, as JSON.")
_IMAGE = "A picture, a .npy array or a text matrix. Default: standard input; a network's table needs none."
_OUTPUT = "An explorer as .html, a figure as .svg, or an animation as .gif, .png or .webp. With --at, a still."


def explain(
    steps: cli.Steps,
    image: Annotated[str | None, cli.argument("[IMAGE]", _IMAGE)] = None,
    input_size: Annotated[cli.Shape | None, cli.typed(_INPUT_SIZE, "Explaining")] = None,
    at: Annotated[cli.Pair | None, cli.typed(options.AT, "Explaining")] = None,
    channel: Annotated[int | None, cli.typed(options.CHANNEL, "Explaining")] = None,
    play: Annotated[bool, cli.typed(_PLAY, "Explaining")] = False,
    json: Annotated[bool, cli.typed(_JSON, "Explaining")] = False,
    labels: cli.Labels = None,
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
    from imgconv.cli.explainer import Explainer, size_for_network
    from imgconv.cli.inputs import Input
    from imgconv.formats.reading import Reading
    from imgconv.language import grammar, script

    reporter = Reporter(quiet, color)
    needs_image = image is not None or play or output is not None or (at and not is_terminal(sys.stdin))
    if (input_size or not needs_image) and (model := script.only_model(steps)):
        steps = script.spelled(["model", *model])  # without a picture, there is nothing to prepare
    chain = grammar.parse(steps, labels)
    if not (needs_image or input_size):
        input_size = size_for_network(chain.steps, reporter)
    item = Input(STANDARD if image is None else image, Reading(gray, frames, max_pixels, nodata), chain.steps)
    Explainer(chain, item, input_size, at, channel, reporter).show(play, output, json)
