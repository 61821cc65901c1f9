"""Where results go, and what is never touched."""

import io
import json
import os
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import COMMAND, SAMPLES, by_pillow, on_terminal
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage

SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])[:, :, None]


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def test_the_main_pipeline(cli, photo):
    first = cli("apply", "sharpen", photo)
    second = cli("pool", "--size", "2", "--stride", "2", stdin=first.output)
    sharp = ndimage.correlate(by_pillow(photo).astype(int), SHARPEN, mode="nearest").clip(0, 255)
    assert_array_equal(by_pillow(second.output), sharp.reshape(200, 2, 300, 2, 3).max(axis=(1, 3)))
    assert "PNG to standard output" in first.errors and first.errors.count("\n") == 1
    assert second.errors == cli("apply", "sharpen", photo, "-o", "-").errors == ""
    assert files() == [photo]


@pytest.mark.parametrize("streams", [{"stdout": subprocess.DEVNULL}, {"stderr": subprocess.STDOUT}])
def test_a_file_is_written_beside_the_input_when_nothing_takes_the_stream(cli, photo, streams):
    assert cli("apply", "sharpen", photo, **streams).output == b""
    assert Image.open("photo-sharpen.jpg").format == "JPEG"


def test_on_a_terminal(photo):
    assert "wrote photo-sharpen.jpg: 600x400 -> 600x400, 8-bit RGB, 1" in on_terminal("apply", "sharpen", photo)
    assert "exists already" in on_terminal("apply", "sharpen", photo)
    assert "no image was given" in on_terminal("pool")
    assert "garble" in on_terminal("pool", photo, "-o", "-")
    preview = on_terminal("pool", stdin=Path(photo).read_bytes())
    assert "▀▀▀" in preview and "Add -o" in preview


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["apply", "Gaussian:2"], ["photo-gaussian-2.jpg"]),
        (["apply", "1 1 / 2", "-f", "PNG"], ["photo-filtered.png"]),
        (["apply", str(SAMPLES / "detector.txt")], ["photo-detector.jpg"]),
        (["pool"], ["photo-pool.jpg"]),
        (["run", "relu"], ["photo-filtered.jpg"]),
        (["pool", "-d", "a/b", "-f", "webp"], ["a/b/photo.webp"]),
        (["apply", "blur,emboss", "--split"], ["photo-blur.jpg", "photo-emboss.jpg"]),
        (["apply", "blur,emboss", "--split", "-o", "x.npy"], ["x-blur.npy", "x-emboss.npy"]),
    ],
)
def test_derived_names(cli, photo, arguments, names):
    cli(*arguments, photo, stdout=subprocess.DEVNULL)
    assert files() == sorted([photo, *names])


def test_content_decides_not_the_suffix(cli, photo):
    os.rename(photo, "notes.txt")
    cli("pool", "notes.txt", stdout=subprocess.DEVNULL)
    assert Image.open("notes-pool.jpg").size == (300, 200)


def test_a_picture_on_standard_input_needs_somewhere_to_go(cli, photo):
    assert "-o" in cli("pool", stdin=Path(photo).read_bytes(), stdout=subprocess.DEVNULL, status=2).errors


def test_streams_keep_their_kind(cli):
    np.save("a.npy", np.array([[1.5, -2]], np.float32))
    tifffile.imwrite("a.tif", np.array([[1.5, -2]], np.float32))
    assert np.load(io.BytesIO(cli("run", "abs", "a.npy").output)).tolist() == [[1.5, 2]]
    assert tifffile.imread(io.BytesIO(cli("run", "abs", "a.tif").output)).tolist() == [[1.5, 2]]


def test_exact_numbers(cli):
    Image.fromarray(np.array([[(10, 0, 255), (1, 2, 3)]], np.uint8)).save("a.png")
    command = ("apply", "-1 0.5", "a.png", "--padding", "valid", "-f")
    assert cli(*command, "txt").text == "# channel red\n-9.5\n# channel green\n1\n# channel blue\n-253.5\n"
    assert json.loads(cli(*command, "json").text) == [[[-9.5, 1, -253.5]]]
    assert cli("run", "relu", "-f", "csv", stdin="1 nan\n-3 0.1\n").text == "1,nan\n0,0.1\n"


def test_existing_files(cli, photo):
    for name in ("named.png", "photo-pool.jpg"):
        Path(name).write_text("old")
    quiet = {"stdout": subprocess.DEVNULL}
    assert "--force" in cli("pool", photo, status=1, **quiet).errors
    cli("pool", photo, "--skip-existing", **quiet)
    assert Path("photo-pool.jpg").read_text() == "old"
    cli("pool", photo, "--force", **quiet)
    cli("pool", photo, "-o", "named.png")
    assert Image.open("photo-pool.jpg").size == Image.open("named.png").size == (300, 200)


def test_no_input_is_ever_replaced(cli, photo):
    Path("k.txt").write_text("1 1\n")
    Path("s.steps").write_text("apply k.txt\n")
    os.symlink(photo, "link.jpg")
    os.link(photo, "hard.jpg")
    before = {name: Path(name).read_bytes() for name in files()}
    for target in (
        ["-o", photo],
        ["-o", "link.jpg"],
        ["-o", "hard.jpg"],
        ["-d", "."],
        ["-o", "k.txt"],
        ["-o", "s.steps", "-f", "txt"],
    ):
        assert "never replaced" in cli("run", "@s.steps", photo, "--force", *target, status=1).errors
    with open(photo, "rb") as file:
        assert subprocess.run([*COMMAND, "pool", "-o", photo], stdin=file, capture_output=True).returncode == 1
    assert {name: Path(name).read_bytes() for name in files()} == before


def test_links_are_followed_permissions_kept_and_fifos_written_directly(cli, photo):
    Path("real.png").touch(0o600)
    os.symlink("real.png", "link.png")
    cli("pool", photo, "-o", "link.png")
    assert Path("link.png").is_symlink() and Path("real.png").stat().st_mode & 0o777 == 0o600
    os.mkfifo("fifo")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("fifo").read_bytes()))
    reader.start()
    cli("pool", photo, "-o", "fifo")
    reader.join()
    assert received == [Path("real.png").read_bytes()]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["apply", "1 2; 3", "photo.jpg"], 2, "row 2: 1 number, but row 1 has 2"),
        (["apply", "blur", "--divisor", "0", "photo.jpg"], 2, "divisor is 0"),
        (["apply", "shrapen", "photo.jpg"], 2, "Did you mean sharpen?"),
        (["apply", "photo.jpg", "blur"], 2, "kernel comes before the image"),
        (["apply", "blur"], 1, "standard input: it is empty"),
        (["apply", "blur", "missing.png"], 1, "missing.png: cannot be read"),
        (["apply", "box:401", "--padding", "valid", "photo.jpg"], 2, "does not fit the 600x400"),
        (["apply", "blur", "--stride", "-1", "photo.jpg"], 2, "--stride: '-1'"),
        (["apply", "blur", "--bordr", "zero", "photo.jpg"], 2, "--border"),
        (["apply"], 2, "KERNEL"),
        (["pool", "--mode", "most", "photo.jpg"], 2, "Choose from|choose from"),
        (["pool", "photo.jpg", "-f", "doc"], 2, "no format 'doc'"),
        (["pool", "photo.jpg", "--max-pixels", "1000"], 1, "past the limit"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(cli, photo, arguments, status, cause):
    Path("out.png").write_text("old")
    errors = cli(*arguments, "-o", "out.png", status=status).errors
    assert errors.count("\n") == 1 and any(each in errors for each in cause.split("|"))
    assert (Path("out.png").read_text(), files()) == ("old", ["out.png", photo])


@pytest.mark.parametrize("name", ["out.png", "out.tif", "out.jpg", "out.txt", "out.webp"])
def test_a_full_disk_leaves_the_old_file(cli, photo, name):
    Path(name).write_text("old")

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert f"{name}: cannot be written" in cli("pool", photo, "-o", name, status=1, preexec_fn=cap).errors
    assert (Path(name).read_text(), files()) == ("old", [name, photo])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_device(cli, photo):
    assert "No space left" in cli("pool", photo, "-o", "/dev/full", status=1).errors


def test_a_closed_pipe_ends_it_silently(photo):
    arguments = ["apply", "blur", photo, "-o", "-", "-f", "npy"]  # more than the megabyte that the pipe holds
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.read(10)
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_heavy_clipping_suggests_normalize(cli, photo):
    assert "--normalize" in cli("apply", "1 1 1", photo, "-o", "out.png").errors
    assert cli("apply", "1 1 1", photo, "-o", "out.png", "--normalize").errors == ""
    assert cli("apply", "1 1 1", photo, "-o", "out.png", "-q").errors == ""


def test_names_ignore_case_and_a_file_may_look_negative(cli):
    Path("-1.txt").write_text("1 2\n")
    assert cli("APPLY", "Edge_Enhance", "-1.txt", "--Offset", "-0.5", "--BORDER", "Zero").text == "0.5 0.5\n"


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["apply", "--help"], ["explain", "--help"]])
def test_help_and_version_load_no_numpy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0 and "numpy" not in done.stderr
    assert "imgconv 0." in done.stdout or "Examples:" in "".join(done.stdout.splitlines()[:6])


def test_a_plain_job_loads_no_views_or_other_codecs(photo):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "apply", "sharpen", photo, "-o", "out.jpg"]
    loaded = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "simplejpeg" in loaded and not loaded & {"rich", "PIL", "tifffile", "imagecodecs", "imgconv.views"}


def test_shell_completion(cli):
    def offers(words):
        environment = {"_IMGCONV_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return cli(env=os.environ | environment).text.split()

    assert offers("imgconv apply sha") == ["sharpen"]
    assert offers("imgconv pool --mode me") == ["mean", "median"]
    assert offers("imgconv ex") == ["explain"]
