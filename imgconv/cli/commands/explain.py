"""imgconv explain"""

from typing import Any

from imgconv.cli import command
from imgconv.cli.command import Command
from imgconv.core import parsers
from imgconv.language.options import Option

EXPLAINING = (
    Option("input_size", "Explain for this size, without an image.", "WxHxC", parsers.parse_shape),
    Option("at", "Show the arithmetic behind this output cell.", "X,Y", parsers.parse_position),
    Option(
        "channel", "With --at, follow this channel. Default: the one with the largest value.", "N", parsers.whole(0)
    ),
    Option("play", "Slide the window in the terminal."),
    command.OUTPUT._replace(help="Record the sliding window as .gif, .png or .webp; or write an explorer as .html."),
    Option("json", "Print the sizes, and with --at the value and its source, as JSON."),
)


def run(given: dict[str, Any]) -> int:
    from imgconv.cli.explaining import Explainer
    from imgconv.cli.inputs import Reading
    from imgconv.cli.messages import Reporter
    from imgconv.language import grammar

    reporter, reading = (
        Reporter(**command.valid(command.REPORTING, given)),
        Reading(**command.valid(command.READING, given)),
    )
    settings = command.valid(EXPLAINING, given)
    explainer = Explainer(
        grammar.parse(given["steps"]), given.get("image"), settings.pop("input_size", None), reading, reporter
    )
    explainer.show(**settings)
    return 0


COMMAND = Command(
    "Show the arithmetic, the sizes and where a value came from. The steps are those of run.",
    """
imgconv explain 'apply box:11 -s 4 --padding valid | pool' --input-size 227
imgconv explain 'apply sharpen | pool' smiley.txt --at 1,2
imgconv explain 'apply sharpen' smiley.txt --play
imgconv explain @network.steps 7.png -o page.html
""",
    (command.STEPS, command.IMAGE),
    {"Explaining": EXPLAINING, "Input": command.READING, "Output": command.REPORTING},
    run,
)
