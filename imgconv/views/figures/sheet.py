"""Labelled sheets of feature maps, and of the kernels themselves."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import Bank, Kernel
from imgconv.core.layout import Array, Layout
from imgconv.core.window import Box
from imgconv.formats import tone
from imgconv.image import Frame, Image
from imgconv.steps import plan
from imgconv.steps.fit import Fit
from imgconv.views import grid, painting
from imgconv.views.colour import Scale, keyed, scale_of, tiles_of, weights_scale
from imgconv.views.figures import parts, raster
from imgconv.views.figures.drawing import FAINT, Drawing, Pixels, column, row, table, words

MAX_SIDE = 4000  # that the pictures on a sheet take together, unless they are hundreds
_LEAST_SIDE, _SHRUNK_SIDE, _NAMED_SIDE = 96, 900, 240


def _original(frame: Frame) -> tuple[str, Frame]:
    """Return the picture that a frame's several kernels were applied to, and its label."""
    layouts = plan.layouts(frame.source, frame.steps)
    count = next((index for index, layout in enumerate(layouts[1:]) if layout.maps), 0)
    label = "input" if any(step.slides for step in frame.steps[:count]) else "original"
    return label, frame._replace(steps=frame.steps[:count], layout=layouts[count])


def _busiest(rgb: Array) -> tuple[float, float]:
    """Return where a picture has the most detail, in shares of its width and height."""
    gray, count = rgb.mean(axis=2), min(8, *rgb.shape[:2])
    change = np.abs(np.diff(gray, axis=0, append=gray[-1:])) + np.abs(np.diff(gray, axis=1, append=gray[:, -1:]))
    means = [[block.mean() for block in np.array_split(band, count, axis=1)] for band in np.array_split(change, count)]
    y, x = divmod(int(np.argmax(means)), count)
    return (x + 0.5) / count, (y + 0.5) / count


class _Sheet:
    """The arrangement of a sheet. Pictures that must shrink for it get a detail at full scale under them."""

    def __init__(self, layout: Layout, labels: list[str], kernels: list[Kernel | None], keys: list[Scale]) -> None:
        self.layout, self.labels, self.kernels, self.keys = layout, labels, kernels, keys
        count = len(labels)
        self.across = parts.across(count)
        room = max(MAX_SIDE // self.across, 32)
        self.shrinks = max(layout.shape[:2]) > min(room, 2 * _SHRUNK_SIDE)
        side = min(room, _SHRUNK_SIDE)
        least = _NAMED_SIDE if any(kernels) else _LEAST_SIDE
        zoom = math.ceil(min(least, room) / max(layout.shape[:2]))
        shown = Fit((side, side)).layout(layout) if self.shrinks else layout
        self.size = (shown.width * zoom, shown.height * zoom)
        self.has_details = self.shrinks and count <= 16
        self.letters = min(max(self.size[0] // 20, 13), 34)

    def detail(self, centre: tuple[int, int]) -> Box:
        width, height = self.size[0], min(max(self.size[0] // 2, 32), self.layout.height)
        left = min(max(centre[0] - width // 2, 0), self.layout.width - width)
        top = min(max(centre[1] - height // 2, 0), self.layout.height - height)
        return Box(top, top + height, left, left + width)

    def _headers(self) -> list[Drawing]:
        """Each label, with its kernel's numbers beside it."""
        width, headers = max(self.size[0], _LEAST_SIDE), []
        for label, kernel in zip(self.labels, self.kernels):
            parts_of_header = [words(label, self.letters, width=width * 3 // 5 if kernel else width)]
            if kernel:
                side = min(max(self.letters * 4, 72), 44 * max(kernel.weights.shape))
                side = max(side, 24 * max(kernel.weights.shape)) if max(kernel.weights.shape) <= 5 else side
                parts_of_header.insert(0, _kernel(kernel, side, self.letters))
            headers.append(row(parts_of_header, self.letters // 2, centred=True))
        height = max(each.height for each in headers)
        return [Drawing(max(each.width, width), height, [(0, (height - each.height) // 2, each)]) for each in headers]

    def drawn(self, pictures: Sequence[Array], details: Sequence[Array], box: Box) -> Drawing:
        (width, height), gap, cards = self.size, self.letters // 2, []
        factor = width / self.layout.width
        for index, header in enumerate(self._headers()):
            whole: parts.Parts = [(0, 0, Pixels(width, height, pictures[index]))]
            below = []
            if details:
                whole += parts.frame_around(
                    *(round(each * factor) for each in (box.left, box.top, box.width, box.height))
                )
                below = [parts.picture(details[index], 1)]
            cards.append(column([header, Drawing(width, height, whole), *below], gap))
        remark = "the strongest channel" if self.layout.map_channels - self.layout.alpha > 1 else ""
        notes = [
            parts.key(scale, max(self.letters * 3 // 4, 13), "" if scale.picture else remark) for scale in self.keys
        ]
        if self.shrinks:
            note = f"{self.layout.size}, shown at {factor:.0%}"
            if details:
                note += f", and at full scale around {box.left + box.width // 2},{box.top + box.height // 2}"
            notes.append(words(note, max(self.letters * 3 // 4, 13), FAINT))
        return column([table(cards, self.across, 2 * gap), *notes], gap).padded(2 * gap)


def _kernel(kernel: Kernel, side: int, letters: int) -> Drawing:
    """Draw a kernel with its divisor and offset to its right, which keeps a header low."""
    plain = parts.weights(kernel.replace(divisor=1, offset=0), side, scale_of(kernel.weights))
    footer = grid.of_kernel(kernel, "")[-1].footer
    return row([plain, words(footer, max(letters * 3 // 4, 13), FAINT)], 6, centred=True) if footer else plain


def of_maps(image: Image, mode: str | None = None, detail: tuple[int, int] | None = None) -> list[Frame]:
    """Make a sheet of each frame's maps. Those of named kernels follow the original. A `mode` is one of `--range`."""
    layout, profile = image.layout, image.metadata.icc
    if detail and (detail[0] >= layout.width or detail[1] >= layout.height):
        raise ImgconvError(f"<--detail> {detail[0]},{detail[1]} is outside the {layout.size} result.")
    frames = [frame.decoded() for frame in image.frames] if len(image.frames) <= 8 else list(image.frames)
    groups = [tone.toned_maps(frames, mode) if mode else frames]
    tiles, kernels = [tiles_of(groups[0])], [each.kernel for each in layout.maps]
    if any(kernels) and not frames[0].source.maps:
        label, groups = _original(frames[0])[0], [[_original(frame)[1] for frame in frames], *groups]
        tiles, kernels = [[tiles_of(groups[0])[0]._replace(label=label)], *tiles], [None, *kernels]
    keys = [scale for group, own in zip(groups, tiles) for scale in keyed(own, group[0].layout)]
    sheet = _Sheet(layout, [tile.label for own in tiles for tile in own], kernels, list(dict.fromkeys(keys)))

    def draw(index: int) -> Drawing:
        nonlocal detail
        painted = [painting.painted(group[index], own, profile, 1) for group, own in zip(groups, tiles)]
        size = sheet.size if sheet.shrinks or painted[0].layout.size != layout.size else None
        pictures = [rgb for frame in painted for rgb in painting.pictures(frame, size)]
        if detail is None:
            across, down = _busiest(pictures[0])
            detail = (int(across * layout.width), int(down * layout.height))
        box = sheet.detail(detail)
        details = [rgb for frame in painted for rgb in _cut(frame, box, layout)] if sheet.has_details else []
        return sheet.drawn(pictures, details, box)

    blank = [np.zeros((1, 1, 3), np.uint8)] * len(sheet.labels)
    box = sheet.detail((layout.width, layout.height))  # the place with the longest name
    empty = sheet.drawn(
        blank, [np.broadcast_to(blank[0], (box.height, box.width, 3))] * len(blank) * sheet.has_details, box
    )
    return [
        raster.later(empty.width, empty.height, partial(draw, index), frame.delay) for index, frame in enumerate(frames)
    ]


def _cut(painted: Frame, box: Box, result: Layout) -> list[Array]:
    """Return each tile's detail. The original may be larger than the result, and then gives its middle there."""
    height, width, _ = painted.layout.shape
    rows, columns = min(box.height, height), min(box.width, width)
    top = min(max((box.top + box.bottom) * height // result.height // 2 - rows // 2, 0), height - rows)
    left = min(max((box.left + box.right) * width // result.width // 2 - columns // 2, 0), width - columns)
    if (height, width) == result.shape[:2]:
        top, left = box.top, box.left
    return np.split(painted.puller()(Box(top, top + rows, left, left + columns)), painted.layout.map_count, axis=2)


def of_kernels(bank: Bank) -> Drawing:
    """Draw each kernel under its name, with its numbers where they fit. All share one scale."""
    kernels, count = bank.kernels, len(bank.kernels)
    across = count if count <= 4 else math.ceil(math.sqrt(count * (2 if count <= 8 else 1)))
    scale = weights_scale([kernel.weights for kernel in kernels])
    side = 280 if count <= 16 else max(min(_LEAST_SIDE + 16, MAX_SIDE // across), 16)
    cards = [parts.titled(kernel.name or kernel.size, parts.weights(kernel, side, scale, True)) for kernel in kernels]
    if kernels[0].weights.shape[:-2] == (3,):
        low, high = scale._replace(low=-scale.high).labels
        key = words(f"Red, green and blue each go from {low} to {high}. Gray is 0.", 15, FAINT)
    else:
        key = parts.key(scale)
    return column([table(cards, across, 14), key], 12).padded(16)
