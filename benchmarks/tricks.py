"""What each trick of the command's process gains: python benchmarks/tricks.py [WORD...]"""

import shlex
import sys

from formats import video
from measure import copies, heading, large, machine, race, row, small, wanted

NOTHING = "lambda *_: None"
# Each has the statement that turns it off, and the job that shows it.
TRICKS = {
    "Decoding while Typer loads": (f"process.start_decoding = {NOTHING}", "large"),
    "One BLAS thread": (f"process.keep_blas_to_one_thread = {NOTHING}", "large"),
    "Skipping Typer's pydantic": (f"process.skip_pydantic = {NOTHING}", "small"),
    "Putting off seldom used modules": ("import contextlib; process.postponed = contextlib.nullcontext", "small"),
    "Pausing garbage collection": (f"process.pause_collection = {NOTHING}", "small"),
    "Skipping NumPy's docstrings": (f"process.skip_numpy_docstrings = {NOTHING}", "small"),
    "Leaving without unloading modules": ("process.leave = sys.exit", "small"),
    "Wider pipes": (f"process.widen_pipes = {NOTHING}", "video"),
    "Processes in place of threads": (
        "process.prepare(); from imgconv.cli.batch import forking; "  # not before, since it loads NumPy
        f"forking.suits = process.prepare = {NOTHING}",
        "batch",
    ),
}


def command(job, change="pass"):
    program = f"import sys; from imgconv.cli import main, process; {change}; main.main()"
    return job.format(f"{sys.executable} -c {shlex.quote(program)} apply sharpen")


def main():
    jobs = {
        "large": ("a JPEG of 20 MP", f"{{}} {large()} -o out/a.jpg"),
        "small": ("a JPEG of 0.6 MP", f"{{}} {small()} -o out/a.jpg"),
        "video": ("100 PPMs of 720p, piped", f"cat {video('ppm')} | {{}} -f ppm | cat"),
        "batch": ("200 JPEGs of 0.6 MP", f"{{}} {copies(200)} -d out"),
    }
    print(machine())
    heading("Trick", "Sharpening", "With, ms", "Without, ms")
    for name, (change, job) in TRICKS.items():
        if wanted(name):
            title, line = jobs[job]
            times = race({"with": command(line), "without": command(line, change)}, 31)
            row(name, title, *(round(seconds * 1000) for seconds in times.values()))


if __name__ == "__main__":
    main()
