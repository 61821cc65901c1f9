"""An image or a result in the terminal: tables where they fit, else a preview."""

import math
from typing import NamedTuple

import numpy as np
from rich.text import Text

from imgconv.analysis import explanation
from imgconv.core.kernel import Kernel
from imgconv.core.layout import Array
from imgconv.core.words import brief
from imgconv.formats import tone
from imgconv.image import Frame, Image
from imgconv.views.grid import Grid, colour_of, scale_of
from imgconv.views.terminal import styled
from imgconv.views.terminal.styled import Block, line

MAX_SIDE, MAX_VALUES, MAX_TILES = 40, 4096, 16


class Screen(NamedTuple):
    width: int
    height: int
    colour: bool


def _tables(frame: Frame, title: str) -> list[Block]:
    pixels, layout = frame.pixels(), frame.layout
    names = layout.channel_names()
    if layout.channels > 1 and layout.shape[:2] == (1, 1):
        return [styled.table(Grid(f"{title} {layout.dimensions}, by channel".strip(), pixels[0]))]
    scale = scale_of(pixels)
    titles = (
        [f"{title} {layout.size}".strip()] if layout.channels == 1 else [f"{title} {name}".strip() for name in names]
    )
    return [styled.table(Grid(name, pixels[:, :, index], scale)) for index, name in enumerate(titles)]


def tables(image: Image, title: str = "") -> list[Block]:
    several = len(image.frames) > 1
    return [
        block for n, frame in enumerate(image.frames) for block in _tables(frame, f"frame {n}" if several else title)
    ]


def small_tables(image: Image, width: int, title: str = "") -> list[Block]:
    """Return the tables of an image that is small enough to read, else none."""
    layout = image.layout
    values = sum(math.prod(frame.layout.shape) for frame in image.frames)
    if layout.height > MAX_SIDE or layout.width * 3 > width or values > MAX_VALUES:
        return []
    blocks = tables(image, title)
    return blocks if max(map(styled.width_of, blocks)) <= width else []


def kernel_tables(kernel: Kernel, title: str) -> list[Block]:
    planes = kernel.weights.reshape(-1, *kernel.weights.shape[-2:])
    scale = scale_of(np.append(planes, 0))
    titles = [title] if len(planes) == 1 else [f"{title}, input {index}" for index in range(len(planes))]
    blocks = [styled.table(Grid(name, plane, scale)) for name, plane in zip(titles, planes)]
    after = []
    if kernel.divisor != 1:
        after.append(f"÷ {brief(kernel.divisor)}")
    if kernel.has_offset:
        after.append(
            f"+ {kernel.offset if isinstance(kernel.offset, tuple) else brief(kernel.offset)}".replace("+ -", "- ")
        )
    if after:
        blocks[-1].append(line("  ".join(after)))
    return blocks


def _is_dim(frame: Frame) -> bool:
    """Say whether 16 bits hold the numbers of a sensor with 14 or fewer, which would look black."""
    return frame.layout.white == 65535 and tone.extremes([frame])[1] < 2**14


def preview(image: Image, screen: Screen, mode: str | None = None) -> Block:
    """Draw the first frame in colour; its first maps, if it has several."""
    frame = image.frames[0]
    count = len(tone.tiles(frame))
    across = math.ceil(math.sqrt(min(count, MAX_TILES)))
    room = (
        max(min(screen.width, 120) // across - (styled.GAP if count > 1 else 0), 4),
        max(2 * (screen.height - 6) // across, 12),
    )
    blocks = []
    for index, (label, tile) in enumerate(tone.tiles(tone.shrunk(frame, *room).computed())[:MAX_TILES]):
        stretch = (frame.layout.maps and frame.layout.maps[index].stretch) or _is_dim(tile)
        signed = not frame.layout.white and tile.layout.channels == 1 and screen.colour and tone.extremes([tile])[0] < 0
        rgb = tone.for_screen(
            tile, mode or ("signed" if signed else "stretch" if stretch else None), image.metadata.icc
        )
        picture = styled.picture(rgb, screen.colour, room)
        blocks.append([line(label, "bold"), *picture] if label else picture)
    lines = styled.flowed(blocks, screen.width)
    if count > MAX_TILES:
        lines.append(line(f"and {count - MAX_TILES} more", "dim"))
    return lines


def ranking(chances: Array, width: int, most: int = 10) -> Block:
    """List the likeliest classes with bars."""
    order = np.argsort(-chances, kind="stable")[:most].tolist()
    digits, room = len(str(len(chances) - 1)), max(min(width - 30, 40), 4)
    lines = []
    for rank, index in enumerate(order):
        chance = float(np.nan_to_num(chances[index]))
        full, eighths = divmod(round(chance * room * 8), 8)
        bar = ("█" * full + " ▏▎▍▌▋▊▉"[eighths]).rstrip()
        remark = ("  first guess", "  second guess", "")[min(rank, 2)]
        start = Text(f"{index:>{digits}} {chances[index]:7.1%} ", "bold" if rank == 0 else "")
        lines.append(Text.assemble(start, (bar, styled.style_of(colour_of(0.5, (0, 1)), None)), (remark, "dim")))
    return lines


def working(source: Image, result: Image, width: int) -> Block:
    """Show input, kernel and result side by side with the size formulas beneath; nothing if the result is large."""
    frame = result.frames[0]
    if frame.layout.kind == "chances":
        return styled.stacked(ranking(each.pixels().ravel(), width) for each in result.frames)
    blocks = small_tables(result, width, "result")
    if not blocks:
        return []
    layers = explanation.layers(source.layout, frame.steps)
    first = small_tables(source, width, "input") if len(blocks) <= 4 and source.layout.channels == 1 else []
    kernels = [kernel for layer in layers for kernel in layer.step.kernels]
    if first and len(kernels) <= 4 and all(kernel.weights.size <= 121 for kernel in kernels):
        first += [block for kernel in kernels for block in kernel_tables(kernel, kernel.name or "kernel")]
    shown = [block for block in first if styled.width_of(block) <= width] + blocks
    formulas = [
        line(f"{layer.step.title}: {', '.join(layer.formulas)}", "dim") for layer in layers if layer.step.slides
    ]
    return styled.stacked([styled.flowed(shown, width), formulas])
