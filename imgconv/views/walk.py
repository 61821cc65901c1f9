"""The scenes of a window sliding over its input while the feature map fills in."""

from collections.abc import Iterator, Sequence

import numpy as np

from imgconv.analysis.explanation import Layer
from imgconv.analysis.probing import Probe
from imgconv.core.errors import ImgconvError
from imgconv.views.arithmetic import Blackboard, Scene
from imgconv.views.colour import scale_of
from imgconv.views.grid import Grid

MAX_SIDE, MAX_WINDOW, MAX_SLIDES = 36, 7, 8
_SCENES_PER_STEP = 100
_INSTEAD = "Write -o page.html to explore it, or add --at X,Y for one cell's working."


def check_size(layers: Sequence[Layer]) -> None:
    """Refuse, before any pixel is read, what is too large to follow by eye."""
    sliding = [layer for layer in layers if layer.step.slides]
    if any(layer.step.is_network for layer in layers):
        raise ImgconvError("an animation cannot follow a whole network. Write -o page.html to explore it.")
    if not sliding:
        raise ImgconvError("no step has a window to slide. Add apply or pool.")
    if len(sliding) > MAX_SLIDES:
        raise ImgconvError(f"{len(sliding)} steps slide a window, and an animation shows {MAX_SLIDES}. {_INSTEAD}")
    for layer in sliding:
        box, (y, x) = layer.padded_input, layer.window
        if max(box.width, box.height) > MAX_SIDE:
            raise ImgconvError(
                f"{layer.step.title} walks over {box.width}x{box.height} cells, and an animation shows "
                f"{MAX_SIDE}x{MAX_SIDE} at most, padding included. Put the step `fit 24` first. {_INSTEAD}"
            )
        if max(x.size, y.size) > MAX_WINDOW:
            raise ImgconvError(
                f"the window of {layer.step.title} has {x.size}x{y.size} cells, and in an animation the numbers of "
                f"{MAX_WINDOW}x{MAX_WINDOW} can still be read. {_INSTEAD}"
            )


def _visited(count: int) -> list[int]:
    """Pick the outputs to stop at. A long walk starts cell by cell, and then takes larger steps."""
    hop = -(-count // (_SCENES_PER_STEP - 20)) if count > _SCENES_PER_STEP else 1
    return sorted({*range(min(20, count)), *range(0, count, hop), count - 1})


def _slide(board: Blackboard, heading: str) -> Iterator[Scene]:
    layer, after = board.layer, board.layer.after
    order = np.arange(after.height * after.width).reshape(after.shape[:2])
    traces = [board.probe.trace_cell(index % after.width, index // after.width, 0) for index in _visited(order.size)]
    traces = [cell for cell in traces if cell.terms]  # outside a selection there is no working to show
    if not traces:
        return
    # One scale and one width of cell for all scenes, so that nothing jumps.
    products = Grid("", np.vstack([cell.terms[0].products for cell in traces]))
    scale, letters = scale_of(products.values), products.widest
    remarks = [f"{layer.border.capitalize()}."] if layer.border else []
    if len(traces[0].terms) > 1:
        remarks.append(f"These products are the first of {len(traces[0].terms)} such parts.")
    for number, cell in enumerate(traces):
        working = board.working(cell, cell.terms[0], layer.padded_input)
        working = working._replace(
            window=working.window._replace(letters=working.input.widest),
            products=working.products and working.products._replace(scale=scale, letters=letters),
        )
        result = board.result(cell, after.box)
        result = result._replace(hidden=None if cell is traces[-1] else order > order[cell.y, cell.x])
        seconds = 2.5 if cell is traces[-1] else 1 if number < 3 else 0.45 if order.size <= 49 else 0.15
        yield Scene(heading, [working], cell.sentence, tuple(remarks), result=result, seconds=seconds)


def _at_once(board: Blackboard, heading: str) -> Iterator[Scene]:
    probe, grids = board.probe, {}
    for title, frame, scales in (
        ("input", probe.before, board.input_scales),
        ("result", probe.after, board.result_scales),
    ):
        is_list = frame.layout.kind != "picture"
        if max(frame.layout.shape[: 3 if is_list else 2]) <= MAX_SIDE:
            pixels = frame.pixels()
            grids[title] = Grid(
                title, pixels.reshape(-1, 1) if is_list else pixels[:, :, 0], scales[0], kind=frame.layout.kind
            )
    if "result" in grids:
        # The cell that changed the most says the most about the step.
        result = grids["result"].values
        same_size = "input" in grids and grids["input"].values.shape == result.shape
        is_list = probe.layer.after.kind != "picture"
        with np.errstate(all="ignore"):
            merit = np.abs(result.astype(float) - grids["input"].values) if same_size and not is_list else result
        best = int(np.nan_to_num(merit, nan=-np.inf).argmax())
        cell = probe.trace_cell(*_place(probe, best))
        grids["result"] = grids["result"]._replace(lit=np.arange(result.size).reshape(result.shape) == best)
        words = f"Every cell at once, such as {cell.sentence}"
        yield Scene(heading, [], words, input=grids.get("input"), result=grids["result"], seconds=2.5)


def _place(probe: Probe, index: int) -> tuple[int, int, int]:
    """Return x, y and channel of a cell, by its place in the grid that shows a layer."""
    after = probe.layer.after
    if after.kind != "picture":
        return index // after.channels, 0, index % after.channels
    return index % after.width, index // after.width, 0


def scenes(probes: Sequence[Probe]) -> list[Scene]:
    """Walk through each step in turn, on its first channel."""
    found: list[Scene] = []
    for number, probe in enumerate(probes, 1):
        layer = probe.layer
        heading = "    ".join([layer.step.title, *layer.formulas])
        if len(probes) > 1:
            heading = f"Step {number}: {heading}"
        found += (_slide if layer.step.slides else _at_once)(Blackboard(probe), heading)
    if not found:
        raise ImgconvError(f"the walk meets no cell of the selection. {_INSTEAD}")
    return found
