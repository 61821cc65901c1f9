"""imgconv match"""

import sys
from typing import Any

from imgconv.cli import command
from imgconv.cli.command import Argument, Command
from imgconv.core.errors import ImgconvError
from imgconv.core.words import brief, exact
from imgconv.language import options
from imgconv.language.options import Option

_OUTPUTS = (
    command.OUTPUT._replace(help="Write the image with the hits marked."),
    Option("map", "Write the score of every position; to .npy or .tif for the exact numbers.", "FILE", str),
    Option("json", "Print a JSON object for each hit."),
)


def run(given: dict[str, Any]) -> int:
    from imgconv.analysis import search
    from imgconv.cli.inputs import STANDARD, Reading
    from imgconv.cli.messages import Reporter, is_terminal
    from imgconv.cli.output import writing
    from imgconv.cli.output.guard import Guard
    from imgconv.export.fitting import Saving
    from imgconv.image import Image

    reporter, reading = (
        Reporter(**command.valid(command.REPORTING, given)),
        Reading(**command.valid(command.READING, given)),
    )
    settings, paths = command.valid(options.MATCH, given), (given["template"], given.get("image", STANDARD))
    targets, guard = [given[name] for name in ("output", "map") if name in given], Guard(paths)
    if paths == (STANDARD, STANDARD) or len({guard.named(target).path for target in targets}) < len(targets):
        raise ImgconvError("two images cannot share one name, or standard input or output. Name a file for each.")
    template, image = (reading.open(path).each(lambda frame: frame.decoded()) for path in paths)
    scores = search.score_map(image, template, settings.pop("method", "pearson"))
    if "map" in given:
        scores = scores.computed()
        writing.write_named(Image([scores]), given["map"], Saving(), guard).tell(reporter)
    hits = search.best(scores, template, **settings)
    if "output" in given:
        from imgconv.views.figures.marks import marked

        writing.write_named(marked(image, hits, template.layout), given["output"], Saving(), guard).tell(reporter)
    if not hits:
        reporter.note("no position scores that much. Lower --threshold, or use --top.")
    elif STANDARD in targets:
        pass  # standard output holds an image
    elif given.get("json"):
        sys.stdout.writelines(f'{{"x": {x}, "y": {y}, "score": {score}}}\n' for x, y, score in hits)
    elif is_terminal(sys.stdout):
        from imgconv.views.terminal import styled

        rows = [("x", "y", "score"), *((str(x), str(y), brief(score)) for x, y, score in hits)]
        reporter.show(styled.columns(rows, right=(0, 1, 2)))
    else:
        sys.stdout.writelines(f"{x}\t{y}\t{exact(score)}\n" for x, y, score in hits)
    return 0


COMMAND = Command(
    "Find where a pattern occurs. Prints x, y and score of the template's top left corner, best first.",
    """
imgconv match eye.png face.png
imgconv match cell.tif slide.tif --threshold 0.8 -o marked.png
imgconv match detector.txt smiley.txt --method dot --map scores.txt
""",
    (Argument("template", "The pattern to look for."), command.IMAGE),
    {"Search": options.MATCH, "Input": command.READING, "Output": (*_OUTPUTS, *command.REPORTING)},
    run,
)
