"""Timing and inputs that the benchmarks share."""

import compileall
import math
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import imgconv

HERE = Path(__file__).parent
WORK = Path(os.environ.get("IMGCONV_BENCHMARK_DIR", HERE / "work"))
PHOTOS = Path(os.environ.get("IMGCONV_BENCHMARK_PHOTOS", "/usr/share/backgrounds/mate/nature"))
IMGCONV = str(Path(sys.executable).with_name("imgconv"))


compileall.compile_dir(Path(imgconv.__file__).parent, quiet=1)  # as an install does, unless it is editable


def machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    cores, blas = os.process_cpu_count(), os.environ.get("OPENBLAS_CORETYPE", "automatic")
    return (
        f"{model}, {cores} cores, Python {platform.python_version()}, NumPy {np.__version__}, OpenBLAS kernels {blas}"
    )


def photo(width, height):
    """Make a mosaic of real photos at their own resolution, so that it compresses as a photo does."""
    paths = sorted(PHOTOS.glob("*.jpg"), key=lambda path: -path.stat().st_size)
    if not paths:
        sys.exit(f"No photos in {PHOTOS}. Install mate-backgrounds, or set IMGCONV_BENCHMARK_PHOTOS.")
    mosaic = Image.new("RGB", (width, height))
    corners = [(x, y) for y in range(0, height, 1000) for x in range(0, width, 1600)]
    for index, corner in enumerate(corners):
        mosaic.paste(Image.open(paths[index % len(paths)]).crop((0, 0, 1600, 1000)), corner)
    return mosaic


def made(name, make):
    """Return the name of an input in the work folder, making it if it is not there."""
    (WORK / "out").mkdir(parents=True, exist_ok=True)
    if not (WORK / name).exists():
        make(WORK / name)
    return name


def camera(name, width, height):
    """Return the name of a JPEG at 4:2:0, as cameras write it."""
    return made(name, lambda path: photo(width, height).save(path, quality=92, subsampling=2))


def folder(name, count, source):
    def fill(path):
        path.mkdir()
        for index in range(count):
            shutil.copy(WORK / source, path / f"{index}.jpg")

    return made(name, fill)


def large():
    return camera("large.jpg", 5472, 3648)


def small():
    return camera("small.jpg", 960, 640)


def copies(count):
    """Return the name of a folder with so many small JPEGs."""
    return folder(str(count), count, small())


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def in_turn(timers, rounds):
    """Take timings in turn, so that a change in the machine's load hits all alike. Return the medians.

    The first round only warms up, and whatever has had ten seconds is left out of later ones.
    """
    times = [[timer()] for timer in timers]
    for _ in range(rounds):
        for timer, found in zip(timers, times):
            if len(found) < 2 or sum(found) < 10:
                found.append(timer())
    return [statistics.median(found[1:]) for found in times]


def calls(*functions, rounds):
    return in_turn([partial(seconds, function) for function in functions], rounds)


def run(command):
    """Run a shell command in the work folder, with an empty `out` in it, and return its seconds."""
    for old in (WORK / "out").glob("*"):
        old.unlink()
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return seconds(lambda: subprocess.run(command, shell=True, cwd=WORK, check=True, **silent))


def race(commands, rounds=15):
    return dict(zip(commands, in_turn([partial(run, command) for command in commands.values()], rounds)))


def _megabytes(pid):
    """Add up the memory of a process and its children. What they share counts in each."""
    totals = Counter()
    with suppress(OSError):  # one of them has just ended
        for each in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
            for name, size in re.findall(r"(VmHWM|RssAnon):\s*(\d+)", Path(f"/proc/{each}/status").read_text()):
                totals[name] += int(size) * 1024 / 1e6
    return totals


def memory(command):
    """Run one program, and return its seconds and its peak resident and anonymous megabytes."""
    start, peaks = time.perf_counter(), Counter()
    with subprocess.Popen(f"exec {command}", shell=True, cwd=WORK, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peaks |= _megabytes(process.pid)
            time.sleep(0.003)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, peaks["VmHWM"], peaks["RssAnon"]


def geometric_mean(ratios):
    return math.exp(statistics.mean(map(math.log, ratios)))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def wanted(name):
    """Say whether a case is to run: all are, unless words on the command line pick some."""
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])
