"""The tricks by which a command starts sooner, such as decoding before the arguments are parsed."""

import subprocess
import sys

import numpy as np
import pytest
import typer
from harness import by_pillow
from numpy.testing import assert_array_equal
from PIL import Image

from imgconv.cli import app

# Prints a line for each image whose header is read, and says whether Typer had been loaded by then.
WATCHED = """
import sys
from imgconv.cli.main import main
from imgconv.formats import reading

def read(source, *rest, real=reading.read):
    print("late" if "typer" in sys.modules else "early", flush=True)
    return real(source, *rest)

reading.read = read
main()
"""


def watched(*arguments, status=0):
    done = subprocess.run([sys.executable, "-c", WATCHED, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout.split(), done.stderr


@pytest.fixture(params=["large.jpg", "large.png"])
def large(request, here, rng):
    Image.fromarray(rng.integers(0, 256, (1300, 1200, 3), np.uint8)).save(request.param, subsampling=0)
    return request.param


def test_a_large_picture_is_read_once_and_before_typer_loads(large):
    assert watched("apply", "identity", large, "-o", "out.bmp")[0] == ["early"]
    assert_array_equal(by_pillow("out.bmp"), by_pillow(large))


def test_nothing_is_decoded_before_a_limit_is_known(large):
    reads, errors = watched("pool", large, "--max-pixels", "1000", status=1)
    assert reads == ["late"] and "past the limit" in errors


def test_an_error_from_the_head_start_comes_in_its_turn(here):
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (1300, 1200, 3), np.uint8)).save("large.jpg")
    (here / "large.jpg").write_bytes((here / "large.jpg").read_bytes()[:600_000] + b"\xff\xd9")
    assert "no kernel" in watched("apply", "shrapen", "large.jpg", status=2)[1]
    reads, errors = watched("pool", "large.jpg", "-o", "out.png", status=1)
    assert reads == ["early"] and "large.jpg: this JPEG file is cut short" in errors
    assert not (here / "out.png").exists()


def test_an_array_under_a_pictures_name_is_read_again_as_asked(here):
    with open("stack.png", "wb") as file:
        np.save(file, np.zeros((3, 400, 600), np.uint8))
    assert watched("pool", "stack.png", "--frames", "-o", "out.npy")[0] == ["early", "late"]
    assert np.load("out.npy").shape == (3, 200, 300, 1)


def test_importing_the_library_plays_no_trick():
    program = """
import gc, os, signal, sys, tracemalloc, numpy
before = gc.get_threshold(), dict(os.environ), signal.getsignal(signal.SIGINT)
tracemalloc.start()
import imgconv
imgconv.apply([1], "blur")
assert (gc.get_threshold(), dict(os.environ), signal.getsignal(signal.SIGINT)) == before
assert tracemalloc.get_traced_memory()[1] < 15e6 and not {"imgconv.cli", "torch"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_command_does_not_load_pydantic(photo):
    command = [sys.executable, "-X", "importtime", "-c", "from imgconv.cli.main import main; main()"]
    done = subprocess.run([*command, "pool", photo, "--size", "3"], capture_output=True, check=True)
    assert b"imgconv.cli.commands.parameters" in done.stderr
    assert b"pydantic" not in done.stderr


def test_no_parameter_relies_on_typers_validation():
    for command in typer.main.get_command(app.build()).commands.values():
        for parameter in command.params:
            declared = parameter.type_descriptor
            assert declared.parameter_info.parser or declared.item_type in (str, bool), (command.name, parameter.name)


def test_modules_that_were_put_off_still_work():
    script = """
import sys
from imgconv.cli.postponing import postponed
with postponed():
    import numpy as np, typer
assert not {"numpy.linalg", "pickle", "ctypes", "subprocess"} & set(sys.modules)
print(*np.polyfit([0, 1, 2], [1, 3, 5], 1).round(), np.linalg.det(np.eye(2)))
import ctypes.util, pickle
print(pickle.loads(np.arange(3).dumps()).sum(), np.ones(1).ctypes.data_as(ctypes.POINTER(ctypes.c_double))[0])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["2.0", "1.0", "1.0", "3", "1.0"]
