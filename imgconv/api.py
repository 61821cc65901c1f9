"""The Python API. Options have the command line's names, with `_` for `-`."""

import os
from collections.abc import Sequence
from typing import IO, Any, Literal

from imgconv.adapters import arguments
from imgconv.adapters.arguments import ImageLike, Path
from imgconv.adapters.arrays import ArrayInput
from imgconv.adapters.display import Explanation, teach_display
from imgconv.adapters.inputs import adapted
from imgconv.analysis import guesses, recovery, search
from imgconv.core import choices, foreign
from imgconv.core.kernel import Kernel
from imgconv.core.limits import MAX_PIXELS
from imgconv.core.promise import public
from imgconv.export import atomic, choice
from imgconv.export.fitting import Export, number_notes
from imgconv.formats import registry
from imgconv.image import Image
from imgconv.language import options
from imgconv.language.chain import convolution, pooling
from imgconv.language.options import validate
from imgconv.steps.convolve import ApplySettings
from imgconv.steps.pool import Pool
from imgconv.steps.store import Store
from imgconv.views.exhibit import Exhibit

__all__ = ["Image", "Kernel", "apply", "classify", "explain", "learn", "load", "match", "pool", "run", "save"]

type KernelLike = Kernel | ImageLike | Sequence[Kernel | str]
type Size = int | tuple[int, int] | str  # a side, (width, height), or text such as "3x2"

teach_display()


@public
def load(
    source: Path | bytes | bytearray | memoryview | IO[bytes],
    *,
    gray: bool = False,
    frames: bool = False,
    max_pixels: int = MAX_PIXELS,
    nodata: float | None = None,
) -> Image:
    """Read a picture, a .npy array or a text matrix, upright and at its full depth.

    Args:
        source: A path, the file's bytes, or a file that is open for reading bytes. `FILE#NAME` is one extension of
            a FITS file.
        gray: Convert to luma (Rec. 601).
        frames: Read a 3-D array as `(N, H, W)`, not `(H, W, C)`.
        max_pixels: Refuse more pixels than this.
        nodata: Take this value for a missing one, which is NaN in the result's numbers.

    >>> load(b"1 2; 3 4").pixels
    array([[1., 2.],
           [3., 4.]])
    """
    reading = arguments.reading_of(gray, frames, max_pixels, nodata)
    return reading.planned(arguments.loaded(source, reading))


@public
def save(
    image: ImageLike,
    target: Path | IO[bytes],
    *,
    format: str | None = None,
    range: choices.Range | None = None,
    depth: Literal[8, 16] | choices.Depth | None = None,
    quality: int | None = None,
    lossless: bool = False,
    compress: choices.Compress = "fast",
    strip: bool = False,
    detail: tuple[int, int] | None = None,
    frames: bool = False,
) -> list[str]:
    """Write an image, and return notes on anything that the format could not keep.

    Args:
        image: A loaded image, an array, a tensor or a Pillow image.
        target: A path, or a file that is open for writing bytes.
        format: Such as "png" or "npy". Default: by the path's suffix, else the image's own.
        range: How numbers become pixels. Default: "clip" for pictures, and "stretch" for other numbers.
        depth: 8, 16 or "float". Default: the image's own.
        quality: From 1 to 100, for lossy formats. Default: a JPEG's own, else 92.
        lossless: Save WebP, AVIF, JPEG XL or JPEG 2000 without loss.
        compress: For PNG and TIFF, "fast", or "small" and slower.
        strip: Convert the colours to sRGB, and drop all metadata.
        detail: On a sheet of a large picture's maps, the `(x, y)` to show at full scale. Default: the busiest place.
        frames: Read a 3-D array as `(N, H, W)`, not `(H, W, C)`.
    """
    saving = choice.Saving(
        **validate(
            options.SAVE,
            format=format,
            range=range,
            depth=depth,
            quality=quality,
            lossless=lossless,
            compress=compress,
            strip=strip,
            detail=detail,
        )
    )
    reading = arguments.reading_of(frames=frames)
    given = arguments.taken(image, reading)
    if isinstance(target, str | os.PathLike):
        chosen = choice.file_format(registry.suffix_of(os.fsdecode(target)), given.image, saving)
        writing = atomic.replacing(atomic.Destination.of(os.fsdecode(target)))
    else:
        chosen, writing = choice.stream_format(given.image, saving), atomic.into_file(target)
    if isinstance(given, ArrayInput) and not (chosen.has("extras") or chosen.has("numbers")):
        given = arguments.taken(
            image, reading, alpha=True
        )  # the only way in which this format can hold two or four channels
    result = given.image
    if foreign.is_masked(image):  # only floats can hold the gaps
        result = result.then(Store(result.frames[0].source_bounds.dtype, as_is=True))
    export = Export(result, chosen, saving)
    with writing as out:
        export.write(out)
    return [str(note) for note in (*export.notes, *number_notes(export.tally, export.written))]


@public
def apply(
    image: ImageLike,
    kernel: KernelLike,
    *,
    divisor: float | None = None,
    offset: float | str | None = None,
    normalize: bool = False,
    stride: Size = 1,
    dilation: Size = 1,
    padding: choices.PaddingName | Size = "same",
    border: choices.Border | None = None,
    anchor: tuple[int, int] | None = None,
    flip: bool = False,
    channels: str | int | Sequence[str | int] | None = None,
    alpha: choices.AlphaMode = "auto",
    linear: bool | None = None,
    nan: choices.NanMode = "spread",
    combine: choices.Combine | None = None,
    layout: choices.BankLayout = "oihw",
    groups: int = 1,
    relu: bool = False,
    pool: choices.Global | Size | None = None,
    region: str | Sequence[str] | None = None,
    mask: ImageLike | None = None,
    dtype: Any = None,
    gray: bool = False,
    frames: bool = False,
    max_pixels: int = MAX_PIXELS,
    nodata: float | None = None,
) -> Any:
    """Slide a kernel, or several, over an image: `sum(weight * pixel) / divisor + offset`.

    Args:
        image: An array of `(W,)`, `(H, W)`, `(H, W, C)` or `(N, H, W, C)`; a tensor of `(C, H, W)` or
            `(N, C, H, W)`; a path, a loaded image or a Pillow image.
        kernel: A name, a family such as "gaussian:2", numbers as text, a file, a `Kernel`, an array of weights, a
            gray picture, or a list of kernels. "median:3", "erode:3" and "dilate:3" are rank filters.
        divisor: Divide each sum by this. Default: the kernel's own, else 1.
        offset: Add this, or a share of white such as "50%". Default: the kernel's own, else 0.
        normalize: Set divisor and offset from the sum of the weights, as GIMP does.
        stride: How far the window moves at a time. A size is a number or `(width, height)`.
        dilation: How far apart the weights lie.
        padding: "same" keeps the size. Or "valid", "full", "tf", or so many pixels on each side.
        border: What the padding holds. Default: "extend"; but "zero" for 4-D banks and with other padding than "same".
        anchor: The `(x, y)` of the weight that lies on the output pixel. Default: the middle.
        flip: Turn the kernel 180 degrees first, which gives a true convolution.
        channels: Filter only these, such as "rg" or `[0, 2]`.
        alpha: How transparency counts. "weight" and "keep" make the last of an array's 2 or 4 channels alpha.
        linear: Filter in linear light. Default: only where the kernel says so, as a GIMP preset does.
        nan: "spread" lets NaN and masked values spoil their windows, and "ignore" leaves them out.
        combine: Merge the maps of several kernels into one.
        layout: The axes of a 4-D bank: PyTorch's "oihw" or Keras's "hwio".
        groups: Split a 4-D bank and the channels into this many groups, as PyTorch does.
        relu: Then set negative values to 0.
        pool: Then max-pool with this window.
        region: Filter only in this rectangle, written "WIDTHxHEIGHT+X+Y", or in a list of them.
        mask: Blend by a gray image of the same size. White is filtered; in booleans and floats that is 1.
        dtype: Round and clip the result into this type. Default: unclipped floats.
        gray: Convert to luma (Rec. 601) first.
        frames: Read a 3-D array as `(N, H, W)`, not `(H, W, C)`.
        max_pixels: Refuse more pixels than this, in or out.
        nodata: Take this value for a missing one, which is NaN in the result's numbers.

    Returns:
        The kind of image that came in; an `Image` for a path. The maps of several kernels are its channels.

    >>> apply([[0, 0, 10, 10]], "-1 0 1")
    array([[ 0., 10., 10.,  0.]])
    """
    settings = ApplySettings(
        **validate(
            options.APPLY,
            divisor=divisor,
            offset=offset,
            normalize=normalize,
            stride=stride,
            dilation=dilation,
            padding=padding,
            border=border,
            anchor=anchor,
            flip=flip,
            channels=channels,
            alpha=alpha,
            linear=linear,
            nan=nan,
            combine=combine,
            layout=layout,
            groups=groups,
            relu=relu,
            pool=pool,
        )
    )
    if foreign.is_pillow(kernel):
        kernel = adapted(kernel, False, False, MAX_PIXELS).image
    reading = arguments.reading_of(gray, frames, max_pixels, nodata)
    steps = convolution(kernel, settings, *arguments.selection(region, mask)).steps
    given = arguments.taken(image, reading, alpha=settings.alpha in ("weight", "keep"))
    return arguments.result_of(given, reading, steps, dtype)


@public
def pool(
    image: ImageLike,
    *,
    size: choices.Global | Size = 2,
    stride: Size | None = None,
    mode: choices.PoolMode = "max",
    padding: choices.PaddingName | Size = 0,
    partial: choices.Partial = "keep",
    nan: choices.NanMode = "spread",
    linear: bool = False,
    region: str | Sequence[str] | None = None,
    mask: ImageLike | None = None,
    dtype: Any = None,
    gray: bool = False,
    frames: bool = False,
    max_pixels: int = MAX_PIXELS,
    nodata: float | None = None,
) -> Any:
    """Shrink an image by the maximum, mean, sum, minimum or median of each window.

    Args:
        image: As for `apply`.
        size: The window, as a number or `(width, height)`; or "global" for one value per channel.
        stride: How far the window moves at a time. Default: its size.
        mode: What to take of each window.
        padding: Start this far outside the image; or "same", "valid", "full" or "tf". Only real pixels count.
        partial: Whether to "keep" or "drop" windows that hang over the edge.
        nan: "spread" lets NaN and masked values spoil their windows, and "ignore" leaves them out.
        linear: Average in linear light.
        region: As for `apply`.
        mask: As for `apply`.
        dtype: Round and clip the result into this type. Default: the image's for "max" and "min", else floats.
        gray: Convert to luma (Rec. 601) first.
        frames: Read a 3-D array as `(N, H, W)`, not `(H, W, C)`.
        max_pixels: Refuse more pixels than this, in or out.
        nodata: Take this value for a missing one, which is NaN in the result's numbers.

    Returns:
        The kind of image that came in; an `Image` for a path.

    >>> pool([[1, 2, 3], [4, 5, 6]], size=2)
    array([[5, 6]])
    """
    settings = validate(
        options.POOL, size=size, stride=stride, mode=mode, padding=padding, partial=partial, nan=nan, linear=linear
    )
    steps = pooling(Pool(**settings), *arguments.selection(region, mask)).steps
    reading = arguments.reading_of(gray, frames, max_pixels, nodata)
    return arguments.result_of(arguments.taken(image, reading), reading, steps, dtype)


@public
def run(
    image: ImageLike,
    steps: Path | Sequence[str],
    *,
    dtype: Any = None,
    gray: bool = False,
    frames: bool = False,
    max_pixels: int = MAX_PIXELS,
    nodata: float | None = None,
) -> Any:
    """Take several steps in one pass, with no rounding between them.

    Args:
        image: As for `apply`.
        steps: Text as for `imgconv run`, a list of steps, or the `Path` of a steps file or an ONNX model.
        dtype: Round and clip the result into this type. Default: unclipped floats.
        gray: Convert to luma (Rec. 601) first.
        frames: Read a 3-D array as `(N, H, W)`, not `(H, W, C)`.
        max_pixels: Refuse more pixels than this, in or out.
        nodata: Take this value for a missing one, which is NaN in the result's numbers.

    Returns:
        The kind of image that came in; an `Image` for a path.

    >>> run([[3, 1, 2, 9]], "apply '1 -1' --padding valid | relu")
    array([[2., 0., 0.]])
    """
    reading = arguments.reading_of(gray, frames, max_pixels, nodata)
    given = arguments.taken(image, reading)
    return arguments.result_of(given, reading, arguments.fitting_steps(steps, given, reading), dtype)


@public
def classify(
    image: ImageLike, steps: Path | Sequence[str], *, labels: Path | None = None, top: int = guesses.USUAL
) -> list[guesses.Guess]:
    """Take steps that end in scores, and list the best of those for the image's first frame.

    Args:
        image: As for `apply`.
        steps: As for `run`, such as "model.onnx".
        labels: A file that names the scores. Default: the labels that come with the model, if any do.
        top: List this many.

    Returns:
        The guesses `(number, score, label)`, best first.

    >>> classify([[0, 0, 1000, 0]], "softmax", top=1)
    [Guess(number=2, score=1.0, label=None)]
    """
    reading = arguments.reading_of()
    given = arguments.taken(image, reading)
    result = reading.planned(given.image, arguments.fitting_steps(steps, given, reading, labels))
    return guesses.best(result.frames[0], options.GUESSES.parse(top))


@public
def explain(
    image: ImageLike,
    steps: Path | Sequence[str],
    *,
    at: tuple[int, int] | None = None,
    channel: int | None = None,
    gray: bool = False,
    frames: bool = False,
    max_pixels: int = MAX_PIXELS,
    nodata: float | None = None,
) -> Explanation:
    """Show what each step does to an image's first frame.

    Args:
        image: As for `apply`.
        steps: As for `run`.
        at: The `(x, y)` of an output cell to follow back. The explorer starts there, and a figure shows its working.
        channel: Which channel of that cell to follow. Default: the largest.
        gray: Convert to luma (Rec. 601) first.
        frames: Read a 3-D array as `(N, H, W)`, not `(H, W, C)`.
        max_pixels: Refuse more pixels than this, in or out.
        nodata: Take this value for a missing one.

    Returns:
        The `sizes` and `steps`, in an object that a notebook shows as the explorer. Its `save` writes a file.

    >>> explain([[1, 2, 3, 4]], "apply '1 1' --padding valid | pool").sizes
    [(3, 1, 1), (2, 1, 1)]
    """
    reading = arguments.reading_of(gray, frames, max_pixels, nodata)
    given = arguments.taken(image, reading)
    chain = arguments.fitting_steps(steps, given, reading)
    reading.planned(given.image, chain)  # only to refuse what is past the limit
    name = os.path.basename(image) if isinstance(image, str | os.PathLike) else "image"
    first = arguments.snapshot(given.image)
    return Explanation(
        Exhibit(name, first, reading.first_steps + chain, **validate(options.EXPLAIN, at=at, channel=channel))
    )


@public
def match(
    image: ImageLike,
    template: ImageLike,
    *,
    method: choices.MatchMethod = "pearson",
    top: int | None = None,
    threshold: float | None = None,
    gray: bool = False,
) -> list[search.Hit]:
    """Find where a pattern occurs.

    Args:
        image: Where to look; as for `apply`.
        template: What to look for. Its transparent, masked and NaN pixels take no part.
        method: "pearson" ignores brightness and contrast, "cosine" only contrast, and "dot" neither.
        top: List this many hits. Default: 1, or all that reach `threshold`.
        threshold: List only hits that score this much.
        gray: Convert both to luma (Rec. 601) first.

    Returns:
        The hits `(x, y, score)` of the template's top left corner, best first.

    >>> match([[1, 1, 5, 2, 1]], [[5, 2, 1]])
    [Hit(x=2, y=0, score=1.0)]
    """
    scene, pattern = arguments.pair(image, template, gray)
    limits = validate(options.MATCH, top=top, threshold=threshold)
    return search.best(search.score_map(scene, pattern, **validate(options.MATCH, method=method)), pattern, **limits)


@public
def learn(before: ImageLike, after: ImageLike, *, size: Size = 3, gray: bool = False) -> recovery.Fit:
    """Fit the kernel that turned one image into another, by least squares.

    Args:
        before: The original; as for `apply`.
        after: The filtered image, of the same size or of the size that `padding="valid"` gives.
        size: The size of the kernel, as a number or `(width, height)`.
        gray: Convert both to luma (Rec. 601) first.

    Returns:
        A `Kernel` that also has the remaining `error`, and whether it `explains` the pair.
    """
    return recovery.recover(*arguments.pair(before, after, gray), **validate(options.LEARN, size=size))
