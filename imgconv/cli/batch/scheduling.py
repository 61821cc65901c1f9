"""Working on a batch's files side by side, here or on a cluster."""

import os
import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial

from imgconv.cli import process, progress
from imgconv.cli.batch import planning
from imgconv.cli.batch.ledger import Ledger
from imgconv.cli.batch.tasks import Outcome, Task, carry_out
from imgconv.cli.filtering import Job
from imgconv.cli.output.planner import TABLE
from imgconv.cli.reporter import Reporter
from imgconv.compute.threads import usable_cores
from imgconv.core.errors import FileError
from imgconv.core.words import counted


def _outcomes(
    executor: Executor, work: Callable[[Task], Outcome], tasks: Sequence[Task], ahead: int
) -> Iterator[tuple[int, Outcome]]:
    """Yield each task's place and outcome as it ends. No more than `ahead` tasks are handed over at a time."""
    finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    places: dict[Future[Outcome], int] = {}

    def next_outcome() -> tuple[int, Outcome]:
        future = finished.get()
        place = places.pop(future)
        error = "it was cancelled." if future.cancelled() else future.exception()
        return place, Outcome(FileError(str(error), tasks[place].item.path)) if error else future.result()

    for place, task in enumerate(tasks):
        if len(places) == ahead:
            yield next_outcome()
        future = executor.submit(work, task)
        places[future] = place
        future.add_done_callback(finished.put)
    while places:
        yield next_outcome()


def run(job: Job, paths: Sequence[str], reporter: Reporter) -> int:
    """Do a batch, and return the exit status."""
    ledger = Ledger(reporter, job.placing.skip_existing, table=job.saving.format == TABLE)
    process.resume_collection()
    tasks = planning.tasks_for(job, paths, ledger)
    names = [task.item.path for task in tasks]
    cores, cluster = job.scheduling.jobs or usable_cores(), job.scheduling.cluster
    workers = max(min(cores, len(tasks)), 1)
    if cluster:
        from imgconv.cli.batch.cluster import connected

        # Workers have working folders of their own.
        tasks = [task._replace(item=task.item.unopened(os.path.join(os.getcwd(), task.item.name))) for task in tasks]
    with (
        connected(cluster) if cluster else ThreadPoolExecutor(workers) as executor,
        progress.showing(reporter, counted(len(tasks), "file"), len(tasks)) as bar,
    ):
        work = partial(
            carry_out, saving=job.saving, top=job.placing.top or 1, threads=1 if cluster else cores // workers
        )
        for place, outcome in _outcomes(executor, work, tasks, ahead=1024 if cluster else 4 * workers):
            ledger.record(place, names[place], outcome)
            bar.advance(1)
    return ledger.close()
