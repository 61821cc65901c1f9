"""Recovering the kernel that turned one image into another."""

import math

from imgconv.compute.bounds import stored
from imgconv.compute.fitting import fit
from imgconv.compute.overflow import unit_scale
from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Kernel
from imgconv.core.layout import Array
from imgconv.core.window import Axis, Box, Window
from imgconv.formats import tone
from imgconv.image import Frame, Image
from imgconv.steps.channels import Gray, HideTransparent
from imgconv.steps.pointwise import Scale

MAX_WEIGHTS = 51 * 51


class Fit(Kernel):
    """A kernel that was fitted to a pair of images, with how well it fits."""

    error: float  # the root mean square of what it leaves unexplained, in the image's units
    explains: bool  # whether that is no more than rounding and compression account for
    used: int
    left_out: int  # values that were clipped, transparent or NaN


def _colours(image: Image) -> Frame:
    if len(image.frames) > 1:
        raise ImgconvError(f"an image has {len(image.frames)} frames, and learn takes one. Pass single frames.")
    return image.frames[0].then(HideTransparent()) if image.layout.alpha else image.frames[0]


def _unit_scale(frame: Frame) -> float:
    """Return the factor that keeps the squares of a frame's values within float64. Narrower types need none."""
    if frame.bounds.bounded or frame.bounds.dtype.itemsize < 8:
        return 1
    return unit_scale(max(map(abs, tone.extremes([frame]))))


def recover(before: Image, after: Image, size: tuple[int, int] = (3, 3)) -> Fit:
    """Fit a kernel of `(width, height)`. `after` has the size of `before`, or that of a `valid` convolution."""
    (width, height), source, target = size, _colours(before), _colours(after)
    if width * height > MAX_WEIGHTS:
        raise ImgconvError(f"<--size> {width}x{height} is past the limit of {MAX_WEIGHTS} weights. Use a smaller one.")
    if (source.layout.channels, target.layout.channels) == (3, 1):
        source = source.then(Gray())
    first, second = source.layout, target.layout
    window = Window(Axis(first.height, height), Axis(first.width, width))
    if min(window.y.outputs, window.x.outputs) < 1:
        raise ImgconvError(f"a {width}x{height} kernel does not fit the {first.size} image. Use a smaller <--size>.")
    if second.shape not in (first.shape, (window.y.outputs, window.x.outputs, first.channels)):
        raise ImgconvError(
            f"the images are {first.dimensions} and {second.dimensions}. They must have one size, or the second "
            "must be what <--padding valid> gives."
        )
    if first.white and second.white and first.white != second.white:
        source = source.then(Scale(second.white / first.white))
    # Where the sizes are equal, the rim depends on a border that is not known, so only the inside is used.
    top, left = ((height - 1) // 2, (width - 1) // 2) if second.shape == first.shape else (0, 0)
    scales = _unit_scale(source), _unit_scale(target)
    if scales != (1, 1):
        source, target = source.then(Scale(scales[0])), target.then(Scale(scales[1]))
    pull = target.puller()

    def inside(box: Box) -> Array:
        return pull(Box(box.top + top, box.bottom + top, box.left + left, box.right + left))

    limits = stored(second.dtype)
    clipped = (0, second.white) if second.white else (limits.low, limits.high)
    solution = fit(source.puller(), inside, window, first.channels, clipped).unscaled(*scales)

    # Digits below the fit's own noise would only clutter the kernel file.
    digits = 4 if second.white else 9
    offset = round(
        solution.offset, digits - 2 - (math.floor(math.log10(solution.spread or 1)) if not second.white else 0)
    )
    scale = math.floor(math.log10(abs(solution.weights).max() or 1))
    # NumPy's own rounding overflows on very large or very small numbers.
    weights = [[round(weight, digits - min(scale, 0)) + 0 for weight in row] for row in solution.weights.tolist()]
    kernel = Fit(weights, offset=offset + 0)
    level = second.white / 255 if second.white else 0
    lossy = not (before.metadata.lossless and after.metadata.lossless)
    allowed = max(5 * level if lossy else 0, 0.6 if limits.whole else 0, 0.005 * solution.spread)
    kernel.error, kernel.explains = solution.error, solution.error <= allowed
    kernel.used, kernel.left_out = solution.used, solution.left_out
    return kernel
