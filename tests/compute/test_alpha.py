import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import imgconv
from imgconv.image import Image

STEPS = [
    *(
        f"apply {kernel}"
        for kernel in ("blur", "sharpen", "gaussian:3", "sobel", "blur,emboss", "random:21", "disk:25")
    ),
    "apply blur --border zero",
    "apply blur --padding full --stride 2",
    "apply sharpen --alpha weight",
    "apply blur --alpha keep",
    "apply blur --linear",
    "apply blur --channels r",
    "apply blur --channels ra",
    "apply blur,sharpen | relu | apply blur | pool",
    *(f"pool -m {mode} --size 3 -s 2 --padding 1" for mode in ("max", "mean", "sum", "min", "median")),
    "pool -m mean --size global",
    "scale 0.5 3 | abs | gray",
]


def through(pixels, steps, **options):
    result = imgconv.run(Image.of(np.asarray(pixels), alpha=True), steps, **options)
    return result.pixels.reshape(*result.layout.shape[:2], result.layout.map_count, -1)


@pytest.fixture
def rgba(rng):
    pixels = rng.integers(0, 256, (40, 50, 4), np.uint8)
    pixels[rng.random((40, 50)) < 0.4, 3] = 0
    pixels[:12, :12, 3] = 0
    return pixels


def test_a_blur_across_a_seam_keeps_the_visible_colour():
    seam = np.array([[(255, 0, 0, 255)] * 3 + [(0, 255, 0, 0)] * 3], np.uint8)
    assert through(seam, "apply blur", dtype=np.uint8)[0, 2:4, 0].tolist() == [[255, 0, 0, 170], [255, 0, 0, 85]]


def test_a_gradient_of_flat_gray_is_opaque_black():
    gray = np.full((3, 3, 4), (128, 128, 128, 255), np.uint8)
    assert (through(gray, "apply '-1 0 1'") == (0, 0, 0, 255)).all()


@pytest.mark.parametrize("steps", STEPS)
def test_hidden_colour_never_reaches_a_visible_pixel(rgba, steps):
    other = rgba.copy()
    other[rgba[:, :, 3] == 0, :3] ^= 0xAA
    first, second = through(rgba, steps), through(other, steps)
    visible = first[..., -1] > 1e-6
    assert visible.any()
    assert_allclose(first[visible], second[visible], atol=1e-6)


@pytest.mark.parametrize("steps", STEPS)
def test_an_opaque_image_gives_the_colours_that_it_gives_without_alpha(rgba, steps):
    rgba[:, :, 3] = 255
    result = through(rgba, steps)
    assert (result[..., -1] == 255).all()
    assert_allclose(
        result[..., :-1].ravel(),
        imgconv.run(rgba[:, :, :3], steps.replace("channels ra", "channels r")).ravel(),
        atol=1e-9,
    )


@pytest.mark.parametrize(
    "steps",
    [f"apply identity --alpha {mode}" for mode in ("auto", "weight", "keep", "plain")]
    + [f"pool --size 1 -m {mode}" for mode in ("max", "mean", "sum", "min", "median")],
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_identity_changes_nothing_visible(rgba, steps, dtype):
    pixels = rgba.astype(dtype) * dtype(np.iinfo(dtype).max // 255)
    result, visible = through(pixels, steps, dtype=dtype)[:, :, 0], rgba[:, :, 3] > 0
    assert_array_equal(result[visible], pixels[visible])
    assert_array_equal(result[:, :, 3], pixels[:, :, 3])


def test_alpha_takes_neither_divisor_nor_offset():
    pixels = np.array([[(100, 255), (200, 51)]], np.uint8)
    colour, alpha = through(pixels, "apply '1 1' --padding valid --divisor 4 --offset 10").ravel()
    assert (colour, alpha) == pytest.approx(((100 * 255 + 200 * 51) / 306 * 2 / 4 + 10, 153))


def test_each_of_several_kernels_gives_what_it_gives_alone(rgba):
    both = through(rgba, "apply blur,sharpen")
    assert_allclose(both[:, :, 0], through(rgba, "apply blur")[:, :, 0], atol=1e-9)
    assert_allclose(both[:, :, 1], through(rgba, "apply sharpen")[:, :, 0], atol=1e-9)


def test_plain_alpha_is_one_more_channel(rgba):
    assert_array_equal(through(rgba, "apply emboss --alpha plain")[:, :, 0], imgconv.apply(rgba, "emboss"))
