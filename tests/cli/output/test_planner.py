"""One rule for the place and format of a result, for one input or many."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import SAMPLES, by_pillow, on_terminal
from PIL import Image

NETWORK = f"@{SAMPLES}/digits/network.steps"


@pytest.mark.parametrize(("name", "format"), [("out.jpg", "JPEG"), ("OUT.TIF", "TIFF"), ("out.webp", "WEBP")])
@pytest.mark.parametrize("way", ["named", "piped in", "asked"])
def test_the_name_behind_standard_output_chooses_the_format(cli, photo, name, format, way):
    arguments = {"named": [photo], "piped in": [], "asked": [photo, "-o", "-"]}[way]
    with open(name, "wb") as out:
        cli("apply", "sharpen", *arguments, stdin=Path(photo).read_bytes(), stdout=out)
    assert (Image.open(name).format, sorted(os.listdir())) == (format, sorted([name, photo]))


def test_numbers_and_kernels_follow_that_name_too(cli, photo):
    for name, arguments in {
        "a.npy": ["pool", photo],
        "a.csv": ["pool", "--gray", photo],
        "k.npy": ["kernels", "1 2"],
    }.items():
        with open(name, "wb") as out:
            cli(*arguments, stdout=out)
    assert (np.load("a.npy").shape, np.loadtxt("a.csv", delimiter=",").shape) == ((200, 300, 3), (200, 300))
    assert np.load("k.npy").tolist() == [[1, 2]]
    with open("a.jpg", "wb") as out:
        cli("pool", photo, "-f", "png", stdout=out)
    assert Image.open("a.jpg").format == "PNG"


@pytest.mark.parametrize(("name", "mode"), [("log", "wb"), ("run.log", "wb"), ("log.txt", "wb"), ("all.png", "ab")])
def test_a_picture_does_not_go_into_a_log(cli, photo, name, mode):
    with open(name, mode) as out:
        errors = cli("apply", "blur", photo, stdout=out).errors
    assert (Path(name).read_bytes(), Image.open("photo-blur.jpg").format) == (b"", "JPEG")
    assert errors.count("\n") == 1 and "wrote photo-blur.jpg" in errors and "-o -" in errors


@pytest.mark.parametrize("arguments", [[], ["photo.jpg", "-o", "-"], ["photo.jpg", "-o", "/dev/stdout"]])
def test_standard_input_and_a_dash_stream_wherever_they_are_sent(cli, photo, arguments):
    Path("log").write_bytes(b"old")
    with open("log", "ab") as out:
        cli("pool", *arguments, stdin=Path(photo).read_bytes(), stdout=out)
    assert by_pillow(Path("log").read_bytes().removeprefix(b"old")).shape == (200, 300, 3)
    assert Path("log").read_bytes().startswith(b"old\x89PNG")


def test_text_goes_into_a_log_and_a_picture_into_a_file_without_a_name(cli, photo):
    Path("m.txt").write_text("1 2\n")
    with open("log", "ab") as out:
        cli("pool", "m.txt", stdout=out)
    assert Path("log").read_text() == "2\n"
    with tempfile.TemporaryFile() as out:
        cli("pool", photo, stdout=out)
        out.seek(0)
        assert by_pillow(out.read()).shape == (200, 300, 3)


def test_a_tiff_stays_tiff_on_a_pipe(cli):
    tifffile.imwrite("u.tif", np.full((4, 4), 1000, np.uint16), ome=True, metadata={"PhysicalSizeX": 0.5})
    cli("apply", "identity", "-o", "s.tif", stdin=cli("pool", "-m", "sum", "u.tif").output)
    with tifffile.TiffFile("s.tif") as file:
        assert file.asarray().tolist() == [[4000, 4000]] * 2
        assert 'PhysicalSizeX="1.0"' in file.ome_metadata


def test_an_output_named_as_in_imagemagick_does_nothing(cli, photo):
    assert "-o out.jpg" in cli("apply", "blur", photo, "out.jpg", status=2).errors
    assert os.listdir() == [photo]
    assert "1 written, 0 skipped, 1 failed" in cli("pool", photo, "gone.jpg", "-d", "out", status=1).errors


@pytest.mark.parametrize("several", [False, True])
def test_scores_are_text_for_one_input_and_for_many(cli, several):
    names = ["a.png", "b.png"] if several else ["a.png"]
    for name in names:
        Image.new("RGB", (4, 4), (1, 2, 3)).save(name)
    cli("run", "pool --size global | softmax", *names, "-d", "scores")
    cli("run", "softmax", *names, "-d", "maps")
    assert sorted(os.listdir("scores")) == [name.replace("png", "txt") for name in names]
    assert sorted(os.listdir("maps")) == names


def test_the_scores_of_several_inputs_are_printed(cli):
    shutil.copytree(SAMPLES / "digits", "digits")
    shutil.copy("digits/3.png", "a\tb.png")
    before = sorted(Path().rglob("*"))
    done = cli("run", NETWORK, "digits/7.png", "a\tb.png", "digits")
    rows = [line.split("\t") for line in done.text.splitlines()]
    expected = [("digits/7.png", "7"), (r"a\tb.png", "3"), *((f"digits/{n}.png", str(n)) for n in range(10))]
    assert ([tuple(row[:2]) for row in rows], done.errors) == (expected, "")
    assert float(rows[0][2]) == np.loadtxt(io.StringIO(cli("run", NETWORK, "digits/7.png").text)).max()
    shown = on_terminal("run", NETWORK, "digits/7.png", "digits/3.png")
    assert shown.split()[:6] == ["file", "guess", "score", "digits/7.png", "7", "99.9%"]
    assert sorted(Path().rglob("*")) == before


def test_a_picture_that_does_not_fit_the_network_stops_no_other(cli, photo):
    np.save("weights.npy", np.eye(10, 784))
    done = cli("run", "relu | dense weights.npy", photo, SAMPLES / "digits/7.png", status=1)
    assert done.text.split("\t")[1] == "0" and "photo.jpg, step 2" in done.errors


def test_a_second_try_is_offered_another_name(cli, photo):
    cli("pool", photo, stdout=subprocess.DEVNULL)
    assert "with -o" in cli("pool", "-m", "mean", photo, stdout=subprocess.DEVNULL, status=1).errors


def test_an_edge_detector_is_not_told_to_sum_to_one(cli, photo):
    errors = cli("apply", "edge-detect", photo, "-o", "out.png").errors
    assert "sum to 1" not in errors and "--range signed" in errors


def test_a_batch_counts_a_note_whatever_its_figures(cli, photo):
    Image.open(photo).rotate(30).save("turned.jpg")
    assert "in 2 files, much was clipped. The kernel" in cli("apply", "1 1 1", photo, "turned.jpg", "-d", "out").errors


def as_on_windows(preparation, *arguments):
    program = f"import os, sys\n{preparation}\nfrom imgconv.cli.main import main\nmain()"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, input=b"", check=True)


def test_pipes_that_all_have_the_inode_zero(photo):
    no_inodes = "real = os.fstat\nos.fstat = lambda fd: os.stat_result((real(fd).st_mode, 0, 0, *real(fd)[3:]))"
    assert by_pillow(as_on_windows(no_inodes, "apply", "sharpen", photo).stdout).shape == (400, 600, 3)
    assert os.listdir() == [photo]


def test_patterns_that_the_shell_has_not_expanded(photo):
    shutil.copy(photo, "other.jpg")
    typer_on_windows = "import types, typer.core\ntyper.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})"
    as_on_windows(typer_on_windows, "apply", "-1 0 2", "*.jpg", "-d", "out")
    assert sorted(os.listdir("out")) == ["other.jpg", photo]
