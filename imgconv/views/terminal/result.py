"""An image or a result in the terminal: tables where they fit, else a preview."""

import math
from typing import NamedTuple

import numpy as np
from rich.text import Text

from imgconv.analysis import explanation, guesses
from imgconv.core.kernel import Kernel
from imgconv.core.words import brief, printable
from imgconv.formats import tone
from imgconv.image import Frame, Image
from imgconv.steps import plan
from imgconv.steps.step import Step
from imgconv.views import grid, painting
from imgconv.views.colour import BAR, keyed, tiles_of
from imgconv.views.terminal import styled
from imgconv.views.terminal.styled import Block, line

MAX_TILES = 16
_MOST_MAPS_BETWEEN = 12


class Screen(NamedTuple):
    width: int
    height: int
    colour: bool


def small_tables(image: Image, width: int, title: str = "") -> list[Block]:
    """Return the tables of an image that is small enough to read, else none."""
    layout = image.layout
    if not grid.is_small(image) or layout.width * 3 > width:
        return []
    blocks = [styled.table(each) for each in grid.of_image(image, title)]
    return blocks if max(map(styled.width_of, blocks)) <= width else []


def kernel_tables(kernel: Kernel, title: str) -> list[Block]:
    return [styled.table(each) for each in grid.of_kernel(kernel, title)]


def preview(image: Image, screen: Screen, mode: str | None = None) -> Block:
    """Draw the first frame in colour; its first maps, if it has several. A `mode` is one of `--range`."""
    frame = image.frames[0].decoded()
    if mode:
        frame = tone.toned_maps([frame], mode)[0].decoded()
    tiles = tiles_of([frame])
    shown = tiles[:MAX_TILES]
    across = math.ceil(math.sqrt(len(shown)))
    room = (
        max(min(screen.width, 120) // across - (styled.GAP if len(tiles) > 1 else 0), 4),
        max(2 * (screen.height - 7) // across, 12),
    )
    blocks = []
    for tile, rgb in zip(shown, painting.pictures(painting.painted(frame, shown, image.metadata.icc), room)):
        picture = styled.picture(rgb, screen.colour, room)
        blocks.append([line(tile.label, "bold"), *picture] if tile.label else picture)
    lines = styled.flowed(blocks, screen.width)
    if len(tiles) > MAX_TILES:
        lines.append(line(f"and {len(tiles) - MAX_TILES} more", "dim"))
    return [*lines, *(styled.key(scale, screen.colour) for scale in keyed(shown, frame.layout))]


def rankings(result: Image, width: int, top: int = guesses.USUAL) -> Block:
    """List each frame's best scores with bars."""
    return styled.stacked(_ranking(frame, width, top) for frame in result.frames)


def _ranking(frame: Frame, width: int, top: int) -> Block:
    best, layout = guesses.best(frame, top), frame.layout
    are_chances, digits = layout.kind == "chances", len(str(layout.width * layout.channels - 1))
    label_width = min(max(Text(printable(guess.label or "")).cell_len for guess in best), max(width // 3, 12))
    room = max(min(width - 30 - label_width, 40), 4)
    full = 1 if are_chances else max(best[0].score, 1e-30)
    lines = []
    for rank, (number, score, label) in enumerate(best):
        blocks, eighths = divmod(round(float(np.nan_to_num(score / full).clip(0, 1)) * room * 8), 8)
        bar = ("█" * blocks + " ▏▎▍▌▋▊▉"[eighths]).rstrip()
        start = line(
            f"{number:>{digits}} {f'{score:.1%}' if are_chances else brief(score):>7} ", "" if rank else "bold"
        )
        if label is not None:
            name = line(label)
            name.truncate(label_width, overflow="ellipsis", pad=True)
            start.append(f" {name.plain}  ")
        remark = ("  first guess", "  second guess", "")[min(rank, 2)] if are_chances and label is None else ""
        lines.append(Text.assemble(start, (bar, styled.style_of(BAR, None)), (remark, "dim")))
        lines[-1].rstrip()
    return lines


def _each_step(source: Image, steps: tuple[Step, ...], width: int) -> list[Block]:
    """Return the tables of the input, and of every kernel and map before the result; none if they are too many."""
    layouts = plan.layouts(source.layout, steps)
    if len(source.frames) > 1 or source.layout.channels > 1 or not steps:
        return []
    blocks = small_tables(source, width, "input")
    kernels = [kernel for step in steps for kernel in step.kernels]
    if not blocks or layouts[-1].channels > 4:
        return []
    shows_kernels = len(kernels) <= 4 and all(kernel.weights.size <= 121 for kernel in kernels)
    shows_maps = sum(layout.channels for layout in layouts[1:-1]) <= _MOST_MAPS_BETWEEN
    for number, step in enumerate(steps, 1):
        for kernel in step.kernels if shows_kernels else ():
            blocks += kernel_tables(kernel, kernel.name or "kernel")
        if shows_maps and number < len(steps):
            blocks += small_tables(source.then(*steps[:number]), width, f"step {number}:")
    return [block for block in blocks if styled.width_of(block) <= width]


def working(source: Image, result: Image, width: int) -> Block:
    """Show the input, each kernel and each map, with the size formulas beneath; nothing if the result is large."""
    frame = result.frames[0]
    if frame.layout.kind == "chances":
        return rankings(result, width)
    blocks = small_tables(result, width, "result")
    if not blocks:
        return []
    steps = frame.steps[len(source.frames[0].steps) :]
    layers, lines = explanation.layers(source.layout, steps), []
    for number, layer in enumerate(layers, 1):
        words = f"{layer.step.title}: {', '.join(layer.formulas)}" if layer.step.slides else layer.step.title
        if len(layers) > 1:
            words = f"step {number}, {words}"
        if layer.border and not layer.step.pools:  # a student who expects zeros must see why the numbers differ
            words += f"; {layer.border}"
        if layer.step.slides or len(layers) > 1:
            lines.append(line(words))
    return styled.stacked([styled.flowed(_each_step(source, steps, width) + blocks, width), lines])
