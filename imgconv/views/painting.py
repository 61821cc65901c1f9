"""Frames as 8-bit RGB, by the rule for colour. Tiles are coloured first and shrunk after, so edges cannot cancel."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np

from imgconv.compute.arrays import copy_into, packed, read_only
from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.stage import Stage
from imgconv.core.layout import UINT8, Array, DType, Layout, Map
from imgconv.formats.registry import BY_NAME, Encoding
from imgconv.image import Frame, Image, Metadata
from imgconv.steps import plan
from imgconv.steps.channels import Flatten, Select, ToRgb
from imgconv.steps.fit import Fit
from imgconv.steps.step import Step
from imgconv.steps.store import Store
from imgconv.views.colour import LEVELS, MISSING, Scale, Tile


def _as_rgb(before: Layout, count: int = 1) -> Layout:
    maps = tuple(Map("") for _ in range(count)) if count > 1 else ()
    return Layout.of((before.height, before.width, 3), UINT8)._replace(channels=3 * count, maps=maps)


class _Glow(Step):
    """Colour one map of numbers. Of several channels the strongest shows, and transparent pixels are missing."""

    def __init__(self, scale: Scale) -> None:
        self.scale = scale

    def layout(self, before: Layout) -> Layout:
        return _as_rgb(before)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        dtype = bounds.float_type(floats)

        def function(tile: Array) -> Array:
            strongest = tile[:, :, 0].astype(dtype)
            for channel in range(1, before.channels - before.alpha):
                other = tile[:, :, channel].astype(dtype)
                strongest = np.where(np.abs(other) > np.abs(strongest), other, strongest)
            if before.alpha:
                strongest[tile[:, :, -1] == 0] = np.nan
            return self.scale.colours(strongest)

        return Stage(function, stored(UINT8), 3)


class _Paint(Step):
    """Turn some tiles of a frame into a map of RGB each, in one pass over its numbers."""

    stores = UINT8

    def __init__(self, tiles: tuple[Tile, ...], profile: bytes | None, background: float) -> None:
        self.tiles, self.profile, self.background = tiles, profile, background

    def layout(self, before: Layout) -> Layout:
        return _as_rgb(before, len(self.tiles))

    def _steps(self, tile: Tile, before: Layout) -> tuple[Step, ...]:
        scale = tile.scale
        steps: list[Step] = []
        if len(tile.channels) < before.channels:
            steps.append(Select(tile.channels.start // len(tile.channels)))
        if not scale.picture:
            return (*steps, _Glow(scale))
        store = Store(UINT8, scale.low, 255 / (scale.high - scale.low))
        return (*steps, store, Flatten(self.background), ToRgb(self.profile), Store(UINT8))

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        steps = [self._steps(tile, before) for tile in self.tiles]
        chains = [plan.stages_of(plan.layouts(before, each), bounds, each, floats) for each in steps]

        def function(tile: Array) -> Array:
            result = np.empty((*tile.shape[:2], 3 * len(chains)), UINT8)
            for index, stages in enumerate(chains):
                part = read_only(tile)
                for stage in stages:
                    part = packed(stage.function(part), stage.bounds.dtype) if stage.unpacked else stage.function(part)
                copy_into(result[:, :, 3 * index : 3 * index + 3], part)
            return result

        stage = Stage(function, stored(UINT8), 3 * len(chains))
        stage.gain = max(LEVELS / (tile.scale.high or 1) for tile in self.tiles)
        stage.scratch = 32  # for the floats of one tile
        return stage


def painted(
    frame: Frame, tiles: Sequence[Tile], profile: bytes | None = None, background: float = MISSING[0] / 255
) -> Frame:
    """Return a frame with three channels for each tile. Alpha is laid on a background, given as a share of white."""
    return frame.then(_Paint(tuple(tiles), profile, background))


def pictures(painted: Frame, size: tuple[int, int] | None = None) -> list[Array]:
    """Compute each tile's RGB, shrunk to fit `(width, height)` if one is given."""
    frame = painted.then(Fit(size), Store(UINT8)) if size else painted
    return np.split(frame.pixels(), painted.layout.map_count, axis=2)


def mosaic(weights: Array, scale: Scale, side: int) -> Array:
    """Colour a kernel's planes side by side, with white lines between them. Past `side`, only some weights show."""
    planes = weights.reshape(-1, *weights.shape[-2:])
    across = math.ceil(math.sqrt(len(planes)))
    cells = np.full((math.ceil(len(planes) / across) * across, *np.add(planes.shape[1:], 1), 3), 255, UINT8)
    cells[: len(planes), :-1, :-1] = scale.colours(planes.astype(float))
    rgb = np.vstack([np.hstack(list(cells[first : first + across])) for first in range(0, len(cells), across)])[
        :-1, :-1
    ]
    hop = math.ceil(max(rgb.shape[:2]) / side)
    return rgb[::hop, ::hop]


def encoded(rgb: Array, format: str = "png", profile: bytes | None = None) -> bytes:
    out, icc = io.BytesIO(), profile if profile and profile[16:20] == b"RGB " else None
    BY_NAME[format].write(Image([Frame.of(rgb)], Metadata(icc=icc)), out, Encoding())
    return out.getvalue()


def as_address(rgb: Array, format: str = "png", profile: bytes | None = None) -> str:
    """Return a picture as an address that holds it, for a page or an SVG."""
    return f"data:image/{format};base64,{base64.b64encode(encoded(rgb, format, profile)).decode()}"
