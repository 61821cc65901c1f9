"""Stacks and scientific TIFF, as tifffile's series reader sees them."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import SAMPLES, convert
from numpy.testing import assert_array_equal
from PIL import Image

import imgconv

STACK = np.arange(2 * 3 * 2 * 6 * 8, dtype=np.uint16).reshape(2, 3, 2, 6, 8) ** 2 % 251
POOLED = STACK.reshape(2, 3, 2, 3, 2, 4, 2).max(axis=(4, 6))
RAMP = np.arange(256, dtype=np.uint8)


def test_twelve_bits_keep_their_numbers(here):
    tifffile.imwrite("in.tif", np.array([[100, 4095]], np.uint16), bitspersample=12)
    assert imgconv.load("in.tif").pixels.tolist() == [[100, 4095]]
    convert("in.tif", "out.tif")
    convert("in.tif", "out.png")
    assert tifffile.imread("out.tif").tolist() == [[100, 4095]]
    assert np.asarray(Image.open("out.png")).tolist() == [[1600, 65535]]  # white stays white


def test_imagejs_colour_table_is_for_display(here):
    table = np.stack([RAMP, RAMP[::-1], RAMP // 2]).astype(np.uint16) * 256
    tifffile.imwrite("in.tif", np.array([[0, 200], [50, 150]], np.uint8), imagej=True, colormap=table)
    assert convert("in.tif", "out.tif", "pool -m mean") == []
    with tifffile.TiffFile("out.tif") as file:
        assert (file.asarray().tolist(), file.is_imagej) == ([[100]], True)
        assert_array_equal(file.pages.first.colormap, table)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "truncate": True, "metadata": {"axes": "TZCYX"}},
        {"truncate": True, "photometric": "minisblack"},
        {"description": "shape=(2, 3, 2, 6, 8)", "metadata": None, "photometric": "minisblack"},
        {"metadata": {"axes": "TZCYX"}, "photometric": "minisblack", "compression": "zlib"},
    ],
)
def test_a_stack_keeps_all_pages_and_its_shape_is_fresh(here, options):
    tifffile.imwrite("in.tif", STACK, **options)
    assert convert("in.tif", "out.tif", "pool") == []
    assert_array_equal(tifffile.imread("out.tif"), POOLED, strict=True)
    assert Image.open("out.tif").n_frames == 12


def test_ome_keeps_its_series_and_its_sizes_follow(here):
    with tifffile.TiffWriter("in.ome.tif") as writer:
        sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3}
        writer.write(
            STACK, metadata={"axes": "TZCYX", "Name": "Zelle µ", "Channel": {"Name": ["DAPI", "GFP"]}, **sizes}
        )
        writer.write(np.ones((4, 4), np.uint8), metadata={"Name": "overview"})
    assert convert("in.ome.tif", "out.ome.tif", "pool") == []
    with tifffile.TiffFile("out.ome.tif") as file:
        assert [(series.kind, series.name, series.axes) for series in file.series] == [
            ("ome", "Zelle µ", "TZCYX"),
            ("ome", "overview", "YX"),
        ]
        assert_array_equal(file.series[0].asarray(), POOLED)
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"][0]["Pixels"]
    assert [pixels[name] for name in ("SizeX", "SizeY", *sizes)] == [4, 3, 0.5, 1, 3]
    assert [channel["Name"] for channel in pixels["Channel"]] == ["DAPI", "GFP"]


def test_a_hyperstack_keeps_its_tables_labels_ranges_and_info(here):
    kept = {"Info": "Objektiv 63×", "Labels": [f"plane {n}" for n in range(12)], "Ranges": (0, 250, 5, 90)}
    tables = [np.stack([RAMP, RAMP * 0, RAMP * 0]), np.stack([RAMP * 0, RAMP, RAMP * 0])]
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 2.5, "LUTs": tables, **kept}
    tifffile.imwrite("in.tif", STACK, imagej=True, resolution=(8, 8), metadata=metadata)
    assert convert("in.tif", "out.tif", "pool") == []
    with tifffile.TiffFile("out.tif") as file:
        found = file.imagej_metadata
        assert {name: found[name] for name in kept} == kept
        assert (found["unit"], found["spacing"], file.pages.first.resolution) == ("um", 2.5, (4, 4))
        assert_array_equal(found["LUTs"], tables)


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {"photometric": "minisblack"}])
def test_channels_picks_along_a_stacks_channel_axis(cli, kind):
    tifffile.imwrite("in.tif", STACK, metadata={"axes": "TZCYX"}, **kind)
    cli("apply", "2", "in.tif", "--divisor", "1", "--channels", "1", "-o", "out.tif")
    assert_array_equal(tifffile.imread("out.tif"), STACK * np.array([1, 2])[:, None, None])
    assert "It has 0, 1." in cli("apply", "blur", "in.tif", "--channels", "2", "-o", "none.tif", status=2).errors


def test_several_kernels_are_data_in_tiff_and_a_sheet_has_no_calibration(cli):
    tifffile.imwrite("in.tif", np.tile(np.array([0, 0, 1000], np.uint16), (3, 1)), resolution=(600, 600))
    for name in ("out.tif", "sheet.png"):
        cli("apply", "sobel-x,sobel-y", "in.tif", "-o", name)
    assert np.abs(tifffile.imread("out.tif")[1, 1]).tolist() == [4000, 0]
    assert "dpi" not in Image.open("sheet.png").info


def test_a_script_is_told_of_stretching_and_of_any_clipping(cli):
    tifffile.imwrite("floats.tif", np.array([[-3.5, 812]], np.float32))
    assert "-3.5 to 812" in cli("apply", "identity", "floats.tif", "-o", "out.png").errors
    deep = np.full((200, 200), 30000, np.uint16)
    deep[100, 100] = 40000
    tifffile.imwrite("deep.tif", deep)
    assert "20000 to 80000" in cli("apply", "sharpen", "deep.tif", "-o", "out.tif").errors


@pytest.mark.parametrize("orientation", [1, 2, 3, 6])
def test_subsampled_ycbcr_opens(here, orientation):
    # Two blocks of 2x2 lumas with one chroma each. tifffile writes no subsampling, so its tags are changed afterwards.
    blocks = bytes((10, 60, 110, 160, 128, 128, 80, 80, 80, 80, 90, 240))
    strip = np.frombuffer(blocks.ljust(24, b"\0"), np.uint8).reshape(2, 4, 3)
    tifffile.imwrite("in.tif", strip, photometric="ycbcr", subsampling=(1, 1), extratags=[(274, "H", 1, orientation)])
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        file.pages.first.tags["YCbCrSubSampling"].overwrite((2, 2))
    red = (237, 13, 13)
    stored = np.array([[(10,) * 3, (60,) * 3, red, red], [(110,) * 3, (160,) * 3, red, red]])
    upright = {1: stored, 2: stored[:, ::-1], 3: stored[::-1, ::-1], 6: np.rot90(stored, -1)}[orientation]
    assert np.abs(imgconv.load("in.tif").pixels - upright).max() <= 1


def test_old_style_jpeg_opens(here):
    Image.open(SAMPLES / "photo.jpg").crop((200, 100, 264, 148)).save("in.jpg")
    data = Path("in.jpg").read_bytes()
    tifffile.imwrite("in.tif", iter([data]), shape=(48, 64, 3), dtype="u1", photometric="ycbcr", compression="jpeg")
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        file.pages.first.tags["Compression"].overwrite(6)
    assert_array_equal(imgconv.load("in.tif"), Image.open("in.tif").convert("RGB"))
    assert np.abs(imgconv.load("in.tif").pixels - np.asarray(Image.open("in.jpg"), float)).mean() < 3


def test_small_pages_that_share_threads_stay_in_order(here, rng):
    stack = rng.integers(0, 65536, (150, 128, 256), np.uint16)
    tifffile.imwrite("in.tif", stack, compression="zlib")
    convert("in.tif", "out.tif", "pool")
    assert_array_equal(tifffile.imread("out.tif"), stack.reshape(150, 64, 2, 128, 2).max(axis=(2, 4)))


def test_a_resolution_unit_that_does_not_exist_blocks_nothing(here):
    tifffile.imwrite("in.tif", np.ones((2, 2), np.uint8), resolution=(8, 8))
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        file.pages.first.tags["ResolutionUnit"].overwrite(0)
    convert("in.tif", "out.tif", "pool")
    assert Image.open("out.tif").info["resolution"] == (4, 4)
