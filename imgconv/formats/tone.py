"""How numbers become whole-number pixels: clip, stretch, signed or abs."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from imgconv.compute.arrays import IN_MEMORY_BYTES
from imgconv.core.layout import UINT8, WHITE, Array, DType, Layout
from imgconv.image import Frame
from imgconv.steps.channels import AsPictures, Select
from imgconv.steps.missing import fits
from imgconv.steps.pointwise import Abs
from imgconv.steps.store import Diverge, Store, Unrounded
from imgconv.steps.tally import Tally


def _strip_extremes(layout: Layout, strip: Array) -> tuple[float, float]:
    if layout.alpha:
        pixels = strip.reshape(-1, layout.map_channels)
        strip = pixels[pixels[:, -1] > 0, :-1]
    if strip.size and np.isfinite(least := strip.min()) and np.isfinite(most := strip.max()):
        return float(least), float(most)
    finite = strip[np.isfinite(strip)]
    return (float(finite.min()), float(finite.max())) if finite.size else (math.inf, -math.inf)


def extremes(frames: Sequence[Frame]) -> tuple[float, float]:
    """Return the least and greatest finite colour value of any visible pixel; `(0, 0)` if there is none."""
    low, high = math.inf, -math.inf
    for frame in frames:
        for least, most in frame.strips(partial(_strip_extremes, frame.layout)):
            low, high = min(low, least), max(high, most)
    return (low, high) if low <= high else (0, 0)


def reusable(frames: Sequence[Frame]) -> list[Frame]:
    """Compute frames that will be gone through twice, unless keeping them would take too much room."""
    frames = [frame.then(Unrounded()) if frame.steps else frame for frame in frames]
    if sum(math.prod(frame.layout.shape) for frame in frames) * 8 <= IN_MEMORY_BYTES:
        return [frame.computed() for frame in frames]
    return [frames[0].decoded()] if len(frames) == 1 else list(frames)


def marker_for(layout: Layout, dtype: DType, rescaled: bool = False) -> float | None:
    """Return the value that is to stand for missing ones in a type: the image's own, if it still can."""
    if layout.nodata is None or (fits(layout.nodata, dtype) and not rescaled):
        return layout.nodata
    return math.nan if dtype.kind == "f" else float(np.iinfo(dtype).min)


def toned(
    frames: Sequence[Frame], dtype: DType, mode: str | None = None, tally: Tally | None = None, marks: bool = False
) -> list[Frame]:
    """End each frame in 8 or 16-bit pixels. `stretch` and `signed` use one range for all.

    If it `marks` missing values, they keep a value of their own. Else they are 0.
    """
    top = WHITE[dtype]

    def stored(frame: Frame, zero: float, factor: float) -> Frame:
        nodata = marker_for(frame.layout, dtype, rescaled=(zero, factor) != (0, 1)) if marks else None
        return frame.then(Store(dtype, zero, factor, tally, nodata=nodata))

    mode = mode or ("clip" if frames[0].layout.white else "stretch")
    if mode in ("clip", "abs"):
        if mode == "abs":
            frames = [frame.then(Abs()) for frame in frames]
        return [stored(frame, 0, top / (frame.layout.white or top)) for frame in frames]
    frames = reusable(frames)
    low, high = extremes(frames)
    # What is only rounding error must not be blown up into a picture.
    bounds = frames[0].bounds
    precision = 0 if bounds.whole else 8 * float(np.finfo(float).eps)
    noise = precision * max(-low, high, bounds.peak if bounds.bounded else 0)
    if mode == "signed":
        high = max(-low, high)
        low = -high
    if tally and frames[0].layout.dtype != UINT8:
        tally.stretched += [low, high]
    if mode == "signed":
        return [stored(frame.then(Diverge(high if high > noise else 1)), 0, top) for frame in frames]
    return [stored(frame, low, top / (high - low) if high - low > noise else 0) for frame in frames]


def tiles(frame: Frame) -> list[tuple[str, Frame]]:
    """Split a frame into what can each be looked at: its maps, its channels if they are no colours, or itself."""
    layout = frame.layout
    if layout.maps:
        return [(each.label, frame.then(Select(index))) for index, each in enumerate(layout.maps)]
    if layout.extras:
        return [(name, frame.then(Select(index))) for index, name in enumerate(layout.channel_names())]
    return [("", frame)]


def toned_maps(frames: Sequence[Frame], mode: str) -> list[Frame]:
    """Make 8-bit pictures of all maps, in the way that the user asked for and on one range."""
    pictures = toned(frames, UINT8, mode)
    return [each.then(AsPictures()) for each in pictures]
