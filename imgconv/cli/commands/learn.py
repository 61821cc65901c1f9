"""imgconv learn"""

import sys
from typing import Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import Reporter, is_terminal
from imgconv.cli.standard import STANDARD
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.words import brief, counted
from imgconv.language import options

EXAMPLES = """
imgconv learn photo.png embossed.png
imgconv learn photo.png blurred.png --size 7 -o blur.txt
"""

Size = Annotated[cli.Pair, cli.typed(options.LEARN_SIZE, "Fit")]


def learn(
    before: Annotated[str, cli.argument("BEFORE", "The original.")],
    after: Annotated[str, cli.argument("AFTER", "The filtered image.")],
    size: Size = (3, 3),
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    output: Annotated[str, cli.output("Write a kernel file that apply reads.")] = STANDARD,
    quiet: cli.Quiet = False,
    color: cli.Color = "auto",
) -> None:
    """Recover the kernel that turned one image into the other.

    Fits weights and offset by least squares, and leaves out clipped pixels.
    """
    from imgconv.analysis import recovery
    from imgconv.cli.inputs import Input
    from imgconv.cli.output import writing
    from imgconv.cli.output.guard import Guard
    from imgconv.core.kernel import Bank
    from imgconv.formats.reading import Reading

    reporter, reading, guard = Reporter(quiet, color), Reading(gray, frames, max_pixels, nodata), Guard([before, after])
    guard.named(output)  # an output that is an input is refused before the work
    fit = recovery.recover(Input(before, reading).result, Input(after, reading).result, size)
    remark = f"error {brief(fit.error, 3)} (root mean square) over {counted(fit.used, 'value')}"
    if fit.left_out:
        remark += f"; {fit.left_out:,} clipped or missing were left out"
    if output != STANDARD:
        writing.write_kernels(Bank((fit,)), output, guard, remark)
    if is_terminal(sys.stdout):
        from imgconv.views.terminal import result, styled

        reporter.show([*result.kernel_tables(fit, f"kernel {fit.size}")[0], styled.line(remark, "dim")])
    else:
        writing.write_kernels(Bank((fit,)), STANDARD, guard, remark)
    if not fit.explains:
        reporter.note(
            f"no {fit.size} kernel explains this pair: the best leaves an error of {brief(fit.error, 3)}. "
            "Try a larger --size; or the change was no convolution."
        )
