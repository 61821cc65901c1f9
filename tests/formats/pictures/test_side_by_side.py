"""Pictures that are decoded on several threads, or while they arrive, come out as from one plain pass."""

import io
import os
import struct
import threading

import numpy as np
import pytest
from harness import by_pillow
from numpy.testing import assert_array_equal
from PIL import Image

import imgconv
from imgconv.compute.threads import Threads, using
from imgconv.formats import reading, runs
from imgconv.formats.pictures import jpeg_early, jpeg_strips, png


def encoded(pixels, format, **options):
    Image.fromarray(pixels).save(out := io.BytesIO(), format, **options)
    return out.getvalue()


@pytest.fixture
def small_strips(monkeypatch):
    monkeypatch.setattr(jpeg_strips, "_LEAST_BYTES", 1)
    monkeypatch.setattr(png, "_STRIP_BYTES", 2**14)


@pytest.mark.parametrize("subsampling", [0, 1, 2, "gray"])
@pytest.mark.parametrize(
    "restart", [{"restart_marker_rows": 1}, {"restart_marker_blocks": 4}, {"restart_marker_rows": 3}]
)
def test_a_jpeg_in_strips(small_strips, monkeypatch, rng, subsampling, restart):
    pixels = rng.integers(0, 256, (1001, 75, 3), np.uint8)
    options = {} if subsampling == "gray" else {"subsampling": subsampling}
    content = encoded(pixels if options else pixels[:, :, 0], "jpeg", **options, **restart)
    calls, decode = [], jpeg_strips.simplejpeg.decode_jpeg
    monkeypatch.setattr(jpeg_strips.simplejpeg, "decode_jpeg", lambda *a, **k: calls.append(1) or decode(*a, **k))
    with using(Threads(4)):
        assert_array_equal(imgconv.load(content).pixels, by_pillow(content))
        assert len(calls) > 1
        assert_array_equal(jpeg_early.begun(content + b"a trailer")().squeeze(), by_pillow(content))


def test_a_damaged_jpeg_is_refused_in_strips_too(small_strips, rng):
    content = encoded(rng.integers(0, 256, (800, 64, 3), np.uint8), "jpeg", restart_marker_rows=1)
    middle = content.index(b"\xff\xd3", len(content) // 2)
    for damaged in (content[: middle - 200] + content[middle:], content[:middle] + b"\xff\xd9"):
        with using(Threads(4)), pytest.raises(imgconv.ImgconvError, match="cut short or damaged"):
            imgconv.load(damaged)


@pytest.mark.parametrize("shape", [(1300, 1200, 3), (1100, 1000, 4), (2100, 2100)])
def test_a_large_png_of_ours(rng, shape):
    pixels = rng.integers(0, 256, shape, np.uint8)
    imgconv.save(pixels, out := io.BytesIO(), format="png")
    assert_array_equal(by_pillow(out.getvalue()), pixels)
    assert_array_equal(imgconv.load(out.getvalue()).pixels, pixels)


def piped(*parts, between=lambda: None, one_by_one=False):
    ours, theirs = os.pipe()

    def write():
        with open(theirs, "wb") as file:
            for part in parts:
                file.write(part)
                file.flush()
                between()

    threading.Thread(target=write, daemon=True).start()
    with open(ours, "rb") as file:
        return [reading.read(each) for each in runs.from_pipe("pipe", file, 10**9, one_by_one) if each.size]


def test_a_png_is_decoded_before_its_end_has_come(small_strips, monkeypatch, rng):
    pixels = rng.integers(0, 256, (400, 300, 3), np.uint8)
    content, begun, waits, undo = encoded(pixels, "png"), threading.Event(), [], png._added_up
    monkeypatch.setattr(png, "_added_up", lambda *given: begun.set() or undo(*given))
    (image,) = piped(content[:200_000], content[200_000:], between=lambda: waits.append(begun.wait(20)))
    assert waits[0]
    assert_array_equal(image.pixels, pixels)


@pytest.mark.parametrize("one_by_one", [False, True])
def test_each_png_on_a_pipe_gets_its_own_pixels(small_strips, rng, one_by_one):
    frames = rng.integers(0, 256, (3, 200, 300, 3), np.uint8)
    images = piped(*(encoded(frame, "png") for frame in frames), one_by_one=one_by_one)
    assert_array_equal([frame.pixels() for image in images for frame in image.frames], frames)


def test_damage_on_a_pipe_is_reported(small_strips, rng):
    content = encoded(rng.integers(0, 256, (400, 300, 3), np.uint8), "png")
    flipped = content[:150_000] + struct.pack("B", content[150_000] ^ 1) + content[150_001:]
    for damaged in (content[:150_000], content[:-14], flipped):
        with pytest.raises(imgconv.ImgconvError, match="cut short or damaged"):
            piped(damaged)[0].frames[0].pixels()
