"""Steps and kernels, as they are written."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

import imgconv
from imgconv import ImgconvError
from imgconv.language import catalog


def test_families(rng):
    image = rng.normal(size=(40, 40))
    assert_allclose(imgconv.apply(image, "gaussian:2"), ndimage.gaussian_filter(image, 2, mode="nearest", truncate=3))
    assert_allclose(imgconv.apply(image, "log:2"), ndimage.gaussian_laplace(image, 2, mode="nearest"), atol=2e-4)
    for name, total in {
        "box:5": 1,
        "disk:7": 1,
        "disk:1": 1,
        "motion:15:angle=30": 1,
        "unsharp:2:amount=1.5": 1,
        "log:2": 0,
        "dog:1:2": 0,
    }.items():
        (kernel,) = catalog.find(name).kernels
        assert kernel.weights.sum() / kernel.divisor == pytest.approx(total, abs=1e-12)
    assert catalog.find("motion:5:angle=90").kernels[0].weights.tolist() == [[1]] * 5
    assert catalog.find("random:3:seed=1").kernels[0].weights[0].tolist() == [-0.73, 0.69, 0.53]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("apply blur | pol", "step 2: there is no step 'pol'. Did you mean pool"),
        ("sharpen", "Write: apply sharpen"),
        ("apply blur --strde 2", "Did you mean --stride"),
        ("apply blur -o x.png", "go outside the steps"),
        ("apply 1 2 3", "in quotes"),
        ("apply '1 2", "never closed"),
        ("pool --size", "needs a value"),
        ("pool --size 0", "--size: '0' is not a whole number of 1 or more"),
        ("relu || abs", "no step between"),
        ("", "no steps"),
        (
            "pool | pool | apply box:5 --padding valid",
            r"step 3 \(apply box:5\): a 5x5 kernel does not fit the 2x2 image",
        ),
        ("apply gaussian", "sigma is missing"),
        ("apply gaussian:1e9", "past the limit of 4096"),
        ("apply box:4097", "past the limit of 4096"),
        ("apply blur --dilation 99999", "past the limit"),
        ("apply blur --padding 999999", "past the limit"),
        ("apply blur --anchor 3,0", "outside the 3x3 kernel"),
        ("apply blur --channels y", "no channel 'y'"),
        ("apply '1 nan'", "column 2 is nan"),
    ],
)
def test_bad_steps_name_the_cause(steps, message):
    with pytest.raises(ImgconvError, match=message):
        imgconv.run(np.zeros((8, 8)), steps)


def test_a_steps_file_finds_kernels_beside_itself(here):
    (here / "net").mkdir()
    (here / "net/my kernel.txt").write_text("1 1\n")
    (here / "net/a.steps").write_bytes(
        b"\xef\xbb\xbf# title\r\n\r\nAPPLY 'my kernel.txt' --Padding=valid  # why\r\nscale -2\r\n"
    )
    assert (
        imgconv.run([1, 2, 3], "@net/a.steps").tolist()
        == imgconv.run([1, 2, 3], here / "net/a.steps").tolist()
        == [-6, -10]
    )


def test_a_step_file_may_be_one_step_of_a_chain_or_of_another_file(cli, here):
    (here / "my job").mkdir()
    (here / "my job/k.txt").write_text("3\n")
    (here / "my job/inner.steps").write_text("apply k.txt\n")
    (here / "my job/outer.steps").write_text("@inner.steps\n@inner.steps | scale 1 1\n")
    assert cli("run", "scale 2 | @'my job/outer.steps' | scale 10", stdin="1").text == "190\n"
    assert cli("run", "@my job/outer.steps", stdin="1").text == "10\n"
    assert cli("run", "@my job/inner.steps", stdin="1").text == "3\n"
    assert (
        "never replaced"
        in cli(
            "run", "relu | '@my job/outer.steps'", "-f", "txt", "-o", "my job/inner.steps", stdin="1", status=1
        ).errors
    )


def test_a_file_that_includes_itself_or_grows_without_end_is_refused(cli, here):
    (here / "a.steps").write_text("relu\n@b.steps\n")
    (here / "b.steps").write_text("@link.steps\n")
    (here / "link.steps").symlink_to("a.steps")
    assert "b.steps, line 1: link.steps includes itself" in cli("run", "@a.steps", stdin="1", status=2).errors
    for number in range(30):
        (here / f"{number}.steps").write_text(f"@{number + 1}.steps\n" * 2)
    (here / "30.steps").write_text("relu\n")
    assert "limit of 1000" in cli("run", "@0.steps", stdin="1", status=2).errors
