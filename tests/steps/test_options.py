"""The options of apply, and the small steps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, special

import imgconv

STEP = np.array([[0, 0, 0, 255, 255, 255]], np.uint8)


def test_a_mean_in_stored_values_and_in_linear_light():
    assert imgconv.apply(STEP, "1/3 1/3 1/3", dtype=np.uint8)[0, 2:4].tolist() == [85, 170]
    assert imgconv.apply(STEP, "1/3 1/3 1/3", dtype=np.uint8, linear=True)[0, 2:4].tolist() == [156, 213]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_linear_light_returns_every_level(dtype):
    levels = np.arange(np.iinfo(dtype).max + 1, dtype=dtype)
    assert_array_equal(imgconv.apply(levels, "identity", linear=True, dtype=dtype), levels)


@pytest.mark.parametrize(
    ("kernel", "dtype", "expected"),
    [
        ("1 2 1", "uint8", 40),
        ("0.1 0.2 -0.3", "uint8", 127.5),
        ("-1 -1", "uint8", 215),
        ("1 -1", "uint16", 32767.5),
        ("1 -1", float, 0.5),
    ],
)
def test_normalize_follows_gimp(kernel, dtype, expected):
    assert imgconv.apply(np.full((1, 1), 40, dtype), kernel, normalize=True).item() == expected


def test_decimal_weights_leave_no_crumbs():
    assert imgconv.apply([[7.0, 7, 7]], "0.1 0.2 -0.3").tolist() == [[0, 0, 0]]


def test_ignoring_nan_rescales_and_makes_no_edge():
    assert imgconv.apply([3, np.nan, 9], "1 1 1", padding="valid", nan="ignore").tolist() == [18]
    assert imgconv.apply([5, 5, np.nan, 5, 5], "-1 0 1", nan="ignore").tolist() == [0] * 5
    assert np.isnan(imgconv.apply([1, np.nan, np.nan, np.nan, 1], "1 1 1", nan="ignore")).tolist() == [0, 0, 1, 0, 0]


def test_other_channels_pass_through_at_the_anchor(rng):
    image = rng.integers(0, 256, (9, 9, 3), np.uint8)
    result = imgconv.apply(image, "emboss", channels="rb", stride=2, padding="valid")
    assert_array_equal(result[:, :, 1], image[1:-1:2, 1:-1:2, 1])
    assert_array_equal(result[:, :, ::2], imgconv.apply(image, "emboss", stride=2, padding="valid")[:, :, ::2])


def test_sobel_is_the_magnitude_of_scipys_gradients(rng):
    image = rng.normal(size=(20, 20))
    across, down = (ndimage.sobel(image, axis, mode="nearest") for axis in (1, 0))
    assert_allclose(imgconv.apply(image, "Sobel"), np.hypot(across, down))
    assert_allclose(imgconv.apply(image, "sobel_x,SOBEL-Y", combine="max"), np.maximum(across, down), atol=1e-12)
    assert_allclose(imgconv.apply(image, "sobel-x,sobel-y", combine="sum", offset=3), across + down + 3, atol=1e-12)


def test_kernels_of_unlike_sizes_line_up(rng):
    image, names = rng.integers(0, 256, (30, 30, 3), np.uint8), ["emboss", "gaussian:2", "box:4"]
    assert_allclose(imgconv.apply(image, ",".join(names)), np.dstack([imgconv.apply(image, name) for name in names]))


def test_small_steps(rng):
    values = rng.normal(0, 3, (5, 6, 3))
    expected = {
        "relu": values.clip(0),
        "abs": abs(values),
        "tanh": np.tanh(values),
        "sigmoid": special.expit(values),
        "scale -2 1/4": values * -2 + 0.25,
        "gray": values @ [0.299, 0.587, 0.114],
        "softmax": special.softmax(values, axis=2),
    }
    for step, result in expected.items():
        assert_allclose(imgconv.run(values, step), result)
    assert_allclose(imgconv.run(values[:, :, 0], "softmax"), special.softmax(values[:, :, 0]))
    assert imgconv.run(np.array([-32768], np.int16), "abs").tolist() == [32768]
