"""Carrying out the plan for a single input, in front of the user."""

import io
import sys

from imgconv.cli import progress
from imgconv.cli.inputs import Input
from imgconv.cli.output import writing
from imgconv.cli.output.planner import TABLE, Place, Plan, Planner, printed_as
from imgconv.cli.reporter import Reporter, is_terminal
from imgconv.cli.standard import STANDARD
from imgconv.compute.threads import reporting
from imgconv.core.errors import ExistsError, Note
from imgconv.formats import registry


class Delivery:
    def __init__(self, item: Input, planner: Planner, reporter: Reporter) -> None:
        self.item, self.planner, self.reporter = item, planner, reporter
        self.result = item.result  # a bad input or a step that does not fit is reported before any output is planned

    def deliver(self) -> None:
        plan = self.planner.plan(self.item)
        if plan.place == Place.TABLE:
            self._print_table(plan)
        elif plan.place == Place.GUESSES:
            self.list_guesses()
        elif plan.place == Place.SCREEN:
            self._show()
        elif plan.place == Place.STREAM:
            self._stream(plan)
        else:
            self._write_files(plan)

    def list_guesses(self) -> None:
        from imgconv.analysis import guesses

        top = self.planner.placing.top or guesses.USUAL
        if is_terminal(sys.stdout) or self.planner.saving.format == TABLE:
            from imgconv.views.terminal import result

            self.reporter.show(result.rankings(self.result, self.reporter.screen().width, top))
            return
        from imgconv.cli.output.guesses import print_lines

        print_lines([(self.item.name, guess) for frame in self.result.frames for guess in guesses.best(frame, top)])

    def _written(self, plan: Plan, reporter: Reporter) -> writing.Written:
        passes = len(self.result.frames) * len(plan.targets)
        with progress.showing(reporter, self.item.label, passes) as bar, reporting(bar.advance):
            return writing.write(self.result, plan, self.planner.saving, exact=self.reporter.watching)

    def _write_files(self, plan: Plan) -> None:
        try:
            written = self._written(plan, self.reporter) if any(plan.targets) else None
        except ExistsError:
            if not self.planner.placing.skip_existing:
                raise
            written = None
        if written is None:
            self.reporter.info(f"skipped {self.item.label}, whose output exists.")
            return
        written.tell(self.reporter)
        if plan.note:
            self.reporter.tell(plan.note)
        if plan.place == Place.BESIDE and is_terminal(sys.stdout) and not self.reporter.quiet:
            self._show_working()

    def _stream(self, plan: Plan) -> None:
        # A progress bar would get in among text that is being printed.
        written = self._written(plan, Reporter(quiet=True) if is_terminal(sys.stdout) else self.reporter)
        unasked = self.planner.stdout.redirected and not self.planner.placing.output and self.item.path != STANDARD
        if unasked and not is_terminal(sys.stderr):
            self.reporter.tell(Note(f"wrote {written.where}.", "Use -o FILE for a file, or -o - to say so."))
        if unasked or not registry.is_text(written.format):
            self.reporter.info(written.summary)
        for note in written.notes:
            self.reporter.tell(note)

    def _show(self) -> None:
        """Show the working if it is small. Else print the numbers if those were asked for, or draw a preview."""
        from imgconv.views.terminal import result

        is_text, saving = self.planner.is_text(self.item), self.planner.saving
        if not self._show_working():
            if is_text and (saving.format or self.item.gives_scores):
                self._stream(self.planner.stream(self.item))
                return
            self.reporter.show(result.preview(self.result, self.reporter.screen(), saving.range))
            if is_text:
                size = self.result.layout.dimensions
                self.reporter.note(f"the result is {size}. For its numbers add -o FILE or -f txt.")
        if not is_text:
            self.reporter.note("nothing was saved. Add -o FILE, or redirect the output.")

    def _show_working(self) -> bool:
        from imgconv.views.terminal import result

        block = result.working(self.item.source, self.result, self.reporter.screen().width)
        if block:
            self.reporter.show(block)
        return bool(block)

    def _print_table(self, plan: Plan) -> None:
        from imgconv.views import grid, markup
        from imgconv.views.terminal import styled

        (target,), kind = plan.targets, printed_as(self.planner.saving.format, self.planner.placing.output)
        assert target and kind
        if kind != TABLE:
            writing.write_text(markup.of_image(self.result, kind), target)
            return
        if target.path == STANDARD and is_terminal(sys.stdout) and self._show_working():
            return
        block = styled.flowed(map(styled.table, grid.of_image(self.result)), self.reporter.screen().width)
        if target.path == STANDARD:
            self.reporter.show(block)
        else:
            self.reporter.show(block, words := io.StringIO())
            writing.write_text(words.getvalue(), target)
