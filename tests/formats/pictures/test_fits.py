"""FITS, held to Astropy's own high-level reading and its world coordinates."""

import gzip
import io
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS, Sip
from harness import convert
from numpy.testing import assert_allclose, assert_array_equal

import imgconv

pytestmark = pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")


def star():
    rows, columns = np.mgrid[:83, :91]
    return np.exp(-((rows - 37.3) ** 2 + (columns - 48.6) ** 2) / 60)


def sky(kind):
    header = fits.Header({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150, "CRVAL2": 2})
    header.update(CRPIX1=10.5, CRPIX2=70)
    if kind == "CD":
        header.update(CD1_1=-1e-3, CD1_2=2e-4, CD2_1=3e-4, CD2_2=1e-3)
    else:
        header.update(CDELT1=-1e-3, CDELT2=2e-3)
        header.update({"CROTA2": 30} if kind == "CROTA" else {"PC1_2": 0.3, "PC2_1": -0.2} if kind != "CDELT" else {})
    if kind == "SIP":
        world, bend = WCS(header), np.array([[0, 0, 1e-3], [0, 2e-3, 0], [-1e-3, 0, 0]])
        world.wcs.ctype, world.sip = ["RA---TAN-SIP", "DEC--TAN-SIP"], Sip(bend, -bend.T, None, None, world.wcs.crpix)
        return world.to_header(relax=True)
    return header


def place_of_star(path):
    pixels, header = fits.getdata(path, header=True)
    row, column = (np.average(axis, weights=pixels) for axis in np.indices(pixels.shape))
    return WCS(header).all_pix2world([[column, row]], 0)


@pytest.mark.parametrize("order", ["BOTTOM-UP", "TOP-DOWN"])
@pytest.mark.parametrize("kind", ["CDELT", "CD", "PC", "CROTA", "SIP"])
@pytest.mark.parametrize(
    "steps", ["pool -m mean", "pool -m mean --size 5x3 --stride 3x2 --padding 1", "apply box:4 --padding valid"]
)
def test_a_star_keeps_its_place_in_the_sky(here, order, kind, steps):
    header = sky(kind)
    header["ROWORDER"] = order
    fits.writeto("in.fits", star(), header)
    assert convert("in.fits", "out.fits", steps) == []
    assert_allclose(place_of_star("out.fits"), place_of_star("in.fits"), atol=1e-6, rtol=0)


def test_the_top_row_comes_first_and_goes_back_where_it_was(here):
    stored = np.array([[1, 2], [3, 4]], np.int16)
    for cards, expected in [({}, stored[::-1]), ({"ROWORDER": "TOP-DOWN"}, stored)]:
        fits.writeto("in.fits", stored, fits.Header(cards), overwrite=True)
        assert_array_equal(imgconv.load("in.fits"), expected)
        convert("in.fits", "out.fits")
        assert_array_equal(fits.getdata("out.fits"), stored)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("shape", [(7,), (3, 5), (2, 3, 4, 5)])
def test_every_type_and_shape_comes_back(here, rng, dtype, shape):
    stored = (rng.integers(0, 127, shape) - 60 * (dtype[0] != "u")).astype(dtype)
    fits.writeto("in.fits", stored)
    convert("in.fits", "out.fits")
    with fits.open("out.fits") as written:
        written.verify("exception")
        assert written[0].data.dtype.name == stored.dtype.name
        assert_array_equal(written[0].data, stored)


def test_colours_are_the_planes_of_a_cube(here, rng):
    pixels = rng.integers(0, 256, (4, 5, 3), np.uint8)
    imgconv.save(pixels, "out.fits")
    assert_array_equal(fits.getdata("out.fits"), pixels[::-1].transpose(2, 0, 1))


@pytest.fixture
def observation(here):
    primary = fits.PrimaryHDU(header=fits.Header([("OBJECT", "M 31", "the target"), ("HISTORY", "flat-fielded")]))
    science = fits.ImageHDU(np.full((4, 6), 2.5, np.float32), fits.Header({"BUNIT": "Jy"}), "SCI")
    table = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.5])], name="STARS")
    units = [primary, science, table, fits.ImageHDU(np.ones((2, 2), np.int16), name="DQ")]
    fits.HDUList(units).writeto("in.fits", checksum=True)


def test_headers_and_extensions_stay_and_fits_is_the_default(observation, cli):
    done = cli("pool", "in.fits")
    with fits.open(io.BytesIO(done.output)) as written:
        assert [(unit.name, unit.shape) for unit in written] == [("PRIMARY", ()), ("SCI", (2, 3)), ("DQ", (1, 1))]
        header = written[0].header
        assert (header["OBJECT"], header.comments["OBJECT"], header["HISTORY"][0]) == (
            "M 31",
            "the target",
            "flat-fielded",
        )
        assert written["SCI"].header["BUNIT"] == "Jy" and "CHECKSUM" not in written["SCI"].header
    assert "FITS extension STARS" in done.errors  # it counts in the old pixels
    convert("in.fits", "same.fits", "apply blur")
    assert fits.getdata("same.fits", "STARS")["x"].tolist() == [1.5]


def test_an_extension_is_picked_by_name_or_number(observation, cli):
    assert cli("pool", "in.fits#sci", "-f", "txt").text.split() == ["2.5"] * 6
    assert imgconv.load("in.fits#3").pixels.tolist() == [[1, 1], [1, 1]]
    assert "SCI" in cli("pool", "in.fits#SCY", status=1).errors
    cli("pool", "in.fits#SCI", "in.fits#DQ", "-d", "out")
    assert [fits.getdata(path).shape for path in sorted(Path("out").iterdir())] == [(1, 1), (2, 3)]


@pytest.mark.parametrize("packing", ["tiles", "gzip"])
def test_compressed_fits_opens(here, rng, packing):
    stored = rng.integers(0, 60000, (30, 40), np.uint16)
    unit = (fits.CompImageHDU if packing == "tiles" else fits.ImageHDU)(stored, sky("CD"), name="SCI")
    fits.HDUList([fits.PrimaryHDU(), unit]).writeto("in.fits")
    name = "in.fits.fz" if packing == "tiles" else "in.fits.gz"
    Path(name).write_bytes((bytes if packing == "tiles" else gzip.compress)(Path("in.fits").read_bytes()))
    convert(name, "out.fits")
    assert_array_equal(fits.getdata("out.fits", "SCI"), stored)
    assert fits.getval("out.fits", "CRVAL1", "SCI") == 150


@pytest.mark.parametrize(("cards", "value"), [({}, 100), ({"BZERO": 32768}, 32868), ({"BSCALE": 0.5, "BZERO": 1}, 51)])
def test_blank_is_missing(here, cards, value):
    unit = fits.PrimaryHDU(np.array([[-999, 100, -999, -999], [100, 100, -999, -999]], np.int16))
    unit.header.update(BLANK=-999, **cards)
    unit.writeto("in.fits")
    convert("in.fits", "out.fits", "pool -m mean --nan ignore")
    assert_array_equal(fits.getdata("out.fits", uint=False), [[value, np.nan]])


def test_numbers_in_quotes_are_numbers(here):
    fits.writeto("in.fits", np.ones((4, 4)), fits.Header({"CRPIX1": "2.5", "XBINNING": "1", "YBINNING": "unknown"}))
    assert "YBINNING" in convert("in.fits", "out.fits", "pool")[0]
    assert [fits.getheader("out.fits").get(key) for key in ("CRPIX1", "XBINNING", "YBINNING")] == [1.5, 2, None]
