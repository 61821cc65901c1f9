from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

import imgconv


def convert(steps="apply identity", **options):
    imgconv.save(imgconv.run(imgconv.load("in.tif"), steps), "out.tif", **options)
    return tifffile.TiffFile("out.tif")


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"])
@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"byteorder": ">"},
        {"byteorder": ">", "compression": "lzw"},
        {"tile": (16, 16), "compression": "zstd"},
        {"bigtiff": True},
        {"planarconfig": "separate"},
    ],
    ids=str,
)
def test_types_and_storage(here, rng, dtype, storage):
    pixels = rng.integers(-(2**31), 2**31, (20, 35, 3)).astype(dtype)
    tifffile.imwrite(
        "in.tif", pixels.transpose(2, 0, 1) if "planarconfig" in storage else pixels, photometric="rgb", **storage
    )
    result = convert().asarray()
    assert result.dtype == dtype
    assert_array_equal(result, pixels)


def test_three_gray_pages_stay_three_gray_pages(here, rng):
    pixels = rng.integers(0, 256, (3, 6, 3), np.uint8)
    tifffile.imwrite("in.tif", pixels, photometric="minisblack")
    file = convert()
    assert [page.shape for page in file.pages] == [(6, 3)] * 3
    assert_array_equal(file.asarray(), pixels)


def test_pages_of_unlike_sizes(here):
    with tifffile.TiffWriter("in.tif") as file:
        file.write(np.zeros((4, 4), np.uint8))
        file.write(np.zeros((2, 2), np.uint8), subfiletype=1)
        file.write(np.zeros((6, 8, 3), np.uint16))
    assert [(page.shape, page.dtype) for page in convert("pool").pages] == [((2, 2), "u1"), ((3, 4, 3), "u2")]
    with pytest.raises(imgconv.ImgconvError, match="unlike sizes"):
        imgconv.save(imgconv.load("in.tif"), "out.png")


def test_unmarked_extra_channels_are_not_alpha(here, rng):
    pixels = rng.integers(0, 256, (5, 5, 4), np.uint8)
    tifffile.imwrite("in.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    file = convert("apply emboss")
    assert file.pages[0].extrasamples == (0,)
    assert_array_equal(file.asarray(), imgconv.apply(pixels, "emboss", dtype=np.uint8))


def test_what_tifffile_leaves_raw_is_undone(here):
    tifffile.imwrite("in.tif", np.array([[0, 55]], np.uint8), photometric="miniswhite")
    assert imgconv.load("in.tif").pixels.tolist() == [[255, 200]]
    tifffile.imwrite("in.tif", np.array([[True, False]]), photometric="minisblack")
    assert imgconv.load("in.tif").pixels.tolist() == [[255, 0]]
    palette = np.zeros((3, 256), np.uint16)
    palette[:, 1] = (65535, 257, 514)
    tifffile.imwrite("in.tif", np.array([[1]], np.uint8), colormap=palette)
    assert imgconv.load("in.tif").pixels.tolist() == [[[255, 1, 2]]]
    tifffile.imwrite("in.tif", np.array([[(51, 0, 10, 51)]], np.uint8), photometric="rgb", extrasamples=["assocalpha"])
    assert imgconv.load("in.tif").pixels.tolist() == [[[255, 0, 50, 51]]]


@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_axes_and_scale(here, rng, truncate):
    stack, metadata = rng.integers(0, 999, (2, 3, 2, 8, 10), np.uint16), {"axes": "TZCYX", "unit": "um", "spacing": 3.5}
    tifffile.imwrite("in.tif", stack, imagej=True, resolution=(4, 4), metadata=metadata, truncate=truncate)
    file = convert("pool")
    assert (file.series[0].axes, file.imagej_metadata["spacing"], file.pages[0].resolution) == ("TZCYX", 3.5, (2, 2))
    assert_array_equal(file.asarray(), stack.reshape(2, 3, 2, 4, 2, 5, 2).max(axis=(4, 6)))


def test_ome_axes_and_scale(here, rng):
    stack = rng.integers(0, 256, (3, 2, 8, 10), np.uint8)
    metadata = {"axes": "ZCYX", "PhysicalSizeX": 0.5, "Channel": {"Name": ["DAPI", "GFP µ"]}}
    tifffile.imwrite("in.tif", stack, ome=True, metadata=metadata)
    file = convert("pool -m sum")
    assert (file.is_ome, file.series[0].axes, file.series[0].dtype) == (True, "ZCYX", np.uint16)
    assert 'PhysicalSizeX="1.0"' in file.ome_metadata and "GFP µ" in file.ome_metadata
    assert_array_equal(file.asarray(), stack.reshape(3, 2, 4, 2, 5, 2).sum(axis=(3, 5)))


def test_camera_raw_is_refused(here):
    tifffile.imwrite("dng.tif", np.zeros((4, 4, 3), np.uint8), extratags=[(50706, "B", 4, (1, 4, 0, 0), True)])
    with tifffile.TiffWriter("nef.tif") as file:
        file.write(np.zeros((4, 4, 3), np.uint8), subifds=1, subfiletype=1)
        file.write(np.zeros((8, 8), np.uint16), photometric="cfa")
    Path("cr2.tif").write_bytes(b"II*\0\x10\0\0\0CR\x02\0" + bytes(99))
    for name in ("dng.tif", "nef.tif", "cr2.tif"):
        with pytest.raises(imgconv.ImgconvError, match="camera RAW"):
            imgconv.load(name)
