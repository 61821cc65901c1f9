"""Talking to the user: messages on standard error, views on standard output."""

import os
import sys
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

from imgconv.core.choices import When
from imgconv.core.errors import Note
from imgconv.core.words import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from imgconv.views.terminal.result import Screen


def is_terminal(stream: IO[Any] | None) -> bool:
    return stream is not None and stream.isatty()


def say(message: str) -> None:
    if sys.stderr:
        print(f"imgconv: {printable(message)}", file=sys.stderr, flush=True)


class Reporter:
    """How much to say, and in what colours."""

    def __init__(self, quiet: bool = False, color: When = "auto") -> None:
        self.quiet, self.color = quiet, color
        self.watching = is_terminal(sys.stderr)
        self._told: set[Note] = set()

    def note(self, message: str) -> None:
        """Say what the user should know even in a script."""
        if not self.quiet:
            say(message)

    def info(self, message: str) -> None:
        """Say what is only worth saying to someone who is watching."""
        if self.watching:
            self.note(message)

    def tell(self, note: Note) -> None:
        """Give a note, unless one of its kind has been given: a stream would repeat it for every frame."""
        if note.in_general() not in self._told:
            self._told.add(note.in_general())
            self.note(note.for_shell())

    def console(self, stream: IO[str] | None = None) -> Console:
        from rich.console import Console

        stream = stream or sys.stdout
        terminal, forced = is_terminal(stream), self.color == "always"
        colour = forced or (self.color == "auto" and terminal and not os.environ.get("NO_COLOR"))
        system: Any = None if not colour else "auto" if terminal and os.environ.get("COLORTERM") else "256"
        if system == "256" and not forced and os.environ.get("TERM", "dumb") in ("dumb", "linux"):
            system = "auto"
        return Console(
            file=stream,
            force_terminal=terminal or forced,
            color_system=system,
            no_color=not colour,
            markup=False,
            highlight=False,
            emoji=False,
        )

    def screen(self) -> Screen:
        from imgconv.views.terminal.result import Screen

        console = self.console()
        width = console.width if is_terminal(sys.stdout) else 120
        return Screen(width, console.height, console.color_system is not None)

    def show(self, block: Iterable[Text], stream: IO[str] | None = None) -> None:
        """Print lines as they are: never wrapped or cut, on a pipe either."""
        from rich.text import Text

        console = self.console(stream)
        with console.capture() as capture:
            console.print(Text("\n").join(block), soft_wrap=True)
        encoding = getattr(console.file, "encoding", None) or "utf-8"
        console.file.write(capture.get().encode(encoding, "replace").decode(encoding))
        console.file.flush()
