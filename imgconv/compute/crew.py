"""Sharing work among threads. NumPy and the codecs release the GIL, so threads run side by side."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Crew(NamedTuple):
    """How the work of the current job is shared out."""

    threads: int | None = None  # default: the usable cores
    progress: Callable[[float], None] | None = None  # told of each share of a pass that is done


_crew = ContextVar("crew", default=Crew())  # noqa: B039 - a tuple cannot change
_SOLO = Crew(threads=1)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    return _crew.get().threads or usable_cores()


@contextmanager
def working(crew: Crew) -> Iterator[None]:
    token = _crew.set(crew)
    try:
        yield
    finally:
        _crew.reset(token)


def reporting(progress: Callable[[float], None]) -> AbstractContextManager[None]:
    return working(_crew.get()._replace(progress=progress))


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS to one thread while any of our pools runs, since its threads would fight ours."""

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


_serial_blas = _SerialBlas()


def in_order(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Yield `function(item)` for each item, working only a little ahead of the consumer."""
    progress = _crew.get().progress
    threads = min(thread_count(), len(items))
    for result in map(function, items) if threads <= 1 else _on_threads(function, items, threads):
        yield result
        if progress:
            progress(1 / len(items))


def _on_threads(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[R]] = deque()
    with _serial_blas, ThreadPoolExecutor(threads, initializer=_crew.set, initargs=(_SOLO,)) as pool:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 3 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
