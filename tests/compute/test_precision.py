"""The errors that the manual states hold for sparse data, long chains and the ends of a type's range."""

import math
import tracemalloc

import numpy as np
import pytest
import reference
import tifffile
from harness import by_pillow
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import imgconv
from imgconv.compute import correlate
from imgconv.compute.methods.fourier import Fourier
from imgconv.language import catalog

METHODS = pytest.mark.parametrize("method", correlate.METHODS, ids=lambda method: method.__name__)
STATED_ERROR = {"float32": 1e-5, "float64": 1e-9}
KERNELS = [
    *("disk:9", "disk:21", "box:7", "gaussian:2", "unsharp:2", "dog:1:2", "log:1.5", "gabor:2:angle=30", "random:11"),
    *("motion:13:angle=30", "sobel-x", "1 0; 0 1e-9", "1 1e-20 0; 1e-20 0 0", "disk:7,emboss", "gaussian:1,dog:1:2"),
]


def weights_of(kernel):
    return kernel.weights / kernel.divisor


def products(image, weights):
    """Return every product of every window, in float64."""
    rims = [((side - 1) // 2, side // 2) for side in weights.shape]
    return sliding_window_view(np.pad(image.astype(float), rims, "edge"), weights.shape) * weights


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_small_value_far_from_a_huge_one(dtype):
    image = np.zeros((200, 200), dtype)
    image[50, 50], image[100, 100] = 1e30, 100000.5
    result = imgconv.apply(image, "disk:31")
    assert result[100, 100] == pytest.approx(133.512, abs=1e-3)
    assert np.count_nonzero(result) == 2 * 749


@METHODS
@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    name=st.sampled_from(KERNELS),
    dtype=st.sampled_from(["float32", "float64", "int64", "uint16"]),
    density=st.sampled_from([0.0005, 0.003, 0.05, 1]),
    spread=st.sampled_from([0.01, 0.1, 1]),
    ground=st.sampled_from([0, 0, 1e-3, 1]),
    signed=st.booleans(),
    whole=st.booleans(),
    stride=st.integers(1, 2),
)
def test_sparse_data_of_any_range_stays_within_the_stated_error(
    engine, method, seed, name, dtype, density, spread, ground, signed, whole, stride
):
    rng, shape = np.random.default_rng(seed), (61, 70)
    low, high = {"float32": (-15, 37), "float64": (-250, 306), "int64": (0, 18), "uint16": (0, 4.8)}[dtype]
    sizes = 10 ** rng.uniform(low * spread, high * spread, shape)
    if signed and dtype != "uint16":
        sizes *= rng.choice([-1, 1], shape)
    image = np.where(rng.random(shape) < density, sizes, ground * rng.random(shape))
    image = (np.rint(image) if whole else image).astype(dtype)
    engine(method)
    result = np.atleast_3d(imgconv.apply(image, name, stride=stride))
    for index, kernel in enumerate(catalog.find(name).kernels):
        terms = products(image, weights_of(kernel))[::stride, ::stride]
        allowed = np.abs(terms).sum(axis=(2, 3)) * STATED_ERROR[result.dtype.name] + np.finfo(result.dtype).tiny
        assert (np.abs(result[:, :, index] - terms.sum(axis=(2, 3))) <= allowed).all()


def test_a_layer_of_filters_is_as_careful(engine, rng):
    image, weights = rng.normal(size=(40, 40, 2)), rng.normal(size=(3, 2, 5, 5))
    image[3, 3, 1], image[20:30, 20:30] = 1e25, 1e-12
    engine(Fourier)
    result = imgconv.apply(image, weights, dilation=2, border="extend")
    for index, kernel in enumerate(weights):
        parts = [reference.correlate(image[:, :, [c]], kernel[c], dilation=(2, 2)) for c in range(2)]
        assert_allclose(result[:, :, index], sum(parts)[:, :, 0], rtol=1e-7)


@METHODS
def test_whole_sums_stay_exact_beside_one_that_cannot_be(engine, rng, method):
    image, weights = rng.integers(0, 2**40, (60, 60)).astype(float), rng.integers(-9, 10, (9, 9))
    expected = ndimage.correlate(image, weights, mode="nearest")
    image[0, 0] = 1e30
    engine(method)
    assert_array_equal(imgconv.apply(image, weights)[5:], expected[5:])


def blurred(image):
    return ndimage.gaussian_filter(image.astype(float), 2, mode="nearest", truncate=3)


def stretched(values, top):
    return (values - values.min()) * (top / np.ptp(values))


def test_a_later_step_does_not_magnify_float32s_error(here, rng):
    image = rng.integers(60000, 60003, (64, 64), np.uint16)
    steps = "apply gaussian:2 | scale 1 -60001 | tanh | scale 30000 30000"
    expected = np.tanh(blurred(image) - 60001) * 30000 + 30000
    assert_allclose(imgconv.run(image, steps, dtype=np.uint16), expected, rtol=0, atol=0.501)
    assert_allclose(imgconv.run(image, steps), expected, rtol=1e-6)
    result = imgconv.run(imgconv.Image.of(image), steps)
    imgconv.save(result, "clipped.png", range="clip")
    imgconv.save(result, "stretched.png")
    imgconv.save(result, "floats.tif")
    assert_allclose(by_pillow("clipped.png"), expected, rtol=0, atol=0.501)
    assert_allclose(by_pillow("stretched.png"), stretched(expected, 65535), rtol=0, atol=0.501)
    assert_allclose(tifffile.imread("floats.tif"), expected, rtol=1e-6)


@pytest.mark.parametrize(("kernels", "name"), [("gaussian:2", "out.png"), ("gaussian:2,blur", "out-gaussian-2.png")])
def test_a_stretch_does_not_magnify_float32s_error(cli, rng, kernels, name):
    image = rng.uniform(1000, 1001, (64, 64)).astype(np.float32)
    np.save("in.npy", image)
    cli("apply", kernels, "in.npy", "--depth", "16", "--split", "-o", "out.png")
    assert_allclose(by_pillow(name), stretched(blurred(image), 65535), rtol=0, atol=0.501)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize(
    "later", ["scale 2000 -199872", "apply '2000' --offset -199872", "scale 1 -100 | scale 2e3 128"]
)
def test_any_magnifying_step_keeps_a_picture_within_a_level(rng, dtype, later):
    image = rng.integers(99, 102, (64, 64)).astype(dtype)
    expected = (blurred(image) * 2000 - 199872).clip(0, 65535)
    assert_allclose(imgconv.run(image, f"apply gaussian:2 | {later}", dtype=np.uint16), expected, rtol=0, atol=1)


@METHODS
@pytest.mark.parametrize(("dtype", "level"), [("float32", 1e38), ("float32", 3e38), ("float64", 1.7e308)])
@pytest.mark.parametrize("name", ["blur", "sharpen", "box:15", "disk:21", "unsharp:1", "blur,sharpen"])
def test_a_flat_image_near_the_largest_float_stays_flat(engine, method, dtype, level, name):
    engine(method)
    result = imgconv.apply(np.full((40, 40), level, dtype), name)
    assert result.dtype == dtype
    assert_allclose(result, level, rtol=1e-5)


@pytest.mark.parametrize(("dtype", "level"), [("float32", 3e38), ("float64", 1.7e308)])
@pytest.mark.parametrize(
    "steps",
    [
        *("pool -m mean", "pool -m mean --size global", "pool -m mean --nan ignore", "pool -m median", "gray"),
        *("apply blur --nan ignore", "apply blur --channels r", "apply blur,sharpen --combine max"),
    ],
)
@pytest.mark.parametrize("alpha", [False, True])
def test_no_other_step_overflows_on_the_way(dtype, level, steps, alpha):
    pixels = np.full((700, 600, 3 + alpha), level, dtype)
    pixels[:, :, 3:] = 0.5
    if "ignore" in steps:
        pixels[5, 5, 0] = np.nan
    result = np.atleast_3d(imgconv.run(imgconv.Image.of(pixels, alpha=alpha), steps))
    assert_allclose(result[:, :, : -1 if alpha else None], level, rtol=1e-5)


@pytest.mark.parametrize(("dtype", "size"), [("f4", 1e20), ("f4", 1e-30), ("f8", 1e200), ("f8", 1e-200)])
def test_a_magnitude_neither_overflows_nor_vanishes(dtype, size):
    step = np.array([[0, 0, size, size]] * 3, dtype)
    assert_allclose(imgconv.apply(step, "sobel")[1], [0, 4 * size, 4 * size, 0], rtol=1e-6)


def test_steps_may_leave_float32s_range_and_come_back():
    image = np.array([[3e30, 1e-30]], np.float32)
    for steps in ("scale 1e20 | scale 1e-20", "apply '1e40 / 1e40'", "apply 1e-50 | apply 1e50"):
        assert_allclose(imgconv.run(image, steps), image, rtol=1e-6)


def test_a_tiny_value_survives_beside_an_overflow():
    assert imgconv.pool(np.array([3e38, 3e38, 1e-37, 1e-37], np.float32), mode="mean") == pytest.approx([3e38, 1e-37])


def test_the_largest_weights():
    assert imgconv.apply(np.array([0, 1, 2], np.uint8), [[1e308]]).tolist() == [0, 1e308, math.inf]
    assert imgconv.apply(np.array([0, 1, 200], np.uint8), [[1e308]], dtype="u1").tolist() == [0, 255, 255]
    assert imgconv.apply(np.array([0, 1, 200], np.uint8), "1e308 / 1e308").tolist() == pytest.approx([0, 1, 200])
    with pytest.raises(imgconv.ImgconvError, match="Scale the kernel down"):
        imgconv.apply([1], np.full((3, 3), 1e308))


@pytest.mark.parametrize("mode", ["max", "mean", "sum", "min", "median"])
@pytest.mark.parametrize(("size", "stride", "padding"), [(100_000, 50_000, 50_000), (100_000, 9_997, 99_990)])
def test_a_window_that_is_mostly_padding_takes_no_memory(rng, mode, size, stride, padding):
    image = rng.integers(0, 256, (64, 64, 1), np.uint8)
    tracemalloc.start()
    result = imgconv.pool(image, size=size, stride=stride, padding=padding, mode=mode)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert_allclose(result, reference.pool(image, (size, size), (stride, stride), mode, padding), rtol=1e-14)
