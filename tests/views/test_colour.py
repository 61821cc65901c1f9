"""The rule for colour, as the views apply it."""

import re

import numpy as np
import pytest
from harness import SAMPLES, by_pillow, on_terminal
from numpy.testing import assert_array_equal

import imgconv
from imgconv.image import Image
from imgconv.views import painting
from imgconv.views.colour import Scale, tiles_of
from imgconv.views.grid import Grid


def luminance(colour):
    parts = np.array(colour) / 255
    return np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ (0.2126, 0.7152, 0.0722)


def shown(image):
    frame = image.frames[0]
    tiles = tiles_of([frame])
    return tiles, painting.pictures(painting.painted(frame, tiles))


@pytest.mark.parametrize("scale", [Scale(-100, 100), Scale(0, 100, picture=True)])
def test_every_cell_meets_the_wcag_contrast_of_text_and_a_window_changes_no_colour(scale):
    values = np.linspace(-100, 100, 401)[None]
    (plain,), (lit,) = (Grid("", values, scale, lit=np.full(values.shape, lit)).cells() for lit in (False, True))
    assert [cell[:3] for cell in plain] == [cell[:3] for cell in lit]
    for cell in plain:
        dark, light = sorted(map(luminance, (cell.ink, cell.paper)))
        assert (light + 0.05) / (dark + 0.05) >= 4.4


@pytest.mark.parametrize("sign", [1, -1])
def test_larger_is_brighter_and_the_sign_is_the_hue(sign):
    colours = Scale(-1, 1).colours(sign * np.linspace(0.05, 1, 20)).astype(int)
    assert (np.diff([luminance(colour) for colour in colours]) > 0).all()
    assert (sign * (colours[:, 0] - colours[:, 2]) > 0).all()


@pytest.mark.parametrize(
    "steps", ["apply sharpen", "apply emboss | pool", "apply highpass:2 --offset 50%", "scale 0.5"]
)
def test_a_picture_looks_like_its_file(cli, photo, steps):
    cli("run", steps, photo, "-o", "file.png")
    _, (rgb,) = shown(imgconv.run(photo, steps))
    assert np.abs(rgb.astype(int) - by_pillow("file.png")).max() <= ("highpass" in steps)


def test_zero_is_black_in_every_layer_of_a_network():
    image, zeros = imgconv.load(SAMPLES / "digits/7.png"), 0
    weights = SAMPLES / "digits/network.safetensors"
    for step in ("relu", "scale 1/255", "apply sobel-x", f"apply '{weights}#conv1'", "relu", "pool"):
        image = imgconv.run(image, step)
        for index, rgb in enumerate(shown(image)[1]):
            zero = np.atleast_3d(image.pixels)[:, :, index] == 0
            zeros += zero.sum()
            assert not rgb[zero].any()
    assert zeros > 3000


def test_maps_share_a_range_that_neither_an_outlier_nor_one_loud_map_sets(rng):
    pixels = rng.normal(size=(100, 100, 1))
    pixels[5, 5] = 1e6
    kernels = [imgconv.Kernel([gain, -gain]) for gain in (1, 2, 1000)]
    tiles, pictures = shown(imgconv.apply(Image.of(pixels), kernels))
    assert len({tile.scale for tile in tiles}) == 1
    assert 6 < tiles[0].scale.high < 10 and tiles[0].scale.labels[1].endswith("+")
    assert pictures[0].mean() > 25


def test_a_large_frame_is_sampled_all_over():
    pixels = np.zeros((3000, 3000), np.float32)
    pixels[2000:, 2000:] = -7
    assert tiles_of(Image.of(pixels).frames)[0].scale == Scale(-7, 7)


def test_a_star_between_the_samples_still_sets_the_range():
    sky = np.zeros((2000, 2000), np.uint16)
    sky[150, 170] = 60000
    assert tiles_of(Image.of(sky + 300).frames)[0].scale == Scale(0, 65535, picture=True)
    assert tiles_of(Image.of(sky.astype(np.float32)).frames)[0].scale == Scale(0, 60000, picture=True)
    assert tiles_of([imgconv.apply(Image.of(sky), "-1 1").frames[0].computed()])[0].scale == Scale(-60000, 60000)


def test_of_several_channels_the_strongest_shows():
    _, (rgb,) = shown(imgconv.apply(Image.of(np.array([[[0, 9, 0], [4, 0, 4], [9, 0, 4]]], np.uint8)), "-1 1"))
    assert_array_equal(rgb[0], Scale(-9, 9).colours(np.array([-9.0, 5, 0])))


def test_a_preview_of_features_has_a_key(here, photo):
    text = on_terminal("apply", "sobel-x", stdin=(here / photo).read_bytes())
    assert re.search(r"(?m)^-\d+ +\d+\+$", text)
