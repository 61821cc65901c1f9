"""The process: its start, its signals and its one exit policy."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from imgconv.cli import head_start, messages
from imgconv.core.errors import ImgconvError


def _die_of(number: int, _frame: object = None) -> NoReturn:
    """Clean up, then die of the signal itself: only that makes a shell loop stop."""
    atomic = sys.modules.get("imgconv.export.atomic")
    for path in list(getattr(atomic, "unfinished", ())):
        with suppress(OSError):
            os.unlink(path)
    for undo in messages.on_signal:
        with suppress(Exception):
            undo()
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    head_start.begin(arguments)

    from imgconv.cli import app

    try:
        return app.invoke(arguments)
    except ImgconvError as error:
        messages.say(str(error))
        return error.exit_status
    except MemoryError:
        messages.say("there is not enough memory for this. Use a smaller image or kernel, or fewer --jobs.")
        return 1
    except BrokenPipeError:
        raise
    except OSError as error:
        messages.say(f"{error.filename + ': ' if error.filename else ''}{error.strerror or error}.")
        return 1


def main() -> NoReturn:
    # We run threads of our own, and BLAS would spend longer starting its pool than a small job takes.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(200_000)  # imports make objects that all stay, so collecting among them is wasted
    if not sys.warnoptions:
        import warnings

        warnings.simplefilter("ignore")
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, _die_of)
    try:
        status = run(sys.argv[1:])
        if sys.stdout and not status:
            sys.stdout.flush()
    except BrokenPipeError:
        _die_of(getattr(signal, "SIGPIPE", signal.SIGTERM))
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)  # every file is closed, and unloading modules would add a tenth to a small job
