"""`fit`, against Pillow's Lanczos on floats."""

import numpy as np
import pytest
import tifffile
from harness import by_pillow
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import imgconv
from imgconv.compute import resampling
from imgconv.compute.methods import resampler
from imgconv.core.window import Scaling


def by_lanczos(pixels, width, height):
    planes = np.atleast_3d(pixels).astype(np.float32).transpose(2, 0, 1)
    resized = [np.asarray(Image.fromarray(plane).resize((width, height), Image.LANCZOS)) for plane in planes]
    return np.dstack(resized).reshape(height, width, *pixels.shape[2:])


def decoded(share):
    return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


def encoded(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize(
    ("shape", "step", "size"),
    [
        ((400, 600), "fit 100", (100, 67)),
        ((600, 400), "fit 100", (67, 100)),
        ((400, 600), "fit 500x50", (75, 50)),
        ((30, 20), "fit 1600", (20, 30)),
        ((3, 8), "fit 4", (4, 2)),
        ((2, 900), "fit 10", (10, 1)),
        ((900, 700), "fit 1", (1, 1)),
    ],
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32, np.float32, np.float64])
def test_it_shrinks_as_pillow_does(rng, shape, step, size, dtype):
    pixels = rng.integers(0, 256, shape).astype(dtype)
    assert_allclose(imgconv.run(pixels, step), by_lanczos(pixels, *size), atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "size", "scaled", "corner"),
    [((40, 60), "20", (30, 20), (5, 0)), ((10, 7), "21x12", (21, 30), (0, 9)), ((9, 12), "9", (12, 9), (1, 0))],
)
def test_crop_covers_the_size_and_cuts_the_centre(rng, shape, size, scaled, corner):
    pixels = rng.integers(0, 256, (*shape, 3), np.uint8)
    width, height = (int(side) for side in (size.split("x") * 2)[:2])
    expected = by_lanczos(pixels, *scaled)[corner[1] :, corner[0] :][:height, :width]
    assert_allclose(imgconv.run(pixels, f"fit {size} --crop"), expected, atol=1e-3)


@given(st.integers(1, 60), st.integers(1, 200))
def test_no_output_has_more_gain_than_the_bounds_assume(length, scaled):
    assert np.abs(resampler.weights(Scaling(length, scaled, scaled), 0, scaled)).sum(axis=1).max() <= resampler.GAIN


def test_tiles_and_chunks_leave_no_seam(rng, engine, monkeypatch):
    pixels = rng.integers(0, 256, (300, 500, 3), np.uint8)
    engine(tile_bytes=2000)
    monkeypatch.setattr(resampler, "_CHUNK_VALUES", 100)
    blurred = ndimage.uniform_filter(pixels.astype(float), (3, 3, 1), mode="nearest")
    expected = ndimage.uniform_filter(by_lanczos(blurred, 170, 102), (3, 3, 1), mode="nearest")
    assert_allclose(imgconv.run(pixels, "apply blur | fit 170 | apply blur"), expected, atol=1e-3)


@pytest.mark.parametrize("kept", [0, 2**23])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_colour_is_weighted_by_alpha(rng, here, monkeypatch, dtype, kept):
    monkeypatch.setattr(resampling, "_KEPT_VALUES", kept)
    top = np.iinfo(dtype).max
    pixels = rng.integers(top // 2, top, (40, 60, 4), dtype)
    pixels[:, :25, 3] = 0
    tifffile.imwrite("in.tif", pixels, photometric="rgb", extrasamples=["unassalpha"])
    imgconv.save(imgconv.run("in.tif", "fit 30"), "out.tif")
    alpha = by_lanczos(pixels[:, :, 3], 30, 20)
    shown = by_lanczos(pixels[:, :, :3] * pixels[:, :, 3:].astype(float), 30, 20)
    result, visible = tifffile.imread("out.tif"), alpha > top / 50
    assert_allclose(result[:, :, 3], alpha.clip(0, top), atol=0.6)
    assert_allclose(result[visible][:, :3], (shown[visible] / alpha[visible, None]).clip(0, top), atol=1)
    assert not result[:, :9].any()


def test_nan_reaches_only_the_outputs_that_weigh_it(rng):
    pixels = rng.random((60, 90), np.float32)
    pixels[30, 40] = np.nan
    expected = by_lanczos(pixels, 45, 30)
    assert np.isnan(expected).sum() == 36
    assert_allclose(imgconv.run(pixels, "fit 45"), expected, atol=1e-5)


def test_ignored_nan_leaves_a_flat_area_flat():
    pixels = np.full((40, 40), 7.0)
    pixels[5::3, 4::5] = pixels[20:, 20:] = np.nan
    result = imgconv.run(pixels, "fit 20 --nan ignore")
    assert_allclose(result[:12], 7)
    assert np.isnan(result[13:, 13:]).all()


def test_the_largest_floats_do_not_overflow_on_the_way():
    assert_allclose(imgconv.run(np.full((9, 9), 3.3e38, np.float32), "fit 20 --crop"), 3.3e38, rtol=1e-5)


def test_linear_light(rng):
    pixels = rng.integers(0, 256, (40, 60, 3), np.uint8)
    light = decoded(pixels / 255)
    assert_allclose(imgconv.run(pixels, "fit 15 --linear"), encoded(by_lanczos(light, 15, 10)) * 255, atol=1e-2)
    means = light.reshape(20, 2, 30, 2, 3).mean(axis=(1, 3))
    assert_allclose(imgconv.pool(pixels, mode="mean", linear=True), encoded(means) * 255, atol=1e-9)
    assert imgconv.pool(np.array([[0, 255]], np.uint8), mode="mean", linear=True, dtype=np.uint8) == 188
    assert_array_equal(imgconv.pool(pixels, linear=True), imgconv.pool(pixels))


def test_linear_light_leaves_alpha_straight():
    picture = Image.fromarray(np.array([[[255, 255], [90, 0]]], np.uint8))
    assert np.asarray(imgconv.pool(picture, mode="mean", linear=True)).tolist() == [[[255, 128]]]


def test_a_folder_for_the_web(cli, here, photo):
    (here / "photos").mkdir()
    Image.open(photo).save("photos/a.png", dpi=(300, 300))
    cli("run", "fit 200 | apply unsharp:0.8", "photos", "-d", "web")
    small = by_lanczos(by_pillow(photo), 200, 133)
    expected = 2 * small - ndimage.gaussian_filter(small, (0.8, 0.8, 0), mode="nearest", radius=(3, 3, 0))
    assert_allclose(by_pillow("web/a.png"), expected.clip(0, 255), atol=0.51)
    assert_allclose(Image.open("web/a.png").info["dpi"], (100, 99.75), atol=0.02)


def test_a_map_keeps_its_corners(cli, rng):
    rasterio = pytest.importorskip("rasterio")
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}
    with rasterio.open("in.tif", "w", width=90, height=60, count=1, dtype="float32", **place) as dataset:
        dataset.write(rng.random((60, 90), np.float32), 1)
    cli("run", "fit 40", "in.tif", "-o", "whole.tif")
    cli("run", "fit 40 --crop", "in.tif", "-o", "centre.tif")
    with rasterio.open("whole.tif") as whole, rasterio.open("centre.tif") as centre:
        assert_allclose(whole.bounds, (5e5, 4e6 - 1800, 5e5 + 2700, 4e6))
        assert_allclose(centre.bounds, (5e5 + 450, 4e6 - 1800, 5e5 + 2250, 4e6))


def test_fields_and_traces_count_from_its_picture(cli, photo):
    text = cli("explain", "apply box:9 | fit 60 | apply blur", photo, "--at", "5,5").text
    assert "the 3x3 pixels of step 2's picture from 4,4" in text
    assert "Step 1," not in text
