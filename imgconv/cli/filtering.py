"""What `apply`, `pool` and `run` share: one input goes through steps, to wherever its result belongs."""

import io
import os
import stat
import sys
from typing import Any

from imgconv.cli import command, progress
from imgconv.cli.inputs import STANDARD, Reading, label
from imgconv.cli.messages import Reporter, is_terminal
from imgconv.cli.output import writing
from imgconv.cli.output.guard import Guard
from imgconv.cli.output.naming import Placing
from imgconv.compute.threads import Threads, reporting, using
from imgconv.core.errors import ImgconvError
from imgconv.core.words import canonical
from imgconv.export import fitting
from imgconv.export.atomic import Destination
from imgconv.export.fitting import Saving
from imgconv.formats import registry
from imgconv.language import options
from imgconv.language.grammar import Chain

TABLE = "table"


def run(chain: Chain, given: dict[str, Any]) -> int:
    reporter, reading = (
        Reporter(**command.valid(command.REPORTING, given)),
        Reading(**command.valid(command.READING, given)),
    )
    placing, saving = (
        Placing(chain.name, **command.valid(command.PLACING, given)),
        Saving(**command.valid(options.SAVE, given)),
    )
    batching, paths = command.valid(command.BATCH, given), given.get("images") or [STANDARD]
    placing.check()
    if saving.format:
        saving = saving._replace(format=canonical(saving.format))
        if saving.format != TABLE:
            registry.writable(canonical(given["format"]))
    if len(paths) > 1 or "cluster" in batching or (paths[0] != STANDARD and os.path.isdir(paths[0])):
        from imgconv.cli.batch import planning

        return planning.run(
            planning.Job(chain.steps, reading, saving, placing), paths, chain.files, reporter, **batching
        )
    with using(Threads(batching.get("jobs"))):
        _Single(paths[0], chain, reading, saving, placing, reporter).deliver()
    return 0


def _is_piped() -> bool:
    """Say whether standard output is a pipe or a file that messages do not also go to."""
    try:
        out = os.fstat(1)
    except OSError:
        return False
    try:
        shared = os.path.samestat(out, os.fstat(2))
    except OSError:
        shared = False
    return not shared and stat.S_IFMT(out.st_mode) in (stat.S_IFIFO, stat.S_IFREG, stat.S_IFSOCK)


class _Single:
    def __init__(
        self, path: str, chain: Chain, reading: Reading, saving: Saving, placing: Placing, reporter: Reporter
    ) -> None:
        self.path, self.saving, self.placing, self.reporter = path, saving, placing, reporter
        self.guard = Guard([path], chain.files)
        self.source = reading.stored(path)
        self.result = reading.through(path, self.source, chain.steps)
        self.content = registry.BY_NAME[self.source.metadata.format or "picture"]

    @property
    def textual(self) -> bool:
        """Whether the result is numbers to read, rather than a picture or an array."""
        if self.saving.format:
            return self.saving.format == TABLE or registry.is_text(registry.writable(self.saving.format))
        return registry.is_text(self.content) or self.result.layout.kind != "picture"

    def deliver(self) -> None:
        """Send the result to the first place that fits."""
        placing, named = self.placing, self.path != STANDARD
        if self.saving.format == TABLE:
            self._print_table()
        elif placing.output == STANDARD:
            self._stream()
        elif placing.output:
            self._write(placing.output, writing.format_of(placing.output, self.result, self.saving))
        elif placing.dir or (placing.split and named):
            self._write_derived()
        elif _is_piped():
            self._stream(unasked=named)
        elif self.textual:
            self._print()
        elif named:
            if self._write_derived() and is_terminal(sys.stdout) and not self.reporter.quiet:
                self._show_working()
        elif is_terminal(sys.stdout):
            if not self._show_working():
                self._show_preview()
            self.reporter.note("nothing was saved. Add -o FILE, or redirect the output.")
        else:
            raise ImgconvError("the result has nowhere to go. Name a file with -o, or use -o - for standard output.")

    def _write_derived(self) -> bool:
        asked = self.saving.format or ("txt" if self.textual and not self.content.has("numbers") else None)
        return self._write(*self.placing.derived(self.path, os.path.basename(self.path), self.content, asked))

    def _write(self, target: str, format: registry.Format) -> bool:
        placing = self.placing
        names = placing.parts(target, [name for name, _ in fitting.split(self.result)] if placing.split else [])
        targets = [placing.destination(name, self.path, self.guard) for name in names]
        if not any(targets):
            self.reporter.info(f"skipped {names[0]}, which exists.")
            return False
        if placing.dir:
            writing.make_folder(targets)
        self._written(targets, format).tell(self.reporter)
        return True

    def _written(self, targets: list[Destination | None], format: registry.Format) -> writing.Written:
        streams = targets == [Destination(STANDARD, STANDARD)]
        reporter = Reporter(quiet=True) if streams and is_terminal(sys.stdout) else self.reporter
        with (
            progress.showing(reporter, label(self.path), len(self.result.frames) * len(targets)) as bar,
            reporting(bar.advance),
        ):
            return writing.write(self.result, targets, format, self.saving, self.placing.split)

    def _stream(self, unasked: bool = False) -> None:
        if self.placing.split:
            raise ImgconvError("--split writes several files. Name them with -o FILE, or give -d DIR.")
        format = writing.format_of(STANDARD, self.result, self.saving)
        written = self._written([self.guard.named(STANDARD)], format)
        if unasked and not is_terminal(sys.stderr):
            self.reporter.note(f"wrote {format.label} to standard output. Use -o FILE for a file, or -o - to say so.")
        if unasked or not registry.is_text(format):
            self.reporter.info(written.summary)
        for note in written.notes:
            self.reporter.note(note)

    def _print(self) -> None:
        if not is_terminal(sys.stdout):
            self._stream()
        elif not self._show_working():
            if self.saving.format or self.result.layout.kind != "picture":
                self._stream()
            else:
                self._show_preview()
                self.reporter.note(
                    f"the result is {self.result.layout.dimensions}. For its numbers add -o FILE or -f txt."
                )

    def _show_working(self) -> bool:
        from imgconv.views.terminal import result

        block = result.working(self.source, self.result, self.reporter.screen().width)
        if block:
            self.reporter.show(block)
        return bool(block)

    def _show_preview(self) -> None:
        from imgconv.views.terminal import result

        self.reporter.show(result.preview(self.result, self.reporter.screen(), self.saving.range))

    def _print_table(self) -> None:
        from imgconv.views.terminal import result, styled

        target = self.placing.output or STANDARD
        if self.placing.dir:
            raise ImgconvError("a table is printed, not put in a folder. Use -f txt or -f csv with -d.")
        if target == STANDARD and is_terminal(sys.stdout) and self._show_working():
            return
        block = styled.flowed(result.tables(self.result), self.reporter.screen().width)
        destination = self.guard.named(target)
        if target == STANDARD:
            self.reporter.show(block)
        else:
            self.reporter.show(block, words := io.StringIO())
            with writing.opened(destination, text=True) as out:
                out.write(words.getvalue().encode())
