import numpy as np
import pytest
from harness import SAMPLES, by_pillow
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import imgconv
from imgconv.analysis import search
from imgconv.image import Image

CROSS = np.array([[0, 9, 0], [9, 9, 9], [0, 9, 0]])


def scores(image, template, method="pearson"):
    return search.score_map(Image.of(image), Image.of(template), method).pixels()[:, :, 0]


def test_scores_along_a_row_and_a_bright_patch_that_does_not_distract():
    image = np.full((3, 9), 7)
    image[:, 5:8] = CROSS
    assert_allclose(scores(image, CROSS)[0], [0, 0, 0, 0.6269, -0.4264, 1, -0.4264], atol=5e-5)
    image[:, :3] = 255
    assert imgconv.match(image, CROSS) == [(5, 0, 1)]


@pytest.mark.parametrize("method", ["pearson", "cosine"])
@pytest.mark.parametrize("channels", [slice(None), 1])
def test_agrees_with_opencv(method, channels):
    cv2 = pytest.importorskip("cv2")
    image = np.ascontiguousarray(by_pillow(SAMPLES / "photo.jpg")[:, :, channels])
    template = image[100:132, 200:240]
    expected = cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED if method == "pearson" else cv2.TM_CCORR_NORMED)
    assert_allclose(scores(image, template, method), expected, atol=2e-3)


def test_the_dot_product_is_exact(rng):
    image, template = rng.integers(0, 65536, (90, 80), np.uint16), rng.integers(0, 65536, (20, 24), np.uint16)
    assert_array_equal(
        scores(image, template, "dot"), signal.correlate2d(image.astype(np.int64), template.astype(np.int64), "valid")
    )


@pytest.mark.parametrize(
    ("dtype", "level"), [("uint8", 254), ("uint16", 65534), ("float32", 1e6), ("float64", 1e9), ("int32", 2e9)]
)
def test_nearly_flat_regions_score_right(rng, dtype, level):
    image = np.full((200, 200), level, dtype)
    image[120, 130] += 1
    image[:20, :20] = rng.integers(level - 200, level, (20, 20))
    template = image[:16, :16].copy()
    result = scores(image, template)
    assert np.abs(result).max() <= 1
    assert not result[30:100, 30:100].any()
    assert result[110, 125] == pytest.approx(
        np.corrcoef(template.ravel(), image[110:126, 125:141].ravel())[0, 1], abs=1e-4
    )


def test_three_copies_give_three_hits_in_reading_order(rng):
    image, mark = rng.integers(100, 110, (300, 400, 3), np.uint8), by_pillow(SAMPLES / "photo.jpg")[90:120, 160:200]
    places = [(300, 10), (60, 63), (100, 63)]
    for x, y in places:
        image[y : y + 30, x : x + 40] = mark
    assert imgconv.match(image, mark, threshold=0.6) == [(x, y, 1) for x, y in places]
    assert len(imgconv.match(image, mark, top=5)) == 5


def test_windows_with_nan_are_no_hits(rng):
    image = rng.normal(size=(30, 30))
    template = image[20:25, 20:25].copy()
    image[0, 0] = np.nan
    assert imgconv.match(image, template) == [(20, 20, 1)]


@pytest.mark.parametrize(("template", "message"), [(np.ones((2, 2)), "flat"), (np.eye(9), "swapped")])
def test_unusable_templates(template, message):
    with pytest.raises(imgconv.ImgconvError, match=message):
        imgconv.match(np.eye(5), template)


def masked_scores(image, template, shares, method):
    """Score every position by the textbook's weighted formula."""
    windows = sliding_window_view(image.astype(float), template.shape[:2], axis=(0, 1))
    pattern = template.astype(float).transpose(2, 0, 1)
    if method == "pearson":
        windows, pattern = (
            each - (each * shares).sum(axis=(-2, -1), keepdims=True) / shares.sum() for each in (windows, pattern)
        )
    dot = (windows * pattern * shares).sum(axis=(2, 3, 4))
    if method == "dot":
        return dot
    return dot / np.sqrt((windows**2 * shares).sum(axis=(2, 3, 4)) * (pattern**2 * shares).sum())


@pytest.mark.parametrize("method", ["pearson", "cosine", "dot"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("soft", [False, True])
def test_a_templates_pixels_count_by_their_alpha(rng, method, dtype, soft):
    top = np.iinfo(dtype).max
    image, template = rng.integers(0, top, (160, 170, 3), dtype), rng.integers(0, top, (7, 9, 4), dtype)
    template[:, :, 3] = np.where(rng.random((7, 9)) < 0.4, 0, template[:, :, 3] if soft else top)
    result = search.score_map(Image.of(image), Image.of(template, alpha=True), method).pixels()[:, :, 0]
    expected = masked_scores(image, template[:, :, :3], template[:, :, 3] / top, method)
    assert_allclose(result, expected, rtol=1e-9, atol=2e-5)


def test_an_icon_is_found_on_any_ground(rng):
    screen, icon = rng.integers(0, 60, (60, 80, 3), np.uint8), np.zeros((16, 16, 4), np.uint8)
    icon[5:11, 5:11] = rng.integers(0, 256, (6, 6, 4)) | [0, 0, 0, 255]
    screen[25:31, 55:61] = icon[5:11, 5:11, :3]
    assert imgconv.match(screen, Image.of(icon, alpha=True)) == [(50, 20, 1)]
    hidden = np.broadcast_to(icon[:, :, 3:] == 0, (16, 16, 3))
    assert imgconv.match(screen, np.ma.array(icon[:, :, :3], mask=hidden)) == [(50, 20, 1)]
    icon[:, :, 3] = 0
    with pytest.raises(imgconv.ImgconvError, match="transparent"):
        imgconv.match(screen, Image.of(icon, alpha=True))


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_very_large_and_very_small_numbers_match(rng, size):
    image = rng.normal(size=(30, 30)) * size
    assert imgconv.match(image, image[20:25, 10:15]) == [(10, 20, 1)]
