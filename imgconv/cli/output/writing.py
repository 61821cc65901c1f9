"""Writing results to files and to standard output, and saying what was written."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, NamedTuple

from imgconv.cli.inputs import STANDARD
from imgconv.cli.messages import Reporter
from imgconv.cli.output.guard import Guard
from imgconv.core.errors import FileError, ImgconvError, located
from imgconv.core.kernel import Bank
from imgconv.export import atomic, fitting
from imgconv.export.atomic import Destination
from imgconv.export.fitting import Export, Saving
from imgconv.formats import kernel_files, registry, tone
from imgconv.formats.registry import Format
from imgconv.image import Image
from imgconv.steps.store import Tally

_HEAVY_CLIPPING = 0.25


class Written(NamedTuple):
    summary: str
    notes: list[str]

    def tell(self, reporter: Reporter) -> None:
        reporter.info(self.summary)
        for note in self.notes:
            reporter.note(note)


@contextmanager
def opened(target: Destination, text: bool = False) -> Iterator[IO[bytes]]:
    """Open a file for safe writing, or standard output. Only `text` may go to a terminal."""
    if target.path == STANDARD and sys.stdout is None:
        raise FileError("standard output is closed. Name a file with -o.")
    with atomic.writing("standard output") if target.path == STANDARD else atomic.replacing(target) as file:
        out = file or sys.stdout.buffer
        if not text and out.isatty():
            raise ImgconvError("image bytes would garble the terminal. Name a file with -o, or redirect the output.")
        yield out
        out.flush()


def make_folder(targets: Sequence[Destination | None]) -> None:
    first = next(target for target in targets if target)
    with atomic.writing(os.path.dirname(first.name)):
        os.makedirs(os.path.dirname(first.path), exist_ok=True)


def format_of(target: str, image: Image, saving: Saving) -> Format:
    """Choose the format for what `-o` names. Pipes and devices without a suffix are like standard output."""
    streams = target == STANDARD or (
        not registry.suffix_of(target) and os.path.exists(target) and not os.path.isfile(target)
    )
    if streams and not saving.format:
        return fitting.stream_format(image, saving)
    with located(target if target != STANDARD and not saving.format else ""):
        return fitting.format_for(target, image, saving)


def _clipping_note(image: Image, share: float) -> str:
    kernels = [kernel for step in image.frames[0].steps for kernel in step.kernels]
    unbalanced = any(abs(kernel.total / kernel.divisor - 1) > 1e-6 and not kernel.has_offset for kernel in kernels)
    advice = "The kernel does not sum to 1: add --normalize, or" if unbalanced else "To keep them, use"
    return f"{share:.0%} of the values were clipped. {advice} --range stretch."


def write(
    image: Image,
    targets: Sequence[Destination | None],
    format: Format,
    saving: Saving,
    split: bool = False,
    exact: bool = True,
) -> Written:
    """Write an image, or with `split` each of its maps. A target of None is skipped.

    Unless `exact`, the share of clipped values is estimated.
    """
    tally, source = Tally(exact), image.frames[0].source
    shared = Image(tone.reusable(image.frames), image.metadata) if len(targets) > 1 else image
    parts = [part for _, part in fitting.split(shared)] if split else [image]
    exports = [(target, Export(part, format, saving, tally)) for target, part in zip(targets, parts) if target]
    for target, each in exports:
        with opened(target, text=registry.is_text(format)) as out:
            each.write(out)
    first, last, done = exports[0][0].name, exports[-1][0].name, exports[0][1]
    names = (
        f"{format.label} to standard output" if first == STANDARD else first if first == last else f"{first} to {last}"
    )
    summary = f"wrote {names}: {source.size} -> {done.written.size}"
    if not format.has("numbers"):
        share = "nothing" if not tally.share else "under 0.1%" if tally.share < 0.001 else f"{tally.share:.1%}"
        summary += f", {done.written.depth} {done.written.describe()}, {share} clipped"
    return Written(summary, done.notes + [_clipping_note(image, tally.share)] * (tally.share >= _HEAVY_CLIPPING))


def write_named(image: Image, target: str, saving: Saving, guard: Guard) -> Written:
    """Write to what the user named, unless it is an input."""
    return write(image, [guard.named(target)], format_of(target, image, saving), saving)


def write_kernels(bank: Bank, target: str, guard: Guard, remark: str = "") -> None:
    """Write a kernel file, in the format that the target's suffix names."""
    content = kernel_files.to_bytes(bank, registry.suffix_of(target), remark)
    with opened(guard.named(target), text=registry.suffix_of(target) != "npy") as out:
        out.write(content)
