"""Letting files start only while those under way fit in memory."""

import mmap
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from imgconv.compute.arrays import IN_MEMORY_BYTES
from imgconv.image import Image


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
        self.size = size
        self.used = memoryview(mmap.mmap(-1, 8)).cast("q")  # one number, which forked workers share
        self.changed: Any = threading.Condition()  # for those, a condition of `multiprocessing` takes its place

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        with self.changed:
            self.changed.wait_for(lambda: not self.used[0] or self.used[0] + amount <= self.size)
            self.used[0] += amount
        try:
            yield
        finally:
            with self.changed:
                self.used[0] -= amount
                self.changed.notify_all()


@cache
def budget() -> Budget:
    return Budget(_free_memory() // 2)


def needed(image: Image, output: str) -> int:
    """Estimate the bytes that it takes to filter an image into the format of this name."""
    largest = max(frame.source.bytes for frame in image.frames)
    if {image.metadata.format, output} <= {"jpeg", "png", "tiff", "npy"}:  # these spill a large frame to disk
        return 2 * min(largest, IN_MEMORY_BYTES)
    return 4 * largest * len(image.frames)  # other codecs hold about three copies of the whole
