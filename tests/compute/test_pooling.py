import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import imgconv
from imgconv.compute.methods import reducer
from imgconv.compute.methods.median import Comparing, Counting, Sorting

MODES = pytest.mark.parametrize("mode", ["max", "mean", "sum", "min", "median"])


@MODES
@settings(max_examples=150)
@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(1, 24), st.integers(1, 20), st.integers(1, 3)),
    size=st.tuples(st.integers(1, 11), st.integers(1, 11)),
    stride=st.tuples(st.integers(1, 5), st.integers(1, 12)),
    padding=st.integers(0, 3) | st.just(10),
    keep=st.booleans(),
    dtype=st.sampled_from(["uint8", "int16", "uint16", "int32", "float32", "float64"]),
    nan=st.sampled_from([None, "spread", "ignore"]),
    tile_bytes=st.sampled_from([1, 400, 2**20]),
)
def test_agrees_with_plain_loops(engine, mode, seed, shape, size, stride, padding, keep, dtype, nan, tile_bytes):
    rng = np.random.default_rng(seed)
    image = rng.integers(-40_000, 40_000, shape).astype(dtype)
    if nan and image.dtype.kind == "f":
        image[rng.random(shape) < 0.1] = np.nan
    padding = min(padding, min(size) - 1)
    expected = reference.pool(image, size, stride, mode, padding, keep, nan == "ignore")
    options = {"size": size, "stride": stride, "mode": mode, "padding": padding, "nan": nan}
    engine(tile_bytes=tile_bytes)
    if expected is None:
        with pytest.raises(imgconv.ImgconvError, match="no whole"):
            imgconv.pool(image, partial="drop", **options)
    else:
        result = imgconv.pool(image, partial="keep" if keep else "drop", **options)
        assert_allclose(result, expected, rtol=1e-6 if dtype == "float32" else 1e-14)


@pytest.mark.parametrize(("mode", "scipy"), [("max", ndimage.maximum_filter), ("median", ndimage.median_filter)])
@pytest.mark.parametrize("size", [3, 5, 9, 21])
def test_overlapping_windows_agree_with_scipy(rng, mode, scipy, size):
    image, rim = rng.integers(0, 256, (90, 110), np.uint8), size // 2
    assert_array_equal(imgconv.pool(image, size=size, stride=1, mode=mode), scipy(image, size)[rim:-rim, rim:-rim])


@MODES
@pytest.mark.parametrize("size", ["global", 10**9, (7, 60)])
def test_tall_windows_are_reduced_in_chunks(engine, monkeypatch, rng, mode, size):
    monkeypatch.setattr(reducer, "CHUNK_VALUES", 100)
    image = rng.integers(0, 65536, (100, 30, 3), np.uint16)
    engine(tile_bytes=1)
    window = size if isinstance(size, tuple) else (30, 100)
    assert_allclose(imgconv.pool(image, size=size, mode=mode), reference.pool(image, window, window, mode), rtol=1e-14)


def test_picking_keeps_the_type_and_sums_do_not_overflow():
    image = np.full((300, 300), 65535, np.uint16)
    assert imgconv.pool(image).dtype == np.uint16
    assert imgconv.pool(image, size="global", mode="sum").item() == 65535 * 90_000


@pytest.mark.parametrize(("size", "stride"), [((12, 12), (1, 1)), ((21, 16), (2, 1)), ((2, 260), (1, 1))])
@pytest.mark.parametrize("levels", [(0, 256), (254, 256), (255, 256)])
def test_large_medians_of_bytes_are_counted(rng, size, stride, levels):
    image = rng.integers(*levels, (size[1] + 9, 30, 2), np.uint8)
    expected = reference.pool(image, size, stride, "median", 1)
    assert_array_equal(imgconv.pool(image, size=size, stride=stride, mode="median", padding=1), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint16", "int32", "uint32"])
@pytest.mark.parametrize("size", [(15, 15), (2, 23), (127, 31), (255, 15), (300, 127)])
def test_running_sums_are_exact_at_the_ends_of_the_range(rng, dtype, size):
    ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    image = ends[rng.integers(0, 2, (170, 1))].repeat(320, axis=1)
    image[:, ::97] = ends[1]
    table = np.pad(image.astype(np.int64).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    x, y = size
    expected = table[y:, x:] - table[:-y, x:] - table[y:, :-x] + table[:-y, :-x]
    assert_array_equal(imgconv.pool(image, size=size, stride=1, mode="sum"), expected)
    assert_array_equal(imgconv.apply(image, np.ones((y, x)), padding="valid"), expected)
    if image.itemsize == 1:
        assert_array_equal(
            imgconv.pool(image, size=size, stride=1, mode="mean", dtype=dtype), np.rint(expected / x / y)
        )


@pytest.mark.parametrize("method", [Comparing, Counting, Sorting])
@pytest.mark.parametrize("stride", [(1, 1), (2, 1), (1, 2), (3, 4)])
@pytest.mark.parametrize("size", [(1, 1), (2, 2), (3, 3), (5, 5), (4, 3), (1, 6), (7, 1), (6, 9)])
def test_each_method_gives_the_same_medians(monkeypatch, rng, method, stride, size):
    monkeypatch.setattr(reducer, "cheapest", method)
    image = rng.integers(0, 256, (23, 19, 2), np.uint8)
    padding = min(1, min(size) - 1)
    result = imgconv.pool(image, size=size, stride=stride, mode="median", padding=padding)
    assert_array_equal(result, reference.pool(image, size, stride, "median", padding))


@pytest.mark.parametrize("side", [3, 4])
def test_the_comparisons_find_the_median_of_every_window_of_zeros_and_ones(monkeypatch, side):
    """Comparisons that order all lists of zeros and ones order any list."""
    monkeypatch.setattr(reducer, "cheapest", Comparing)
    windows = (np.arange(2 ** (side * side))[:, None] >> np.arange(side * side) & 1).astype(np.uint8)
    row = windows.reshape(-1, side, side).transpose(1, 0, 2).reshape(side, -1)
    for above in (0, 1):  # the even and the odd rows of outputs have steps of their own
        medians = imgconv.pool(np.pad(row, ((above, 0), (0, 0))), size=side, stride=1, mode="median")
        assert_array_equal(medians[above, ::side], np.median(windows, axis=1))


@settings(max_examples=200)
@given(
    seed=st.integers(0, 999),
    mode=st.sampled_from(["mean", "median", "max", "sum"]),
    shape=st.tuples(st.integers(3, 24), st.integers(3, 20), st.sampled_from([1, 1, 3])),
    size=st.sampled_from([(2, 2), (2, 2), (2, 5), (3, 3), (5, 3), (4, 4), (12, 11)]),
    slides=st.booleans(),
    dtype=st.sampled_from(["uint8", "int8", "int16", "uint16"]),
    extreme=st.booleans(),
    tile_bytes=st.sampled_from([100, 2**20]),
)
def test_whole_results_are_rounded_half_to_even(engine, seed, mode, shape, size, slides, dtype, extreme, tile_bytes):
    rng, ends = np.random.default_rng(seed), (np.iinfo(dtype).min, np.iinfo(dtype).max)
    image = (rng.choice(ends, shape, p=(0.1, 0.9)) if extreme else rng.integers(*ends, shape)).astype(dtype)
    stride, padding = ((1, 1), 1) if slides else (size, 0)
    engine(tile_bytes=tile_bytes)
    result = imgconv.pool(image, size=size, stride=stride, mode=mode, padding=padding, dtype=dtype)
    assert_array_equal(result, np.rint(reference.pool(image, size, stride, mode, padding)).clip(*ends))
