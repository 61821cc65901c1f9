"""Runs of pictures, as ffmpeg sends and takes them."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import COMMAND, by_pillow, program
from numpy.testing import assert_array_equal
from PIL import Image

import imgconv

VIDEO = ("ffmpeg", "-f", "lavfi", "-i", "testsrc=size=64x48:rate=5:duration=1", "-f", "image2pipe", "-c:v")


def by_ffmpeg(run, codec):
    raw = program(
        "ffmpeg", "-f", "image2pipe", "-c:v", codec, "-i", "-", "-f", "rawvideo", "-pix_fmt", "rgb24", "-", stdin=run
    )
    return np.frombuffer(raw, np.uint8)


def flat(level, format, side=8):
    Image.new("RGB", (side, side), (level,) * 3).save(out := io.BytesIO(), format)
    return out.getvalue()


@pytest.mark.parametrize("codec", ["png", "ppm", "bmp", "pam"])
@pytest.mark.parametrize("format", ["png", "ppm", "bmp"])
def test_imgconv_stands_between_two_ffmpegs(cli, codec, format):
    run = program(*VIDEO, codec, "-")
    done = cli("pool", *(["-f", format] if format != "png" else []), stdin=run)
    assert_array_equal(
        by_ffmpeg(done.output, format), by_ffmpeg(run, codec).reshape(5, 24, 2, 32, 2, 3).max((2, 4)).ravel()
    )


@pytest.mark.parametrize("format", ["png", "jpeg", "ppm", "bmp"])
def test_each_picture_leaves_before_the_next_comes(format):
    command = ["timeout", "30", *COMMAND, "pool", "-f", "ppm"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for level in (10, 120, 230):
            process.stdin.write(flat(level, format))
            process.stdin.flush()
            assert (by_pillow(process.stdout.read(len(flat(0, "ppm", 4)))) == level).all()
        process.stdin.close()
        assert (process.stdout.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("format", ["png", "jpeg", "ppm", "bmp"])
def test_a_run_is_frames_in_a_file_too(cli, format):
    run = b"".join(flat(level, format) for level in (10, 120, 230))
    assert imgconv.load(run).pixels[:, 0, 0, 0].tolist() == [10, 120, 230]
    cli("apply", "blur", "-o", "out.tif", stdin=run)
    assert Image.open("out.tif").n_frames == 3


def test_motion_jpeg_stays_motion_jpeg(cli):
    Path("in.mjpeg").write_bytes(program(*VIDEO, "mjpeg", "-"))
    cli("pool", "in.mjpeg", "-d", "out")
    assert by_ffmpeg(Path("out/in.mjpeg").read_bytes(), "mjpeg").size == 5 * 24 * 32 * 3
    assert by_ffmpeg(cli("pool", "in.mjpeg").output, "png").size == 5 * 24 * 32 * 3


def test_a_run_that_breaks_off_is_an_error_after_its_whole_pictures(cli):
    done = cli("pool", stdin=flat(10, "png") + flat(20, "png")[:-20], status=1)
    assert "cut short" in done.errors and (by_pillow(done.output) == 10).all()


def test_the_further_views_of_an_mpo_are_no_frames(cli):
    Image.new("L", (8, 8), 10).save("in.mpo", save_all=True, append_images=[Image.new("L", (8, 8), 200)])
    assert imgconv.load("in.mpo").pixels.shape == (8, 8)
    done = cli("pool", stdin=Path("in.mpo").read_bytes())
    assert done.output.count(b"\x89PNG") == 1 and "further views" in done.errors


def test_a_picture_that_a_camera_appends_to_a_photo_is_no_frame(cli):
    exif = Image.Exif()
    exif[0x10F] = "Maker"
    Image.new("RGB", (8, 8)).save("in.jpg", exif=exif)
    Path("in.jpg").write_bytes(Path("in.jpg").read_bytes() + flat(200, "jpeg"))
    assert "appended picture" in cli("pool", "in.jpg", "-o", "out.jpg").errors
    assert not by_pillow("out.jpg").any() and Path("out.jpg").read_bytes().count(b"\xff\xd8") == 1
