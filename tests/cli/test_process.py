"""Large inputs, whose decoding starts before the arguments are parsed."""

import numpy as np
import pytest
from harness import by_pillow
from numpy.testing import assert_array_equal
from PIL import Image


@pytest.fixture(params=["large.jpg", "large.png"])
def large(request, here, rng):
    Image.fromarray(rng.integers(0, 256, (1300, 1200, 3), np.uint8)).save(request.param, subsampling=0)
    assert (here / request.param).stat().st_size > 2**19
    return request.param


def test_the_pixels_are_the_same(cli, large):
    cli("apply", "identity", large, "-o", "out.bmp")
    assert_array_equal(by_pillow("out.bmp"), by_pillow(large))


def test_errors_and_limits_hold(cli, here, large):
    assert "past the limit" in cli("pool", large, "--max-pixels", "1000", status=1).errors
    assert "no kernel" in cli("apply", "shrapen", large, status=2).errors
    (here / large).write_bytes((here / large).read_bytes()[:600_000])
    assert f"{large}: this" in cli("pool", large, "-o", "out.png", status=1).errors
    assert not (here / "out.png").exists()


def test_an_array_under_a_pictures_name_is_read_as_asked(cli, here):
    with open("stack.png", "wb") as file:
        np.save(file, np.zeros((3, 400, 600), np.uint8))
    cli("pool", "stack.png", "--frames", "-o", "out.npy")
    assert np.load("out.npy").shape == (3, 200, 300, 1)
