"""A map's place and its missing values, as GDAL reads them through rasterio."""

import numpy as np
import pytest
import tifffile
from harness import convert
from numpy.testing import assert_allclose, assert_array_equal

import imgconv

rasterio = pytest.importorskip("rasterio")

NORTH_UP = rasterio.Affine(30, 0, 500_000, 0, -30, 4_100_000)
TURNED = rasterio.Affine(20, 10, 500_000, 5, -30, 4_100_000)


def write_map(bands, transform=NORTH_UP, tags=None, **options):
    bands = bands.reshape(-1, *bands.shape[-2:])
    size = dict(zip(("count", "height", "width"), bands.shape))
    with rasterio.open(
        "in.tif", "w", crs="EPSG:32633", transform=transform, dtype=bands.dtype, **size, **options
    ) as to:
        to.update_tags(**tags or {})
        to.write(bands)


def hill():
    rows, columns = np.mgrid[:81, :90]
    return np.exp(-((rows - 37.3) ** 2 + (columns - 48.6) ** 2) / 60)


def summit(path):
    with rasterio.open(path) as dataset:
        heights = dataset.read(1)
        row, column = (np.average(axis, weights=heights) for axis in np.indices(heights.shape))
        return dataset.xy(row, column)


@pytest.mark.parametrize("transform", [NORTH_UP, TURNED])
@pytest.mark.parametrize("pixel", ["Area", "Point"])
@pytest.mark.parametrize(
    "steps",
    [
        "apply blur",
        "pool -m mean",
        "pool -m mean --size 5x3 --stride 2 --padding 1",
        "apply box:4 --padding valid --stride 3",
        "apply blur --padding full --dilation 2 | pool -m mean --size 3",
    ],
)
def test_a_hill_stays_where_it_was(here, transform, pixel, steps):
    write_map(hill(), transform, {"AREA_OR_POINT": pixel})
    assert convert("in.tif", "out.tif", steps) == []
    assert_allclose(summit("out.tif"), summit("in.tif"), atol=0.01, rtol=0)
    with rasterio.open("out.tif") as dataset:
        assert (dataset.crs, dataset.tags()["AREA_OR_POINT"]) == ("EPSG:32633", pixel)


def test_control_points_follow_their_pixels(here):
    corners = [(0, 0, 10, 50), (8, 0, 10, 49), (8, 6, 11, 49)]
    write_map(np.ones((8, 8)), None, gcps=[rasterio.control.GroundControlPoint(*corner) for corner in corners])
    convert("in.tif", "out.tif", "pool")
    with rasterio.open("out.tif") as dataset:
        assert [(p.row, p.col, p.x, p.y) for p in dataset.gcps[0]] == [(0, 0, 10, 50), (4, 0, 10, 49), (4, 3, 11, 49)]


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [("i2", -9999), ("u1", 0), ("u1", 255), ("u2", 65535), ("i4", -(2**31)), ("f4", -3.4028235e38), ("f8", -9999)],
)
def test_nodata_is_missing_and_is_written_back(here, dtype, nodata):
    heights = np.full((2, 6), 100, dtype)
    heights[0, 0] = heights[:, 4:] = nodata
    write_map(heights, nodata=float(heights[0, 0]))
    for steps, expected in [("pool -m mean --nan ignore", [100, 100, None]), ("pool -m mean", [None, 100, None])]:
        convert("in.tif", "out.tif", steps)
        with rasterio.open("out.tif") as dataset:
            assert dataset.read(1, masked=True).tolist() == [expected]
            assert (dataset.dtypes[0], dataset.nodata) == (np.dtype(dtype).name, heights[0, 0])


def test_a_true_result_is_never_written_as_nodata(here):
    write_map(np.array([[0, 7, 7, 7, 7]], np.uint8), nodata=0)
    convert("in.tif", "out.tif", "apply '1 -1' --padding valid")
    with rasterio.open("out.tif") as dataset:
        assert dataset.read_masks(1).tolist() == [[0, 255, 255, 255]]


def test_nodata_can_be_named_for_any_file(cli):
    assert cli("pool", "-m", "mean", "--nan", "ignore", "--nodata", "-9999", stdin="-9999 90\n100 110").text == "100\n"
    tifffile.imwrite("in.tif", np.array([[5, -1], [7, 7]], np.int16))
    assert_array_equal(imgconv.load("in.tif", nodata=-1), [[5, np.nan], [7, 7]])
    cli("apply", "identity", "in.tif", "--nodata", "-1", "-o", "out.tif")
    with pytest.warns(match="no geotransform"), rasterio.open("out.tif") as dataset:
        assert dataset.read(1, masked=True).tolist() == [[5, None], [7, 7]]


def test_place_and_nodata_go_through_a_pipe(cli):
    heights = hill()
    heights[0, 0] = -9999
    write_map(heights, nodata=-9999)
    cli("pool", "-m", "mean", "-o", "out.tif", stdin=cli("apply", "blur", "in.tif").output)
    with rasterio.open("out.tif") as dataset:
        assert (dataset.transform, dataset.nodata) == (rasterio.Affine(60, 0, 500_000, 0, -60, 4_100_000), -9999)
        assert dataset.read_masks(1)[0, :2].tolist() == [0, 255]


def test_stale_statistics_and_overviews_go_and_the_rest_stays(here):
    write_map(hill(), tags={"SURVEY": "Zürich 2020"})
    with rasterio.open("in.tif", "r+") as dataset:
        dataset.update_tags(1, STATISTICS_MAXIMUM="1")
        dataset.set_band_description(1, "height")
        dataset.build_overviews([2])
    notes = " ".join(convert("in.tif", "out.tif", "apply blur"))
    assert "smaller copies" in notes and "statistics" in notes
    with rasterio.open("out.tif") as dataset:
        assert (dataset.tags()["SURVEY"], dataset.descriptions) == ("Zürich 2020", ("height",))
        assert (dataset.tags(1), dataset.overviews(1)) == ({}, [])


def test_a_format_without_a_map_says_so(here):
    write_map(np.ones((4, 4), np.uint8))
    assert "place on the map" in convert("in.tif", "out.png")[0]


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_classes_of_a_few_bits_keep_their_numbers(here, bits):
    classes = np.arange(2**bits, dtype=np.uint8)[None]
    write_map(classes, nbits=bits, nodata=2**bits - 1)
    convert("in.tif", "out.tif")
    with rasterio.open("out.tif") as dataset:
        assert dataset.read(1, masked=True).tolist() == [[*range(2**bits - 1), None]]


def test_a_colour_table_beside_gray_numbers_stays(here):
    table = np.arange(768, dtype=np.uint16) * 80
    tifffile.imwrite("in.tif", np.ones((2, 2), np.uint8), extratags=[(320, "H", 768, table)])
    assert convert("in.tif", "out.tif", "pool") == []
    with tifffile.TiffFile("out.tif") as file:
        assert (file.pages.first.photometric, file.pages.first.colormap.ravel().tolist()) == (1, table.tolist())
    assert "colour table" in convert("in.tif", "out.png")[0]


def test_a_satellites_camera_model_follows_the_pixels(here):
    one, longitude, latitude = np.eye(20)[:3].tolist()
    terms = {"line_num_coeff": latitude, "line_den_coeff": one, "samp_num_coeff": longitude, "samp_den_coeff": one}
    frame = {"height_off": 0, "height_scale": 1, "lat_off": 50, "lat_scale": 1, "long_off": 10, "long_scale": 1}
    model = rasterio.rpc.RPC(line_off=4, line_scale=8, samp_off=3, samp_scale=6, **terms, **frame)
    write_map(np.ones((8, 8)), None, rpcs=model)
    convert("in.tif", "out.tif", "pool")
    places = []
    for name, row, column in [("in.tif", 4, 6), ("out.tif", 2, 3)]:
        with rasterio.open(name) as dataset, rasterio.transform.RPCTransformer(dataset.rpcs) as transformer:
            places.append(transformer.xy(row, column, offset="ul"))
    assert_allclose(*places)
