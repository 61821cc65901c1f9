"""Scenes as the frames of an animated picture."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from imgconv.core.layout import UINT8, Array, Layout
from imgconv.core.words import printable
from imgconv.image import Frame, Image, Metadata
from imgconv.views.arithmetic import Scene
from imgconv.views.figures.lettering import length, lettering
from imgconv.views.grid import Cell, Colour, Grid

_MARGIN, _GAP, _BAND = 24, 28, 34
_WHITE, _INK, _OUTLINE, _DASH = (255, 255, 255), (30, 34, 48), (200, 110, 0), (170, 170, 170)
_SHADES = 6  # of ink at a letter's edge: few, so that a GIF's palette holds them all


def _write(canvas: Array, words: str, size: int, ink: Colour, centred: bool = False) -> None:
    cover = np.rint(lettering(words, size, canvas.shape[1], canvas.shape[0], centred) * _SHADES) / _SHADES
    canvas[...] = np.rint(canvas * (1 - cover) + np.array(ink) * cover)


@lru_cache(maxsize=4096)
def _tile(cell: Cell, width: int, height: int) -> Array:
    tile = np.full((height, width, 3), _WHITE, UINT8)
    inner = tile[1:-1, 1:-1]
    inner[...] = cell.paper or (_WHITE if cell.padding else (240, 241, 244))
    if cell.padding:
        for edge in (inner[0], inner[-1], inner[:, 0], inner[:, -1]):
            edge[np.arange(len(edge)) % 6 < 3] = _DASH
    if cell.paper or cell.padding:
        _write(inner, cell.text, height * 9 // 20, cell.ink, centred=True)
    if cell.lit:
        tile[:2] = tile[-2:] = tile[:, :2] = tile[:, -2:] = _OUTLINE
    return tile


def _cell_size(grid: Grid, side: int) -> tuple[int, int]:
    letters = max(grid.width, *(len(cell.text) for row in grid.cells() for cell in row))
    return max(side, length("0" * letters, side * 9 // 20) + 6), side


def _places(scene: Scene) -> tuple[list[tuple[int, int, int]], int, int]:
    """Return each grid's left edge and cell size, and the width and height that all of them need."""
    side = min(max(640 // max(max(grid.values.shape) for grid in scene.grids), 20), 44)
    places, left = [], _MARGIN
    for grid in scene.grids:
        width, height = _cell_size(grid, side)
        places.append((left, width, height))
        left += max(width * grid.values.shape[1], length(grid.title, 17)) + _GAP
    return places, left - _GAP + _MARGIN, side * max(len(grid.values) for grid in scene.grids)


def _draw(scene: Scene, places: list[tuple[int, int, int]], layout: Layout) -> Array:
    canvas = np.full(layout.shape, 255, UINT8)
    top = _MARGIN // 2 + 2 * _BAND
    _write(canvas[_MARGIN // 2 : top - _BAND, _MARGIN:-_MARGIN], printable(scene.heading), 22, _INK)
    for grid, (left, width, height) in zip(scene.grids, places):
        _write(
            canvas[top - _BAND : top, left : left + length(grid.title, 17) + 8],
            printable(grid.title),
            17,
            (90, 96, 112),
        )
        cells = np.vstack([np.hstack([_tile(cell, width, height) for cell in row]) for row in grid.cells()])
        canvas[top : top + cells.shape[0], left : left + cells.shape[1]] = cells
    _write(canvas[-_BAND - _MARGIN // 2 : -_MARGIN // 2, _MARGIN:-_MARGIN], scene.sentence, 22, _INK)
    return canvas


def film(scenes: Sequence[Scene]) -> Image:
    """Draw scenes on one canvas. Those of one step share their places, so that nothing jumps."""
    arranged = {heading: _places(scene) for heading, scene in {scene.heading: scene for scene in scenes}.items()}
    width = max(560, *(width for _, width, _ in arranged.values()))
    height = max(height for _, _, height in arranged.values()) + 3 * _BAND + 3 * _MARGIN // 2
    layout = Layout.of((height, width, 3), UINT8)
    frames = [
        Frame.lazy(
            layout, partial(_draw, scene, arranged[scene.heading][0], layout), partial(float, scene.seconds * 1000)
        )
        for scene in scenes
    ]
    return Image(frames, Metadata())
