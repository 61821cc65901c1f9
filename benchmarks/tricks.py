"""What each trick in imgconv/cli/process.py gains: python benchmarks/tricks.py [WORD...]"""

import shlex
import sys

from measure import heading, large, machine, race, row, small, wanted

NOTHING = "lambda *_: None"
TRICKS = {
    "Decoding while Typer loads": ("start_decoding", NOTHING, "large"),
    "Putting off seldom used modules": ("postponed", "__import__('contextlib').nullcontext", "small"),
    "Wider pipes": ("widen_pipes", NOTHING, "piped"),
    "One BLAS thread": ("keep_blas_to_one_thread", NOTHING, "large"),
    "Pausing garbage collection": ("pause_collection", NOTHING, "small"),
    "Skipping NumPy's docstrings": ("skip_numpy_docstrings", NOTHING, "small"),
    "Leaving without unloading modules": ("leave", "sys.exit", "small"),
}


def command(job, change=""):
    program = f"import sys; from imgconv.cli import main, process; {change}main.main()"
    return f"{sys.executable} -c {shlex.quote(program)} apply sharpen {job}"


def main():
    jobs = {
        "large": ("a JPEG of 20 MP", f"{large()} -o out/a.jpg"),
        "small": ("a JPEG of 0.6 MP", f"{small()} -o out/a.jpg"),
        "piped": ("a JPEG of 20 MP into a pipe", f"{large()} -f ppm | cat"),
    }
    print(machine())
    heading("Trick", "Sharpening", "With, ms", "Without, ms")
    for name, (function, stand_in, job) in TRICKS.items():
        if wanted(name):
            title, arguments = jobs[job]
            times = race(
                {"with": command(arguments), "without": command(arguments, f"process.{function} = {stand_in}; ")}, 31
            )
            row(name, title, *(round(seconds * 1000) for seconds in times.values()))


if __name__ == "__main__":
    main()
