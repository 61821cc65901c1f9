"""Steps that change what the channels are."""

from collections.abc import Callable
from typing import Any

import numpy as np

from imgconv.compute import colour
from imgconv.compute.arrays import copy_into, packed, planes
from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import ExactStage, Stage
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT64, UINT8, UINT16, Array, DType, Layout, full_scale
from imgconv.steps.step import Step

# Relative colorimetric with black point compensation. Versions of LittleCMS disagree on the perceptual intent.
_AS_IN_GIMP: dict[str, Any] = {"intent": 1, "flags": 0x2000}


def _each_map(convert: Callable[[Array], Array], before: Layout, after: Layout, bounds: Bounds) -> Stage:
    """Make a stage that converts each map, and carries its alpha over if the result has one."""

    def function(tile: Array) -> Array:
        if not before.maps and not after.alpha:
            return convert(tile)
        result = planes((*tile.shape[:2], after.channels), bounds.dtype)
        for part, out in zip(np.split(tile, before.map_count, axis=2), np.split(result, before.map_count, axis=2)):
            copy_into(out[:, :, : after.map_channels - after.alpha], convert(part))
            if after.alpha:
                out[:, :, -1] = part[:, :, -1]
        return result

    return Stage(function, bounds, after.channels)


def _unchanged(layout: Layout, bounds: Bounds) -> Stage:
    return ExactStage(lambda tile: tile, bounds, layout.channels)


def _in_model(before: Layout, model: str, colours: int) -> Layout:
    return before._replace(model=model, channels=(colours + before.alpha) * before.map_count)


class Gray(Step):
    """Convert to luma."""

    def layout(self, before: Layout) -> Layout:
        if before.extras and before.model == "gray":
            raise ImgconvError(f"luma needs red, green and blue, not {before.describe()}. Leave out gray.")
        return _in_model(before, "gray", 1)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        if before.model == "gray":
            return _unchanged(before, bounds)
        dtype = bounds.times(1000).float_type(floats)

        def convert(tile: Array) -> Array:
            rgb = colour.cmyk_to_rgb(tile, before.white or 1, dtype) if before.model == "cmyk" else tile
            return colour.luma(rgb, dtype)

        result = Bounds(dtype, bounds.low, bounds.high).including(0, before.white or 1)
        return _each_map(convert, before, self.layout(before), result)


class ToRgb(Step):
    """Convert gray, or CMYK through its profile if it has one, to RGB."""

    def __init__(self, profile: bytes | None = None) -> None:
        self.profile = profile if profile and profile[16:20] == b"CMYK" else None

    def layout(self, before: Layout) -> Layout:
        return before if before.model == "rgb" else _in_model(before, "rgb", 3)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        if before.model == "rgb":
            return _unchanged(before, bounds)
        if before.model == "gray":
            return _each_map(lambda tile: tile[:, :, [0, 0, 0]], before, self.layout(before), bounds)
        full, dtype = before.white or 1, bounds.float_type(floats)
        stored = UINT8 if full == 255 else UINT16

        def convert(tile: Array) -> Array:
            if self.profile is None:
                return colour.cmyk_to_rgb(tile, full, dtype)
            import imagecodecs

            scale = full_scale(stored) / full
            inks = packed(np.rint(tile[:, :, :4].clip(0, full) * scale), stored)
            try:
                rgb = _in_srgb(inks, self.profile, "cmyk")
            except imagecodecs.CmsError as error:
                raise ImgconvError("its CMYK profile is damaged. Write TIFF or JPEG, which hold CMYK.") from error
            return np.divide(rgb, scale, dtype=dtype)

        result = Bounds(dtype, 0, full) if bounds.bounded else Bounds(dtype)
        return _each_map(convert, before, self.layout(before), result)


class ToSrgb(Step):
    """Convert gray or RGB pixels of 8 or 16 bits from the colours of a profile to those of sRGB."""

    def __init__(self, profile: bytes) -> None:
        self.profile = profile

    def convert(self, colours: Array) -> Array:
        gray = colours.shape[2] == 1
        if gray and self.profile[16:20] == b"GRAY":
            return _in_srgb(colours[:, :, 0], self.profile, "gray")[:, :, 1:2]
        rgb = _in_srgb(colours[:, :, [0, 0, 0]] if gray else colours, self.profile, "rgb")
        return rgb[:, :, 1:2] if gray else rgb

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        colours = before.channels - before.alpha
        return _each_map(lambda tile: self.convert(tile[:, :, :colours]), before, before, bounds)


def _in_srgb(pixels: Array, profile: bytes, space: str) -> Array:
    import imagecodecs

    srgb, pixels = imagecodecs.cms_profile("srgb"), np.ascontiguousarray(pixels)
    return imagecodecs.cms_transform(pixels, profile, srgb, colorspace=space, outcolorspace="rgb", **_AS_IN_GIMP)


class AsChannels(Step):
    """Treat maps as plain channels of data."""

    def layout(self, before: Layout) -> Layout:
        return before._replace(model="gray", opaque=None, maps=(), labels=tuple(before.channel_names()))

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        return _unchanged(before, bounds)


class AsPictures(Step):
    """Treat all maps as pictures, once their numbers have been made into pixels."""

    def layout(self, before: Layout) -> Layout:
        return before._replace(features=False, maps=tuple(each._replace(features=False) for each in before.maps))

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        return _unchanged(before, bounds)


class Flatten(Step):
    """Lay a picture with alpha on a background, given as a share of white."""

    def __init__(self, background: float) -> None:
        self.background = background

    def layout(self, before: Layout) -> Layout:
        return before._replace(channels=before.channels - before.alpha * before.map_count, opaque=None)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        opaque = before.opaque
        if opaque is None:
            return _unchanged(before, bounds)
        share = 1 - self.background if before.model == "cmyk" else self.background
        level = share * (before.white or opaque)
        result = bounds.as_floats(floats).including(level)
        return _each_map(
            lambda tile: colour.lay_on(tile, level, opaque, result.dtype), before, self.layout(before), result
        )


class HideTransparent(Step):
    """Drop alpha, and make NaN of every pixel that is not opaque."""

    def layout(self, before: Layout) -> Layout:
        return Flatten(0).layout(before)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        def convert(tile: Array) -> Array:
            return np.where(tile[:, :, -1:] == before.opaque, tile[:, :, :-1].astype(FLOAT64), np.nan)

        if not before.alpha:
            return _unchanged(before, bounds)
        return _each_map(convert, before, self.layout(before), Bounds(FLOAT64))


class Select(Step):
    """Keep one map; or one channel, of an image that has no maps."""

    def __init__(self, index: int) -> None:
        self.index = index

    def layout(self, before: Layout) -> Layout:
        if before.maps:
            features = before.features or before.maps[self.index].features
            return before._replace(channels=before.map_channels, maps=(), features=features)
        return before._replace(channels=1, model="gray", opaque=None)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        count = self.layout(before).channels
        return ExactStage(lambda tile: tile[:, :, self.index * count : (self.index + 1) * count], bounds, count)
