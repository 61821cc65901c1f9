"""imgconv learn"""

import sys
from typing import Any

from imgconv.cli import command
from imgconv.cli.command import Argument, Command
from imgconv.core.words import brief, counted
from imgconv.language import options


def run(given: dict[str, Any]) -> int:
    from imgconv.analysis import recovery
    from imgconv.cli.inputs import STANDARD, Reading
    from imgconv.cli.messages import Reporter, is_terminal
    from imgconv.cli.output import writing
    from imgconv.cli.output.guard import Guard
    from imgconv.core.kernel import Bank

    reporter, reading = (
        Reporter(**command.valid(command.REPORTING, given)),
        Reading(**command.valid(command.READING, given)),
    )
    paths, target = (given["before"], given["after"]), given.get("output", STANDARD)
    guard = Guard(paths)
    guard.named(target)  # refuse before the work
    fit = recovery.recover(reading.open(paths[0]), reading.open(paths[1]), **command.valid(options.LEARN, given))
    left_out = f"; {fit.left_out:,} clipped or missing were left out" * bool(fit.left_out)
    remark = f"error {brief(fit.error, 3)} (root mean square) over {counted(fit.used, 'value')}{left_out}"
    if target != STANDARD:
        writing.write_kernels(Bank((fit,)), target, guard, remark)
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
    return 0


COMMAND = Command(
    "Recover the kernel that turned one image into the other. Fits weights and offset by least squares, and leaves "
    "out clipped pixels.",
    """
imgconv learn photo.png embossed.png
imgconv learn photo.png blurred.png --size 7 -o blur.txt
""",
    (Argument("before", "The original."), Argument("after", "The filtered image.")),
    {
        "Fit": options.LEARN,
        "Input": command.READING,
        "Output": (command.OUTPUT._replace(help="Write a kernel file that apply reads."), *command.REPORTING),
    },
    run,
)
