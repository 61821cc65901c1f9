"""A whole chain as one figure: the input, and then each kernel and every map."""

import math
from collections.abc import Sequence

from imgconv.analysis.explanation import Layer
from imgconv.analysis.probing import Probe
from imgconv.core.errors import ImgconvError
from imgconv.image import Frame
from imgconv.views import grid
from imgconv.views.colour import channel_scales, tiles_of, weights_scale
from imgconv.views.figures import parts
from imgconv.views.figures.drawing import FAINT, Drawing, column, row, table, words, wrapped

MAX_MAPS = 512
_WIDTH, _ROOM = 1860, 400  # of the figure, and about what one layer's maps take on a side
_NUMBERED_SIDE, _NUMBERED_CELLS = 16, 600


def check_size(layers: Sequence[Layer]) -> None:
    for layer in layers:
        for layout in (layer.before, layer.after):
            if layout.kind == "picture" and layout.channels > MAX_MAPS:
                raise ImgconvError(
                    f"{layer.step.title} has {layout.channels:,} maps, and a figure shows {MAX_MAPS}. "
                    "Write -o page.html."
                )


def _maps(frame: Frame, profile: bytes | None) -> Drawing:
    layout = frame.layout
    if layout.kind != "picture":
        return parts.bars(frame.pixels().ravel(), layout.kind == "chances", layout.classes)
    if max(layout.shape[:2]) <= _NUMBERED_SIDE and math.prod(layout.shape) <= _NUMBERED_CELLS and layout.channels <= 4:
        grids = grid.of_frame(frame, channel_scales([frame]))
        drawings = [parts.numbers(each._replace(title=each.title if len(grids) > 1 else ""), 40) for each in grids]
        return table(drawings, parts.across(len(grids)), 10)
    tiles = tiles_of([frame])
    across = parts.across(len(tiles))
    side = _ROOM if len(tiles) <= 3 and max(layout.shape[:2]) > 64 else max(_ROOM * 2 // 3 // across, 48)
    return parts.maps(frame, tiles, profile, side, side)


def _kernels(layer: Layer) -> Drawing:
    kernels = layer.step.kernels
    scale = weights_scale([kernel.weights for kernel in kernels])
    if len(kernels) <= 3 and kernels[0].weights.ndim == 2:
        sides = [min(40 * max(kernel.weights.shape), 280) for kernel in kernels]
    else:
        sides = [max(_ROOM * 2 // 3 // parts.across(len(kernels)), 48)] * len(kernels)
    drawings = [
        parts.titled(kernel.name if len(kernels) > 1 else "", parts.weights(kernel, side, scale), size=13)
        for kernel, side in zip(kernels, sides)
    ]
    keys = [parts.key(scale)] if sides[0] // max(kernels[0].weights.shape[-2:]) < 22 else []
    return column([table(drawings, parts.across(len(kernels)), 6), *keys], 6)


def _headed(title: str, facts: str, drawing: Drawing) -> Drawing:
    width = max(drawing.width, 280)
    return column([words(title, 22, width=width), words(facts, 16, FAINT, width), drawing], 2)


def figure(probes: Sequence[Probe], profile: bytes | None = None) -> Drawing:
    """Draw the layers from left to right. The probes' frames should be computed."""
    first = probes[0]
    groups = [_headed("input", first.layer.before.dimensions, _maps(first.before, profile))]
    for probe in probes:
        layer = probe.layer
        maps = _headed(layer.step.title, layer.after.dimensions, _maps(probe.after, profile))
        drawings = [parts.sign("→", 200), maps]
        if layer.step.kernels:
            count, size = len(layer.step.kernels), layer.step.kernels[0].size
            kernels = _headed("kernel" if count == 1 else f"{count} kernels", size, _kernels(layer))
            drawings = [parts.sign("*", 200), kernels, parts.sign("=", 200), maps]
        groups.append(row(drawings, 16))
    notes = [
        words(
            f"{probe.layer.step.title}: {'; '.join(filter(None, [*probe.layer.formulas, probe.layer.border]))}",
            16,
            FAINT,
            _WIDTH,
        )
        for probe in probes
        if probe.layer.step.slides
    ]
    return column([wrapped(groups, _WIDTH, 16), column(notes)], 20).padded(24)
