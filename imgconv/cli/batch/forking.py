"""Processes in place of threads, for a long batch.

A fifth of a small file's time is spent in Python, under the GIL, so threads could not keep more than a few cores busy.
"""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from imgconv.cli import process
from imgconv.cli.batch import memory
from imgconv.cli.batch.tasks import Outcome, Start, Task, Work
from imgconv.core.errors import FileError

_LEAST_FILES = 100  # fewer would not make up for starting the processes

_work: Work  # set in each worker


def suits(tasks: Sequence[Task], workers: int) -> bool:
    """Say whether forking pays and is safe. A fork copies no threads, such as those that ONNX Runtime keeps."""
    return (
        workers > 1
        and len(tasks) >= _LEAST_FILES
        and sys.platform == "linux"
        and os.access("/dev/shm", os.W_OK)  # the workers' locks live there
        and threading.active_count() == 1
        and not any(step.is_network for step in tasks[0].item.steps)
    )


@contextmanager
def forked(work: Work, workers: int) -> Iterator[Start]:
    """Yield what starts the work. The workers inherit the tasks, so only places are sent."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork")
    memory.budget().changed = context.Condition()
    with ProcessPoolExecutor(workers, context, _begin, (work,)) as executor:
        executor.submit(os.getpid)  # this forks them all, before a progress bar starts its thread
        try:
            yield lambda places: executor.submit(_work_on, places)
        except BrokenExecutor:
            raise FileError(
                "a worker was killed, perhaps for lack of memory. To go on, add --skip-existing and use fewer --jobs."
            ) from None


def _begin(work: Work) -> None:
    global _work
    _work = work
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _work_on(places: slice) -> list[Outcome]:
    return _work(places)


def _end_with_parent() -> None:
    """Without this, the workers of a command that was killed would wait for tasks for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        process.clean_up()
        os._exit(1)
