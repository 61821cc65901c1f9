"""Labelled sheets of feature maps, and of the kernels themselves."""

import math
from collections.abc import Sequence

import numpy as np

from imgconv.compute.arrays import allocate, copy_into
from imgconv.core.kernel import Bank
from imgconv.core.layout import UINT8, Array, full_scale
from imgconv.core.words import printable
from imgconv.image import Frame
from imgconv.steps.channels import Flatten, ToRgb
from imgconv.steps.store import Diverge, Store
from imgconv.views.figures.lettering import lettering

_LEAST_SIDE = 96


def of_maps(labels: Sequence[str], tiles: Sequence[Frame], profile: bytes | None = None) -> Frame:
    """Lay 8 or 16-bit tiles of one type on white, each under its label. Small ones are enlarged by a whole factor."""
    dtype, count = tiles[0].layout.dtype, len(tiles)
    colour = any(tile.layout.model != "gray" for tile in tiles)
    zooms = [math.ceil(_LEAST_SIDE / max(tile.layout.shape[:2])) for tile in tiles]
    height, width = (max(tile.layout.shape[axis] * zoom for tile, zoom in zip(tiles, zooms)) for axis in (0, 1))
    width = max(width, _LEAST_SIDE)
    letters = min(max(min(width, 3 * height) // 16, 13), 200)
    gap, band = letters // 2, letters * 3 // 2
    across = count if count <= 3 else math.ceil(math.sqrt(count))
    down, white = math.ceil(count / across), full_scale(dtype)

    def draw() -> Array:
        sheet = allocate(shape, dtype)
        sheet[...] = white
        for index, (label, tile, zoom) in enumerate(zip(labels, tiles, zooms)):
            if tile.layout.alpha or (colour and tile.layout.model != "rgb"):
                tile = tile.then(Flatten(1), ToRgb(profile)) if colour else tile.then(Flatten(1))
                tile = tile.then(Store(dtype))
            pixels = tile.pixels() if zoom == 1 else tile.pixels().repeat(zoom, axis=0).repeat(zoom, axis=1)
            place = sheet[index // across * (band + height + gap) + gap :, index % across * (width + gap) + gap :]
            room = min(width, 40 * letters)
            place[:band, :room] = np.rint(white * (1 - 0.85 * lettering(printable(label), letters, room, band)))
            copy_into(place[band : band + pixels.shape[0], : pixels.shape[1]], pixels)
        return sheet

    shape = (down * (band + height + gap) + gap, across * (width + gap) + gap, 3 if colour else 1)
    layout = tiles[0].layout.of(shape, dtype)
    return Frame.lazy(layout, draw, tiles[0].delay)


def weight_tile(weights: Array) -> Frame:
    """Draw a filter over three channels in colour, with gray for 0; any other from blue to red, planes side by side."""
    reach = float(np.abs(weights).max()) or 1
    if weights.ndim == 3 and len(weights) == 3:
        return Frame.of(weights.transpose(1, 2, 0)).then(Store(UINT8, -reach, 127.5 / reach))
    planes = weights.reshape(-1, *weights.shape[-2:])
    across = math.ceil(math.sqrt(len(planes)))
    cells = np.pad(planes, ((0, -len(planes) % across), (0, 1), (0, 1)))
    mosaic = np.block([list(cells[start : start + across]) for start in range(0, len(cells), across)])[:-1, :-1]
    # Short of white at 0, so that a tile stands out from the sheet.
    return Frame.of(mosaic[:, :, None]).then(Diverge(reach), Store(UINT8, 0, 238))


def of_kernels(bank: Bank) -> Frame:
    labels = [kernel.name or kernel.size for kernel in bank.kernels]
    return of_maps(labels, [weight_tile(kernel.weights) for kernel in bank.kernels])
