"""JPEG XL beside libjxl's own programs, which are built apart from the library that we call."""

import io
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms

import imgconv
from imgconv.formats.pictures import libjxl

needs_programs = pytest.mark.skipif(not shutil.which("djxl"), reason="libjxl's programs are not installed")
WIDE_GAMUT = imagecodecs.cms_profile(
    "rgb", whitepoint=[0.3127, 0.329, 1], primaries=[0.7, 0.3, 1, 0.2, 0.7, 1, 0.1, 0.1, 1], gamma=1.8
)


def program(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


@needs_programs
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_depth_and_alpha_both_ways(here, rng, dtype, channels):
    pixels = rng.integers(1, np.iinfo(dtype).max, (9, 13, channels), dtype).squeeze()
    if channels == 4:
        pixels[:, :, 3] = np.iinfo(dtype).max // 255 * 51  # cjxl 0.7 keeps only 8 bits of alpha
    imgconv.save(pixels, "ours.jxl", lossless=True)
    program("djxl", "ours.jxl", "theirs.png")
    assert_array_equal(imagecodecs.png_decode(Path("theirs.png").read_bytes()), pixels)
    program("cjxl", "-d", "0", "theirs.png", "theirs.jxl")
    assert_array_equal(imgconv.load("theirs.jxl"), pixels, strict=True)


@needs_programs
def test_the_profile_both_ways(here):
    Image.new("RGB", (8, 8), (200, 30, 30)).save("in.png", icc_profile=WIDE_GAMUT)
    imgconv.save(imgconv.load("in.png"), "ours.jxl", lossless=True)
    program("djxl", "ours.jxl", "theirs.png")
    program("cjxl", "-d", "0", "in.png", "theirs.jxl")
    imgconv.save(imgconv.load("theirs.jxl"), "ours.png")

    def look(name):
        picture = Image.open(name)
        profile = ImageCms.ImageCmsProfile(io.BytesIO(picture.info["icc_profile"]))
        return ImageCms.profileToProfile(picture, profile, ImageCms.createProfile("sRGB")).getpixel((0, 0))

    assert look("in.png") != (200, 30, 30)
    assert look("theirs.png") == look("in.png") == pytest.approx(look("ours.png"), abs=1)


@needs_programs
def test_frames_and_their_timing_both_ways(here):
    first, second = (Image.new("RGB", (8, 8), (level,) * 3) for level in (100, 200))
    first.save("in.png", save_all=True, append_images=[second], duration=[120, 340], loop=3)
    imgconv.save(imgconv.load("in.png"), "ours.jxl", lossless=True)
    report = program("jxlinfo", "-v", "ours.jxl")
    assert re.findall(r"duration: ([\d.]+) ms", report) == ["120.0", "340.0"] and "num_loops: 3" in report
    program("cjxl", "-d", "0", "in.png", "theirs.jxl")
    image = imgconv.load("theirs.jxl")
    assert ([frame.milliseconds for frame in image.frames], image.pixels[:, 0, 0, 0].tolist()) == (
        [120, 340],
        [100, 200],
    )


@pytest.mark.parametrize(
    ("library", "message"),
    [
        (SimpleNamespace(), "does not expose libjxl"),
        (SimpleNamespace(JxlDecoderVersion=lambda: 8_002), "brings libjxl 0.8, and imgconv knows"),
        (SimpleNamespace(JxlDecoderVersion=lambda: 1_000_000), "brings libjxl 1.0, and imgconv knows"),
    ],
)
def test_a_library_that_does_not_fit_is_refused(here, monkeypatch, library, message):
    imgconv.save([[1, 2]], "a.jxl")
    monkeypatch.setattr(libjxl, "_open", lambda: library)
    libjxl._library.cache_clear()
    for call in (lambda: imgconv.load("a.jxl"), lambda: imgconv.save([[1, 2]], "b.jxl")):
        with pytest.raises(imgconv.ImgconvError, match=f"{message}.*djxl"):
            call()
