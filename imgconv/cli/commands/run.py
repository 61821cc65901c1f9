"""imgconv run"""

from typing import Any

from imgconv.cli.command import FILTERING, IMAGES, STEPS, Command


def run(given: dict[str, Any]) -> int:
    from imgconv.cli import filtering
    from imgconv.language import grammar

    return filtering.run(grammar.parse(given["steps"]), given)


COMMAND = Command(
    "Take several steps in one pass, with no rounding between them. The steps are apply and pool, with their options, "
    "and relu, abs, tanh, sigmoid, gray, scale FACTOR OFFSET, dense FILE#TENSOR and softmax.",
    """
imgconv run 'apply edge-detect --padding valid | relu | pool --size 2' photo.jpg
imgconv run 'gray | apply sobel | scale 0.5' photos/ -d edges/
imgconv run @network.steps 7.png
""",
    (STEPS, IMAGES),
    FILTERING,
    run,
)
