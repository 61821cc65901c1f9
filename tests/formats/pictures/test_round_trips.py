"""Every format that imgconv writes: what comes back, through files and pipes, and when it is cut short."""

import io
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import simplejpeg
import tifffile
from harness import SAMPLES, by_pillow
from numpy.testing import assert_array_equal
from PIL import Image as Pillow

import imgconv
from imgconv.compute import arrays
from imgconv.compute.threads import Threads, using
from imgconv.formats import registry
from imgconv.formats.pictures import png_writer
from imgconv.image import Image

PICTURES = [format for format in registry.FORMATS if format.depths and not format.has("numbers")]
PHOTO = by_pillow(SAMPLES / "photo.jpg")[100:164, 200:290]
KINDS = [
    pytest.param(format, depth, channels, id=f"{format.name}-{depth}-{channels}")
    for format in PICTURES
    for depth in format.depths.split()[:3]
    for channels in (1, 2, 3, 4)
    if (format.has("alpha") or channels % 2)
    and (format.has("rgb") or channels < 3)
    and format.module != "pictures.jpeg"
    and (format.name != "fits" or channels == 1)  # its colours come back as the planes of a cube
]


def sample(rng, depth, channels):
    pixels = rng.integers(1, 65536, (9, 13, channels), np.uint16)
    return {"8": (pixels >> 8).astype(np.uint8), "16": pixels, "float": (pixels / 7e4).astype(np.float32)}[depth]


@pytest.mark.parametrize(("format", "depth", "channels"), KINDS)
def test_lossless_formats_return_every_value(here, rng, format, depth, channels):
    pixels, name = sample(rng, depth, channels), f"out.{format.suffix}"
    if format.name == "gif" and channels % 2 == 0:
        pixels[:, :, -1] = 255
        pixels[0, 0] = 0
    imgconv.save(Image.of(pixels, alpha=channels % 2 == 0), name, lossless=True)
    loaded = imgconv.load(name)
    back = loaded.frames[0].pixels()
    if back.shape[2] > channels:  # the format has no gray
        pixels = pixels[:, :, [0, 0, 0, -1][: back.shape[2]]]
    assert (back.dtype, loaded.layout.alpha) == (pixels.dtype, channels % 2 == 0)
    assert np.abs(back - pixels.astype(float)).max() <= (9 if (format.name, depth) == ("avif", "16") else 0)
    if depth == "8" and format.name not in ("pam", "jxl"):
        mode = ("L", "LA", "RGB", "RGBA")[back.shape[2] - 1]
        assert_array_equal(np.atleast_3d(Pillow.open(name).convert(mode)), back)


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "jxl", "jp2"])
def test_lossy_formats_stay_close(here, suffix):
    imgconv.save(PHOTO, f"out.{suffix}")
    assert 0 < np.abs(imgconv.load(f"out.{suffix}").pixels - PHOTO.astype(float)).mean() < 3


@pytest.mark.parametrize("suffix", ["webp", "avif", "jxl", "jp2"])
def test_a_lossless_source_stays_lossless(here, suffix):
    imgconv.save(PHOTO, f"first.{suffix}", lossless=True)
    imgconv.save(imgconv.apply(imgconv.load(f"first.{suffix}"), "identity"), f"second.{suffix}")
    assert_array_equal(imgconv.load(f"second.{suffix}"), PHOTO)


@pytest.mark.parametrize("format", [*PICTURES, registry.BY_NAME["npy"]], ids=lambda format: format.name)
def test_pipes_give_what_files_give_and_half_a_file_is_an_error(cli, format):
    name = f"in.{format.suffix}"
    imgconv.save(PHOTO[:, :, 0] if format.name == "pgm" else PHOTO, name)
    data = Path(name).read_bytes()
    cli("apply", "sharpen", name, "-o", f"out.{format.suffix}")
    good = Path(f"out.{format.suffix}").read_bytes()
    assert cli("apply", "sharpen", "-f", format.suffix, stdin=data).output == good

    Path(name).write_bytes(data[: len(data) // 2])
    errors = cli("apply", "sharpen", name, "-o", f"out.{format.suffix}", status=1).errors
    assert errors.startswith(f"imgconv: {name}: ") and "cut short" in errors and errors.count("\n") == 1
    assert Path(f"out.{format.suffix}").read_bytes() == good


@pytest.mark.parametrize("suffix", ["png", "gif", "webp", "avif", "jxl", "tif"])
@pytest.mark.parametrize("share", [0.3, 0.5, 0.7, 0.9])
def test_a_cut_animation_is_an_error(rng, suffix, share):
    imgconv.save(rng.integers(0, 256, (6, 20, 20, 3), np.uint8), out := io.BytesIO(), format=suffix)
    with pytest.raises(imgconv.ImgconvError):
        imgconv.load(out.getvalue()[: int(out.tell() * share)])


def huge_png():
    def chunk(kind, content):
        return struct.pack(">I4s", len(content), kind) + content + struct.pack(">I", zlib.crc32(kind + content))

    header = struct.pack(">IIBBBBB", 300_000, 300_000, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")
    )


def huge_tiff():
    tifffile.imwrite(out := io.BytesIO(), np.zeros((4, 4), np.uint8), compression="zlib", metadata=None)
    out.seek(0)
    with tifffile.TiffFile(out) as file:
        for tag in (256, 257, 278):
            file.pages[0].tags[tag].overwrite(300_000)
    return out.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        huge_png(),
        huge_tiff(),
        b"P6 300000 300000 255\n" + bytes(99),
        b"qoif" + struct.pack(">IIBB", 300_000, 300_000, 3, 0) + bytes(99),
        b"BM" + struct.pack("<I4xIIiiHH24x", 153, 54, 40, 300_000, 300_000, 1, 24) + bytes(99),
    ],
    ids=["png", "tiff", "ppm", "qoi", "bmp"],
)
def test_a_huge_header_is_refused_before_memory_is_taken(cli, data):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)

    assert "past the limit" in cli("apply", "blur", "-o", "out.png", stdin=data, status=1, preexec_fn=cap).errors


def test_a_220_megapixel_panorama_opens(cli):
    Path("wide.jpg").write_bytes(simplejpeg.encode_jpeg(np.full((5500, 40_000, 1), 77, np.uint8), 90, "GRAY"))
    assert cli("pool", "--size", "global", "wide.jpg", "-f", "txt").text == "77\n"


def test_pillows_own_pixel_limit_does_not_apply(here, monkeypatch):
    imgconv.save(PHOTO, "out.bmp")
    monkeypatch.setattr(Pillow, "MAX_IMAGE_PIXELS", 10)
    assert_array_equal(imgconv.load("out.bmp"), PHOTO)


@pytest.mark.parametrize("suffix", ["png", "tif", "npy", "jpg"])
def test_file_backed_frames_give_the_same_values(here, monkeypatch, suffix):
    imgconv.save(PHOTO, f"in.{suffix}", compress="small")
    steps = "apply blur | apply gaussian:9 --border wrap | pool --size 4"
    expected = imgconv.run(imgconv.load(f"in.{suffix}"), steps).pixels
    monkeypatch.setattr(arrays, "IN_MEMORY_BYTES", 100)
    (here / "scratch").mkdir()
    monkeypatch.setenv("IMGCONV_TMPDIR", "scratch")
    for opened in (f"in.{suffix}", io.BytesIO(Path(f"in.{suffix}").read_bytes())):
        assert_array_equal(imgconv.run(imgconv.load(opened), steps), expected)
        assert not list((here / "scratch").iterdir())


@pytest.mark.parametrize("subsampling", ["444", "422", "420"])
def test_a_jpeg_in_strips_has_the_pixels_of_a_single_pass(here, engine, subsampling):
    engine(tile_bytes=1000)
    whole = by_pillow(SAMPLES / "photo.jpg")[:391, :587].copy()
    first = imgconv.load(simplejpeg.encode_jpeg(whole, 88, "RGB", subsampling))
    imgconv.save(first, "out.jpg")
    assert Path("out.jpg").read_bytes().count(b"\xff\xd0") > 1
    assert_array_equal(by_pillow("out.jpg"), by_pillow(simplejpeg.encode_jpeg(first.pixels, 88, "RGB", subsampling)))


@pytest.mark.parametrize("kind", range(5))
def test_each_png_filter_is_undone_by_libpng(here, monkeypatch, engine, rng, kind):
    real = png_writer._filtered
    monkeypatch.setattr(
        png_writer, "_filtered", lambda rows, pixel, asked: real(rows, pixel, kind if len(rows) > 1 else asked)
    )
    engine(tile_bytes=200_000)
    pixels = rng.integers(0, 65536, (300, 400, 3), np.uint16)
    imgconv.save(pixels, "out.png")
    assert_array_equal(imagecodecs.png_decode(Path("out.png").read_bytes()), pixels)


def test_png_files_are_valid_and_near_pillows_size(here):
    whole = by_pillow(SAMPLES / "photo.jpg")
    Pillow.fromarray(whole).save("pillow.png")
    imgconv.save(whole, "fast.png")
    imgconv.save(whole, "small.png", compress="small")
    imgconv.save(np.stack([whole, ~whole]), "animated.png")
    size = {name: Path(f"{name}.png").stat().st_size for name in ("pillow", "fast", "small")}
    assert size["small"] < size["fast"] <= 1.15 * size["pillow"]
    try:
        subprocess.run(["pngcheck", "-q", "fast.png", "small.png", "animated.png"], check=True)
    except FileNotFoundError:
        pytest.skip("pngcheck is not installed")


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_large_png_is_read_in_strips(dtype, channels, rng, monkeypatch):
    monkeypatch.setattr("imgconv.formats.pictures.png._STRIP_BYTES", 70_000)
    slopes = np.add.outer(np.arange(500), np.arange(401))[:, :, None] * rng.integers(1, 99, channels)
    pixels = (slopes + rng.integers(0, 4, slopes.shape)).astype(dtype)
    pixels[200:] = 0  # this part inflates a thousandfold
    for filter in (imagecodecs.PNG.FILTER.PAETH, imagecodecs.PNG.FILTER.AVG, imagecodecs.PNG.FILTER.UP):
        data = imagecodecs.png_encode(pixels, filter=filter)
        assert_array_equal(imgconv.load(data), pixels.squeeze())
    with using(Threads(most=1)):
        assert_array_equal(imgconv.load(data), pixels.squeeze())
    start = data.index(b"IDAT")
    for place in (start + 40, start + 900, len(data) - 18):  # the last is in the stream's checksum
        with pytest.raises(imgconv.ImgconvError, match="damaged"):
            imgconv.load(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    taller = data[:20] + (501).to_bytes(4) + data[24:]
    with pytest.raises(imgconv.ImgconvError, match="damaged"):
        imgconv.load(taller)
