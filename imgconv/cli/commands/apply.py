"""imgconv apply"""

from typing import Any

from imgconv.cli.command import FILTERING, IMAGES, Argument, Command, complete_kernel, picked
from imgconv.language import options


def run(given: dict[str, Any]) -> int:
    from imgconv.cli import filtering
    from imgconv.language import grammar

    return filtering.run(grammar.convolution(given["kernel"], picked(options.CONVOLVE, given)), given)


COMMAND = Command(
    "Slide a kernel, or several, over images. Each output is sum(weight * pixel) / divisor + offset, with the kernel "
    "as written: unflipped, as in GIMP and in CNNs.",
    """
imgconv apply sharpen photo.jpg
imgconv apply gaussian:2 photos/ -d blurred/
imgconv apply '1 2 1; 2 4 2; 1 2 1 / 16' scan.tif -o smooth.tif
imgconv apply '0 0 1; 1 0 0; 0 1 1' smiley.txt --padding valid --pool 2
imgconv apply sharpen,blur,emboss photo.jpg -o sheet.png
""",
    (
        Argument("kernel", "A name, a family, numbers, a file, or several joined by commas.", complete=complete_kernel),
        IMAGES,
    ),
    {"Convolution": options.CONVOLVE, **FILTERING},
    run,
)
