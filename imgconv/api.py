"""The Python API. Options have the command line's names, with `_` for `-`."""

import os
from collections.abc import Callable, Sequence
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeAlias, overload

from numpy.typing import ArrayLike, DTypeLike

from imgconv.adapters import arrays
from imgconv.analysis import recovery, search
from imgconv.core import foreign
from imgconv.core.errors import ImgconvError, public
from imgconv.core.kernel import Kernel
from imgconv.core.layout import Array
from imgconv.core.limits import MAX_PIXELS
from imgconv.export import atomic, fitting
from imgconv.formats import registry
from imgconv.formats.source import Source
from imgconv.image import Frame, Image
from imgconv.language import grammar, options
from imgconv.language.options import validate
from imgconv.steps.channels import Gray
from imgconv.steps.step import Step
from imgconv.steps.store import Store

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

__all__ = ["Image", "Kernel", "apply", "learn", "load", "match", "pool", "run", "save"]

Path: TypeAlias = str | os.PathLike[str]
KernelLike: TypeAlias = "Path | Kernel | ArrayLike | Sequence[Kernel | str]"
_READING = (options.GRAY, options.FRAMES, options.MAX_PIXELS)


@public
def load(
    source: Path | bytes | IO[bytes], *, gray: bool = False, frames: bool = False, max_pixels: int = MAX_PIXELS
) -> Image:
    """Read a picture, a .npy array or a text matrix, upright and at its full depth."""
    if isinstance(source, bytes | bytearray | memoryview):
        opened = Source("image", bytes(source))
    elif isinstance(source, str | os.PathLike):
        opened = Source.from_path(source)
    elif hasattr(source, "read"):
        opened = Source.from_file(str(getattr(source, "name", "image")), source)
    else:
        raise ImgconvError(f"load takes a path, bytes or a binary file, not {type(source).__name__}.")
    image = registry.read(opened, frames, options.MAX_PIXELS.convert(max_pixels)).each(Frame.decoded)
    return image.then(Gray()) if gray else image


@public
def save(image: "Image | PillowImage | ArrayLike", target: Path | IO[bytes], **settings: Any) -> list[str]:
    """Write an image, and return notes on anything that the format could not keep.

    Options: `format`, `range`, `depth`, `quality`, `lossless`, `compress`, `strip`, and `frames` for arrays.
    """
    frames = settings.pop("frames", False)
    saving = fitting.Saving(**validate(options.SAVE, settings))
    result = _taken(image, frames).image
    path = target if isinstance(target, str | os.PathLike) else None
    format = (
        fitting.format_for(path or "", result, saving)
        if path or saving.format
        else fitting.stream_format(result, saving)
    )
    if result.layout.channels in (2, 4) and not (format.has("extras") or format.has("numbers")):
        result = _taken(result if result.metadata.format else image, frames, alpha=True).image
    if foreign.is_masked(image):  # only floats can hold the gaps
        result = result.then(Store(result.frames[0].source_bounds.dtype, as_is=True))
    job = fitting.Export(result, format, saving)
    if isinstance(target, str | os.PathLike):
        writing = atomic.replacing(atomic.Destination.of(os.fsdecode(target)))
    else:
        writing = atomic.into_file(target)
    with writing as out:
        job.write(out)
    return job.notes


@overload
def apply(image: Image | Path, kernel: KernelLike, *, dtype: DTypeLike | None = None, **settings: Any) -> Image: ...
@overload
def apply(image: "PillowImage", kernel: KernelLike, **settings: Any) -> "PillowImage": ...
@overload
def apply(image: ArrayLike, kernel: KernelLike, *, dtype: DTypeLike | None = None, **settings: Any) -> Array: ...
@public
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
@public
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
@public
def run(image: Any, steps: Any, **settings: Any) -> Any:
    """Take several steps in one pass: text as for `imgconv run`, a list of steps, or the `Path` of a steps file.

    >>> run([[3, 1, 2, 9]], "apply '1 -1' --padding valid | relu")
    array([[2., 0., 0.]])
    """

    def build() -> tuple[Step, ...]:
        validate(_READING, settings)
        if isinstance(steps, os.PathLike):
            return grammar.parse(f"@{os.fsdecode(steps)}").steps
        if isinstance(steps, str):
            return grammar.parse(steps).steps
        if not isinstance(steps, Sequence) or not all(isinstance(step, str) for step in steps):
            raise ImgconvError("steps must be text, a list of texts, or the Path of a steps file.")
        return grammar.parse(" | ".join(steps)).steps

    return _through(image, settings, build)


@public
def match(image: Any, template: Any, **settings: Any) -> list[search.Hit]:
    """Return the hits `(x, y, score)`, best first. Options: `method`, `top`, `threshold`, `gray`.

    >>> match([[1, 1, 5, 2, 1]], [[5, 2, 1]])
    [Hit(x=2, y=0, score=1.0)]
    """
    (scene, pattern), valid = _pair(image, template, settings), validate(options.MATCH, settings)
    return search.best(search.score_map(scene, pattern, valid.pop("method", "pearson")), pattern, **valid)


@public
def learn(before: Any, after: Any, **settings: Any) -> recovery.Fit:
    """Fit the kernel that turned `before` into `after`. Options: `size`, `gray`.

    The result is a `Kernel` that also has the remaining `error`, and whether it `explains` the pair.
    """
    return recovery.recover(*_pair(before, after, settings), **validate(options.LEARN, settings))


def _pair(first: Any, second: Any, settings: dict[str, Any]) -> tuple[Image, Image]:
    steps = [Gray()] * bool(settings.pop("gray", False))
    return _taken(first).image.then(*steps), _taken(second).image.then(*steps)


class _Input(Protocol):
    """An image that came in, and the way to make a result of the same kind."""

    image: Image

    def restore(self, result: Image) -> Any: ...


class _OwnInput:
    def __init__(self, image: Image) -> None:
        self.image = image

    def restore(self, result: Image) -> Image:
        return result


def _taken(image: Any, frames: bool = False, alpha: bool = False, max_pixels: int = MAX_PIXELS) -> _Input:
    if isinstance(image, Image):
        return _OwnInput(image)
    if isinstance(image, str | os.PathLike):
        return _OwnInput(load(image, frames=frames, max_pixels=max_pixels))
    if foreign.is_instance(image, "PIL.Image", "Image"):
        from imgconv.adapters.pillow import PillowInput

        return PillowInput(image, max_pixels)
    return arrays.array_input(image, frames, alpha, max_pixels)


def _through(image: Any, settings: dict[str, Any], build: Callable[[], tuple[Step, ...]]) -> Any:
    """Take the steps that `build` makes of the remaining settings, and return the kind of image that came in."""
    dtype, gray, frames = settings.pop("dtype", None), settings.pop("gray", False), settings.pop("frames", False)
    limit = settings.pop("max_pixels", None)
    max_pixels = MAX_PIXELS if limit is None else options.MAX_PIXELS.convert(limit)
    steps = (Gray(),) * bool(gray) + build()
    if dtype is not None:
        steps += (Store(arrays.number_type(dtype), as_is=True),)
    given = _taken(image, frames, settings.get("alpha") in ("weight", "keep"), max_pixels)
    result = given.image.then(*steps)
    result.check_size(max_pixels)
    return given.restore(result)
