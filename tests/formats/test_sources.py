"""Files that change, are damaged or hold too much."""

import io
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from harness import SAMPLES, by_pillow
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin
from scipy import ndimage

import imgconv
from imgconv import ImgconvError
from imgconv.cli import main
from imgconv.compute import arrays
from imgconv.formats import reading

PHOTO = by_pillow(SAMPLES / "photo.jpg")
WRITERS = {
    "a.npy": np.save,
    "fortran.npy": lambda name, pixels: np.save(name, np.asfortranarray(pixels)),
    "a.tif": lambda name, pixels: tifffile.imwrite(name, pixels, byteorder=">", photometric="rgb"),
    "planes.tif": lambda name, pixels: tifffile.imwrite(
        name, pixels.transpose(2, 0, 1), planarconfig="separate", photometric="rgb"
    ),
}


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(arrays, "IN_MEMORY_BYTES", 10_000)


@pytest.mark.parametrize("name", WRITERS)
def test_a_loaded_image_does_not_follow_its_file(here, rng, name):
    pixels = rng.integers(0, 65536, (1000, 1000, 3), np.uint16)
    WRITERS[name](name, pixels)
    first, second = imgconv.load(name), imgconv.load(name)
    WRITERS[name](name, ~pixels)
    assert_array_equal(first.pixels, pixels)
    os.truncate(name, 200)
    assert_array_equal(second.pixels, pixels)


@pytest.mark.parametrize("name", WRITERS)
def test_a_large_file_is_read_box_by_box(here, rng, engine, little_memory, name):
    pixels = rng.integers(0, 65536, (20, 9000, 3), np.uint16)
    WRITERS[name](name, pixels)
    expected = ndimage.correlate(pixels.astype(int), np.ones((3, 3, 1), int), mode="nearest")
    for tile_bytes in (2**16, 2**24):  # parts of rows, and whole rows
        engine(tile_bytes=tile_bytes)
        assert_array_equal(imgconv.apply(name, np.ones((3, 3))), expected)


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "planes.tif"])
@pytest.mark.parametrize("change", ["shrinks", "is rewritten"])
def test_a_large_file_that_changes_is_an_error(here, little_memory, name, change):
    WRITERS[name](name, PHOTO)
    os.utime(name, (0, 0))
    image = imgconv.load(name)
    if change == "shrinks":
        os.truncate(name, 5000)
    else:
        WRITERS[name](name, ~PHOTO)
    with pytest.raises(ImgconvError, match=f"^{name}: it was changed or cut short"):
        np.asarray(image)


@pytest.mark.parametrize("suffix", ["npy", "tif", "png", "jpg", "bmp"])
def test_a_batch_goes_on_past_a_large_file_that_shrinks(here, little_memory, monkeypatch, capsys, suffix):
    def read_then_cut(source, *arguments):
        image = read(source, *arguments)
        if source.name.startswith("bad"):
            os.truncate(source.name, 5000)
        return image

    for name in ("bad", "good"):
        imgconv.save(PHOTO, f"{name}.{suffix}")
    read = reading.read
    monkeypatch.setattr(reading, "read", read_then_cut)
    status = main.run(["pool", f"bad.{suffix}", f"good.{suffix}", "-d", "out"])
    assert (status, os.listdir("out")) == (1, [f"good.{suffix}"])
    assert f"bad.{suffix}: it was changed or cut short" in capsys.readouterr().err


def test_a_pipe_that_gives_little_at_a_time_is_read_to_its_end():
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(4)

    assert imgconv.load(Trickle(b"1 2\n3 4\n5 6\n")).pixels.tolist() == [[1, 2], [3, 4], [5, 6]]


def paletted():
    picture = Image.fromarray(PHOTO[100:108, 200:208]).quantize(7)
    picture.save(out := io.BytesIO(), "png", transparency=3)
    return out.getvalue()


def ours(pixels, format="png"):
    imgconv.save(pixels, out := io.BytesIO(), format=format)
    return out.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: ours(PHOTO[100:108, 200:208]),
        lambda: ours(PHOTO[100:108, 200:208, 0] * np.uint16(257)),
        lambda: ours(PHOTO[100:108, 200:204].reshape(2, 4, 4, 3)),
        paletted,
    ],
    ids=["rgb", "16-bit", "animated", "palette"],
)
@pytest.mark.parametrize("strip_bytes", [30, 2**21])
def test_no_flipped_bit_in_a_png_gives_wrong_pixels(monkeypatch, make, strip_bytes):
    monkeypatch.setattr("imgconv.formats.pictures.png._STRIP_BYTES", strip_bytes)
    data = make()
    for place in range(8, len(data) - 12):  # all but the signature and the end marker, which say nothing of pixels
        for bit in (place % 8, 5):
            with pytest.raises(ImgconvError):
                imgconv.load(data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :])


def test_the_png_inside_an_icon_is_checked_too():
    data = bytearray(ours(PHOTO[:32, :32], "ico"))
    data[-20] ^= 1
    with pytest.raises(ImgconvError, match="checksum"):
        imgconv.load(bytes(data))


@pytest.mark.parametrize("kind", [b"tEXt", b"pHYs"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_damaged_optional_chunk_is_passed_over(here, kind, mode):
    picture, info = Image.fromarray(PHOTO[:8, :8]).convert(mode), PngImagePlugin.PngInfo()
    info.add_text("Author", "Someone")
    picture.save(out := io.BytesIO(), "png", pnginfo=info, dpi=(72, 72))
    data = bytearray(out.getvalue())
    data[data.index(kind) + 5] ^= 1
    imgconv.save(imgconv.load(bytes(data)), "out.png")
    assert_array_equal(by_pillow("out.png"), picture)
    assert kind not in Path("out.png").read_bytes()


def test_a_dds_file_that_lacks_its_last_row_is_an_error():
    Image.fromarray(PHOTO[:8, :8]).save(out := io.BytesIO(), "dds")
    with pytest.raises(ImgconvError, match="cut short"):
        imgconv.load(out.getvalue()[:-24])


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_heic_is_read(mode):
    picture = Image.fromarray(PHOTO[100:164, 200:290]).convert(mode)
    pillow_heif.from_pillow(picture).save(out := io.BytesIO(), quality=-1, chroma=444, matrix_coefficients=0)
    assert_array_equal(imgconv.load(out.getvalue()), picture)


def many_frames(kind, count):
    out = io.BytesIO()
    if kind == "npy":
        np.save(out, np.zeros((count, 1, 1, 1), np.uint8))
    elif kind == "imagej":
        tifffile.imwrite(out, np.zeros((count, 2, 2), np.uint8), imagej=True, truncate=True, metadata={"axes": "TYX"})
    else:
        cards = {"SIMPLE": "T", "BITPIX": 8, "NAXIS": 3, "NAXIS1": 1, "NAXIS2": 1, "NAXIS3": count}
        header = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards.items()) + "END"
        out.write(header.ljust(2880).encode() + bytes(count))
    return out.getvalue()


def refusal_memory(call):
    """Return the peak bytes that Python takes until a limit refuses the call."""
    tracemalloc.start()
    try:
        with pytest.raises(ImgconvError, match="past the limit"):
            call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["npy", "imagej", "fits"])
def test_too_many_frames_are_refused_before_they_are_listed(kind):
    imgconv.load(many_frames(kind, 2))  # so that imports do not count
    data = many_frames(kind, 500_000)
    assert refusal_memory(lambda: imgconv.load(data, max_pixels=1000)) < 1e6


def test_too_many_frames_of_an_array_are_refused_before_they_are_listed():
    assert refusal_memory(lambda: imgconv.pool(np.zeros((500_000, 1, 1, 1), np.uint8), max_pixels=1000)) < 1e6
    assert refusal_memory(lambda: imgconv.pool(np.broadcast_to(np.uint8(0), (10**8, 1, 1, 1)))) < 1e6


def test_too_many_maps_are_refused_before_they_are_listed():
    assert refusal_memory(lambda: imgconv.run(np.zeros((4, 4)), ["apply blur,sharpen"] * 24)) < 50e6
    assert refusal_memory(lambda: imgconv.apply([1], np.broadcast_to(1.0, (10**7, 1, 1)))) < 1e6


def test_too_many_channels_for_tiff(cli):
    np.save("wide.npy", np.zeros((1, 1, 70_000), np.uint8))
    assert "65,535 channels" in cli("run", "relu", "wide.npy", "-o", "out.tif", status=2).errors
    assert os.listdir() == ["wide.npy"]
