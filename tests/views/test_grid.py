import numpy as np
import pytest

from imgconv.views.grid import Grid


def luminance(colour):
    parts = np.array(colour) / 255
    return np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ (0.2126, 0.7152, 0.0722)


@pytest.mark.parametrize("low", [0, -100])
@pytest.mark.parametrize("lit", [False, True])
def test_every_cell_meets_the_wcag_contrast_of_text(low, lit):
    values = np.linspace(low, 100, 201)[None]
    for cell in Grid("", values, lit=np.full(values.shape, lit)).cells()[0]:
        dark, light = sorted(map(luminance, (cell.ink, cell.paper)))
        assert (light + 0.05) / (dark + 0.05) >= 4.4


def test_negative_numbers_are_blue_and_positive_ones_red():
    blue, zero, red = (cell.paper for cell in Grid("", np.array([[-1, 0, 1]])).cells()[0])
    assert blue[2] > blue[0] and red[0] > red[2] and min(zero) > 230
