"""imgconv show"""

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter
from imgconv.cli.standard import STANDARD
from imgconv.core.limits import MAX_PIXELS

EXAMPLES = """
imgconv show photo.jpg
imgconv apply sobel-x smiley.txt | imgconv show
"""


def show(
    image: cli.Image = STANDARD,
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    range: cli.Range = None,
    quiet: cli.Quiet = False,
    color: cli.Color = "auto",
) -> None:
    """Print a table or a preview, with size, depth and range."""
    from imgconv.cli.inputs import Input
    from imgconv.formats import tone
    from imgconv.formats.reading import Reading
    from imgconv.image import Image
    from imgconv.views.terminal import result, styled

    reporter, item = Reporter(quiet, color), Input(image, Reading(gray, frames, max_pixels, nodata))
    shown, screen = Image(tone.reusable(item.result.frames), item.result.metadata), reporter.screen()
    tables = result.small_tables(shown, screen.width)
    view = styled.flowed(tables, screen.width) if tables else result.preview(shown, screen, range)
    reporter.show([*view, styled.line(result.summary(item.label, shown))])
