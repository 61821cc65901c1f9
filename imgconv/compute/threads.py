"""Sharing work among threads. NumPy and the codecs release the GIL, so threads run side by side."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ContextDecorator, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, NamedTuple, NoReturn


class Threads(NamedTuple):
    """How the work of the current job is shared out."""

    most: int | None = None  # default: the usable cores
    progress: Callable[[float], None] | None = None  # told of each share of a pass that is done


_threads = ContextVar("threads", default=Threads())  # noqa: B039 - a tuple cannot change
_ONE_THREAD = Threads(most=1)


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def thread_count() -> int:
    return _threads.get().most or usable_cores()


@contextmanager
def using(threads: Threads) -> Iterator[None]:
    token = _threads.set(threads)
    try:
        yield
    finally:
        _threads.reset(token)


def reporting(progress: Callable[[float], None]) -> AbstractContextManager[None]:
    return using(_threads.get()._replace(progress=progress))


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas(ContextDecorator):
    """Holds BLAS to one thread. Its threads would fight ours, and how it rounds depends on how many it has."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limiter: Any = None

    def __enter__(self) -> None:
        with self.lock:
            self.users += 1
            if self.users == 1 and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
                self.limiter = _blas().limit(limits=1)

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users and self.limiter:
                self.limiter.restore_original_limits()
                self.limiter = None


serial_blas = _SerialBlas()


def in_order[T, R](function: Callable[[T], R], items: Sequence[T], frames: int = 1) -> Iterator[R]:
    """Yield `function(item)` for each item, working only a little ahead of the consumer.

    The items together are the work of so many `frames`, in which progress is counted.
    """
    progress = _threads.get().progress
    threads = min(thread_count(), len(items))
    for result in map(function, items) if threads <= 1 else _Workers(function, items, threads):
        yield result
        if progress:
            progress(frames / len(items))


class _Workers[T, R]:
    """Threads that take items in turn. The consumer is one of them, so none sleeps while there is work.

    An executor would wake a further thread for each result, and every wake-up makes the others wait for the GIL.
    """

    def __init__(self, function: Callable[[T], R], items: Sequence[T], threads: int) -> None:
        self.function, self.items, self.threads = function, items, threads
        self.taken, self.limit, self.over = 0, 3 * threads, False
        self.done: dict[int, Callable[[], R]] = {}
        self.changed = threading.Condition()

    def _work_until(self, enough: Callable[[], bool]) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: enough() or self.taken < min(self.limit, len(self.items)))
                if enough():
                    return
                index, self.taken = self.taken, self.taken + 1
            with using(_ONE_THREAD):
                outcome = _outcome(partial(self.function, self.items[index]))
            with self.changed:
                self.done[index] = outcome
                self.changed.notify_all()

    def __iter__(self) -> Iterator[R]:
        helping = partial(self._work_until, lambda: self.over or self.taken == len(self.items))
        with serial_blas:
            helpers = [in_background(helping) for _ in range(self.threads - 1)]
            try:
                for index in range(len(self.items)):
                    self._work_until(partial(self.done.__contains__, index))
                    with self.changed:
                        self.limit += 1
                        self.changed.notify_all()
                    yield self.done.pop(index)()
            finally:
                with self.changed:
                    self.over = True
                    self.changed.notify_all()
                for wait in helpers:
                    wait()


def _outcome[R](function: Callable[[], R]) -> Callable[[], R]:
    """Call a function. Return what gives its result, or raises its error."""
    try:
        result = function()
    except Exception as error:
        return partial(_throw, error)
    return lambda: result


def _throw(error: Exception) -> NoReturn:
    raise error


def in_background[R](function: Callable[[], R]) -> Callable[[], R]:
    """Start a function on a thread, and return what waits for its result. With one thread, it runs when asked."""
    if thread_count() == 1:
        return function
    outcomes: list[Callable[[], R]] = []
    thread = threading.Thread(target=lambda: outcomes.append(_outcome(function)), daemon=True)
    thread.start()

    def wait() -> R:
        thread.join()
        return outcomes[0]()

    return wait
