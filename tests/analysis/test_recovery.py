import tracemalloc

import numpy as np
import pytest
from harness import SAMPLES, by_pillow
from numpy.testing import assert_allclose
from scipy import ndimage

import imgconv
from imgconv.compute.threads import Threads, using

EMBOSS = np.array([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])
PHOTO = by_pillow(SAMPLES / "photo.jpg")


def filtered(weights, offset=0):
    return np.rint(ndimage.correlate(PHOTO.astype(float), weights[:, :, None]) + offset).clip(0, 255).astype(np.uint8)


def test_recovers_emboss_from_a_clipped_pair():
    fit = imgconv.learn(PHOTO, filtered(EMBOSS))
    assert_allclose(fit.weights, EMBOSS, atol=0.02)
    assert fit.left_out > 10_000
    assert fit.explains


def test_recovers_fractions_and_an_offset_through_rounding(rng):
    weights = rng.normal(0, 0.2, (3, 5))
    fit = imgconv.learn(PHOTO, filtered(weights, 100), size=(5, 3))
    assert_allclose(fit.weights, weights, atol=0.005)
    assert (fit.offset, fit.error) == pytest.approx((100, 12**-0.5), abs=0.05)


def test_takes_a_valid_result_and_floats_with_gaps(rng):
    image = rng.normal(1e4, 1, (30, 30))
    image[5, 5] = np.nan
    fit = imgconv.learn(image, imgconv.apply(image, EMBOSS, padding="valid"))
    assert_allclose(fit.weights, EMBOSS, atol=1e-6)
    assert fit.error == 0


@pytest.mark.parametrize("image", [np.full((50, 50), 90, np.uint8), np.tile(np.arange(1, 51, dtype=np.uint8), (50, 1))])
def test_says_when_the_pair_does_not_determine_the_kernel(image):
    with pytest.raises(imgconv.ImgconvError, match="does not determine"):
        imgconv.learn(image, image)


def test_says_when_no_kernel_of_that_size_explains_the_pair():
    blurred = filtered(np.ones((9, 9)) / 81)
    assert not imgconv.learn(PHOTO, blurred).explains
    assert imgconv.learn(PHOTO, blurred, size=9).explains


def test_memory_does_not_grow_with_the_image(rng):
    image = rng.integers(1, 255, (2000, 3000), np.uint8)
    tracemalloc.start()
    with using(Threads(2)):
        imgconv.learn(image, image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12e6


@pytest.mark.parametrize(("before", "gain"), [(1e200, 1), (1e-200, 1), (1, 1e200)])
def test_very_large_and_very_small_numbers(rng, before, gain):
    image = rng.normal(size=(30, 30)) * before
    fit = imgconv.learn(image, ndimage.correlate(image, EMBOSS * float(gain)) + 5 * before * gain)
    assert_allclose(fit.weights / gain, EMBOSS, atol=1e-6)
    assert (fit.offset / before / gain, fit.explains) == (pytest.approx(5), True)
