import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from harness import SAMPLES, by_pillow, convert
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, ImageOps, ImageSequence, JpegImagePlugin, PngImagePlugin

import imgconv

PHOTO = Image.open(SAMPLES / "photo.jpg").crop((200, 100, 296, 164))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description dc:title="Cup" tiff:Orientation="%d"/></x:xmpmeta>'


def tags(orientation=1):
    exif = Image.Exif()
    exif.update({0x112: orientation, 0x10F: "Maker", 0x11A: 300, 0x11B: 300, 0x128: 2})
    exif[0x8769] = {0x9003: "2020:01:02 03:04:05", 0xA002: 96, 0xA003: 64}
    exif[0x8825] = {1: "N"}
    return exif


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "jpg", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_upright_once(here, suffix, orientation):
    PHOTO.save(f"in.{suffix}", exif=tags(orientation).tobytes())
    convert(f"in.{suffix}", "out.png")
    assert_array_equal(by_pillow("out.png"), ImageOps.exif_transpose(Image.open(f"in.{suffix}")))
    assert Image.open("out.png").getexif().get(0x112, 1) == 1


@pytest.mark.parametrize("where", ["exif", "xmp"])
def test_orientation_six(here, where):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", (XMP % 6).decode())
    options = {"exif": tags(6)} if where == "exif" else {"pnginfo": info}
    Image.fromarray(np.array([[1, 2, 3], [4, 5, 6]], np.uint8)).save("in.png", **options)
    convert("in.png", "out.png")
    assert imgconv.load("in.png").pixels.tolist() == imgconv.load("out.png").pixels.tolist() == [[4, 1], [5, 2], [6, 3]]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "jxl"])
def test_profile_exif_xmp_and_physical_size_are_kept(here, suffix):
    PHOTO.save("in.jpg", exif=tags(), icc_profile=PROFILE, xmp=XMP % 1, dpi=(300, 300))
    assert convert("in.jpg", f"middle.{suffix}", "pool") == []
    convert(f"middle.{suffix}", "out.png")
    for name in ["out.png"] + [f"middle.{suffix}"] * (suffix != "jxl"):
        picture = Image.open(name)
        exif = picture.getexif()
        assert picture.info["icc_profile"] == PROFILE
        assert b'dc:title="Cup"' in picture.info["xmp"]
        assert (exif[0x10F], exif.get_ifd(0x8825)[1]) == ("Maker", "N")
        assert exif.get_ifd(0x8769) == {0x9003: "2020:01:02 03:04:05", 0xA002: 48, 0xA003: 32}
        assert picture.info.get("dpi", [exif.get(0x11A)])[0] == pytest.approx(150, abs=0.02)

    convert("in.jpg", f"bare.{suffix}", strip=True)
    bare = imgconv.load(f"bare.{suffix}").metadata
    assert (bare.icc, bare.exif, bare.xmp, bare.dpi) == (None,) * 4


def test_the_thumbnail_is_gone_from_the_bytes(here):
    secret = b"\xff\xd8 the unblurred face \xff\xd9"
    first = b"II*\0\x08\0\0\0" + b"\x01\0" + b"\x12\x01\x03\0\x01\0\0\0\x01\0\0\0" + b"\x1a\0\0\0"
    second = (
        b"\x02\0\x01\x02\x04\0\x01\0\0\0\x38\0\0\0\x02\x02\x04\0\x01\0\0\0" + bytes([len(secret), 0, 0, 0]) + bytes(4)
    )
    xmp = b"<x><xmp:Thumbnails>unblurred too</xmp:Thumbnails></x>"
    PHOTO.save("in.jpg", exif=b"Exif\0\0" + first + second + secret, xmp=xmp)
    convert("in.jpg", "out.jpg", "apply gaussian:9")
    assert b"unblurred" not in Path("out.jpg").read_bytes()
    assert Image.open("out.jpg").getexif()[0x112] == 1


def test_a_profile_never_describes_another_colour_space(here):
    PHOTO.save("in.png", icc_profile=PROFILE)
    convert("in.png", "gray.png", "gray")
    assert "icc_profile" not in Image.open("gray.png").info
    assert "colour profile" in convert("in.png", "out.bmp")[0]


def test_png_keeps_its_colour_and_text_chunks(here):
    info = PngImagePlugin.PngInfo()
    info.add(b"gAMA", (100_000).to_bytes(4))
    info.add(b"cICP", bytes((9, 16, 0, 1)))
    info.add_text("Author", "Someone")
    PHOTO.save("in.png", pnginfo=info)
    convert("in.png", "out.png")
    assert (Image.open("out.png").info["gamma"], Image.open("out.png").info["Author"]) == (1, "Someone")
    assert b"cICP\x09\x10\0\x01" in Path("out.png").read_bytes()


@pytest.mark.parametrize(
    ("quality", "subsampling", "progressive"), [(80, 2, False), (97, 0, True), ("web_high", 1, False), (30, 2, False)]
)
def test_a_jpeg_is_saved_no_worse_than_its_source(here, quality, subsampling, progressive):
    PHOTO.save("in.jpg", quality=quality, subsampling=subsampling, progressive=progressive)
    convert("in.jpg", "out.jpg")
    before, after = Image.open("in.jpg"), Image.open("out.jpg")
    assert JpegImagePlugin.get_sampling(after) == JpegImagePlugin.get_sampling(before)
    assert all((np.array(after.quantization[n]) <= before.quantization[n]).all() for n in (0, 1))
    assert quality not in (80, 97) or after.quantization == before.quantization


def test_stray_bytes_in_a_jpeg_are_no_error(here):
    PHOTO.save(out := io.BytesIO(), "jpeg")
    assert_array_equal(imgconv.load(out.getvalue().replace(b"\xff\xda", b"\0\0\xff\xda", 1)), by_pillow(out.getvalue()))


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_stays_cmyk_or_becomes_red(here, suffix):
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(f"in.{suffix}")
    convert(f"in.{suffix}", f"out.{suffix}", "apply blur")
    convert(f"in.{suffix}", "out.png", "apply blur")
    assert Image.open(f"out.{suffix}").mode == "CMYK"
    assert np.abs(by_pillow(f"out.{suffix}") - np.array((0, 255, 255, 0))).max() <= (suffix == "jpg")
    assert np.abs(by_pillow("out.png") - np.array((255, 0, 0))).max() <= (suffix == "jpg")


def cmyk_profile():
    """Build the smallest CMYK profile: a table of Lab at the 16 corners, with inks that are far from pure."""
    inks = np.array(list(np.ndindex(2, 2, 2, 2)))
    darkening = [[-50, -30, -35], [-70, 50, 0], [-15, -5, 60], [-110, 0, 0]]
    corners = (np.array([255, 128, 128]) + inks @ darkening).astype("u1")
    ramp = bytes(range(256))
    table = b"mft1" + bytes(4) + bytes((4, 3, 2, 0)) + (np.eye(3) * 65536).astype(">i4").tobytes()
    table += ramp * 4 + corners.tobytes() + ramp * 3
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3I", 144 + len(table), 0x02100000, b"scnr", b"CMYK", b"Lab ", b"acsp", 63190, 65536, 54061
    )
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_cmyk_is_converted_through_its_profile(here):
    picture, profile = PHOTO.convert("CMYK"), cmyk_profile()
    picture.save("in.tif", icc_profile=profile)
    convert("in.tif", "out.png")
    intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
    srgb = ImageCms.createProfile("sRGB")
    expected = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, intent, "RGB", flags=flags)
    assert np.abs(by_pillow("out.png") - np.asarray(expected, float)).max() <= 2
    assert np.abs(by_pillow("out.png") - np.asarray(PHOTO, float)).mean() > 10
    assert "icc_profile" not in Image.open("out.png").info


def test_alpha_written_to_jpeg_is_laid_on_white(here):
    Image.new("RGBA", (8, 8), (0, 0, 0, 51)).save("in.png")
    assert "laid on white" in convert("in.png", "out.jpg")[0]
    assert (by_pillow("out.jpg") == 204).all()


def test_sixteen_bits(here):
    Path("in.png").write_bytes(imagecodecs.png_encode(np.array([[(1000, 30000, 65535)]], np.uint16)))
    convert("in.png", "out.png")
    assert imagecodecs.png_decode(Path("out.png").read_bytes()).tolist() == [[[1000, 30000, 65535]]]
    assert "reduced to 8 bits" in convert("in.png", "out.jpg")[0]
    imgconv.save(np.array([[0, 257, 32896, 65535]], np.uint16), "eight.png", depth=8)
    assert by_pillow("eight.png").tolist() == [[0, 1, 128, 255]]
    convert("eight.png", "deep.png", depth=16)
    convert("eight.png", "float.tif", "scale -2", depth="float")
    assert by_pillow("deep.png").tolist() == [[0, 257, 32896, 65535]]
    assert tifffile.imread("float.tif").tolist() == [[0, -2, -256, -510]]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (None, [0, 64, 255]),
        ("clip", [0, 0, 255]),
        ("abs", [100, 0, 255]),
        ("signed", [[170, 170, 255], [255] * 3, [255, 0, 0]]),
    ],
)
def test_ranges(here, mode, expected):
    imgconv.save([[-100.0, 0, 300]], "out.png", range=mode)
    assert by_pillow("out.png").tolist() == [expected]


def test_stretching_uses_one_range_for_all_frames_and_no_rounding_noise(here):
    imgconv.save(np.array([[[0.0, 1]], [[2, np.nan]], [[4, np.inf]]]), "out.tif", frames=True, depth=8)
    assert tifffile.imread("out.tif").ravel().tolist() == [0, 64, 128, 0, 255, 255]
    imgconv.save(np.full((300, 300), 90, np.uint8), "flat.png")
    convert("flat.png", "out.png", "apply log:3", range="stretch")
    assert not by_pillow("out.png").any()


def test_sums_are_true_in_tiff_and_scaled_elsewhere(here):
    imgconv.save(np.full((4, 4), 200, np.uint8), "in.png")
    for name in ("out.tif", "out.png"):
        convert("in.png", name, "pool -m sum")
    assert (tifffile.imread("out.tif") == 800).all() and (by_pillow("out.png") == 200).all()


@pytest.mark.parametrize("source", ["gif", "png", "webp"])
@pytest.mark.parametrize("target", ["gif", "png", "webp", "jxl"])
def test_frames_keep_their_values_delays_and_loop_count(here, source, target):
    first, second = (Image.new("RGB", (8, 8), (level,) * 3) for level in (100, 200))
    first.save(f"in.{source}", save_all=True, append_images=[second], duration=[120, 340], loop=3, lossless=True)
    convert(f"in.{source}", f"out.{target}", "apply blur", lossless=True)
    if target == "jxl":
        convert("out.jxl", "out.png")
    picture = Image.open("out.png" if target == "jxl" else f"out.{target}")
    frames = [
        (np.unique(frame.convert("RGB")).tolist(), frame.info["duration"]) for frame in ImageSequence.Iterator(picture)
    ]
    plays = picture.info["loop"] + (target == "gif")  # GIF counts the repeats, and the others the plays
    assert (frames, plays) == ([([100], 120), ([200], 340)], 3 + (source == "gif"))
    with pytest.raises(imgconv.ImgconvError, match="cannot hold 2 frames"):
        convert(f"in.{source}", "out.jpg")


def test_a_gif_that_plays_once_still_does(here):
    PHOTO.save("in.gif", save_all=True, append_images=[ImageOps.invert(PHOTO)], duration=50)
    convert("in.gif", "out.gif")
    assert "loop" not in Image.open("out.gif").info
    assert_array_equal(imgconv.load("out.gif"), imgconv.load("in.gif"))


def test_half_transparent_apng_frames_are_laid_over_each_other(here):
    under, over = Image.new("RGBA", (4, 4), (255, 0, 0, 128)), Image.new("RGBA", (4, 4), (0, 0, 255, 128))
    under.save("in.png", save_all=True, append_images=[over], blend=1)
    assert_array_equal(imgconv.load("in.png").pixels[1], Image.alpha_composite(under, over))
