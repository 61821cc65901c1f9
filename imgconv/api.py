"""The Python API. Options have the command line's names, with `_` for `-`."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import IO, TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from imgconv import export, grammar, options, recovery, search, tone
from imgconv.errors import ImgconvError
from imgconv.formats import atomic, exif, table
from imgconv.formats.source import Source
from imgconv.image import Frame, Image
from imgconv.kernel import Kernel
from imgconv.layout import UINT8, UINT16, WHITE, Array
from imgconv.limits import MAX_PIXELS
from imgconv.options import settle
from imgconv.steps.channels import Gray
from imgconv.steps.step import Step
from imgconv.steps.store import Store

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

__all__ = ["Image", "Kernel", "apply", "learn", "load", "match", "pool", "run", "save"]

Path: TypeAlias = str | os.PathLike[str]
KernelLike: TypeAlias = "Path | Kernel | ArrayLike | Sequence[Kernel | str]"
_READING = (options.GRAY, options.FRAMES, options.MAX_PIXELS)


def load(
    source: Path | bytes | IO[bytes], *, gray: bool = False, frames: bool = False, max_pixels: int = MAX_PIXELS
) -> Image:
    """Read a picture, a .npy array or a text matrix, upright and at its full depth."""
    if isinstance(source, bytes):
        opened = Source("image", source)
    elif isinstance(source, str | os.PathLike):
        opened = Source.from_path(source)
    else:
        opened = Source.from_file(str(getattr(source, "name", "image")), source)
    image = table.read(opened, frames, options.MAX_PIXELS.convert(max_pixels)).each(Frame.decoded)
    return image.then(Gray()) if gray else image


def save(image: "Image | PillowImage | ArrayLike", target: Path | IO[bytes], **settings: Any) -> list[str]:
    """Write an image, and return notes on anything that the format could not keep.

    Options: `format`, `range`, `depth`, `quality`, `lossless`, `compress`, `strip`, and `frames` for arrays.
    """
    frames = settings.pop("frames", False)
    saving = export.Saving(**settle(options.SAVE, settings))
    result = _as_image(image, frames)
    path = target if isinstance(target, str | os.PathLike) else None
    format = (
        export.format_for(path or "", result, saving) if path or saving.format else export.stream_format(result, saving)
    )
    layout = result.layout
    if (
        isinstance(image, np.ndarray)
        and layout.channels in (2, 4)
        and not (format.has("extras") or format.has("numbers"))
    ):
        result = _as_image(image, frames, alpha=True)  # the only way in which this format can hold it
    job = export.Export(result, format, saving)
    if isinstance(target, str | os.PathLike):
        with atomic.replacing(atomic.Destination.of(os.fsdecode(target))) as out:
            job.write(out)
    else:
        job.write(target)
    return job.notes


@overload
def apply(image: Image | Path, kernel: KernelLike, *, dtype: DTypeLike | None = None, **settings: Any) -> Image: ...
@overload
def apply(image: "PillowImage", kernel: KernelLike, **settings: Any) -> "PillowImage": ...
@overload
def apply(image: ArrayLike, kernel: KernelLike, *, dtype: DTypeLike | None = None, **settings: Any) -> Array: ...
def apply(image: Any, kernel: Any, **settings: Any) -> Any:
    """Slide a kernel, or several, over an image. The result is of the same kind as `image`.

    An array is `(W,)`, `(H, W)`, `(H, W, C)` or `(N, H, W, C)`. Its result is unclipped floats, unless `dtype` asks
    for another type.

    >>> apply([[0, 0, 10, 10]], "-1 0 1")
    array([[ 0., 10., 10.,  0.]])
    """
    return _through(image, settings, lambda: grammar.convolution(kernel, settings).steps)


@overload
def pool(image: Image | Path, *, dtype: DTypeLike | None = None, **settings: Any) -> Image: ...
@overload
def pool(image: "PillowImage", **settings: Any) -> "PillowImage": ...
@overload
def pool(image: ArrayLike, *, dtype: DTypeLike | None = None, **settings: Any) -> Array: ...
def pool(image: Any, **settings: Any) -> Any:
    """Shrink an image by the maximum, mean, sum, minimum or median of each window.

    >>> pool([[1, 2, 3], [4, 5, 6]], size=2)
    array([[5, 6]])
    """
    return _through(image, settings, lambda: grammar.pooling(settings).steps)


@overload
def run(
    image: Image | Path, steps: Path | Sequence[str], *, dtype: DTypeLike | None = None, **settings: Any
) -> Image: ...
@overload
def run(image: "PillowImage", steps: Path | Sequence[str], **settings: Any) -> "PillowImage": ...
@overload
def run(image: ArrayLike, steps: Path | Sequence[str], *, dtype: DTypeLike | None = None, **settings: Any) -> Array: ...
def run(image: Any, steps: Any, **settings: Any) -> Any:
    """Take several steps in one pass: text as for `imgconv run`, a list of steps, or the `Path` of a steps file.

    >>> run([[3, 1, 2, 9]], "apply '1 -1' --padding valid | relu")
    array([[2., 0., 0.]])
    """

    def build() -> tuple[Step, ...]:
        settle(_READING, settings)
        if isinstance(steps, os.PathLike):
            return grammar.parse(f"@{os.fsdecode(steps)}").steps
        return grammar.parse(steps if isinstance(steps, str) else " | ".join(steps)).steps

    return _through(image, settings, build)


def match(image: Any, template: Any, **settings: Any) -> list[search.Hit]:
    """Return the hits `(x, y, score)`, best first. Options: `method`, `top`, `threshold`, `gray`.

    >>> match([[1, 1, 5, 2, 1]], [[5, 2, 1]])
    [Hit(x=2, y=0, score=1.0)]
    """
    (scene, pattern), valid = _pair(image, template, settings), settle(options.MATCH, settings)
    return search.best(search.score_map(scene, pattern, valid.pop("method", "pearson")), pattern, **valid)


def learn(before: Any, after: Any, **settings: Any) -> recovery.Fit:
    """Fit the kernel that turned `before` into `after`. Options: `size`, `gray`.

    The result is a `Kernel` that also has the remaining `error`, and whether it `explains` the pair.
    """
    return recovery.recover(*_pair(before, after, settings), **settle(options.LEARN, settings))


def _pair(first: Any, second: Any, settings: dict[str, Any]) -> tuple[Image, Image]:
    steps = [Gray()] * bool(settings.pop("gray", False))
    return _as_image(first).then(*steps), _as_image(second).then(*steps)


def _is_pillow(image: Any) -> bool:
    return "PIL.Image" in sys.modules and isinstance(image, sys.modules["PIL.Image"].Image)


def _array(image: Any) -> Array:
    try:
        return np.asarray(image)
    except (TypeError, ValueError):
        raise ImgconvError("an image must be an array of numbers, in rows of equal length.") from None


def _as_image(image: Any, frames: bool = False, alpha: bool = False, max_pixels: int = MAX_PIXELS) -> Image:
    if isinstance(image, Image):
        return image
    if isinstance(image, str | os.PathLike):
        return load(image, frames=frames, max_pixels=max_pixels)
    if _is_pillow(image):
        from imgconv.formats import pillow

        layout = pillow.layout_of(image)
        pixels = pillow.pixels_of(image, layout)
        return exif.upright([Frame.lazy(layout, lambda: pixels)], pillow.metadata_of(image))
    array = _array(image)
    return Image.of(array, frames, None, alpha and array.ndim >= 3 + frames and array.shape[-1] in (2, 4), max_pixels)


def _through(image: Any, settings: dict[str, Any], build: Callable[[], tuple[Step, ...]]) -> Any:
    """Take the steps that `build` makes of the remaining settings, and return the kind of image that came in."""
    dtype, gray, frames = settings.pop("dtype", None), settings.pop("gray", False), settings.pop("frames", False)
    limit = settings.pop("max_pixels", None)
    max_pixels = MAX_PIXELS if limit is None else options.MAX_PIXELS.convert(limit)
    steps = (Gray(),) * bool(gray) + build() + (() if dtype is None else (Store(_number_type(dtype), as_is=True),))
    loaded = isinstance(image, Image | str | os.PathLike)
    pillow = not loaded and _is_pillow(image)
    array = None if loaded or pillow else _array(image)
    alpha = settings.get("alpha") in ("weight", "keep")
    result = _as_image(image if array is None else array, frames, alpha, max_pixels).then(*steps)
    result.check_size(max_pixels)
    if loaded:
        return result
    if array is None:
        return _to_pillow(result)
    if len(result.frames) == 1:
        pixels = result.frames[0].pixels()[None]
    else:
        pixels = np.empty(result.shape, result.frames[0].values.dtype)
        for index, frame in enumerate(result.frames):
            pixels[index] = frame.pixels()
    stacked = array.ndim == 4 or (frames and array.ndim == 3)
    if pixels.shape[3] == 1 and (array.ndim - stacked < 3 or array.shape[-1] > 1):
        pixels = pixels[..., 0]
    return pixels if stacked else pixels[0, 0] if array.ndim == 1 and pixels.shape[1] == 1 else pixels[0]


def _number_type(dtype: Any) -> np.dtype[Any]:
    try:
        if np.dtype(dtype).kind in "iuf":
            return np.dtype(dtype).newbyteorder("=")
    except TypeError:
        pass
    raise ImgconvError(f"dtype must be an integer or float type, not {dtype!r}.")


def _to_pillow(image: Image) -> Any:
    from imgconv.formats import pillow

    frame, layout = image.frames[0], image.layout
    if layout.maps or layout.extras or (layout.channels > 1 and frame.source.dtype != UINT8):
        raise ImgconvError(f"a Pillow image cannot hold {layout.describe()}. Pass an array or a loaded image.")
    if layout.channels == 1 and layout.dtype not in WHITE:
        frame = frame.then(Store(np.dtype(np.float32 if layout.dtype.kind == "f" else np.int32)))
    else:
        (frame,) = tone.toned([frame], UINT16 if layout.dtype == UINT16 and layout.channels == 1 else UINT8)
    picture = pillow.to_pillow(frame)
    picture.info.update(pillow.info_of(exif.refreshed(image.metadata, layout)))
    return picture
