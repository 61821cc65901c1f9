"""`ink`, and the digit network on digits as people make them."""

import importlib.util

import numpy as np
import pytest
import tifffile
from drawings import drawn, paper, photographed
from harness import SAMPLES, by_pillow
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage

import imgconv

NETWORK = SAMPLES / "digits/network.steps"


def inked(picture, size=28):
    return np.asarray(imgconv.run(picture, f"ink {size}"), float)


def guess(picture):
    picture.save("drawn.tif")
    return int(imgconv.run("drawn.tif", NETWORK).pixels.argmax())


@pytest.mark.parametrize("size", [28, 56])
@pytest.mark.parametrize("digit", [1, 4, 7, 8])
def test_the_mark_is_white_on_black_at_its_share_of_the_size_and_centred_by_mass(digit, size):
    result = inked(drawn(digit, (500, 300), (370, 20), 110, pen=12), size)
    (found,) = ndimage.find_objects((result > 25).astype(int))
    assert result.shape == (size, size) and (result.min(), result.max()) == (0, 255)
    assert max(side.stop - side.start for side in found) == size * 20 // 28
    assert_allclose(ndimage.center_of_mass(result), size / 2, atol=0.55)


@pytest.mark.parametrize(
    "style",
    [
        {"ink": "white", "paper": "black"},
        {"ink": "yellow"},
        {"ink": (255, 0, 0), "paper": (0, 255, 0)},
        {"ink": (200, 30, 30), "paper": (30, 120, 30)},
        {"ink": (150, 150, 150), "paper": (190, 190, 190)},
        {"mode": "RGBA", "paper": (0, 0, 0, 0)},
        {"mode": "RGBA", "ink": "white", "paper": (255, 255, 255, 0)},
        {"mode": "CMYK", "ink": (0, 0, 0, 255), "paper": (0, 0, 0, 0)},
        {"mode": "I;16", "ink": 3000, "paper": 200},
        {"mode": "F", "ink": -0.002, "paper": 0.001},
        {"size": (3000, 2000), "place": (2700, 90)},
    ],
    ids=str,
)
def test_colour_depth_and_place_make_no_difference(here, style):
    drawn(5, **style).save("drawn.tif")
    assert np.corrcoef(imgconv.run("drawn.tif", "ink 28").pixels.ravel(), inked(drawn(5)).ravel())[0, 1] > 0.9


def test_paper_on_transparency_and_specks_are_no_mark():
    picture = Image.new("RGBA", (500, 400))
    picture.paste(drawn(2), (100, 60))
    picture.paste("black", (360, 70, 363, 73))
    assert np.corrcoef(inked(picture).ravel(), inked(drawn(2)).ravel())[0, 1] > 0.9


@pytest.mark.parametrize("side", [10, 60, 90])
def test_a_solid_square_is_a_mark(side):
    pixels = np.full((100, 100), 255, np.uint8)
    pixels[5 : 5 + side, 5 : 5 + side] = 0
    assert (inked(pixels) > 127).sum() == 400


def test_a_blank_picture_stays_blank(rng):
    noisy = [(paper(rng, side, side) + rng.normal(0, 8, (side, side))).astype(np.uint8) for side in (28, 200, 1500)]
    flat = [np.full(shape, level, np.uint8) for level in (0, 255) for shape in ((1, 1), (1, 50), (2, 2), (40, 30, 3))]
    others = [paper(rng, 300, 400).astype(np.uint8), np.full((30, 30), np.nan), Image.new("RGBA", (50, 50))]
    for picture in (*noisy, *flat, *others):
        assert not inked(picture).any()


@pytest.mark.parametrize("pen", [1, 8, 30])
def test_the_network_reads_mouse_drawings(here, pen):
    assert [guess(drawn(digit, pen=pen)) for digit in range(10)] == list(range(10))


def test_a_phones_photo_just_works(cli, rng):
    ink = np.asarray(drawn(7, (3000, 4000), (900, 1500), 800, pen=14, mode="L")) / 255
    shadow = np.where(np.arange(3000) > 2200, 0.7, 1)
    levels = paper(rng, 4000, 3000) * shadow * (0.3 + 0.7 * ink) + rng.normal(0, 5, ink.shape)
    Image.fromarray(levels.clip(0, 255).astype(np.uint8)).convert("RGB").save("phone.jpg")
    Image.fromarray(255 - by_pillow(SAMPLES / "digits/7.png")).save("black.png")
    lines = cli("run", f"@{NETWORK}", "phone.jpg", "black.png").text.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["7", "7"]


def test_the_network_reads_digits_that_it_has_not_seen_on_paper_too(rng):
    pytest.importorskip("mlxtend")
    spec = importlib.util.spec_from_file_location("train", SAMPLES / "digits/train.py")
    spec.loader.exec_module(train := importlib.util.module_from_spec(spec))
    _, _, pixels, labels = train.digits()
    assert len(labels) == 1000
    assert (imgconv.run(pixels, NETWORK, frames=True).reshape(1000, 10).argmax(axis=1) == labels).mean() >= 0.98
    guesses = [imgconv.run(photographed(rng, digit), NETWORK).argmax() for digit in pixels[::2]]
    assert (guesses == labels[::2]).mean() >= 0.95


def test_the_mark_has_no_place_on_the_map(cli):
    tifffile.imwrite("in.tif", np.asarray(drawn(3, mode="L")), extratags=[(33550, "d", 3, (30, 30, 0), True)])
    assert "place on the map" in cli("run", "ink 28", "in.tif", "-o", "out.tif").errors
    assert 33550 not in tifffile.TiffFile("out.tif").pages[0].tags
