"""match, learn, explain, show and kernels."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import SAMPLES, by_pillow, on_terminal
from numpy.testing import assert_array_equal
from PIL import Image, ImageFilter, ImageSequence

SMILEY, DETECTOR = str(SAMPLES / "smiley.txt"), str(SAMPLES / "detector.txt")
CHAIN = f"apply '{DETECTOR}' --padding valid | pool"


def test_match_prints_marks_and_maps(cli, photo):
    Image.open(photo).crop((200, 100, 240, 130)).save("part.png")
    assert cli("match", "part.png", photo, "-o", "marked.png", "--map", "map.npy").text == "200\t100\t1\n"
    assert np.load("map.npy").shape == (371, 561)
    assert by_pillow("marked.png")[100, 220].tolist() == [255, 0, 0]
    assert_array_equal(by_pillow("marked.png")[:90], by_pillow(photo)[:90])
    assert json.loads(cli("match", DETECTOR, SMILEY, "--method", "dot", "--json").text) == {"x": 1, "y": 3, "score": 4}
    assert on_terminal("match", DETECTOR, SMILEY).split() == ["x", "y", "score", "1", "3", "1"]


@pytest.mark.parametrize("name", ["k.txt", "k.json", "k.csv"])
def test_learn_writes_a_kernel_that_apply_reads(cli, photo, name):
    Image.open(photo).filter(ImageFilter.EMBOSS).save("after.png")
    assert "error 0 " in cli("learn", photo, "after.png", "-o", name).text
    cli("apply", name, photo, "-o", "again.png")
    assert_array_equal(by_pillow("again.png")[1:-1, 1:-1], by_pillow("after.png")[1:-1, 1:-1])


def test_learn_says_when_no_kernel_fits(cli, photo):
    Image.open(photo).filter(ImageFilter.MedianFilter(7)).save("after.png")
    assert "no 3x3 kernel explains" in cli("learn", photo, "after.png").errors


def test_explain_from_a_size_alone(cli):
    shown = cli("explain", "apply blur --padding valid | pool", "--input-size", "5x5x3").text
    assert "(5 - 3) / 1 + 1 = 3" in shown and "44.4%" in shown
    steps = json.loads(cli("explain", f"@{SAMPLES}/digits/network.steps", "--input-size", "28", "--json").text)["steps"]
    assert [step["weights"] for step in steps if step["weights"]] == [208, 3216, 2570]
    assert steps[4] == {
        "name": "step 5",
        "formula": "(24 - 2) / 2 + 1 = 12",
        "step": "max pool 2x2",
        "width": 12,
        "height": 12,
        "channels": 8,
        "weights": 0,
        "receptive_field": [6, 6],
    }


def test_explain_traces_a_cell(cli):
    record = json.loads(cli("explain", CHAIN, SMILEY, "--at", "0,1", "--json").text)
    assert (record["value"], record["source"]) == ([4], {"x": 0, "y": 2, "width": 4, "height": 4})
    shown = cli("explain", CHAIN, SMILEY, "--at", "0,1").text
    assert "max(1, 0, 1, 4) = 4; the cell at 1,3 won" in shown and "1 + 1 + 1 + 1 = 4" in shown
    assert "(0)" in cli("explain", "apply blur", SMILEY, "--at", "0,0").text
    assert "outside the 3x3 result" in cli("explain", CHAIN, SMILEY, "--at", "3,0", status=2).errors


def test_the_walk_has_a_frame_for_each_cell(cli, photo):
    cli("explain", CHAIN, SMILEY, "-o", "walk.gif")
    assert len(list(ImageSequence.Iterator(Image.open("walk.gif")))) == 25 + 9
    assert "36x36" in cli("explain", "apply blur", photo, "-o", "walk.gif", status=2).errors


def test_play(here):
    Path("two.txt").write_text("3 4\n")
    assert "max(3, 4) = 4" in on_terminal("explain", "pool", "two.txt", "--play")
    assert "needs a terminal of" in on_terminal("explain", "apply blur", SAMPLES / "digits/7.png", "--play")


@pytest.mark.parametrize("digit", [3, 7])
def test_softmax_is_shown_as_guesses(here, digit):
    shown = on_terminal("run", f"@{SAMPLES}/digits/network.steps", SAMPLES / f"digits/{digit}.png")
    assert re.match(rf"{digit} +\d+\.\d% █+.*first guess\n.*second guess", shown)


def test_input_kernel_and_result_stand_side_by_side_where_they_fit():
    arguments = ("apply", DETECTOR, SMILEY, "--padding", "valid")
    wide, narrow = on_terminal(*arguments), on_terminal(*arguments, size=(40, 40))
    assert wide.splitlines()[0].split() == ["input", "7x7", "detector", "result", "5x5"]
    assert "(7 - 3) / 1 + 1 = 5" in wide
    assert "\nresult 5x5" in narrow and max(map(len, narrow.splitlines())) <= 40


def test_colour(cli):
    assert "\x1b[" in on_terminal("show", SMILEY, colour=True)
    assert "48;" not in on_terminal("show", SMILEY, colour=True, NO_COLOR="1")
    assert "48;" in cli("show", SMILEY, "--color", "always").text
    row = " ".join(map(str, range(100)))
    assert cli("run", "relu", "-f", "table", stdin=row).text.splitlines()[1].split() == row.split()


def test_show_gives_size_depth_and_range_and_keeps_names_as_text(cli, photo):
    Path(photo).rename("scan[red].jpg")
    assert cli("show", "scan[red].jpg").text.endswith("scan[red].jpg: JPEG, 600x400, 8-bit RGB, values 0 to 255\n")


def test_kernels(cli):
    assert {"sharpen", "scharr-y", "gaussian:2"} <= set(cli("kernels").text.split())
    assert cli("kernels", "blur").text == "1 1 1\n1 1 1\n1 1 1\ndivisor: 9\n"
    assert "÷ 9" in on_terminal("kernels", "blur")
