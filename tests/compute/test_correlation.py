import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

import imgconv
from imgconv.compute import correlate
from imgconv.compute.methods.separable import Separable
from imgconv.compute.methods.taps import Uniform
from imgconv.compute.threads import Threads, using
from imgconv.language import catalog

METHODS = pytest.mark.parametrize("method", correlate.METHODS[:-1], ids=lambda method: method.__name__)
BORDERS = {"extend": "nearest", "zero": "constant", "wrap": "wrap", "mirror": "reflect", "reflect": "mirror"}
DTYPES = ["uint8", "int8", "uint16", "int16", "int32", "uint32", "int64", "float32", "float64"]
pairs = st.tuples(st.integers(1, 3), st.integers(1, 3))


def noise(rng, shape, dtype):
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(max(limits.min, -(2**32)), min(limits.max, 2**32), shape, dtype, endpoint=True)


def suited(method, rng, shape, whole=True):
    """Make lopsided weights of a kind that the method can take."""
    draw = (lambda size: rng.integers(-9, 10, size)) if whole else (lambda size: rng.normal(size=size))
    if method is Separable:
        return np.outer(draw(shape[0]), draw(shape[1]))
    return np.full(shape, draw(1)[0]) if method is Uniform else draw(shape)


@METHODS
@settings(max_examples=120)
@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(1, 14), st.integers(1, 14), st.integers(1, 4)),
    size=st.tuples(st.integers(1, 6), st.integers(1, 6)),
    dtype=st.sampled_from(DTYPES),
    whole=st.booleans(),
    options=st.fixed_dictionaries(
        {
            "stride": pairs,
            "dilation": pairs,
            "padding": st.sampled_from(["same", "valid", "full", "tf", 1, 7]),
            "border": st.sampled_from(list(BORDERS)),
        }
    ),
    tile_bytes=st.sampled_from([1, 300, 2**20]),
    threads=st.integers(1, 3),
)
def test_every_method_agrees_with_plain_loops(
    engine, method, seed, shape, size, dtype, whole, options, tile_bytes, threads
):
    rng = np.random.default_rng(seed)
    image, weights = noise(rng, shape, dtype), suited(method, rng, size, whole)
    expected = reference.correlate(image, weights, **options)
    engine(method, tile_bytes)
    if expected is None:
        with pytest.raises(imgconv.ImgconvError, match="does not fit"):
            imgconv.apply(image, weights, **options)
        return
    with using(Threads(threads)):
        result = imgconv.apply(image, weights, **options)
    if whole and image.dtype.kind != "f":
        assert_array_equal(result, expected)
    else:
        scale = np.abs(image.astype(float)).max() * np.abs(weights).sum()
        assert_allclose(result, expected, rtol=0, atol=scale * (1e-6 if dtype == "float32" else 1e-13))


@METHODS
@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_pictures_agree_with_scipy(engine, rng, method, border, dtype):
    image = noise(rng, (301, 283, 3), dtype)
    engine(method, 2**16)
    for whole in (True, False):
        weights = suited(method, rng, (7, 9), whole) + 0.0
        divisor = np.abs(weights).sum() / 2 or 1
        sums = ndimage.correlate(image.astype(float), weights[:, :, None], mode=BORDERS[border])
        expected = np.rint(sums / divisor + 99).clip(0, np.iinfo(dtype).max)
        result = imgconv.apply(image, weights, divisor=divisor, offset=99, border=border, dtype=dtype)
        assert np.abs(result - expected).max() <= 1
        assert (result != expected).mean() < 0.01
        if whole:
            assert_array_equal(imgconv.apply(image, weights, border=border, dtype="int32"), sums)


@METHODS
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 3)])
@pytest.mark.parametrize("border", BORDERS)
def test_a_kernel_larger_than_the_image(engine, rng, method, shape, border):
    image, weights = noise(rng, shape, "uint8"), suited(method, rng, (9, 12))
    engine(method)
    assert_array_equal(imgconv.apply(image, weights, border=border), reference.correlate(image, weights, border=border))


@METHODS
@pytest.mark.parametrize("weight", [14, 15, 28, 29, 10_000, -15, 2**40])
def test_sums_never_overflow(engine, method, weight):
    engine(method)
    result = imgconv.apply(np.full((5, 5), 255, np.uint8), np.full((3, 3), weight))
    assert_array_equal(result, np.full((5, 5), 255 * 9 * weight))


@METHODS
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_one_nan_reaches_961_outputs(engine, rng, method, dtype):
    image = noise(rng, (120, 130), dtype)
    image[60, 70] = np.nan
    engine(method)
    spoiled = np.isnan(imgconv.apply(image, suited(method, rng, (31, 31), whole=False)))
    assert spoiled.sum() == spoiled[45:76, 55:86].sum() == 961


@METHODS
def test_infinities_and_zero_weights(engine, rng, method):
    image = noise(rng, (12, 12, 1), "float64")
    image[3, 3], image[3, 5], image[9, 2] = np.inf, -np.inf, np.nan
    weights = np.outer([1, 0, -2], [1, 0, 1])
    engine(method)
    assert_allclose(imgconv.apply(image, weights), reference.correlate(image, weights), atol=1e-9)


@METHODS
def test_a_huge_value_leaves_distant_results_alone(engine, rng, method):
    image = noise(rng, (80, 80), "float64")
    weights = suited(method, rng, (9, 9), whole=False)
    expected = ndimage.correlate(image, weights, mode="nearest")
    image[0, 0] = -3.4e38  # a common mark for missing data
    engine(method)
    assert_allclose(imgconv.apply(image, weights)[10:], expected[10:], atol=1e-9)


@METHODS
def test_whole_numbers_stored_as_floats_stay_whole(engine, rng, method):
    image, weights = rng.integers(0, 1000, (40, 40)).astype(float), suited(method, rng, (11, 11))
    engine(method)
    assert_array_equal(imgconv.apply(image, weights), ndimage.correlate(image, weights + 0.0, mode="nearest"))


@pytest.mark.parametrize("method", correlate.METHODS, ids=lambda method: method.__name__)
def test_banks_agree_with_their_kernels_one_by_one(engine, rng, method):
    image, plain, summed = (
        noise(rng, (30, 25, 3), "uint8"),
        rng.integers(-5, 6, (4, 3, 5)),
        rng.integers(-5, 6, (4, 3, 3, 2)),
    )
    engine(method, 4000)
    expected = np.dstack([reference.correlate(image, each, stride=(2, 1)) for each in plain])
    assert_array_equal(imgconv.apply(image, plain, stride=(2, 1)), expected)
    maps = [sum(reference.correlate(image[:, :, [c]], each[c], border="zero") for c in range(3)) for each in summed]
    assert_array_equal(imgconv.apply(image, summed), np.dstack(maps))


@pytest.mark.parametrize(
    "name", ["gaussian:2", "log:2", "dog:1:2", "unsharp:2", "gabor:3:angle=30", "disk:9", "motion:9:angle=20"]
)
def test_low_rank_kernels_lose_nothing_to_factoring(engine, rng, name):
    image, (kernel,) = noise(rng, (70, 60), "uint16"), catalog.find(name).kernels
    engine(Separable)
    expected = ndimage.correlate(image.astype(float), kernel.weights, mode="nearest") / kernel.divisor
    assert_allclose(imgconv.apply(image, name), expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("border", ["extend", "wrap", "reflect"])
def test_a_long_chain_equals_its_steps_in_turn(engine, rng, border):
    image = noise(rng, (90, 70, 2), "uint8")
    steps = [f"apply {name} --border {border}" for name in ("emboss", "gaussian:9", "blur")] + [
        "relu",
        "pool --size 3 -s 2",
    ]
    steps += ["apply '0 1 0; 1 4 1; 0 2 0 / 9'"] * 50
    expected = image
    for step in steps:
        expected = imgconv.run(expected, step)
    engine(tile_bytes=5000)
    assert_allclose(imgconv.run(image, steps), expected, rtol=1e-12)


def test_a_thousand_steps_run_and_one_more_is_refused():
    assert imgconv.run([[1.0, 2.0]], ["apply identity"] * 1000).tolist() == [[1, 2]]
    with pytest.raises(imgconv.ImgconvError, match="limit of 1000"):
        imgconv.run([[1.0]], ["relu"] * 1001)


@pytest.mark.parametrize("kernel", ["sharpen", "random:6", "random:12", "gaussian:7", "box:31", "disk:27", "dog:2:3"])
@pytest.mark.parametrize(("shape", "stride"), [((70, 5003, 3), 1), ((1900, 301, 2), 1), ((333, 2500, 1), 2)])
def test_frames_of_several_full_tiles_agree_with_scipy(rng, kernel, shape, stride):
    image, (found,) = rng.integers(0, 256, shape, np.uint8), catalog.find(kernel).kernels
    rims = [((side - 1) // 2, side // 2) for side in found.weights.shape]
    padded = np.pad(image.astype(float), [*rims, (0, 0)], "edge")
    expected = signal.correlate(padded, found.weights[:, :, None] / found.divisor, "valid", "fft")[::stride, ::stride]
    assert_allclose(imgconv.apply(image, kernel, stride=stride), expected, atol=1e-8)
    assert_allclose(imgconv.apply(image, kernel, stride=stride, dtype="u1"), expected.clip(0, 255), atol=0.51)


@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (2, 1), (1, 3)])
@pytest.mark.parametrize("corner", [0.25, 1e-9])
def test_a_separable_kernel_with_a_spike(rng, engine, stride, dilation, corner):
    engine(Separable)
    weights = -np.outer([corner**0.5, 0.7, 0.1], [corner**0.5, 0.9, 0.2])
    weights[1, 1] = 3.1
    spread = np.zeros((2 * dilation + 1,) * 2)
    spread[::dilation, ::dilation] = weights
    pixels = rng.integers(0, 256, (30, 40, 3), np.uint8)
    expected = ndimage.correlate(pixels.astype(float), spread[:, :, None], mode="nearest")[::stride, ::stride]
    options = {"stride": stride, "dilation": dilation}
    assert_allclose(imgconv.apply(pixels, weights, **options), expected, atol=1e-9)
    assert_allclose(imgconv.apply(pixels, weights, dtype=np.int16, **options), expected, atol=0.501)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16"])
@pytest.mark.parametrize("divisor", [2, 3, 9, 10, 16])
@pytest.mark.parametrize("weights", [np.ones((3, 3)), [[1, 2, 1], [2, 4, 2], [1, 2, 1]], [[-1, 0, 1]], [[128]]])
def test_whole_sums_are_divided_and_rounded_half_to_even(rng, dtype, divisor, weights):
    ends = np.iinfo(dtype).min, np.iinfo(dtype).max
    image = rng.integers(*ends, (40, 50), endpoint=True).astype(dtype)
    sums = ndimage.correlate(image.astype(float), np.array(weights, float), mode="nearest")
    assert_array_equal(imgconv.apply(image, weights, divisor=divisor, dtype=dtype), np.rint(sums / divisor).clip(*ends))
