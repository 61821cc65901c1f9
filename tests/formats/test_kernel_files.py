"""Pictures as kernels, and ImageMagick's unused cells."""

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import imgconv
from imgconv import ImgconvError

PSF = np.array([[0, 10, 5], [40, 200, 90], [1, 30, 255]], np.uint8)
WRITERS = {
    "psf.tif": lambda name: tifffile.imwrite(name, PSF.astype(np.uint16) * 16),
    "float.tif": lambda name: tifffile.imwrite(name, PSF / np.float32(1000)),
    "psf.png": Image.fromarray(PSF).save,
    "psf.gif": Image.fromarray(PSF).save,
    "rgb.png": Image.fromarray(PSF).convert("RGB").save,
    "alpha.png": Image.fromarray(np.dstack([np.full_like(PSF, 255), PSF])).save,
    "psf.pgm": lambda name: np.savetxt(name, PSF, "%d", header="P2 3 3 255", comments=""),
    "psf.fits": lambda name: fits.writeto(name, PSF[::-1]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_measured_kernel_convolves_a_stack(cli, rng, name):
    WRITERS[name](name)
    stack = rng.random((5, 12, 14), np.float32)
    tifffile.imwrite("stack.tif", stack)
    cli("apply", name, "stack.tif", "--normalize", "--flip", "-o", "out.tif")
    expected = ndimage.convolve(stack, PSF[None] / PSF.sum(), mode="nearest")
    assert_allclose(tifffile.imread("out.tif"), expected, atol=1e-6)


def test_a_loaded_picture_serves_in_python(here, rng):
    pixels, picture = rng.random((5, 6)), Image.fromarray(PSF).convert("RGB")
    picture.save("psf.png")
    for kernel in (picture, imgconv.load("psf.png"), here / "psf.png"):
        assert_allclose(imgconv.apply(pixels, kernel), ndimage.correlate(pixels, PSF, mode="nearest"))


@pytest.mark.parametrize("first", ["photo.jpg", "gray.png", "wide.png"])
@pytest.mark.parametrize("second", ["sharpen", "gaussian:0.5", "1 2 1", "sharpn", "k.txt"])
def test_swapped_arguments_get_the_hint(cli, here, photo, first, second):
    Image.open(photo).convert("L").save("gray.png")
    Image.new("L", (5000, 3)).save("wide.png")
    (here / "k.txt").write_text("1 2 1\n2 4 2\n")
    assert "kernel comes before the image" in cli("apply", first, second, status=2).errors


def test_a_missing_image_is_still_called_missing(cli):
    WRITERS["psf.png"]("psf.png")
    assert "gone.tif" in cli("apply", "psf.png", "gone.tif", status=1).errors


def test_a_title_that_looks_like_a_header_is_still_text(here):
    (here / "k.txt").write_text("P2\n1 2 1\n")
    assert imgconv.apply([[0, 1, 0]], "k.txt").tolist() == [[1, 2, 1]]


@pytest.mark.parametrize(
    "text", ["3x3: -,1,- 1,-4,1 -,1,-", "3x3: - 1 -  1 -4 1  - 1 -", "- 1 -; 1 -4 1; - 1 -", "-,1,-;1,-4,1;-,1,-"]
)
def test_an_unused_cell_is_zero(cli, text):
    assert_array_equal(np.loadtxt(cli("kernels", text).text.splitlines()), [[0, 1, 0], [1, -4, 1], [0, 1, 0]])


def test_a_dash_that_could_be_a_sign_is_refused():
    with pytest.raises(ImgconvError, match="unused cell or a minus sign"):
        imgconv.apply([[1]], "- 1 0 1; - 2 0 2")
    with pytest.raises(ImgconvError, match="not a number"):
        imgconv.load(b"1 -\n- 1\n")  # an image has no unused cells


def test_a_bad_first_row_with_unused_cells_is_no_title(here):
    (here / "k.csv").write_text("-,about 1,-\n1,-4,1\n-,1,-\n")
    with pytest.raises(ImgconvError, match="line 1"):
        imgconv.apply([[1]], "k.csv")
    (here / "k.csv").write_text("Cross - the small one\n-,1,-\n1,-4,1\n-,1,-\n")
    assert imgconv.apply([[1]], "k.csv", padding=1) == -4
