"""Public test images, beside other decoders."""

import io
import shutil
import subprocess

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import imgconv

REFUSED = {"hopper16.rgb": "16-bit SGI"}


def images(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.name not in ("LICENSE", "SOURCES.md"))


def as_rgba(pixels, alpha):
    """Return RGBA in shares of white, with hidden colour cleared."""
    shares = np.atleast_3d(pixels) / np.iinfo(pixels.dtype).max
    colours = shares[:, :, : -1 if alpha else None]
    cover = shares[:, :, -1:] if alpha else np.ones_like(shares[:, :, :1])
    return np.dstack([np.broadcast_to(colours, (*colours.shape[:2], 3)) * (cover > 0), cover])


def test_pngsuite_comes_through_the_identity(corpus):
    paths = images(corpus / "pngsuite")
    assert len(paths) == 161
    for path in paths:
        imgconv.save(imgconv.apply(imgconv.load(path), "identity"), out := io.BytesIO(), format="png")
        before, after = (np.atleast_3d(imagecodecs.png_decode(data)) for data in (path.read_bytes(), out.getvalue()))
        assert (after.dtype.itemsize == 2) == (path.read_bytes()[24] == 16)
        assert_array_equal(*(as_rgba(each, each.shape[2] % 2 == 0) for each in (after, before)), path.name)


def test_every_file_is_read_and_written_or_refused_with_a_reason(corpus):
    for path in images(corpus):
        if path.name in REFUSED:
            with pytest.raises(imgconv.ImgconvError, match=REFUSED[path.name]):
                imgconv.load(path)
            continue
        image = imgconv.load(path)
        imgconv.save(image, out := io.BytesIO())
        for before, after in zip(image.frames, imgconv.load(out.getvalue()).frames, strict=True):
            assert_array_equal(after.pixels(), before.pixels(), path.name)


def test_half_of_any_file_is_an_error(corpus):
    for path in images(corpus):
        data = path.read_bytes()
        if path.name == "tiff_strip_cmyk_jpeg.tif":  # its first half has all the pixels, and only tags are cut
            assert "damaged TIFF tag 700 (XMP)" in imgconv.load(data[: len(data) // 2]).metadata.dropped
            continue
        with pytest.raises(imgconv.ImgconvError):
            imgconv.load(data[: len(data) // 2])
            pytest.fail(path.name)


@pytest.mark.skipif(not shutil.which("magick"), reason="ImageMagick 7 is not installed")
def test_first_frames_agree_with_imagemagick(corpus):
    compared = 0
    for path in images(corpus):
        view = -1 if path.suffix == ".ico" else 0  # this icon's largest picture is its last
        command = ["magick", f"{path}[{view}]", "-auto-orient", "-depth", "16", "-endian", "LSB"]
        image = None if path.name in REFUSED or path.parent.name == "pngsuite" else imgconv.load(path)
        # ImageMagick reads only an APNG's poster, 4-bit white-is-zero as its negative, and limited-range alpha as 235.
        if image is None or not image.layout.white or path.name.startswith(("apng", "hopper4I", "star.avifs")):
            continue
        cmyk = image.layout.model == "cmyk"
        theirs = subprocess.run([*command, "cmyk:-" if cmyk else "rgba:-"], capture_output=True)
        if theirs.returncode == 0:
            expected = np.frombuffer(theirs.stdout, "<u2").reshape(*image.layout.shape[:2], 4)
            ours = image.frames[0].pixels()
            difference = (
                ours / 255 - expected / 65535 if cmyk else as_rgba(ours, image.layout.alpha) - as_rgba(expected, True)
            )
            assert np.abs(difference).mean() < 0.004, path.name
            compared += 1
    assert compared > 30


def test_apng_blending_and_disposal_end_in_green(corpus):
    for name in ("apng_blend_op_over.png", "apng_dispose_op_previous_region.png"):
        assert (imgconv.load(corpus / "pillow" / name).pixels[-1] == (0, 255, 0, 255)).all()


def test_float_and_scientific_formats_agree_with_other_decoders(corpus):
    folder = corpus / "pillow"
    for name in ("hopper.pfm", "hopper4I.tif", "16bit.s.tif", "10ct_32bit_128.tiff"):
        assert_array_equal(imgconv.load(folder / name).frames[0].pixels()[:, :, 0], Image.open(folder / name), name)
    assert_array_equal(imgconv.load(folder / "8bit.s.tif"), np.asarray(Image.open(folder / "8bit.s.tif")).view("i1"))
    assert_array_equal(
        imgconv.load(folder / "star.avifs"), imagecodecs.avif_decode((folder / "star.avifs").read_bytes())
    )
    stars = imgconv.load(folder / "m13.fits").pixels
    bottom_up = np.frombuffer((folder / "m13.fits").read_bytes(), ">i2", 300 * 300, offset=2880).reshape(300, 300)
    assert_array_equal(stars, bottom_up[::-1])
