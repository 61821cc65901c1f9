"""`--region` and `--mask`, against SciPy."""

import json

import numpy as np
import pytest
import tifffile
from harness import by_pillow
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import imgconv
from imgconv import ImgconvError
from imgconv.compute.convolution import Convolution


def boxed(pixels, side=5, mode="nearest"):
    return ndimage.uniform_filter(pixels.astype(float), side, mode=mode, axes=(0, 1))


@pytest.mark.parametrize("tile_bytes", [600, 2**21])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32, np.float64])
@pytest.mark.parametrize(("border", "mode"), [("extend", "nearest"), ("wrap", "wrap"), ("zero", "constant")])
def test_every_region_is_filtered_from_its_real_surroundings(rng, engine, tile_bytes, dtype, border, mode):
    engine(tile_bytes=tile_bytes)
    pixels = rng.integers(0, 256, (50, 70, 3)).astype(dtype)
    inside = np.zeros((50, 70, 1), bool)
    inside[8:18, 30:50] = inside[12:30, 40:45] = inside[45:, 60:] = inside[:4, :3] = True
    regions = ["20x10+30+8", "5x18+40+12", "99x99+60+45", "5x5-2-1"]
    result = imgconv.apply(pixels, "box:5", region=regions, border=border)
    assert_allclose(result, np.where(inside, boxed(pixels, mode=mode), pixels), atol=1e-3)
    assert_array_equal(result[~inside[:, :, 0]], pixels[~inside[:, :, 0]])


@pytest.mark.parametrize("kernel", ["sharpen", "gaussian:2", "median:3", "dilate:5", "sobel"])
def test_commands_step_files_and_batches_agree(cli, here, photo, kernel):
    Image.open(photo).save("a.png")
    cli("apply", kernel, "a.png", "-o", "whole.png")
    cli("apply", kernel, "a.png", "--region", "200x200+340+80", "--region=9x9+0+0", "-o", "one.png")
    (here / "s.steps").write_text(f"apply {kernel} --region 200x200+340+80 --region 9x9+0+0")
    cli("run", "@s.steps", "a.png", photo, "-d", "out")
    expected, whole = by_pillow("a.png").copy(), by_pillow("whole.png")
    expected[80:280, 340:540], expected[:9, :9] = whole[80:280, 340:540], whole[:9, :9]
    assert_allclose(by_pillow("one.png").astype(int), expected, atol=kernel == "gaussian:2")
    assert_array_equal(by_pillow("out/a.png"), by_pillow("one.png"))


def test_only_the_region_is_computed(monkeypatch):
    boxes, compute = [], Convolution.compute
    monkeypatch.setattr(Convolution, "compute", lambda *given: boxes.append(given[2]) or compute(*given))
    pixels, mask = np.zeros((2000, 2000), np.uint8), np.zeros((2000, 2000), bool)
    mask[700:710, 900:920] = True
    imgconv.apply(pixels, "gaussian:12", region="30x20+900+700")
    imgconv.apply(pixels, "gaussian:12", mask=mask)
    assert sum(box.height * box.width for box in boxes) == 30 * 20 + 10 * 20


def test_a_long_chain_of_selections_does_not_double_its_work():
    result = imgconv.run(np.ones((6, 6)), ["apply 2 --region 2x2+1+1"] * 39)
    assert result[1, 1] == 2**39 and result[0, 0] == 1


@pytest.mark.parametrize("mode", ["L", "I;16", "RGB", "LA", "1", "F"])
def test_a_mask_blends_whatever_it_was_saved_as(cli, rng, mode):
    pixels, levels = rng.integers(0, 256, (20, 30, 3), np.uint8), rng.integers(0, 256, (20, 30), np.uint8)
    Image.fromarray(pixels).save("in.png")
    if mode == "1":
        levels = np.where(levels > 127, 255, 0).astype(np.uint8)
    stored = {"I;16": levels.astype(np.uint16) * 257, "F": levels / np.float32(255)}
    stored["LA"] = np.dstack([np.full_like(levels, 255), levels])
    (Image.fromarray(stored[mode]) if mode in stored else Image.fromarray(levels).convert(mode)).save("mask.tif")
    cli("apply", "box:5", "in.png", "--mask", "mask.tif", "-o", "out.png")
    share = levels[:, :, None] / 255
    assert_allclose(by_pillow("out.png"), share * boxed(pixels) + (1 - share) * pixels, atol=0.501)


def test_a_mask_and_a_region_together_filter_where_both_say_so():
    result = imgconv.apply(np.ones((1, 4)), "3", mask=[[1, 0.5, 0, 1]], region="3x1+1+0")
    assert result.tolist() == [[1, 2, 1, 3]]


def test_relu_and_nan_stay_inside_the_selection():
    row = np.array([[-5, -1, -2, np.nan, -7]])
    assert_array_equal(imgconv.apply(row, "1", relu=True, region="2x1+1+0"), [[-5, 0, 0, np.nan, -7]])
    assert_array_equal(imgconv.apply(row, "1 1 1", mask=[[0, 1, 0, 0, 0]]), [[-5, -8, -2, np.nan, -7]])
    assert_array_equal(imgconv.apply(row, "1", mask=[[0, 1, 0, 1, 0.5]]), row)


def test_a_hidden_colour_does_not_come_to_light_in_a_blend():
    picture = Image.fromarray(np.array([[[0, 0, 255, 255], [255, 0, 0, 0]]], np.uint8))
    result = np.asarray(imgconv.apply(picture, "1 1 1 / 3", mask=[[0, 0.6]]))
    assert result.tolist() == [[[0, 0, 255, 255], [0, 0, 255, 51]]]


def test_several_kernels_each_keep_the_rest():
    result = imgconv.apply([[1, 1]], [imgconv.Kernel([2]), imgconv.Kernel([3])], region="1x1+1+0")
    assert result.tolist() == [[[1, 1], [2, 3]]]


def test_pooling_takes_a_selection_too(rng):
    pixels = rng.integers(0, 256, (9, 9), np.uint8)
    result = imgconv.pool(pixels, size=3, stride=1, padding="same", region="4x9")
    assert result.dtype == np.uint8
    assert_array_equal(result, np.hstack([ndimage.maximum_filter(pixels, 3)[:, :4], pixels[:, 4:]]))


def test_the_rest_of_a_deep_file_is_unchanged_and_its_gaps_stay(cli, rng):
    pixels = rng.integers(-3000, 3000, (40, 40)).astype(np.int16)
    pixels[30, 30] = -9999
    tifffile.imwrite("in.tif", pixels, extratags=[(42113, "s", 0, "-9999", True)])
    cli("apply", "1 1; 1 1 / 4", "in.tif", "--region", "5x5+0+0", "-o", "out.tif")
    assert_array_equal(tifffile.imread("out.tif")[5:], pixels[5:])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"region": "5x5+8+0"}, "5x5\\+8\\+0 lies outside the 8x6 image"),
        ({"region": ["2x2+0+0", "5x5+0-5"]}, "lies outside"),
        ({"region": "0x5+0+0"}, "whole number"),
        ({"region": "1,2,3,4"}, "WIDTHxHEIGHT"),
        ({"region": (1, 2, 3, 4)}, "WIDTHxHEIGHT"),
        ({"region": []}, "empty"),
        ({"region": "2x2", "stride": 2}, "input's size, but 8x6 becomes 4x3"),
        ({"region": "2x2", "pool": 2}, "input's size"),
        ({"mask": np.ones((6, 8)), "padding": "valid"}, "mask needs a result of the input's size"),
        ({"mask": np.ones((8, 6))}, "mask is 6x8, and the image is 8x6"),
        ({"mask": np.full((6, 8), 255.0)}, "from 0 to 1"),
        ({"mask": np.ones((2, 6, 8, 1))}, "not 2 frames"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(ImgconvError, match=words):
        imgconv.apply(np.zeros((6, 8)), "blur", **options)


def test_a_mask_lies_beside_its_step_file_and_is_never_replaced(cli, here):
    (here / "job").mkdir()
    (here / "job/m.txt").write_text("1 0\n")
    (here / "job/s.steps").write_text("apply 5 --mask m.txt\n")
    assert cli("run", "@job/s.steps", stdin="1 1").text.split() == ["5", "1"]
    cli("run", "@job/s.steps", "-o", "job/m.txt", stdin="1 1", status=1)
    assert (here / "job/m.txt").read_text() == "1 0\n"


def test_explain_knows_inside_from_outside(cli):
    steps, matrix = "apply '1 1 1' --region 1x1+1+0", "1 2 3 4"
    assert "1 + 2 + 3 = 6" in cli("explain", steps, "--at", "1,0", stdin=matrix).text
    assert "outside the selection, so it stays 3" in cli("explain", steps, "--at", "2,0", stdin=matrix).text
    record = json.loads(cli("explain", steps, "--at", "2,0", "--json", stdin=matrix).text)
    assert record["source"] == {"x": 2, "y": 0, "width": 1, "height": 1}
