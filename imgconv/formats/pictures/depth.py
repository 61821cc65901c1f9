"""Bringing samples of odd depths to 8 or 16 bits."""

import numpy as np

from imgconv.core.layout import UINT8, UINT16, WHITE, Array, DType


def holding(top: int) -> DType:
    return UINT8 if top <= 255 else UINT16


def rescaled(samples: Array, top: int, new_top: float | None = None) -> Array:
    """Scale samples of `0..top` to `0..new_top`; by default to the whole range of the type that holds them."""
    new_top = new_top or WHITE[holding(top)]
    if top == new_top:
        return samples
    levels = np.rint(np.arange(top + 1) * (new_top / top)).astype(holding(int(new_top)))
    result = np.empty(samples.shape, levels.dtype)
    for row in range(0, len(samples), 64):  # take widens its indices to 64 bits
        levels.take(samples[row : row + 64], mode="clip", out=result[row : row + 64])
    return result


def with_channels(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else pixels[:, :, None]


def without_lone_channel(pixels: Array) -> Array:
    return pixels[..., 0] if pixels.shape[-1] == 1 else pixels


def unassociated(pixels: Array, opaque: float) -> Array:
    """Divide colours that were stored multiplied by alpha, which is the last channel. Works in place."""
    for row in range(0, len(pixels), 64):
        colours, alpha = pixels[row : row + 64, :, :-1], pixels[row : row + 64, :, -1:]
        straight = colours * (opaque / np.where(alpha > 0, alpha, np.inf))
        colours[...] = straight if pixels.dtype.kind == "f" else np.rint(straight).clip(None, opaque)
    return pixels
