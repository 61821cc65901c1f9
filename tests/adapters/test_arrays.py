"""Arrays and masked arrays. Tensors are tested beside PyTorch, in steps/."""

import numpy as np
import pytest
from harness import by_pillow
from numpy.testing import assert_array_equal
from PIL import Image

import imgconv


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((6,), {}, (6,)),
        ((4, 6), {}, (4, 6)),
        ((4, 6, 1), {}, (4, 6, 1)),
        ((4, 6, 3), {"gray": True}, (4, 6)),
        ((2, 4, 6), {"frames": True, "stride": 2}, (2, 2, 3)),
        ((1, 4, 6, 5), {}, (1, 4, 6, 5)),
    ],
)
def test_an_array_keeps_its_axes(shape, options, expected):
    assert imgconv.apply(np.zeros(shape), "blur", **options).shape == expected


def test_true_is_one_whatever_its_byte(here):
    bits = np.asarray(Image.new("1", (2, 1), 1))
    assert bits.view(np.uint8).tolist() == [[255, 255]]
    np.save("bits.npy", bits)
    assert imgconv.apply(bits, "identity").tolist() == imgconv.load("bits.npy").pixels.tolist() == [[1, 1]]
    assert imgconv.apply([3, 4], bits, padding="valid").tolist() == [7]


@pytest.mark.parametrize("dtype", [float, np.float32, np.int16])
def test_masked_values_are_missing(dtype):
    heights = np.ma.masked_equal(np.array([[1, -9999, 3, 5, -9999, -9999], [1, 1, 3, 5, -9999, -9999]], dtype), -9999)
    assert imgconv.pool(heights, mode="mean", nan="ignore").tolist() == [[1, 4, None]]
    assert imgconv.pool(heights, mode="mean").tolist() == [[None, 4, None]]
    assert imgconv.pool(heights, mode="mean", nan="ignore", dtype="u1").tolist() == [[1, 4, None]]
    assert imgconv.pool(list(heights), mode="min", nan="ignore").tolist() == [[1, 3, None]]
    lowest = imgconv.pool(heights, mode="min", nan="ignore")
    assert (lowest.dtype, lowest.filled().tolist()) == (dtype, [[1, 3, -9999]])
    assert imgconv.apply(heights[0], "1 1", padding="valid").tolist() == [None, None, 8, None, None]
    assert heights.data[0, 1] == -9999


def test_masks_reach_files_kernels_and_fits(here, rng):
    pixels = np.ma.masked_equal(np.array([[9, 200]], np.uint8), 9)
    assert imgconv.apply(pixels, "1", offset="50%").tolist() == [[None, 327.5]]
    imgconv.save(pixels, "a.npy")
    imgconv.save(pixels, "a.png")
    assert_array_equal(np.load("a.npy"), [[np.nan, 200]])
    assert by_pillow("a.png").tolist() == [[0, 200]]
    assert imgconv.apply([1, 2], pixels, padding="valid").tolist() == [400]
    before = rng.normal(size=(20, 20))
    after = np.ma.masked_greater(np.where(before > 1, 9999, 2 * before), 9000)
    assert imgconv.learn(before, after, size=1).weights.tolist() == [[2]]
