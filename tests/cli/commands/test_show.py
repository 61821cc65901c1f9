"""`show`, and the ways to ask for help."""

import json
import re

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from harness import on_terminal

import imgconv

STACK = np.arange(2 * 3 * 2 * 4 * 50, dtype=np.uint16).reshape(2, 3, 2, 4, 50)


def record(cli, name):
    return json.loads(cli("show", name, "--json").text)


def test_several_files_each_get_a_line_and_a_bad_one_stops_nothing(cli, here, photo):
    (here / "m.txt").write_text("1 -2\n3 4\n")
    done = cli("show", photo, "gone.png", "m.txt", "--json", status=1)
    first, second = map(json.loads, done.text.splitlines())
    assert (first["file"], first["width"], first["height"], first["dtype"]) == (photo, 600, 400, "uint8")
    assert (second["min"], second["max"], second["nodata"], second["pixel_size"]) == (-2, 4, None, None)
    assert "gone.png" in done.errors
    assert re.findall(r"(?m)^(\S+): [A-Z]+, ", cli("show", ".", "m.txt").text) == ["./photo.jpg", "m.txt"]


def test_imagej(cli):
    tifffile.imwrite("a.tif", STACK, imagej=True, resolution=(4, 2), metadata={"axes": "TZCYX", "unit": "um"})
    assert "axes TZCYX of 2x3x2x4x50, pixel size 0.25 x 0.5 um" in cli("show", "a.tif").text


def test_ome(cli):
    tifffile.imwrite("a.ome.tif", STACK, metadata={"axes": "TCZYX", "PhysicalSizeX": 0.1, "PhysicalSizeY": 0.2})
    found = record(cli, "a.ome.tif")
    assert (found["axes"], found["shape"]) == ("TCZYX", list(STACK.shape))
    assert (found["pixel_size"], found["unit"]) == ([0.1, 0.2], "µm")


def test_fits(cli):
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CD1_1": 0.003, "CD2_1": 0.004, "CD2_2": 0.002}
    fits.writeto("a.fits", STACK[0, 0, 0], fits.Header(cards))
    assert "axes DEC RA of 4x50, pixel size 0.005 x 0.002 deg" in cli("show", "a.fits").text


@pytest.mark.parametrize(("crs", "unit"), [("EPSG:32633", "m"), ("EPSG:4326", "deg")])
def test_geotiff(cli, crs, unit):
    rasterio = pytest.importorskip("rasterio")
    place = {"crs": crs, "transform": rasterio.Affine(0.5, 0, 10, 0, -0.25, 40), "nodata": -9999}
    with rasterio.open("a.tif", "w", width=2, height=1, count=1, dtype="int16", **place) as dataset:
        dataset.write(np.array([[7, -9999]], np.int16), 1)
    assert f"values 7 to 7, nodata -9999, pixel size 0.5 x 0.25 {unit}" in cli("show", "a.tif").text


def test_twelve_bits_in_sixteen_are_not_black(here):
    tifffile.imwrite("a.tif", np.tile(np.linspace(0, 4095, 100).astype(np.uint16), (60, 1)))
    shown = on_terminal("show", "a.tif", colour=True, COLORTERM="truecolor")
    assert max(map(int, re.findall(r"38;2;(\d+)", shown))) > 240


def test_help_and_version_by_other_names(cli):
    assert cli("help").text == cli("--help").text
    assert cli("help", "pool").text == cli("pool", "--help").text
    assert cli("-V").text == f"imgconv {imgconv.__version__}\n"


def test_the_help_of_apply_opens_with_a_few_options(cli):
    first_panel = cli("apply", "--help").text.partition("─ Options ")[2].partition("╰")[0]
    flags = re.findall(r"(?m)^│ (--[a-z]+)", first_panel)
    assert flags[:2] == ["--output", "--dir"] and len(flags) <= 8
