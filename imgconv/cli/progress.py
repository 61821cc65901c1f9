"""A progress bar that appears on a terminal once work turns out to be long."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from imgconv.cli import process
from imgconv.cli.reporter import Reporter, is_terminal
from imgconv.core.words import printable

_PATIENCE = 0.7  # seconds


class Bar:
    def __init__(self, reporter: Reporter, title: str, total: float) -> None:
        self.reporter, self.title, self.total = reporter, title, total
        self.done = 0.0
        self.lock = threading.Lock()
        self.live: Any = None

    def appear(self) -> None:
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
        )
        with self.lock:
            console = self.reporter.console(sys.stderr)
            self.live = Progress(*columns, TextColumn("left"), console=console, transient=True, redirect_stdout=False)
            self.task = self.live.add_task(printable(self.title), total=self.total, completed=self.done)
            process.on_signal.append(self.live.stop)
            self.live.start()

    def advance(self, amount: float) -> None:
        with self.lock:
            self.done += amount
            if self.done > self.total * 1.001:  # a further pass over the image
                self.done -= self.total
            if self.live:
                self.live.update(self.task, completed=self.done)


@contextmanager
def showing(reporter: Reporter, title: str, total: float) -> Iterator[Bar]:
    bar = Bar(reporter, title, total)
    if reporter.quiet or not is_terminal(sys.stderr):
        yield bar
        return
    timer = threading.Timer(_PATIENCE, bar.appear)
    timer.start()
    try:
        yield bar
    finally:
        timer.cancel()
        timer.join()
        if bar.live:
            bar.live.stop()
