"""imgconv match"""

import sys
from typing import TYPE_CHECKING, Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter, is_terminal
from imgconv.cli.standard import STANDARD
from imgconv.core import choices
from imgconv.core.errors import ImgconvError
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.parsers import parse_flag
from imgconv.core.words import brief, exact
from imgconv.language import options
from imgconv.language.options import Option

if TYPE_CHECKING:
    from imgconv.analysis.search import Hit

EXAMPLES = """
imgconv match eye.png face.png
imgconv match cell.tif slide.tif --threshold 0.8 -o marked.png
imgconv match detector.txt smiley.txt --method dot --map scores.txt
"""

_MAP = Option("map", cli.parse_target, "Write the score of every position; to .npy or .tif for the numbers.", "FILE")
_JSON = Option("json", parse_flag, "Print a JSON object for each hit.")


def match(
    template: Annotated[str, cli.argument("TEMPLATE", "The pattern to look for.")],
    image: cli.Image = STANDARD,
    method: Annotated[choices.MatchMethod, cli.typed(options.METHOD, "Search")] = "pearson",
    top: Annotated[int | None, cli.typed(options.TOP, "Search")] = None,
    threshold: Annotated[float | None, cli.typed(options.THRESHOLD, "Search")] = None,
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    output: Annotated[str | None, cli.output("Write the image with the hits marked.")] = None,
    map: Annotated[str | None, cli.typed(_MAP, "Output")] = None,
    json: Annotated[bool, cli.typed(_JSON, "Output")] = False,
    quiet: cli.Quiet = False,
    color: cli.Color = "auto",
) -> None:
    """Find where a pattern occurs.

    Prints x, y and score of the template's top left corner, best first.
    """
    from imgconv.analysis import search
    from imgconv.cli.inputs import Input
    from imgconv.cli.output import writing
    from imgconv.cli.output.guard import Guard
    from imgconv.export.choice import Saving
    from imgconv.formats.reading import Reading
    from imgconv.image import Frame, Image

    reporter, reading, guard = (
        Reporter(quiet, color),
        Reading(gray, frames, max_pixels, nodata),
        Guard([template, image]),
    )
    targets = [guard.named(target).path for target in (output, map) if target]
    if template == image == STANDARD or len(set(targets)) < len(targets):
        raise ImgconvError("two images cannot share one name, or standard input or output. Name a file for each.")
    pattern, scene = (Input(path, reading).result.each(Frame.decoded) for path in (template, image))
    scores = search.score_map(scene, pattern, method)
    if map:
        scores = scores.computed()
        writing.write_named(Image([scores]), map, Saving(), guard).tell(reporter)
    hits = search.best(scores, pattern, top, threshold)
    if output:
        from imgconv.views.figures.marks import marked

        writing.write_named(marked(scene, hits, pattern.layout), output, Saving(), guard).tell(reporter)
    if not hits:
        reporter.note("no position scores that much. Lower --threshold, or use --top.")
    elif STANDARD not in targets:  # else standard output holds an image
        _print(hits, json, reporter)


def _print(hits: list[Hit], json: bool, reporter: Reporter) -> None:
    if json:
        sys.stdout.writelines(f'{{"x": {x}, "y": {y}, "score": {score}}}\n' for x, y, score in hits)
    elif is_terminal(sys.stdout):
        from imgconv.views.terminal import styled

        rows = [("x", "y", "score"), *((str(x), str(y), brief(score)) for x, y, score in hits)]
        reporter.show(styled.columns(rows, right=(0, 1, 2)))
    else:
        sys.stdout.writelines(f"{x}\t{y}\t{exact(score)}\n" for x, y, score in hits)
