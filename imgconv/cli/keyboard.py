"""Single keys from the terminal, as they are pressed."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from imgconv.cli import process
from imgconv.cli.reporter import is_terminal

# Waits so many seconds, or without end, and gives the key's name; None if there was no key.
type Listen = Callable[[float | None], str | None]

_KEYS = {
    " ": "space",
    "q": "quit",
    "Q": "quit",
    "\x1b": "quit",
    "": "quit",
}  # nothing is read once the terminal is gone
_ARROWS = {"A": "back", "D": "back", "B": "forward", "C": "forward"}
_WINDOWS_ARROWS = {"H": "back", "K": "back", "P": "forward", "M": "forward"}


if sys.platform == "win32":

    @contextmanager
    def listening() -> Iterator[Listen]:
        import msvcrt

        def listen(seconds: float | None) -> str | None:
            end = None if seconds is None else time.monotonic() + seconds
            while not msvcrt.kbhit():
                if end is not None and time.monotonic() >= end:
                    return None
                time.sleep(0.02)
            key = msvcrt.getwch()
            return _WINDOWS_ARROWS.get(msvcrt.getwch(), "") if key in "\0\xe0" else _KEYS.get(key, "")

        yield listen

else:

    @contextmanager
    def listening() -> Iterator[Listen]:
        import select
        import termios
        import tty

        with ExitStack() as stack:
            # Standard input may be the image. Standard output is a terminal, which has the same keyboard.
            terminal = sys.stdin
            if not is_terminal(terminal):
                terminal = stack.enter_context(open(os.ttyname(sys.stdout.fileno())))
            settings = termios.tcgetattr(terminal)
            pressed: list[str] = []

            def restore() -> None:
                termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)

            def listen(seconds: float | None) -> str | None:
                if not pressed and select.select([terminal], [], [], seconds)[0]:
                    typed = os.read(terminal.fileno(), 256).decode(errors="replace")
                    pressed.extend(re.findall(r"(?s)\x1b[\[O][\d;]*.|.", typed) or [""])
                if not pressed:
                    return None
                key = pressed.pop(0)
                return _ARROWS.get(key[-1], "") if len(key) > 1 else _KEYS.get(key, "")

            stack.callback(restore)
            process.on_signal.append(restore)
            tty.setcbreak(terminal, termios.TCSANOW)
            yield listen
