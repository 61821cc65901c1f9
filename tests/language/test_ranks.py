"""Rank filters, named padding for pooling and `highpass`, against SciPy."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import imgconv

RANKS = {"median": np.nanmedian, "erode": np.nanmin, "dilate": np.nanmax}


def of_real_pixels(pixels, function, width, height):
    origin = [side % 2 - 1 for side in (height, width)]
    return ndimage.generic_filter(
        pixels.astype(float), function, (height, width), mode="constant", cval=np.nan, origin=origin
    )


@pytest.mark.parametrize("name", RANKS)
@pytest.mark.parametrize(("width", "height"), [(3, 3), (5, 5), (4, 2), (1, 7), (40, 40)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_rank_filters(rng, name, width, height, dtype):
    pixels = rng.integers(0, 256, (11, 14)).astype(dtype)
    result = imgconv.apply(pixels, f"{name.title()}:{width}x{height}")
    assert_array_equal(result, of_real_pixels(pixels, RANKS[name], width, height))


@pytest.mark.parametrize("padding", ["same", "valid", "full", "tf"])
@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("stride", [1, 2, 3])
def test_a_named_padding_places_windows_as_it_does_for_apply(rng, padding, size, stride):
    pixels, options = rng.integers(0, 99, (8, 11)), {"padding": padding, "stride": stride}
    sums = imgconv.apply(pixels, np.ones((size, size)), border="zero", **options)
    assert_array_equal(imgconv.pool(pixels, size=size, mode="sum", **options), sums)


def test_channels_pick_colours_and_the_pages_of_a_stack(cli, rng):
    pixels = rng.integers(0, 256, (9, 9, 3), np.uint8)
    expected = np.dstack([pixels[:, :, 0], ndimage.minimum_filter(pixels[:, :, 1], 3), pixels[:, :, 2]])
    assert_array_equal(imgconv.apply(pixels, "erode:3", channels="g"), expected)
    tifffile.imwrite("in.tif", pixels.transpose(2, 0, 1), imagej=True, metadata={"axes": "CYX"})
    cli("apply", "erode:3", "in.tif", "--channels", "1", "-o", "out.tif")
    assert_array_equal(tifffile.imread("out.tif").transpose(1, 2, 0), expected)


def test_highpass(rng):
    pixels = rng.random((30, 40))
    expected = pixels - ndimage.gaussian_filter(pixels, 2, mode="nearest", radius=6)
    assert_allclose(imgconv.apply(pixels, "highpass:2"), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("apply median photo.jpg", "median:3"),
        ("apply median:0 photo.jpg", "1 or more"),
        ("apply median:3 photo.jpg --normalize", "Leave out --normalize"),
        ("apply median:3,blur photo.jpg", "on its own"),
        ("kernels erode:3", "min pooling"),
        ("run median:3 photo.jpg", "apply median:3"),
        ("apply blur:5 photo.jpg", "box:5 or gaussian:5"),
        ("apply edge photo.jpg", "edge-detect"),
        ("apply blur photo.jpg --sigma 2", "gaussian:N"),
        ("apply gaussian photo.jpg --sigma=2", "gaussian:N"),
        ("fit 100 photo.jpg", "imgconv run 'fit SIZE'"),
        ("run relu photo.jpg --region 2x2", "inside the quotes"),
    ],
)
def test_a_near_miss_gets_the_right_words(cli, photo, words, hint):
    assert hint in cli(*words.split(), status=2).errors


def test_a_users_own_kernel_keeps_its_name(cli, here, monkeypatch):
    (here / "erode.txt").write_text("3\n")
    monkeypatch.setenv("IMGCONV_KERNELS", str(here))
    assert cli("apply", "erode", stdin="1 2").text.split() == ["3", "6"]
