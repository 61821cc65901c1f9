"""Colour arithmetic: linear light, luma, CMYK and laying alpha on a background."""

from functools import cache

import numpy as np

from imgconv.compute.arrays import planar
from imgconv.compute.bounds import Bounds
from imgconv.compute.overflow import without_overflow
from imgconv.core.layout import FLOAT64, WHITE, Array, DType

STEEPEST = 12.92 * 2.3  # the greatest slope of the sRGB curve, times that of its inverse
_LUMA = (299, 587, 114)  # Rec. 601, in thousandths so that gray stays exactly gray


def _decode(stored: Array, white: float) -> Array:
    share = stored / white
    return np.where(share <= 0.04045, share / 12.92, ((np.maximum(share, 0) + 0.055) / 1.055) ** 2.4) * white


@cache
def _decoded_levels(stored: DType, white: float, dtype: DType) -> Array:
    return _decode(np.arange(WHITE[stored] + 1), white).astype(dtype)


def to_linear(tile: Array, channels: slice, white: float, dtype: DType) -> Array:
    """Undo the sRGB curve in these channels, keeping the units."""
    if tile.dtype in WHITE:
        light = _decoded_levels(tile.dtype, white, dtype).take(tile, mode="wrap")
    else:
        light = _decode(tile.astype(dtype), white)
    if channels.stop:
        light[..., channels.stop :] = tile[..., channels.stop :]
    return light


def from_linear(light: Array, white: float) -> Array:
    """Apply the sRGB curve, keeping the units."""
    knee = 0.0031308 * white
    stored = light.clip(knee, np.inf)
    np.power(stored, 1 / 2.4, out=stored)
    stored *= 1.055 * white ** (1 - 1 / 2.4)
    stored -= 0.055 * white
    return np.minimum(stored, light * 12.92, out=stored)  # the straight part lies below the curve up to the knee


def linear_bounds(bounds: Bounds, white: float, floats: DType) -> Bounds:
    # The curve is steep near black, where float32's error would reach one level of 65535.
    bounds = bounds.as_floats(floats if white <= 255 else FLOAT64)
    return bounds.including(*_decode(np.array([bounds.low, bounds.high]), white).tolist())


def encoded_bounds(light: Bounds, white: float) -> Bounds:
    """Bound numbers in linear light once the sRGB curve is applied again."""
    if not light.bounded:
        return light
    return light.including(*from_linear(np.array([light.low, light.high]), white).tolist())


def luma(rgb: Array, dtype: DType) -> Array:
    """Return `(rows, columns, 1)`."""

    def scaled(factor: float) -> Array:
        total = np.multiply(rgb[:, :, 0], _LUMA[0] * factor, dtype=dtype)
        for channel in (1, 2):
            total += np.multiply(rgb[:, :, channel], _LUMA[channel] * factor, dtype=dtype)
        total /= 1000
        return total[:, :, None]

    return without_overflow(scaled)


def cmyk_to_rgb(inks: Array, full: float, dtype: DType) -> Array:
    """Convert by the plain formula, for pictures that have no profile."""
    clear = full - planar(inks, dtype).clip(0, full)
    return clear[:, :, :3] * clear[:, :, 3:4] / full


def lay_on(tile: Array, background: float, opaque: float, dtype: DType) -> Array:
    """Lay a tile whose last channel is alpha on a flat background."""
    tile = planar(tile, dtype)
    colours, alpha = tile[:, :, :-1], tile[:, :, -1:].clip(0, opaque) / opaque
    return colours * alpha + background * (1 - alpha)
