"""imgconv pool"""

from typing import Any

from imgconv.cli.command import FILTERING, IMAGES, Command, picked
from imgconv.language import options


def run(given: dict[str, Any]) -> int:
    from imgconv.cli import filtering
    from imgconv.language import grammar

    return filtering.run(grammar.pooling(picked(options.POOL, given)), given)


COMMAND = Command(
    "Shrink by max, mean, sum, min or median. A window that hangs over the edge counts, with only its real pixels.",
    """
imgconv pool photo.jpg
imgconv apply sharpen photo.jpg | imgconv pool --size 2 --stride 2 > out.png
imgconv pool -m median --size 3 --stride 1 --padding 1 noisy.png
imgconv pool -m mean --size global photo.jpg -f txt
""",
    (IMAGES,),
    {"Pooling": options.POOL, **FILTERING},
    run,
)
