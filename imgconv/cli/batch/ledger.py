"""Keeping count of what a batch did, and reporting it."""

import sys
import time
from collections import Counter

from imgconv.cli.batch.tasks import Outcome
from imgconv.cli.reporter import Reporter, is_terminal, say
from imgconv.core.errors import ExistsError, ImgconvError, Note
from imgconv.core.words import counted

_MOST_EXISTING = 10


class Ledger:
    def __init__(self, reporter: Reporter, skip_existing: bool, table: bool) -> None:
        self.reporter, self.skip_existing = reporter, skip_existing
        self.table = table or is_terminal(sys.stdout)
        self.started = time.monotonic()
        self.written = self.skipped = 0
        self.failures: list[ImgconvError] = []
        self.notes: Counter[Note] = Counter()
        self.guesses: dict[int, tuple[str, Outcome]] = {}  # by the input's place in the batch

    def fail(self, error: ImgconvError) -> None:
        self.failures.append(error.with_traceback(None))

    def record(self, place: int, path: str, outcome: Outcome) -> None:
        if isinstance(outcome.error, ExistsError) and self.skip_existing:  # it appeared in mid-run
            self.skipped += 1
        elif outcome.error:
            self.fail(outcome.error)
        elif outcome.guesses:
            self.guesses[place] = (path, outcome)
        else:
            self.written += 1
            self.notes.update(note.in_general() for note in outcome.notes)

    def close(self) -> int:
        """Report, and return the exit status."""
        if self.guesses:
            self._print_guesses()
        for note, count in self.notes.items():
            self.reporter.note(f"in {counted(count, 'file')}, {note.for_shell()}")
        self._report_failures()
        if self.guesses and not self.written:
            if self.failures:
                self.reporter.note(f"{len(self.guesses):,} scored, {len(self.failures):,} failed.")
        elif self.failures or is_terminal(sys.stderr) or self.written + self.skipped > 1:
            counts = f"{self.written:,} written, {self.skipped:,} skipped, {len(self.failures):,} failed"
            self.reporter.note(f"{counts}, in {time.monotonic() - self.started:.1f} s.")
        return 1 if self.failures else 0

    def _print_guesses(self) -> None:
        from imgconv.cli.output import guesses

        outcomes = [self.guesses[place] for place in sorted(self.guesses)]
        rows = [(path, guess) for path, outcome in outcomes for guess in outcome.guesses]
        if self.table:
            guesses.print_table(rows, outcomes[0][1].are_chances, self.reporter)
        else:
            guesses.print_lines(rows)

    def _report_failures(self) -> None:
        # After a second run over a large folder, existing outputs would bury the failures that matter.
        existing = sorted(error.for_shell() for error in self.failures if isinstance(error, ExistsError))
        others = sorted(error.for_shell() for error in self.failures if not isinstance(error, ExistsError))
        for message in others + existing[:_MOST_EXISTING]:
            say(message)
        if len(existing) > _MOST_EXISTING:
            say(f"the same goes for {counted(len(existing) - _MOST_EXISTING, 'more output')}.")
