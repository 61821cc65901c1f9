import contextlib
import inspect
import io
import os
import pickle

import numpy as np
import pytest
from harness import SAMPLES, by_pillow
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms
from threadpoolctl import threadpool_info, threadpool_limits

import imgconv
from imgconv.language import families


def test_results_are_unclipped_unless_a_type_is_asked_for():
    image = np.array([[0, 200, 0]], np.uint8)
    assert imgconv.apply(image, "-1 2 0").tolist() == [[0, 400, -200]]
    assert imgconv.apply(image, "-1 2 0", dtype=np.uint8).tolist() == [[0, 255, 0]]
    assert [imgconv.apply(image.astype(each), "blur").dtype for each in ("u1", "f4", ">f8")] == ["f8", "f4", "f8"]
    assert imgconv.apply([1e30, np.nan, -1e30], "1", dtype=np.int64).tolist() == [2**63 - 1024, 0, -(2**63)]


@pytest.mark.parametrize(
    "steps", ["relu", "apply identity", "pool --size 1", "scale 2", "abs | tanh", "gray", "apply '1' --linear"]
)
def test_arguments_are_neither_changed_nor_shared(rng, steps):
    image = rng.normal(size=(50, 50))
    before = image.copy()
    imgconv.run(image, steps)[:] = 0
    assert_array_equal(image, before)


@pytest.mark.parametrize("steps", ["apply gaussian:5", "apply gaussian:1", "apply motion:9:angle=30", "fit 333"])
def test_results_do_not_depend_on_blas_threads(rng, steps):
    image, results = rng.random((300, 500, 3), np.float32), []
    for threads in (1, 2, 3):
        with threadpool_limits(threads):
            results.append(imgconv.run(image, steps).tobytes())
    assert len(set(results)) == 1


def test_kernels_do_not_depend_on_blas_threads(rng):
    before, results = rng.random((120, 160)), []
    after = imgconv.apply(before, "gaussian:1")
    for threads in (1, 2, 3):
        with threadpool_limits(threads):
            kernels = imgconv.learn(before, after, size=15), families.FAMILIES["motion"].make(301, 33)
        results.append(b"".join(kernel.weights.tobytes() for kernel in kernels))
    assert len(set(results)) == 1


def test_the_process_is_left_as_it_was(capfd, here):
    def state():
        return (
            dict(os.environ),
            np.geterr(),
            Image.MAX_IMAGE_PIXELS,
            [pool["num_threads"] for pool in threadpool_info()],
        )

    before = state()
    imgconv.save(imgconv.apply(np.ones((1500, 1500), np.float32), "gaussian:3"), "out.tif")
    assert imgconv.load("out.tif").shape == (1500, 1500)
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_a_pillow_image_comes_back_with_its_metadata():
    picture = Image.open(SAMPLES / "photo.jpg")
    picture.info |= {
        "icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        "dpi": (300, 300),
    }
    result = imgconv.pool(picture)
    assert (result.size, result.mode, result.info["dpi"]) == ((300, 200), "RGB", (150, 150))
    assert result.info["icc_profile"] == picture.info["icc_profile"]


def test_load_apply_save_equals_the_command(cli, photo):
    imgconv.save(imgconv.apply(imgconv.load(photo), "sharpen"), out := io.BytesIO(), format="jpg")
    assert out.getvalue() == cli("apply", "sharpen", photo, "-f", "jpg").output


def test_four_channels_of_an_array_are_alpha_only_where_nothing_else_fits(here, rng):
    pixels = rng.integers(0, 256, (4, 4, 4), np.uint8)
    imgconv.save(pixels, "a.png")
    imgconv.save(pixels, "a.tif")
    assert_array_equal(by_pillow("a.png"), pixels)
    assert not imgconv.load("a.tif").layout.alpha


def test_a_fit_survives_pickling(rng):
    image = rng.normal(size=(20, 20))
    fit = imgconv.learn(image, imgconv.apply(image, "emboss"))
    copy = pickle.loads(pickle.dumps(fit))
    assert (copy, copy.used) == (fit, 324)


@pytest.mark.parametrize(
    "call",
    [
        lambda: imgconv.apply([[1, 2], [3]], "blur"),
        lambda: imgconv.apply(np.zeros((0, 3)), "blur"),
        lambda: imgconv.apply(np.zeros((3, 3), complex), "blur"),
        lambda: imgconv.apply(None, "blur"),
        lambda: imgconv.apply([1], None),
        lambda: imgconv.apply([1], [[1, 2], [3]]),
        lambda: imgconv.apply([1], "blur", strides=2),
        lambda: imgconv.apply([1], "blur", stride=1.5),
        lambda: imgconv.apply([1], "blur", divisor=[1]),
        lambda: imgconv.apply([1], "blur", dtype="text"),
        lambda: imgconv.pool([1], mode=3),
        lambda: imgconv.run([1], "relu", size=2),
        lambda: imgconv.load("missing.png"),
        lambda: imgconv.save([[1]], "missing/folder.png"),
        lambda: imgconv.Kernel([[1]], divisor=0),
        lambda: imgconv.Kernel([[1]], settings=3),
        lambda: imgconv.load(3),
        lambda: imgconv.load("nul\0.png"),
        lambda: imgconv.load(io.StringIO("1 2")),
        lambda: imgconv.save([[1]], None),
        lambda: imgconv.save([[1]], io.StringIO()),
        lambda: imgconv.run([1], None),
        lambda: imgconv.run([1], [1, 2]),
        lambda: imgconv.pool(Image.open(io.BytesIO((SAMPLES / "photo.jpg").read_bytes()[:9000]))),
    ],
)
def test_misuse_raises_our_error(here, call):
    with pytest.raises(imgconv.ImgconvError):
        call()


def test_any_bytes_like_source_loads():
    assert (
        imgconv.load(bytearray(b"1 2")).pixels.tolist() == imgconv.load(memoryview(b"1 2")).pixels.tolist() == [[1, 2]]
    )


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
@pytest.mark.parametrize("format", ["png", "tif", "txt", "npy", "webp"])
@pytest.mark.parametrize("buffering", [0, -1])
def test_a_full_disk_under_a_file_object(format, buffering):
    with (
        contextlib.suppress(OSError),  # closing fails as well
        open("/dev/full", "wb", buffering) as file,
        pytest.raises(imgconv.ImgconvError, match="No space left") as caught,
    ):
        imgconv.save([[1, 2]], file, format=format)
    assert caught.value.exit_status == 1


def test_a_file_that_takes_part_of_each_write_gets_all():
    class Trickle(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += bytes(data[:3])
            return len(data[:3])

    imgconv.save([[10, 20, 30]], file := Trickle(), format="txt")
    assert (file.taken, file.closed) == (b"10 20 30\n", False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: imgconv.apply([1], "blur", stride=0), "^stride: '0' is not"),
        (lambda: imgconv.apply([1], "blur", flip="false"), "^flip: 'false' is neither True nor False"),
        (lambda: imgconv.pool([1], gray="no"), "^gray: 'no' is neither"),
        (lambda: imgconv.apply([1], "blur", strides=2), "no option 'strides'. Did you mean stride"),
        (lambda: imgconv.apply([1], "blur", padding="valid"), "Use padding='same', or"),
        (lambda: imgconv.apply(np.zeros((2, 2, 3)), np.ones((1, 1, 1, 1))), r"Add gray=True\.$"),
        (lambda: imgconv.pool([1, 2], max_pixels=1), r"Raise it with max_pixels\.$"),
        (lambda: imgconv.save(np.zeros((2, 2, 6)), "a.png"), r"Write tif or npy\.$"),
        (lambda: imgconv.run([1], "apply blur --padding valid"), "Use --padding same, or"),
    ],
)
def test_errors_spell_options_as_the_caller_does(here, call, message):
    with pytest.raises(imgconv.ImgconvError, match=message):
        call()


def test_an_error_has_its_place_as_a_field(here):
    (here / "k.txt").write_text("1 2\n3 x\n")
    with pytest.raises(imgconv.ImgconvError) as caught:
        imgconv.run([1], "relu | apply k.txt")
    assert pickle.loads(pickle.dumps(caught.value)).places == ("step 2", "k.txt", "line 2, column 2")


def test_every_public_signature_can_be_inspected():
    """Annotations are evaluated only now, so a name that is imported for mypy alone would fail here."""
    explanation = imgconv.explain(np.ones((3, 3)), "apply blur")
    classes = (imgconv.Image, imgconv.Kernel, type(explanation))
    functions = [getattr(imgconv, name) for name in imgconv.__all__]
    functions += [each for kind in classes for _, each in inspect.getmembers(kind, inspect.isfunction)]
    assert all(inspect.signature(function).parameters for function in functions)
