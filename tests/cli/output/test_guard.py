"""No output replaces an input or a newcomer, or shows it to more people."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from harness import COMMAND, by_pillow
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from imgconv.cli import main

PIXELS = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5


def make(*names, mode=0o644):
    for name in names:
        Image.fromarray(PIXELS).save(name)
        os.chmod(name, mode)


def mode_of(path):
    return os.stat(path).st_mode & 0o777


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize(
    "arguments",
    [
        ["apply", "blur", "a.png", "-o", "nodir/../a.png"],
        ["apply", "blur", "a.png", "b.png", "-d", "new/.."],
        ["apply", "blur", "a.png", "-d", "new/..", "--force"],
        ["match", "a.png", "b.png", "--map", "nodir/../b.png"],
        ["explain", "apply blur", "a.png", "-o", "nodir/../a.png"],
        ["learn", "a.png", "b.png", "-o", "nodir/../b.png"],
    ],
)
def test_a_path_through_a_missing_folder_is_checked_as_it_is_written(cli, arguments):
    make("a.png", "b.png")
    before = Path("a.png").read_bytes()
    assert "never replaced" in cli(*arguments, status=1).errors
    assert {name: Path(name).read_bytes() for name in os.listdir()} == {"a.png": before, "b.png": before}


folders = st.lists(
    st.sampled_from(["missing/..", "missing", "..", ".", "sub", "sub/..", "to-here", "to-deep/..", "dangling", "loop"]),
    max_size=4,
)
names = st.sampled_from(["a.png", "b.png", "link.png", "hard.png", "through.png", "k.txt", "new.png", "a.png/."])


@settings(max_examples=400)
@given(folders, names, st.sampled_from(["-o", "-d", "batch"]), st.booleans(), st.booleans())
def test_no_spelling_of_an_output_changes_an_input(here, folder, name, way, force, absolute):
    top = tempfile.mkdtemp(dir=here)
    os.makedirs(f"{top}/1/2/3/4/work/sub/deep")  # so deep that no run of `..` leaves the test's own folder
    os.chdir(f"{top}/1/2/3/4/work")
    make("a.png", "b.png")
    Path("k.txt").write_text("1 -1\n")
    links = {"to-here": ".", "to-deep": "sub/deep", "dangling": "missing", "loop": "loop", "link.png": "a.png"}
    for link, target in (links | {"through.png": "missing/../a.png", "sub/a.png": "../b.png"}).items():
        os.symlink(target, link)
    os.link("a.png", "hard.png")
    inputs = ["k.txt", "a.png", "b.png"] if way == "batch" else ["k.txt", "a.png"]
    before = [Path(each).read_bytes() for each in inputs]

    place = "/".join([os.getcwd() if absolute else ".", *folder])
    output = ["-o", f"{place}/{name}"] if way == "-o" else ["-d", place]
    main.run(["apply", *inputs, *output, "-q", *(["--force"] if force else [])])

    assert [Path(each).read_bytes() for each in inputs] == before
    os.chdir(here)
    shutil.rmtree(top)


def test_a_file_that_appears_in_mid_run_is_left_alone(here):
    make("a.png")
    os.mkfifo("slow.png")
    process = subprocess.Popen([*COMMAND, "pool", "a.png", "slow.png"], stderr=subprocess.PIPE, text=True)
    while not os.path.exists("a-pool.png"):  # by then the whole batch is planned and checked
        assert process.poll() is None
        time.sleep(0.01)
    with open("slow.png", "wb") as pipe:
        Path("slow-pool.png").write_text("precious")
        pipe.write(Path("a.png").read_bytes())
    assert "slow-pool.png: it appeared" in process.communicate()[1]
    assert (process.returncode, Path("slow-pool.png").read_text()) == (1, "precious")
    assert by_pillow("a-pool.png").shape == (3, 4)


@pytest.mark.parametrize(("given", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o400, 0o600), (0o777, 0o644)])
def test_an_output_is_no_more_readable_than_its_input(cli, usual_umask, given, expected):
    make("a.png", mode=given)
    make("public.png")
    cli("pool", "a.png", stdout=subprocess.DEVNULL)
    cli("pool", "a.png", "public.png", "-d", "out")
    cli("pool", "a.png", "-o", "named.png")
    cli("explain", "pool", "a.png", "-o", "page.html")
    assert {mode_of(name) for name in ("a-pool.png", "out/a.png", "named.png", "page.html")} == {expected}
    assert mode_of("out/public.png") == 0o644


def test_a_replaced_file_keeps_its_permissions_only_if_the_user_named_it(cli, usual_umask):
    make("a.png", mode=0o600)
    make("a-pool.png", "named.png", mode=0o664)
    cli("pool", "a.png", "--force", stdout=subprocess.DEVNULL)
    cli("pool", "a.png", "-o", "named.png")
    assert (mode_of("a-pool.png"), mode_of("named.png")) == (0o600, 0o664)


def test_group_permissions_go_only_to_the_inputs_group(here, usual_umask, monkeypatch):
    groups = []

    def refuse(_descriptor, _owner, group):
        groups.append(group)
        raise PermissionError(1, "not a member")

    make("a.png", mode=0o640)
    monkeypatch.setattr(os, "fchown", refuse)
    assert main.run(["pool", "a.png", "-d", "out"]) == 0
    assert (groups, mode_of("out/a.png")) == ([os.stat("a.png").st_gid], 0o600)
