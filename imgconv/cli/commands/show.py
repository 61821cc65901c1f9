"""imgconv show"""

from typing import Any

from imgconv.cli import command
from imgconv.cli.command import Command
from imgconv.language import options

_RANGE = tuple(option for option in options.SAVE if option.name == "range")


def run(given: dict[str, Any]) -> int:
    from imgconv.cli.inputs import STANDARD, Reading, label
    from imgconv.cli.messages import Reporter
    from imgconv.formats import tone
    from imgconv.image import Image
    from imgconv.views.terminal import result, styled

    reporter, path = Reporter(**command.valid(command.REPORTING, given)), given.get("image", STANDARD)
    image = Reading(**command.valid(command.READING, given)).open(path)
    image, screen = Image(tone.reusable(image.frames), image.metadata), reporter.screen()
    tables = result.small_tables(image, screen.width)
    view = styled.flowed(tables, screen.width) or result.preview(
        image, screen, command.valid(_RANGE, given).get("range")
    )
    reporter.show([*view, styled.line(result.summary(label(path), image))])
    return 0


COMMAND = Command(
    "Print a table or a preview, with size, depth and range.",
    """
imgconv show photo.jpg
imgconv apply sobel-x smiley.txt | imgconv show
""",
    (command.IMAGE,),
    {"Input": command.READING, "Output": (*_RANGE, *command.REPORTING)},
    run,
)
