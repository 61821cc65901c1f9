"""Working on a batch's files side by side, here or on a cluster."""

import os
import queue
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from imgconv.cli import process, progress
from imgconv.cli.batch import forking, planning
from imgconv.cli.batch.ledger import Ledger
from imgconv.cli.batch.tasks import Outcome, Start, Task, carry_out
from imgconv.cli.filtering import Job
from imgconv.cli.output.planner import TABLE
from imgconv.cli.reporter import Reporter
from imgconv.compute.threads import usable_cores
from imgconv.core.errors import FileError
from imgconv.core.words import counted


class _Workers(NamedTuple):
    start: Start
    ahead: int  # the most runs of tasks that are handed over at a time
    run: int = 1  # the tasks in a run


@contextmanager
def _workers(job: Job, tasks: Sequence[Task]) -> Iterator[_Workers]:
    work = partial(carry_out, saving=job.saving, top=job.placing.top or 1)
    if job.scheduling.cluster:
        from imgconv.cli.batch.cluster import connected

        # Workers have working folders of their own.
        remote = [task._replace(item=task.item.unopened(os.path.join(os.getcwd(), task.item.name))) for task in tasks]
        with connected(job.scheduling.cluster) as executor:
            yield _Workers(lambda places: executor.submit(work, remote[places], threads=1), ahead=1024)
        return

    cores = job.scheduling.jobs or usable_cores()
    count = max(min(cores, len(tasks)), 1)

    def work_on(places: slice) -> list[Outcome]:
        return work(tasks[places], threads=cores // count)

    if forking.suits(tasks, count):
        with forking.forked(work_on, count) as start:
            # A hand-over to a process takes a tenth as long as a small file. Long runs would end unevenly.
            yield _Workers(start, ahead=4 * count, run=min(len(tasks) // (16 * count) + 1, 4))
    else:
        with ThreadPoolExecutor(count) as executor:
            yield _Workers(lambda places: executor.submit(work_on, places), ahead=4 * count)


def _outcomes(workers: _Workers, tasks: Sequence[Task]) -> Iterator[tuple[int, Outcome]]:
    """Yield each task's place and outcome as it ends."""
    finished: queue.SimpleQueue[Future[list[Outcome]]] = queue.SimpleQueue()
    begun: dict[Future[list[Outcome]], slice] = {}

    def next_run() -> Iterator[tuple[int, Outcome]]:
        future = finished.get()
        places = begun.pop(future)
        error = "it was cancelled." if future.cancelled() else future.exception()
        if isinstance(error, BrokenExecutor):
            raise error
        failures = (Outcome(FileError(str(error), task.item.path)) for task in tasks[places])
        return enumerate(failures if error else future.result(), places.start)

    for first in range(0, len(tasks), workers.run):
        if len(begun) == workers.ahead:
            yield from next_run()
        places = slice(first, first + workers.run)
        future = workers.start(places)
        begun[future] = places
        future.add_done_callback(finished.put)
    while begun:
        yield from next_run()


def run(job: Job, paths: Sequence[str], reporter: Reporter) -> int:
    """Do a batch, and return the exit status."""
    ledger = Ledger(reporter, job.placing.skip_existing, table=job.saving.format == TABLE)
    process.resume_collection()
    tasks = planning.tasks_for(job, paths, ledger)
    with (
        _workers(job, tasks) as workers,
        progress.showing(reporter, counted(len(tasks), "file"), len(tasks)) as bar,
    ):
        for place, outcome in _outcomes(workers, tasks):
            ledger.record(place, tasks[place].item.path, outcome)
            bar.advance(1)
    return ledger.close()
