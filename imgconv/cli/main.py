"""The entry point, and the one exit policy."""

import signal
import sys
from typing import NoReturn

from imgconv.cli import process
from imgconv.cli.reporter import say
from imgconv.core.errors import ImgconvError


def run(arguments: list[str] | None = None) -> int:
    """Run a command, by default the process's own, and return its exit status."""
    from imgconv.cli import app  # only now, so that `prepare` decides when Typer loads

    try:
        status = app.invoke(arguments)
        if sys.stdout:
            sys.stdout.flush()
    except ImgconvError as error:
        say(error.for_shell())
        return error.exit_status
    except MemoryError:
        say("there is not enough memory for this. Use a smaller image or kernel, or fewer --jobs.")
        return 1
    except BrokenPipeError, app.PipeClosedError:
        process.die_of(getattr(signal, "SIGPIPE", signal.SIGTERM))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"{place}{error.strerror or error}.")
        return 1
    return status


def main() -> NoReturn:
    process.prepare()
    process.leave(run())
