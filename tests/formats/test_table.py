"""The table in docs/formats.md, cell by cell, as readers that share no code with our writers see it."""

import re

import numpy as np
import pytest
from astropy.io import fits
from harness import ROOT, SAMPLES, by_exiftool, convert, program
from PIL import Image, ImageCms

import imgconv
from imgconv.formats import registry

PHOTO = Image.open(SAMPLES / "photo.jpg").crop((200, 100, 232, 116))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
LINES = re.search(r"(?s)\| Format \| Suffix.*?-\|\n(.*?)\n\n", (ROOT / "docs/formats.md").read_text())[1].splitlines()
ROWS = {
    suffix: dict(zip(("depth", "alpha", "frames", "metadata"), cells[3:]))
    for cells in ([cell.strip() for cell in line.split("|")] for line in LINES)
    for suffix in cells[2].split(", ")
}
every_row = pytest.mark.parametrize("suffix", ROWS)


def for_imagemagick(name):
    """Return a name under which ImageMagick 6 reads the file, after another decoder where it has none."""
    if name.endswith(".jxl"):
        program("djxl", name, "decoded.png")
    elif name.endswith((".qoi", ".avif")):
        Image.open(name).save("decoded.png")
    else:
        return f"jpeg:{name}" if name.endswith(".mjpeg") else name
    return "decoded.png"


def first_pixel(name):
    raw = program("convert", for_imagemagick(name), "-crop", "1x1+0+0", "-depth", "16", "-endian", "LSB", "rgba:-")
    return np.frombuffer(raw, "<u2")[:4] / 65535


def test_every_picture_format_that_is_written_has_a_row():
    assert set(ROWS) == {format.suffix for format in registry.FORMATS if format.depths and not format.has("numbers")}


@every_row
@pytest.mark.parametrize("depth", ["8", "16", "float"])
def test_depth(here, suffix, depth):
    name, listed = f"out.{suffix}", ROWS[suffix]["depth"].replace("12", "16").split(", ")
    pixels = np.full((16, 16), {"8": 77, "16": 19900, "float": 0.3}[depth], {"8": "u1", "16": "u2"}.get(depth, "f4"))
    if depth not in listed:
        with pytest.raises(imgconv.ImgconvError, match="holds a depth of"):
            imgconv.save(pixels, name, depth=depth)
        return
    imgconv.save(pixels, name, depth=depth, lossless=suffix not in ("jpg", "mjpeg"))
    if suffix == "fits":
        assert fits.getdata(name).tolist() == pixels.tolist()
    elif (suffix, depth) == ("jxl", "float"):
        program("djxl", name, "decoded.pfm")
        assert np.asarray(Image.open("decoded.pfm")).tolist() == pixels.tolist()
    elif (suffix, depth) == ("avif", "16"):
        assert by_exiftool(name)["QuickTime:ImagePixelDepth"] == 12
    else:
        assert first_pixel(name)[0] == pytest.approx(pixels[0, 0] / {"8": 255, "16": 65535}.get(depth, 1), abs=2e-5)


@every_row
def test_alpha(here, suffix):
    cell = ROWS[suffix]["alpha"]
    Image.new("LA", (16, 16), (0, 51)).save("in.png")
    notes = " ".join(convert("in.png", f"out.{suffix}"))
    if suffix == "fits":
        assert fits.getdata("out.fits").shape == (16, 16)
    else:
        assert first_pixel(f"out.{suffix}")[3] == pytest.approx({"yes": 0.2, "no": 1, "on or off": 0}[cell], abs=0.02)
    assert ("alpha" in notes) == (cell != "yes")


@every_row
def test_frames(here, suffix):
    name, frames = f"out.{suffix}", np.arange(3, dtype=np.uint8).repeat(256).reshape(3, 16, 16) * 100
    if ROWS[suffix]["frames"] == "no":
        with pytest.raises(imgconv.ImgconvError, match="cannot hold 3 frames"):
            imgconv.save(frames, name, frames=True)
        return
    imgconv.save(frames, name, frames=True)
    if suffix == "fits":
        count = len(fits.getdata(name))
    elif suffix == "mjpeg":
        count = len(program("ffmpeg", "-i", name, "-f", "rawvideo", "-pix_fmt", "gray", "-")) / 256
    else:
        count = Image.open(for_imagemagick(name) if suffix == "jxl" else name).n_frames
    assert count == 3


def metadata_in(name):
    """Return which kinds of metadata a file has with the right values."""
    if name.endswith((".pam", ".qoi", ".sgi", ".tga", ".dds")):  # which ExifTool does not know
        tags = {"File:Comment": program("identify", "-format", "%c", for_imagemagick(name)).decode().strip()}
    else:
        tags = by_exiftool(name)
    if name.endswith(".jxl"):  # its profile is in the compressed stream
        program("djxl", name, "decoded.png", "--orig_icc_out=profile.icc")
        tags |= by_exiftool("profile.icc")
    per_inch = [tags.get(f"{group}:XResolution", 0) for group in ("JFIF", "EXIF", "File")]
    per_metre = [tags.get(tag, 0) for tag in ("PNG:PixelsPerUnitX", "File:PixelsPerMeterX")]
    resolutions = {round(each) for each in per_inch + [each * 0.0254 for each in per_metre]} - {0, 1}
    assert resolutions <= {150}
    text = "Café Zürich"
    found = {
        "ICC": tags.get("ICC_Profile:ProfileDescription") == "sRGB built-in",
        "EXIF": tags.get("EXIF:Artist") == text,
        "XMP": tags.get("XMP:Title") == text,
        "IPTC": tags.get("IPTC:Credit") == text,
        "comment": text in (tags.get("File:Comment"), tags.get("PNG:Comment")),
        "resolution": resolutions,
    }
    return {kind for kind, present in found.items() if present}


@every_row
def test_metadata_is_kept_as_listed_and_the_rest_is_named(here, suffix):
    PHOTO.save("in.jpg", icc_profile=PROFILE, dpi=(300, 300))
    texts = [f"-{tag}=Café Zürich" for tag in ("EXIF:Artist", "XMP:Title", "IPTC:Credit", "Comment")]
    program("exiftool", "-charset", "iptc=utf8", *texts, "-EXIF:XResolution=300", "-EXIF:YResolution=300", "in.jpg")
    notes = " ".join(convert("in.jpg", f"out.{suffix}", "pool | gray" if suffix == "pgm" else "pool"))
    listed = set(re.findall(r"\w+", ROWS[suffix]["metadata"]))
    assert metadata_in(f"out.{suffix}") == listed
    named = {word for word in ("EXIF", "XMP", "IPTC", "comment", "resolution") if word in notes}
    assert named == {"EXIF", "XMP", "IPTC", "comment", "resolution"} - listed
    assert ("colour profile" in notes) == ("ICC" not in listed and suffix != "pgm")  # no RGB profile fits gray


@every_row
def test_no_writer_makes_up_a_resolution(here, suffix):
    imgconv.save(np.zeros((16, 16), np.uint8), f"out.{suffix}")
    assert "resolution" not in metadata_in(f"out.{suffix}")


@pytest.mark.parametrize("options", [{"depth": 16}, {"lossless": True}])
def test_a_deep_or_lossless_avif_names_the_metadata_that_it_lacks(here, options):
    PHOTO.save("in.png", icc_profile=PROFILE, dpi=(150, 150))
    assert "colour profile and resolution" in convert("in.png", "out.avif", **options)[0]
    assert metadata_in("out.avif") == set()
