"""What goes with trained weights: groups, standardizing, labels, and advice where sizes do not fit."""

import json

import numpy as np
import pytest
from harness import SAMPLES, on_terminal
from PIL import Image
from scipy.signal import correlate2d

import imgconv

DIGITS = f"@{SAMPLES / 'digits/network.steps'}"
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven, lucky", "eight", "nine"]


@pytest.mark.parametrize(("inputs", "outputs", "groups"), [(6, 6, 6), (6, 12, 6), (6, 4, 2), (3, 3, 3)])
@pytest.mark.parametrize("stride", [1, 2])
def test_groups_sum_over_their_own_channels(inputs, outputs, groups, stride, rng):
    bank, image = rng.standard_normal((outputs, inputs // groups, 3, 2)), rng.random((11, 9, inputs))
    image[5, 5, 0] = np.nan
    found = imgconv.apply(image, bank, groups=groups, padding="valid", stride=stride)
    for output, kernel in enumerate(bank):
        first = output // (outputs // groups) * len(kernel)
        wanted = sum(correlate2d(image[:, :, first + n], plane, "valid") for n, plane in enumerate(kernel))
        np.testing.assert_allclose(found[:, :, output], wanted[::stride, ::stride], atol=1e-12)


def test_groups_are_pytorchs(rng):
    torch = pytest.importorskip("torch")
    bank, image = torch.from_numpy(rng.standard_normal((8, 2, 3, 3), "f4")), torch.rand(2, 8, 20, 17)
    options = {"groups": 4, "stride": 2, "dilation": 2, "padding": 3}
    wanted = torch.nn.functional.conv2d(image, bank, **options)
    np.testing.assert_allclose(imgconv.apply(image, bank, **options), wanted, atol=1e-5)


def test_the_working_of_a_grouped_cell_shows_its_own_channel(cli):
    np.save("bank.npy", np.array([2.0, 3]).reshape(2, 1, 1, 1))
    np.save("in.npy", np.array([[[5.0, 7]]]))
    assert "21 = 21" in cli("explain", "apply bank.npy --groups 2", "in.npy", "--at", "0,0", "--channel", "1").text


@pytest.mark.parametrize(
    ("shape", "channels", "advice", "not_advised"),
    [
        ((32, 1, 3, 3), 32, "For a depthwise layer, add groups=32.", "layout"),
        ((64, 8, 3, 3), 32, "For a grouped layer, add groups=4.", "layout"),
        ((3, 1, 3, 3), 3, "add groups=3.", "layout"),
        ((3, 3, 16, 32), 16, "add layout='hwio'.", "groups"),
        ((5, 5, 3, 8), 3, "add layout='hwio'.", "groups"),
        ((8, 1, 5, 5), 3, "Add gray=True.", "layout"),
        ((64, 64, 3, 3), 3, "the layer before it", "layout"),
    ],
)
def test_a_bank_that_does_not_fit_gets_the_advice_that_helps(shape, channels, advice, not_advised):
    with pytest.raises(imgconv.ImgconvError) as caught:
        imgconv.apply(np.zeros((20, 20, channels)), np.ones(shape))
    assert advice in str(caught.value) and not_advised not in str(caught.value)


def test_dense_says_when_pooling_that_rounds_down_would_fit(here):
    np.save("dense.npy", np.ones((2, 25)))
    steps = "apply blur --padding valid | pool{0} | apply blur --padding valid | pool{0} | dense dense.npy"
    with pytest.raises(
        imgconv.ImgconvError, match=r"6x6, but it takes 5x5\. Add --partial drop to the pool in step 4,"
    ):
        imgconv.run(np.zeros((28, 28)), steps.format(""))
    with pytest.raises(imgconv.ImgconvError, match="in steps 2 and 4,"):
        imgconv.run(np.zeros((29, 29)), steps.format(""))
    assert imgconv.run(np.zeros((29, 29)), steps.format(" --partial drop")).size == 2
    with pytest.raises(imgconv.ImgconvError, match="the weights take 25 values"):
        imgconv.run(np.zeros((40, 40)), steps.format(""))


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_standardize_takes_shares_of_white(dtype, white, rng):
    image = (rng.random((4, 5, 3)) * white).astype(dtype)
    wanted = (image / white - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    for numbers in ("imagenet", "0.485,0.456,0.406 0.229,0.224,0.225", "'[0.485, 0.456, 0.406]' .229,.224,.225"):
        np.testing.assert_allclose(imgconv.run(image, f"standardize {numbers}"), wanted, atol=1e-6)
    np.testing.assert_allclose(imgconv.run(image, "standardize 1/2 0.25"), image / white * 4 - 2, atol=1e-6)
    assert imgconv.run(image[:, :, 0], "standardize imagenet").shape == (4, 5, 3)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("standardize 0.5 0", "more than 0"),
        ("standardize 0.5", "MEANS DEVIATIONS or imagenet"),
        ("standardize 0.5, 0.5, 0.5 1", "commas, with no spaces"),
        ("standardize 0,0 1,1,1", "2 means and 3 deviations"),
        ("standardize 0,0 1", "numbers for 2 channels"),
        ("scale 1/255 | standardize imagenet", "Leave out a `scale 1/255`"),
        ("normalize 0.5 0.5", "Did you mean standardize"),
        ("fit 4 --via 8", "Add --crop or --stretch"),
        ("fit 8 --crop --via 4", "larger --via"),
        ("fit 8 --crop --stretch", "one of them"),
    ],
)
def test_wrong_preparation_is_refused(steps, message):
    with pytest.raises(imgconv.ImgconvError, match=message):
        imgconv.run(np.zeros((4, 4, 3), "u1"), steps)


@pytest.mark.parametrize("filter", ["lanczos", "bicubic", "bilinear"])
def test_fits_filters_are_pillows(filter, rng):
    values = rng.random((37, 50), np.float32)

    def resized(*size):
        return np.asarray(Image.fromarray(values).resize(size, Image.Resampling[filter.upper()]))

    for options, wanted in (
        ("20x60 --stretch", resized(20, 60)),
        ("16 --crop --via 19", resized(25, 19)[1:17, 4:20]),
        ("16 --stretch --via 20", resized(20, 20)[2:18, 2:18]),
    ):
        np.testing.assert_allclose(imgconv.run(values, f"fit {options} --filter {filter}"), wanted, atol=2e-6)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(WORDS),
        "\ufeff" + "\r\n\r\n".join(WORDS) + "\r\n",
        "# Digits\n" + "".join(f'"{word}",,\n' for word in WORDS) + ",,\n",
        "Digits\nindex,label\n" + "".join(f'{n},"{word}"\n' for n, word in enumerate(WORDS)),
        "".join(f"{n + 1}\t{word}\n" for n, word in enumerate(WORDS)),
        "".join(f"{n};{word}\n" for n, word in reversed(list(enumerate(WORDS)))),
        "{" + ",\n ".join(f"{n}: {word!r}" for n, word in enumerate(WORDS)) + "}",
        ",Label,checked,id\n" + "".join(f',"{word}",yes,{n}.0\n' for n, word in enumerate(WORDS)),
        "".join(f"{n} {word}\n" for n, word in enumerate(WORDS)),
        json.dumps(WORDS),
        json.dumps({n: [f"n{n}", word] for n, word in enumerate(WORDS)}),
        json.dumps({word: n for n, word in sorted(enumerate(WORDS), key=lambda each: each[1])}),
        json.dumps({"id2label": dict(enumerate(WORDS)), "hidden_size": 4}, indent=1),
    ],
)
def test_labels_as_people_save_them(text, here):
    (here / "labels").write_bytes(text.encode())
    guesses = imgconv.classify([list(range(10))], "softmax", labels="labels")
    assert [guess.label for guess in guesses] == WORDS[::-1]


def test_labels_and_top_work_for_any_scores(here, cli):
    (here / "words.txt").write_text("\n".join(WORDS).replace("three", "[red]\x1b[31m\tthree"))
    three, seven = (SAMPLES / f"digits/{n}.png" for n in (3, 7))
    lines = cli("run", DIGITS, seven, "--labels", "words.txt", "--top", "2").text.splitlines()
    assert len(lines) == 2 and lines[0].split("\t")[1::2] == ["7", "seven, lucky"]
    assert cli("run", DIGITS, seven, "--top", "1").text.count("\t") == 2
    lines = cli("run", DIGITS, three, seven, "--labels", "words.txt").text.splitlines()
    assert [line.split("\t")[3] for line in lines] == ["[red]\\x1b[31m\\tthree", "seven, lucky"]
    assert (
        on_terminal("run", DIGITS, three, "--labels", "words.txt", "--top", "1").split()[2] == "[red]\\x1b[31m\\tthree"
    )
    cli("explain", DIGITS, seven, "--labels", "words.txt", "-o", "figure.svg")
    assert "seven, lucky" in (here / "figure.svg").read_text()


def test_labels_and_top_that_do_not_fit(here, cli, photo):
    (here / "words.txt").write_text("\n".join(["Digits", *WORDS]))
    assert (
        "11 labels, for 10 scores. If the first is a title"
        in cli("run", DIGITS, photo, "--labels", "words.txt", status=2).errors
    )
    assert "these steps give none" in cli("run", "relu", photo, "--labels", "words.txt", status=2).errors
    assert "--top ranks scores" in cli("run", "relu", photo, "--top", "2", status=2).errors
    assert "one or the other" in cli("run", DIGITS, photo, "--top", "2", "-o", "a.txt", status=2).errors
