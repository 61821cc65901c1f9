"""How much of a large job cannot be shared among cores: python benchmarks/serial.py [WORD...]

Each job runs in the library on one thread, under py-spy. A sample is serial if it holds the GIL, or if it lies outside
the work that `in_order` would hand to threads. Start-up is left out.
"""

import subprocess
import sys

from measure import WORK, heading, large, machine, made, photo, row, wanted

PROGRAM = """
import io, time, imgconv
from imgconv.compute.threads import Threads, using
image = imgconv.load({source!r})
def timed():
    end = time.monotonic() + 8
    while time.monotonic() < end:
        {job}
with using(Threads(1)):
    timed()
"""


def to_file(steps, format):
    return f"imgconv.save(imgconv.run(image, {steps!r}), io.BytesIO(), format={format!r})"


def in_memory(steps):
    return f"imgconv.run(image.pixels, {steps!r}, dtype='u1')"


JOBS = {
    **{f"{steps}, in memory": in_memory(steps) for steps in ("apply sharpen", "apply gaussian:2", "apply median:3")},
    "pool -m mean, in memory": in_memory("pool -m mean"),
    "fit 1600, in memory": in_memory("fit 1600"),
    "apply sharpen, to JPEG": to_file("apply sharpen", "jpg"),
    "apply sharpen, to PNG": to_file("apply sharpen", "png"),
    "apply sharpen, from JPEG to JPEG": f"image = imgconv.load('large.jpg'); {to_file('apply sharpen', 'jpg')}",
    "apply sharpen, from PNG to PNG": f"image = imgconv.load('large.png'); {to_file('apply sharpen', 'png')}",
}


def samples(job, *options):
    """Return how many samples lie in the work that threads would share, and how many outside it."""
    program = PROGRAM.format(source=large(), job=job)
    command = ["py-spy", "record", "-f", "raw", "-r", "250", "-o", "samples.txt", *options, "--", sys.executable]
    subprocess.run([*command, "-c", program], cwd=WORK, capture_output=True)
    counts = {True: 0, False: 0}
    for line in (WORK / "samples.txt").read_text().splitlines():
        if "timed (" in line:
            counts[any(name in line for name in ("<locals>.store (", "<locals>.make ("))] += int(line.split()[-1])
    return counts[True], counts[False]


def main():
    print(machine())
    made("large.png", lambda path: photo(5472, 3648).save(path))
    heading("Job, 20 MP", "Holds the GIL, %", "On one thread, %", "Most gain on 16 cores")
    for name, job in JOBS.items():
        if wanted(name):
            (shared, alone), (locked, _) = samples(job), samples(job, "--gil")
            total = shared + alone
            row(name, 100 * locked / total, 100 * alone / total, total / (alone + max(locked, shared / 16)))


if __name__ == "__main__":
    main()
