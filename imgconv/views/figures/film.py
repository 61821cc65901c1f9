"""Scenes as figures: a still of one cell's working, or the frames of an animation."""

from collections.abc import Sequence
from functools import partial

from imgconv.core.errors import ImgconvError
from imgconv.image import Image, Metadata
from imgconv.views.arithmetic import Scene, Working
from imgconv.views.colour import scale_of
from imgconv.views.figures import parts, raster
from imgconv.views.figures.drawing import FAINT, Drawing, column, row, words
from imgconv.views.grid import Grid

_SCREEN = (1920, 1080)  # an animation fits a projector, with numbers of 12 pixels or more
_SIDES = (48, 40, 34, 28)  # of a cell; the largest that fits is taken
_MARGIN, _GAP, _MAP_SIDE = 24, 14, 380


def _joined(drawings: Sequence[Drawing], signs: str) -> Drawing:
    """Put drawings in a row, with a sign between each two."""
    height = min(each.height for each in drawings)
    between = [parts.sign(symbol, height) for symbol in signs]
    return row([drawings[0], *(part for pair in zip(between, drawings[1:]) for part in pair)], _GAP)


def _map(grid: Grid, side: int, numbered: bool) -> Drawing:
    if grid.kind != "picture":
        return parts.titled(grid.title, parts.bars(grid.values.ravel(), grid.kind == "chances"))
    if numbered:
        return parts.numbers(grid, side)
    drawing = parts.colours(grid, _MAP_SIDE // max(grid.values.shape))
    return column([drawing, parts.key(grid.scale or scale_of(grid.values))], 6)


def _working(working: Working, result: Grid | None, side: int, numbered: bool) -> Drawing:
    """Where the input has no numbers, or no weights follow it, the window stands beside it."""

    def cells(grid: Grid) -> Drawing:
        return parts.numbers(grid if numbered else parts.rounded(grid), side)

    drawings, signs = [_map(working.input, side, numbered)], ""
    if not (numbered and working.kernel):
        drawings.append(cells(working.window))
        signs += "→"
    if working.kernel and working.products:
        drawings += [cells(working.kernel), cells(working.products)]
        signs += "×="
    if result:
        drawings.append(_map(result, side, numbered))
        signs += "→"
    return _joined(drawings, signs)


def _drawn(scene: Scene, side: int, numbered: bool = True, width: int | None = None) -> Drawing:
    rows = [
        _working(working, scene.result if working is scene.workings[-1] else None, side, numbered)
        for working in scene.workings
    ]
    if not rows and scene.result:
        rows = [_joined([_map(grid, side, numbered) for grid in (scene.input, scene.result) if grid], "→")]
    below = [words(scene.sentence, 24, width=width), *(words(each, 17, FAINT, width) for each in scene.remarks)]
    return column([words(scene.heading, 24, width=width), *rows, column(below)], 12)


def still(scenes: Sequence[Scene]) -> Drawing:
    """Draw a trace, from the last step back."""
    return column([_drawn(scene, 44) for scene in scenes], 36).padded(_MARGIN)


def _arrangement(scene: Scene) -> tuple[int, bool]:
    """Return the largest cells with which a scene fits the screen, and whether its maps then keep their numbers."""
    width, height = (side - 2 * _MARGIN for side in _SCREEN)
    for numbered in (True, False):
        for side in _SIDES:
            drawing = _drawn(scene, side, numbered, width)
            if drawing.width <= width and drawing.height <= height:
                return side, numbered
    raise ImgconvError(
        "its numbers would be too small to read in an animation. Write -o page.html to explore it, "
        "or add --at X,Y for one cell's working.",
        scene.heading.partition("    ")[0],
    )


def film(scenes: Sequence[Scene]) -> Image:
    """Draw scenes on one canvas. Those of one step share their arrangement, so that nothing jumps."""
    lasts = {scene.heading: scene for scene in scenes}
    arranged = {heading: _arrangement(scene) for heading, scene in lasts.items()}
    most = _SCREEN[0] - 2 * _MARGIN
    drawings = [_drawn(scene, *arranged[heading], most) for heading, scene in lasts.items()]
    width = max(
        560, *(each.width for each in drawings), *(words(scene.sentence, 20, width=most).width for scene in scenes)
    )
    height = max(each.height for each in drawings)

    def draw(scene: Scene) -> Drawing:
        return _drawn(scene, *arranged[scene.heading], width).padded(_MARGIN)

    size = (width + 2 * _MARGIN, height + 2 * _MARGIN)
    frames = [raster.later(*size, partial(draw, scene), partial(float, scene.seconds * 1000)) for scene in scenes]
    return Image(frames, Metadata())
