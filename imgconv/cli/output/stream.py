"""Standing between two pipes of pictures: each leaves as soon as it is done, however long the stream."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from imgconv.cli import process
from imgconv.cli.inputs import Input
from imgconv.cli.output.delivery import Delivery
from imgconv.cli.output.planner import Planner
from imgconv.cli.reporter import Reporter
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import reading
from imgconv.export.fitting import dropped_note
from imgconv.formats import runs
from imgconv.formats.source import Source


def _sources(item: Input) -> Iterator[Source]:
    with reading(item.label):
        opened: Any = nullcontext(sys.stdin.buffer) if item.path == STANDARD else open(item.path, "rb")  # noqa: SIM115
    with opened as file:
        yield from runs.from_pipe(item.label, file)


def deliver(item: Input, planner: Planner, reporter: Reporter) -> None:
    for number, source in enumerate(_sources(item)):
        if number == 1:
            process.resume_collection()
        if number == 0 or runs.starts_picture(source):
            Delivery(item.holding(source), planner, reporter).deliver()
            reporter.watching = False  # one line on what is written will do for all
        elif name := runs.trailer_name(source, 0):
            reporter.tell(dropped_note([name]))
