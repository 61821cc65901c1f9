"""Writing results to files and to standard output, and saying what was written."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO, NamedTuple

from imgconv.cli.output import planner
from imgconv.cli.output.guard import Guard
from imgconv.cli.output.planner import Place, Plan
from imgconv.cli.reporter import Reporter
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import FileError, ImgconvError, Note
from imgconv.core.kernel import Bank
from imgconv.core.layout import Layout
from imgconv.export import atomic, fitting
from imgconv.export.atomic import Destination
from imgconv.export.choice import Saving
from imgconv.export.fitting import Export
from imgconv.formats import kernel_files, registry, tone
from imgconv.formats.registry import Format
from imgconv.image import Image
from imgconv.steps.tally import Tally

_HEAVY_CLIPPING = 0.25


class Written(NamedTuple):
    names: Sequence[str]
    format: Format
    source: Layout
    layout: Layout
    clipped: float  # the share of the values
    notes: list[Note]

    @property
    def where(self) -> str:
        if self.names[0] == STANDARD:
            return f"{self.format.label} to standard output"
        return self.names[0] if len(self.names) == 1 else f"{self.names[0]} to {self.names[-1]}"

    @property
    def summary(self) -> str:
        sizes = f"wrote {self.where}: {self.source.size} -> {self.layout.size}"
        if self.format.has("numbers"):
            return sizes
        share = "nothing" if not self.clipped else "under 0.1%" if self.clipped < 0.001 else f"{self.clipped:.1%}"
        return f"{sizes}, {self.layout.depth} {self.layout.describe()}, {share} clipped"

    def tell(self, reporter: Reporter) -> None:
        reporter.info(self.summary)
        for note in self.notes:
            reporter.tell(note)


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


def _clipping_note(image: Image, share: float) -> Note:
    kernels = [kernel for step in image.frames[0].steps for kernel in step.kernels if not kernel.has_offset]
    sums = [kernel.total / kernel.divisor for kernel in kernels]
    if any(total and abs(total - 1) > 1e-6 for total in sums):
        advice = "The kernel does not sum to 1: add --normalize, or --range stretch."
    elif 0 in sums:  # an edge detector is meant to sum to 0, and gives as many negative values as positive ones
        advice = "Negative values are black; to see them, use --range signed or --range abs."
    else:
        advice = "To keep them, use --range stretch."
    return Note("much was clipped.", advice, exactly=f"{share:.0%} of the values were clipped.")


def write(image: Image, plan: Plan, saving: Saving, exact: bool = True, into: IO[bytes] | None = None) -> Written:
    """Write an image or, to several targets, each of its maps. Unless `exact`, the clipped share is estimated.

    Given `into`, the bytes go there, for the caller to pass on to the target.
    """
    assert plan.format
    tally, parts = Tally(exact), [image]
    if len(plan.targets) > 1:
        parts = [part for _, part in fitting.split(Image(tone.reusable(image.frames), image.metadata))]
    exports = [
        (target, Export(part, plan.format, saving, tally, plan.one_by_one))
        for target, part in zip(plan.targets, parts)
        if target
    ]
    first_target, first = exports[0]
    if plan.place == Place.FOLDER:
        with atomic.writing(os.path.dirname(first_target.name)):
            os.makedirs(os.path.dirname(first_target.path), exist_ok=True)
    for target, export in exports:
        with nullcontext(into) if into else opened(target, text=registry.is_text(plan.format)) as out:
            export.write(out)
    notes = first.notes + fitting.number_notes(tally, first.written)
    if tally.share >= _HEAVY_CLIPPING and not tally.reached:  # deep data has had its own note
        notes.append(_clipping_note(image, tally.share))
    names = [target.name for target, _ in exports]
    return Written(names, plan.format, image.frames[0].source, first.written, tally.share, notes)


def write_named(image: Image, target: str, saving: Saving, guard: Guard) -> Written:
    """Write to what the user named, unless it is an input."""
    destination = guard.named(target)
    return write(image, Plan(Place.NAMED, planner.format_of(target, image, saving), (destination,)), saving)


def write_kernels(bank: Bank, target: str, guard: Guard, remark: str = "") -> None:
    """Write a kernel file, in the format that the target's suffix names."""
    destination, suffix = guard.named(target), planner.suffix_of(target)
    content = kernel_files.to_bytes(bank, suffix, remark)
    with opened(destination, text=suffix != "npy") as out:
        out.write(content)


def write_text(text: str, target: Destination) -> None:
    with opened(target, text=True) as out:
        out.write(text.encode())
