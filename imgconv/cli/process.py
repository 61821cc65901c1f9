"""All that the command does to its own process: signals, and tricks for speed. The library does none of it.

Each trick's gain is measured by benchmarks/tricks.py, and stands in docs/performance.md.
"""

import gc
import os
import signal
import stat
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import pairwise
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from imgconv.cli.postponing import postponed
from imgconv.core.errors import ImgconvError

if TYPE_CHECKING:
    from imgconv.image import Image

_LEAST_HEAD_START, _MOST_HEAD_START = 2**15, 2**28  # bytes of a file
_PIPE_BYTES = 2**20
_USUAL_GC_THRESHOLD = gc.get_threshold()[0]

on_signal: list[Callable[[], None]] = []  # what puts the terminal back in order
begun: dict[str, Image] = {}  # by path: images whose decoding has started, for the command to take


def prepare() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, die_of)
    keep_blas_to_one_thread()
    pause_collection()
    widen_pipes()
    skip_numpy_docstrings()
    with postponed():
        if _needs_numpy(sys.argv[1:]):
            import_module("numpy")
        start_decoding(sys.argv[1:])
        import_module("typer")
    skip_pydantic()


def clean_up() -> None:
    """Remove unfinished files and put the terminal in order, before a sudden end."""
    atomic = sys.modules.get("imgconv.export.atomic")  # if it is not loaded, nothing has been written
    for path in list(getattr(atomic, "unfinished", ())):
        with suppress(OSError):
            os.unlink(path)
    for undo in on_signal:
        with suppress(Exception):
            undo()


def die_of(number: int, _frame: object = None) -> NoReturn:
    """Clean up, then die of the signal itself: only that makes a shell loop stop."""
    clean_up()
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Make Ctrl-C the ordinary end of what runs inside, as it is for a server."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
    signal.signal(signal.SIGINT, die_of)


def keep_blas_to_one_thread() -> None:
    """We run threads of our own, so BLAS's pool would only take time to start and to hold back."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pause_collection() -> None:
    """Imports make objects that all stay, so looking for garbage among them is wasted."""
    gc.set_threshold(200_000)


def resume_collection() -> None:
    """Collect as usual during long work, but never again among the objects that exist by now."""
    gc.freeze()
    gc.set_threshold(_USUAL_GC_THRESHOLD)


def widen_pipes() -> None:
    """Let a megabyte through at a time. At Linux's 64 KB, each picture makes both ends wake each other many times."""
    for descriptor in (0, 1):
        with suppress(OSError, ImportError, AttributeError):
            if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                import fcntl

                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def skip_numpy_docstrings() -> None:
    """Stand in for the modules that only attach NumPy's docstrings. If they are renamed, this does nothing."""
    for name in ("numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars"):
        sys.modules.setdefault(name, ModuleType(name))


def skip_pydantic() -> None:
    """Stand in for Typer's validation, whose loading doubles the time to start. If that is renamed, this does nothing.

    Nothing is lost: each of our parameters is a flag or plain text, or has a parser of its own.
    """
    vars(import_module("typer.core"))["build_runtime_param"] = _OwnParser


class _OwnParser:
    def __init__(self, declared: Any) -> None:
        self.parse = declared.parameter_info.parser or (lambda word: word)

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        if value is None:
            return None
        return [self.parse(word) for word in value] if param.multiple or param.nargs == -1 else self.parse(value)


def _needs_numpy(arguments: Sequence[str]) -> bool:
    return len(arguments) > 1 and arguments[0] != "help" and {"--help", "-h"}.isdisjoint(arguments)


def start_decoding(arguments: Sequence[str]) -> None:
    """Decode a large picture on another core while Typer loads, which takes about as long.

    The arguments are not parsed yet, so the input is a guess. A wrong guess costs only the other core's time.
    """
    # A long line is a batch; and a limit on pixels or cores must be known before any decoding.
    if len(arguments) > 30 or any(each.lower().startswith(("--max", "-j", "--jobs")) for each in arguments):
        return
    paths = [path for flag, path in pairwise(arguments) if flag not in ("-o", "--output") and _is_large(path)]
    if len(paths) != 1:
        return

    with suppress(OSError, ImgconvError):  # the command will meet it again, in its turn
        _begin(paths[0])


def _begin(path: str) -> None:
    with open(path, "rb") as file:
        content = file.read()
    head_start = None
    if content.startswith(b"\xff\xd8"):  # at once, since loading our own modules takes a quarter of its time
        from imgconv.formats.pictures import jpeg_early

        head_start = jpeg_early.begun(content)

    from imgconv.compute.arrays import IN_MEMORY_BYTES
    from imgconv.compute.threads import in_background
    from imgconv.formats import reading
    from imgconv.formats.source import Source

    source = Source(path, content)
    source.head_start = head_start
    image = reading.read(source)
    plain = image.metadata.format in ("jpeg", "png") and len(image.frames) == 1
    if plain and image.layout.bytes <= IN_MEMORY_BYTES:
        begun[path] = image if head_start else image.each(lambda frame: frame._replace(read=in_background(frame.read)))


def _is_large(path: str) -> bool:
    is_picture = path.lower().endswith((".jpg", ".jpeg", ".png"))
    return is_picture and os.path.isfile(path) and _LEAST_HEAD_START < os.path.getsize(path) < _MOST_HEAD_START


def leave(status: int) -> NoReturn:
    """Exit without unloading modules. Every file is closed by now."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)
