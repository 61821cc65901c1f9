"""The scenes of a window sliding over its input while the feature map fills in."""

from collections.abc import Iterator, Sequence

import numpy as np

from imgconv.analysis.explanation import Layer, Probe
from imgconv.core.errors import ImgconvError
from imgconv.core.window import Box
from imgconv.views import arithmetic
from imgconv.views.arithmetic import Scene
from imgconv.views.grid import Grid, scale_of
from imgconv.views.terminal import styled
from imgconv.views.terminal.result import Screen
from imgconv.views.terminal.styled import Block, line

MAX_SIDE = 36
_SCENES_PER_STEP = 100


def check_size(layers: Sequence[Layer]) -> None:
    """Refuse, before any pixel is read, what is too large to follow by eye."""
    for layer in layers:
        span = layer.window.span(Box(0, layer.after.height, 0, layer.after.width))
        width, height = max(span.width, layer.before.width), max(span.height, layer.before.height)
        if layer.step.slides and max(width, height) > MAX_SIDE:
            raise ImgconvError(
                f"{layer.step.title} walks over {width}x{height} cells, and an animation shows {MAX_SIDE}x{MAX_SIDE} "
                "at most, padding included. Shrink the image with `imgconv pool`, or write -o page.html."
            )
    if not any(layer.step.slides for layer in layers):
        raise ImgconvError("no step has a window to slide. Add apply or pool.")


def _widest(values: np.ndarray) -> int:
    return max(len(cell.text) for row in Grid("", values).cells() for cell in row)


def _slide(probe: Probe, heading: str) -> Iterator[Scene]:
    after, bounds = probe.layer.after, arithmetic.padded_bounds(probe)
    result = probe.output(Box(0, after.height, 0, after.width))[:, :, 0]
    order = np.arange(result.size).reshape(result.shape)
    # A long walk starts cell by cell, and then takes larger steps.
    hop = max(-(-result.size // (_SCENES_PER_STEP - 20)), 1) if result.size > _SCENES_PER_STEP else 1
    traces = [
        probe.trace_cell(index % after.width, index // after.width, channel=0)
        for index in sorted({*range(min(20, result.size)), *range(0, result.size, hop), result.size - 1})
    ]
    traces = [cell for cell in traces if cell.terms]  # outside a selection there is no working to show
    if not traces:
        return
    products = np.vstack([cell.terms[0].products for cell in traces])
    scale, width = scale_of(products), _widest(products)
    title = "result" if after.channels == 1 else f"result {after.channel_names()[0]}"
    for number, cell in enumerate(traces):
        index, term = order[cell.y, cell.x], cell.terms[0]
        *kernel, window = arithmetic.window_grids(probe, cell, term)
        grids = [
            arithmetic.input_grid(probe, cell, term, bounds),
            *kernel,
            window._replace(scale=scale, width=width),
            Grid(title, result, lit=order == index, hidden=order > index, width=_widest(result)),
        ]
        seconds = 2.5 if cell is traces[-1] else 1 if number < 3 else 0.45 if result.size <= 49 else 0.15
        yield Scene(heading, grids, probe.sentence(cell), seconds)


def _at_once(probe: Probe, heading: str) -> Iterator[Scene]:
    grids = []
    for title, frame in (("input", probe.before), ("result", probe.after)):
        pixels = frame.pixels()
        values = pixels[0].T if frame.layout.kind != "picture" else pixels[:, :, 0]
        if max(values.shape) <= MAX_SIDE:
            grids.append(Grid(title, values))
    cell = probe.trace_cell(0, 0, None if probe.layer.after.kind != "picture" else 0)
    if grids:
        words = (
            "A new picture is made."
            if probe.layer.step.prepares
            else f"Every cell at once, such as {probe.sentence(cell)}"
        )
        yield Scene(heading, grids, words, 2.5)


def scenes(probes: Sequence[Probe]) -> list[Scene]:
    """Walk through each step in turn, on its first channel."""
    found: list[Scene] = []
    for number, probe in enumerate(probes, 1):
        layer = probe.layer
        heading = "    ".join([layer.step.title, *layer.formulas])
        if len(probes) > 1:
            heading = f"Step {number}: {heading}"
        found += (_slide if layer.step.slides else _at_once)(probe, heading)
    return found


def on_screen(scene: Scene, screen: Screen) -> Block:
    tables = [styled.table(grid, marks=not screen.colour) for grid in scene.grids]
    return styled.stacked([[line(scene.heading, "bold")], styled.flowed(tables, screen.width), [line(scene.sentence)]])


def check_screen(walk: Sequence[Scene], screen: Screen) -> None:
    for scene in {scene.heading: scene for scene in walk}.values():
        width = max(styled.width_of(styled.table(grid)) for grid in scene.grids)
        height = len(on_screen(scene, screen._replace(width=max(width, screen.width)))) + 1
        if width > screen.width or height > screen.height:
            raise ImgconvError(
                f"this walk needs a terminal of {max(width, screen.width)}x{max(height, screen.height)}, and this one "
                f"is {screen.width}x{screen.height}. Enlarge it, use a smaller image, or write -o walk.gif."
            )
