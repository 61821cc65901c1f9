"""The one rule for colour, in tables, sheets, animations, figures and the explorer.

A result that is still a picture looks like the file that `apply` writes. Any other numbers glow orange if they are
positive and blue if negative, on one scale for all the maps of a layer. Zero is black in both.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from imgconv.core.layout import UINT8, Array, Layout
from imgconv.core.window import Box
from imgconv.core.words import brief
from imgconv.formats import tone
from imgconv.image import Frame

type Colour = tuple[int, int, int]

BLACK, WHITE, MISSING = (0, 0, 0), (255, 255, 255), (128, 128, 128)
OUTLINE = (0, 214, 120)  # of a window; no value is green
BAR, NEGATIVE_BAR = (246, 142, 34), (70, 166, 246)
LEVELS = 255  # on either side of zero

# They brighten fast at first, so that a weak map beside a strong one is not blank.
_PLACES = (0, 0.1, 0.35, 0.7, 1)
_POSITIVE = (BLACK, (84, 22, 14), (186, 58, 18), (246, 142, 34), (255, 218, 110))
_NEGATIVE = (BLACK, (16, 36, 98), (28, 96, 202), (70, 166, 246), (170, 226, 255))
TABLE_SIDE = 40  # a map up to this size is read number by number
_PERCENTILE, _FEW_KERNELS = 99.5, 16
_WHOLE_VALUES, _SAMPLE_VALUES, _SAMPLE_BOXES = 2**20, 2**18, 7  # those boxes lie in as many rows and columns


def _ramp(stops: Sequence[Colour]) -> Array:
    shares = np.linspace(0, 1, LEVELS + 1)
    return np.rint(np.stack([np.interp(shares, _PLACES, part) for part in zip(*stops)], axis=1))


PALETTE = np.vstack([_ramp(_NEGATIVE)[:0:-1], _ramp(_POSITIVE), MISSING]).astype(UINT8)


class Scale(NamedTuple):
    """Which values get which colours. For a picture, `low` is black and `high` is white."""

    low: float
    high: float
    picture: bool = False
    clips: bool = False  # whether some values lie past the ends

    def colours(self, values: Array) -> Array:
        """Return 8-bit RGB for each value, along a new last axis."""
        with np.errstate(all="ignore"):
            if self.picture:
                levels = np.rint((values - float(self.low)) / (self.high - self.low or 1) * 255).clip(0, 255)
                return np.nan_to_num(levels, nan=MISSING[0]).astype(UINT8)[..., None].repeat(3, axis=-1)
            levels = values / (self.high or 1.0) * LEVELS
        np.rint(levels, out=levels).clip(-LEVELS, LEVELS, out=levels)
        np.copyto(levels, LEVELS + 1, where=np.isnan(levels))
        return PALETTE.take((levels + LEVELS).astype(np.intp), axis=0)

    def key(self, count: int) -> Array:
        """Return so many colours, from the low end to the high one."""
        unit = Scale(0, 1, self.picture)
        return unit.colours(np.linspace(-1 if self.low < 0 and not self.picture else 0, 1, count))

    @property
    def labels(self) -> tuple[str, str]:
        """The words at the two ends of a key."""
        return brief(self.low, 3), brief(self.high, 3) + ("+" if self.clips else "")


def scale_of(values: Array) -> Scale:
    """Return the scale on which the largest of these numbers just fits."""
    return shared_scale([values], large=False)


def shared_scale(maps: Sequence[Array], large: bool) -> Scale:
    """Return one scale for several maps of numbers.

    If they are `large`, it suits the map of middle strength, and leaves out the few strongest cells even of that one.
    The largest number of all would leave most maps black.
    """
    finite = [each[np.isfinite(each)].astype(float) for each in maps]
    sizes = [own for each in finite if (own := np.abs(each[each != 0])).size]
    if not sizes:
        return Scale(0, 0)
    reach = peak = float(max(each.max() for each in sizes))
    if large:
        strengths = sorted(float(np.percentile(each, _PERCENTILE, method="higher")) for each in sizes)
        reach = strengths[len(strengths) // 2]
    return Scale(-reach if any((each < 0).any() for each in finite) else 0, reach, clips=reach < peak)


def weights_scale(kernels: Sequence[Array]) -> Scale:
    return shared_scale(kernels, large=len(kernels) > _FEW_KERNELS)


@lru_cache(maxsize=1024)
def ink_on(paper: Colour) -> Colour:
    """Return black or white, whichever reads better."""
    light = sum(weight * (part / 255) ** 2.2 for weight, part in zip((0.2126, 0.7152, 0.0722), paper))
    return BLACK if light > 0.18 else WHITE


def as_hex(colour: Colour | None) -> str:
    return "none" if colour is None else "#{:02x}{:02x}{:02x}".format(*colour)


class Tile(NamedTuple):
    """What is looked at as one: a map, a channel of data, or a whole picture."""

    label: str
    channels: range  # with its alpha, if it has any
    scale: Scale


def _sample(frame: Frame) -> Array:
    """Return `(pixels, channels)`: all of a small frame, and boxes from all over a large one."""
    height, width, channels = frame.layout.shape
    if height * width * channels <= _WHOLE_VALUES:
        return frame.pixels().reshape(-1, channels)
    pixels = max(_SAMPLE_VALUES // channels // _SAMPLE_BOXES**2, 256)
    rows = min(max(math.isqrt(pixels), pixels * _SAMPLE_BOXES // width), height)
    columns, pull = min(pixels // rows, width), frame.puller()
    tops, lefts = (
        np.unique(np.linspace(0, room, _SAMPLE_BOXES, dtype=int)).tolist() for room in (height - rows, width - columns)
    )
    boxes = [Box(top, top + rows, left, left + columns) for top in tops for left in lefts]
    parts = [pull(box).reshape(-1, channels) for box in boxes]
    if not frame.steps and len(_parts(frame.layout)) == 1:
        # A star may lie between the boxes. Where the pixels are at hand, a pass for the extremes costs little.
        ends = np.array(tone.extremes([frame]))[:, None].repeat(channels, axis=1)
        ends[:, frame.layout.alphas] = 1
        parts.append(ends)
    return np.vstack(parts)


def _parts(layout: Layout) -> list[tuple[str, range, bool]]:
    """List each tile's label, its channels, and whether they hold features."""
    step = layout.map_channels
    if layout.maps:
        return [
            (each.label, range(index * step, (index + 1) * step), layout.features or each.features)
            for index, each in enumerate(layout.maps)
        ]
    if layout.extras:
        return [(name, range(index, index + 1), layout.features) for index, name in enumerate(layout.channel_names())]
    return [("", range(step), layout.features)]


def _brightness_scale(layout: Layout, maps: Sequence[Array]) -> Scale:
    values = np.concatenate(maps)
    if layout.white == 65535 and 0 < (peak := np.fmax.reduce(values, initial=0)) < 2**14:
        return Scale(0, float(peak), picture=True)  # a sensor of 12 or 14 bits, which would look black
    if layout.white:
        return Scale(0, layout.white, picture=True)
    finite, large = values[np.isfinite(values)], max(layout.shape[:2]) > TABLE_SIDE
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    if (large or layout.model != "gray") and -2 * low < high and low < high:
        return Scale(low, high, picture=True)  # `apply` stretches such measurements too
    return shared_scale(maps, large)


def tiles_of(frames: Sequence[Frame]) -> list[Tile]:
    """Split frames of one layout into tiles, and choose their scales. The frames should be decoded."""
    layout = frames[0].layout
    parts = _parts(layout)
    if layout.white and layout.white != 65535 and not any(features for *_, features in parts):
        return [Tile(label, channels, Scale(0, layout.white, picture=True)) for label, channels, _ in parts]
    sample = np.vstack([_sample(frame) for frame in frames[:: math.ceil(len(frames) / 8)]])
    has_alpha = layout.alpha and not (layout.extras and not layout.maps)

    def scale(features: bool) -> Scale:
        own = [sample[:, channels] for _, channels, kind in parts if kind == features]
        visible = [(each[each[:, -1] > 0, :-1] if has_alpha else each).ravel() for each in own]
        if features:
            return shared_scale(visible, large=max(layout.shape[:2]) > TABLE_SIDE)
        return _brightness_scale(layout, visible)

    scales = {features: scale(features) for features in {features for *_, features in parts}}
    return [Tile(label, channels, scales[features]) for label, channels, features in parts]


def channel_scales(frames: Sequence[Frame]) -> list[Scale]:
    """Return a scale for each channel, for tables that show them one by one."""
    layout = frames[0].layout
    scales = [tile.scale for tile in tiles_of(frames) for _ in tile.channels]
    for alpha in range(layout.channels)[layout.alphas]:
        scales[alpha] = Scale(0, layout.opaque or 1, picture=True)
    return scales


def keyed(tiles: Sequence[Tile], layout: Layout) -> list[Scale]:
    """Return the scales that need a key: all but a picture's own."""
    return [
        scale for scale in dict.fromkeys(tile.scale for tile in tiles) if scale != Scale(0, layout.white or 0, True)
    ]


def as_features(values: Array) -> Frame:
    """Wrap `(height, width, 1)` numbers that are no picture, such as weights."""
    return Frame.lazy(Layout.of(values.shape, values.dtype)._replace(features=True), lambda: values)
