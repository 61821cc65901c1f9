"""Sheets, figures, stills and animations, read back by Pillow and an XML parser."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import SAMPLES, by_pillow
from PIL import Image
from scipy import ndimage

SMILEY, DETECTOR = SAMPLES / "smiley.txt", SAMPLES / "detector.txt"
CHAIN = f"apply '{DETECTOR}' --padding valid | pool"
NETWORK, SEVEN = f"@{SAMPLES}/digits/network.steps", SAMPLES / "digits/7.png"


def elements(path, tag):
    return list(ElementTree.parse(path).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def texts(path):
    return [element.text for element in elements(path, "text")]


def spelled(matrix):
    return " ".join(f"{value:g}" for value in np.ravel(matrix))


def find(part, sheet):
    """Return the row and column at which a sheet holds these pixels."""
    row = len(part) // 2
    start = sheet.tobytes().index(part[row].tobytes()) // 3
    top, left = start // sheet.shape[1] - row, start % sheet.shape[1]
    assert np.array_equal(sheet[top : top + len(part), left : left + part.shape[1]], part)
    return top, left


def test_a_figure_has_input_kernel_and_every_map_as_text_from_left_to_right(cli):
    cli("explain", CHAIN, SMILEY, "-o", "figure.svg")
    smiley, kernel = np.loadtxt(SMILEY), np.loadtxt(DETECTOR)
    sums = ndimage.correlate(smiley, kernel)[1:-1, 1:-1]
    words = " ".join(texts("figure.svg"))
    places = [words.index(spelled(matrix)) for matrix in (smiley, kernel, sums, [1, 1, 0, 4, 2, 1, 0, 2, 1])]
    assert places == sorted(places)


def test_a_figure_of_the_network_has_every_map_and_bars_that_point_the_right_way(cli):
    cli("explain", NETWORK, SEVEN, "-o", "figure.svg")
    maps = 3 + 3 * 8 + 3 * 16
    assert len(elements("figure.svg", "image")) >= maps + 8 + 16 and "99.9%" in texts("figure.svg")
    bars = [each.attrib for each in elements("figure.svg", "rect") if each.get("height") == "16"]
    ends = {int(bar["x"]) + int(bar["width"]) for bar in bars if bar["fill"] == "#46a6f6"}
    assert len(ends) == 1 and int(bars[2]["x"]) == ends.pop() + 1  # the scores of 0 and 1 are negative, and 2's is not


def test_a_name_stays_text_in_a_figure(cli):
    shutil.copy(DETECTOR, "<b>&.txt")
    cli("explain", "apply <b>&.txt", SMILEY, "-o", "figure.svg")
    assert "apply <b>&" in texts("figure.svg")


def test_at_gives_one_still(cli, photo):
    for name in ("still.svg", "still.png"):
        cli("explain", CHAIN, SMILEY, "--at", "0,1", "-o", name)
    assert {"1 + 1 + 1 + 1 = 4", "max(1, 0, 1, 4) = 4; the cell at 1,3 won"} <= set(texts("still.svg"))
    assert Image.open("still.png").n_frames == 1
    assert (by_pillow("still.png") == (0, 214, 120)).all(axis=2).any()  # the window's outline
    cli("explain", "apply sharpen", photo, "--at", "300,200", "--channel", "1", "-o", "photo.svg")
    assert str(5 * int(by_pillow(photo)[200, 300, 1])) in texts("photo.svg")


def test_an_animation_fits_a_projector_or_is_refused(cli):
    first_layer = f"scale 1/255 | apply '{SAMPLES}/digits/network.safetensors#conv1' -s 8"
    cli("explain", first_layer, SEVEN, "-o", "walk.gif")
    assert Image.open("walk.gif").width <= 1920 and Image.open("walk.gif").height <= 1080
    assert "page.html" in cli("explain", "apply gaussian:1.2", SEVEN, "-o", "no.gif", status=2).errors
    assert "page.html" in cli("explain", " | ".join(["apply blur"] * 9), SMILEY, "-o", "no.gif", status=2).errors


def test_a_sheet_starts_with_the_original_and_shows_edges_clearly(cli, photo):
    cli("apply", "sharpen,edge-detect", photo, "-o", "sheet.png")
    cli("apply", "sharpen", photo, "-o", "sharp.png")
    sheet = by_pillow("sheet.png")
    (top, first), (_, second) = find(by_pillow(photo), sheet), find(by_pillow("sharp.png"), sheet)
    assert 0 < first < second
    edges = sheet[top : top + 400, 2 * second - first :][:, :600].max(axis=2)
    assert np.percentile(edges, 20) < 50 and np.percentile(edges, 97) > 180


def test_a_large_photo_gives_a_sheet_that_opens_with_details_at_full_scale(cli, rng):
    pixels = np.full((2400, 3600, 3), 90, np.uint8)
    pixels[1850:2050, 400:700] = rng.integers(0, 256, (200, 300, 3))
    pixels[200:220, 3000:3040] = rng.integers(0, 256, (20, 40, 3))
    Image.fromarray(pixels).save("large.tif")
    cli("apply", "sharpen,blur,emboss", "large.tif", "-o", "busiest.png")
    cli("apply", "sharpen,blur,emboss", "large.tif", "--detail", "3020,210", "-o", "chosen.png")
    assert max(Image.open("busiest.png").size) < 3000
    find(pixels[1900:2000, 450:650], by_pillow("busiest.png"))
    find(pixels[200:220, 3000:3040], by_pillow("chosen.png"))
    assert "outside" in cli("apply", "blur,emboss", "large.tif", "--detail", "3600,0", "-o", "no.png", status=2).errors


@pytest.mark.parametrize(
    "options", ["--range signed", "--range stretch", "--depth 16", "-s 3", "--gray -f pgm", "--pool global"]
)
def test_sheets_take_the_options_of_pictures(cli, photo, options):
    cli("apply", "blur,sobel-x", photo, *options.split(), "-o", "sheet.png")
    assert Image.open("sheet.png").width > 600 and by_pillow("sheet.png").std() > 20


def test_drawn_kernels_show_their_numbers_and_colour_filters_their_colour(cli):
    cli("kernels", "blur,sobel-x", "-o", "kernels.svg")
    assert "÷ 9" in texts("kernels.svg") and "-1 0 1 -2 0 2 -1 0 1" in " ".join(texts("kernels.svg"))
    red = np.zeros((2, 3, 3, 3))
    red[:, 0] = 1
    np.save("bank.npy", red)
    cli("kernels", "bank.npy", "-o", "filters.png")
    assert by_pillow("filters.png")[150, 150].tolist() == [255, 128, 128]
