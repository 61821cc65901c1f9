"""The work on one file of a batch. It is the same on a thread here and on a worker elsewhere."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

from imgconv.cli.inputs import Reading
from imgconv.cli.output import writing
from imgconv.cli.output.naming import Placing
from imgconv.compute.arrays import IN_MEMORY_BYTES
from imgconv.compute.threads import Threads, using
from imgconv.core.errors import ImgconvError, located
from imgconv.export.atomic import Destination
from imgconv.export.fitting import Saving
from imgconv.formats import registry
from imgconv.steps.step import Step


class Job(NamedTuple):
    """What is done to every file."""

    steps: tuple[Step, ...]
    reading: Reading
    saving: Saving
    placing: Placing


class Task(NamedTuple):
    path: str
    targets: tuple[Destination | None, ...]
    format: str


class Outcome(NamedTuple):
    error: str | None = None
    notes: tuple[str, ...] = ()


def _free_memory() -> int:
    """Return the bytes that this process may count on: what is free, within its control group's limit."""
    limits = []
    with suppress(OSError, ValueError, IndexError), open("/proc/meminfo") as file:
        limits.append(int(file.read().partition("MemAvailable:")[2].split()[0]) * 1024)
    for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError), open(path) as file:
            limits.append(int(file.read()))
    return min(limits, default=4 * 2**30)


class Budget:
    """Lets files start only while those under way fit in memory. One always may."""

    def __init__(self, size: int) -> None:
        self.size, self.used = size, 0
        self.changed = threading.Condition()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        with self.changed:
            self.changed.wait_for(lambda: not self.used or self.used + amount <= self.size)
            self.used += amount
        try:
            yield
        finally:
            with self.changed:
                self.used -= amount
                self.changed.notify_all()


@cache
def budget() -> Budget:
    return Budget(_free_memory() // 2)


def process(job: Job, task: Task, threads: int) -> Outcome:
    try:
        image = job.reading.open(task.path, job.steps)
        largest = max(frame.source.bytes for frame in image.frames)
        # Codecs that work on whole pictures hold about three copies; the others spill a large frame to disk.
        spills = {image.metadata.format, task.format} <= {"jpeg", "png", "tiff", "npy"}
        needed = 2 * min(largest, IN_MEMORY_BYTES) if spills else 4 * largest * len(image.frames)
        with budget().holding(needed), using(Threads(threads)), located(task.path):
            if job.placing.dir:
                writing.make_folder(task.targets)
            format = registry.BY_NAME[task.format]
            written = writing.write(image, task.targets, format, job.saving, job.placing.split, exact=False)
    except ImgconvError as error:
        return Outcome(str(error))
    except MemoryError:
        return Outcome(f"{task.path}: there is not enough memory for it.")
    return Outcome(notes=tuple(written.notes))
