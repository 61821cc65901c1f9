"""Many files in one process: naming every output first, then working on files side by side."""

import gc
import os
import queue
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial

from imgconv.cli import messages, progress
from imgconv.cli.batch import folders
from imgconv.cli.batch.jobs import Job, Outcome, Task, process
from imgconv.cli.inputs import STANDARD
from imgconv.cli.output.guard import Guard
from imgconv.cli.output.naming import EXISTS
from imgconv.compute.threads import usable_cores
from imgconv.core.errors import FileError, ImgconvError
from imgconv.core.words import counted
from imgconv.export import fitting
from imgconv.export.atomic import Destination
from imgconv.formats import registry
from imgconv.formats.source import Source

__all__ = ["Job", "run"]

_MOST_EXISTING = 10


def _inputs(job: Job, paths: Sequence[str], recursive: bool, failed: Callable[[str], None]) -> list[tuple[str, str]]:
    placing = job.placing
    if STANDARD in paths:
        raise ImgconvError("standard input cannot be part of a batch. Name files or folders.")
    if job.saving.format == "table":
        raise ImgconvError("a table is printed for one input. Use -f txt or -f csv for several.")
    if placing.output and (len(paths) > 1 or placing.output == STANDARD):
        raise ImgconvError(f"-o names one file, for one input; there are {len(paths)}. Use -d DIR.")
    found: list[tuple[str, str]] = []
    for path in dict.fromkeys(paths):
        if not os.path.isdir(path):
            found.append((path, os.path.basename(path)))
        elif placing.dir:
            found += folders.pictures(path, recursive, placing.dir, failed)
        else:
            raise ImgconvError(f"{path} is a folder. Say where its results go, with -d DIR.")
    return found


def _content(path: str) -> registry.Format:
    """Tell an input's format from its first bytes; from its suffix if those are not to be had twice."""
    try:
        if os.path.isfile(path):
            with open(path, "rb", buffering=0) as file:
                return registry.recognise(Source(path, file.read(4096)))
    except OSError:
        pass  # its job will report that
    return registry.BY_SUFFIX.get(registry.suffix_of(path), registry.BY_NAME["picture"])


def _task(job: Job, path: str, relative: str) -> Task:
    placing, content = job.placing, _content(path)
    scores = any(step.may_give_scores for step in job.steps) and not content.has("numbers")
    target, format = placing.derived(path, relative, content, job.saving.format or ("txt" if scores else None))
    image = job.reading.open(path, job.steps) if placing.split or placing.output else None
    if image and placing.output:
        target, format = placing.output, fitting.format_for(placing.output, image, job.saving)
    labels = [label for label, _ in fitting.split(image)] if image else []
    return Task(path, tuple(map(Destination.of, placing.parts(target, labels))), format.name)


def _refuse_shared_names(tasks: Sequence[Task]) -> None:
    owners: dict[str, str] = {}
    for task in tasks:
        for target in filter(None, task.targets):
            if target.path in owners:
                both = f"{owners[target.path]} and {task.path}"
                raise ImgconvError(f"{both} would both be written to {target.name}. Rename one.")
            owners[target.path] = task.path


def _outcomes(
    executor: Executor, work: Callable[[Task], Outcome], tasks: Sequence[Task], ahead: int
) -> Iterator[Outcome]:
    """Yield outcomes as they come, with a bounded number of tasks handed over."""
    finished: queue.SimpleQueue[tuple[Task, Future[Outcome]]] = queue.SimpleQueue()
    for index in range(len(tasks) + ahead):
        if index >= ahead:
            task, future = finished.get()
            error = "it was cancelled" if future.cancelled() else future.exception()
            yield Outcome(f"{task.path}: {error}") if error else future.result()
        if index < len(tasks):
            executor.submit(work, tasks[index]).add_done_callback(partial(_hand_back, finished, tasks[index]))


def _hand_back(
    finished: "queue.SimpleQueue[tuple[Task, Future[Outcome]]]", task: Task, future: Future[Outcome]
) -> None:
    finished.put((task, future))


class _Ledger:
    """Counts what happened, and reports it."""

    def __init__(self, reporter: messages.Reporter) -> None:
        self.reporter, self.started = reporter, time.monotonic()
        self.written = self.skipped = 0
        self.failures: list[str] = []
        self.notes: Counter[str] = Counter()

    def record(self, outcome: Outcome) -> None:
        if outcome.error:
            self.failures.append(outcome.error)
        else:
            self.written += 1
            self.notes.update(
                "much was clipped." + note.partition("clipped.")[2] if "clipped." in note else note
                for note in outcome.notes
            )

    def close(self) -> int:
        for note, count in self.notes.items():
            self.reporter.note(f"in {counted(count, 'file')}, {note}")
        # After a second run over a large folder, these would bury the failures that matter.
        existing = sorted(failure for failure in self.failures if failure.endswith(EXISTS))
        others = sorted(failure for failure in self.failures if not failure.endswith(EXISTS))
        for failure in others + existing[:_MOST_EXISTING]:
            messages.say(failure)
        if len(existing) > _MOST_EXISTING:
            messages.say(f"the same goes for {counted(len(existing) - _MOST_EXISTING, 'more output')}.")
        if self.failures or messages.is_terminal(sys.stderr) or self.written + self.skipped > 1:
            counts = f"{self.written:,} written, {self.skipped:,} skipped, {len(self.failures):,} failed"
            self.reporter.note(f"{counts}, in {time.monotonic() - self.started:.1f} s.")
        return int(bool(self.failures))


def _plan(job: Job, found: list[tuple[str, str]], files: list[str], ledger: _Ledger) -> list[Task]:
    named, tasks = [], []
    for path, relative in found:
        try:
            named.append(_task(job, path, relative))
        except FileError as error:
            ledger.failures.append(str(error))
    _refuse_shared_names(named)
    guard = Guard((path for path, _ in found), files)
    for task in named:
        try:
            targets = tuple(
                target and job.placing.destination(target.name, task.path, guard) for target in task.targets
            )
        except FileError as error:
            ledger.failures.append(str(error))
            continue
        if any(targets):
            tasks.append(task._replace(targets=targets))
        else:
            ledger.skipped += 1
    return tasks


def run(
    job: Job,
    paths: Sequence[str],
    files: list[str],
    reporter: messages.Reporter,
    recursive: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
) -> int:
    ledger = _Ledger(reporter)
    found = _inputs(job, paths, recursive, ledger.failures.append)
    if not found and not ledger.failures:
        raise FileError(f"{', '.join(paths)}: there are no pictures in it.{'' if recursive else ' Add -r to descend.'}")
    tasks = _plan(job, found, files, ledger)
    gc.freeze()
    gc.set_threshold(700)  # a long batch must collect as usual
    cores = jobs or usable_cores()
    workers = max(min(cores, len(tasks)), 1)
    if cluster:
        from imgconv.cli.batch.cluster import connected

        tasks = [task._replace(path=os.path.join(os.getcwd(), task.path)) for task in tasks]
    with (
        connected(cluster) if cluster else ThreadPoolExecutor(workers) as executor,
        progress.showing(reporter, counted(len(tasks), "file"), len(tasks)) as bar,
    ):
        work = partial(process, job, threads=1 if cluster else cores // workers)
        for outcome in _outcomes(executor, work, tasks, ahead=1024 if cluster else 4 * workers):
            ledger.record(outcome)
            bar.advance(1)
    return ledger.close()
