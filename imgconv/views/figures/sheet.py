"""Labelled sheets of feature maps, and of the kernels themselves."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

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
from imgconv.views.colour import Scale, Tile, keyed, scale_of, tiles_of, weights_scale
from imgconv.views.figures import parts, raster
from imgconv.views.figures.drawing import FAINT, Drawing, Pixels, column, row, table, words

MAX_SIDE = 4000  # that the pictures on a sheet take together, unless they are hundreds
_LEAST_SIDE, _SHRUNK_SIDE, _NAMED_SIDE = 96, 900, 240


class _Subject(NamedTuple):
    """Frames whose tiles go on the sheet: the results, or the originals before them."""

    frames: list[Frame]
    tiles: list[Tile]


def _originals(results: Sequence[Frame]) -> _Subject:
    """Return the pictures that the several kernels were applied to."""
    layouts = plan.layouts(results[0].source, results[0].steps)
    count = next(index for index, layout in enumerate(layouts[1:]) if layout.maps)
    frames = [frame._replace(steps=(), layout=frame.source).then(*frame.steps[:count]) for frame in results]
    label = "input" if any(step.slides for step in frames[0].steps) else "original"
    return _Subject(frames, [tiles_of(frames)[0]._replace(label=label)])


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

    def _header(self, label: str, kernel: Kernel | None) -> Drawing:
        """Draw a label, with its kernel's numbers before it."""
        width = max(self.size[0], _LEAST_SIDE)
        if kernel is None:
            return words(label, self.letters, width=width)
        longest = max(kernel.weights.shape)
        side = min(max(self.letters * 4, 72), 44 * longest)
        if longest <= 5:  # room for its numbers
            side = max(side, 24 * longest)
        both = [_kernel(kernel, side, self.letters), words(label, self.letters, width=width * 3 // 5)]
        return row(both, self.letters // 2, centred=True)

    @cached_property
    def _headers(self) -> list[Drawing]:
        """All of one height, so that the pictures under them are in line."""
        headers = list(map(self._header, self.labels, self.kernels))
        height = max(each.height for each in headers)
        return [
            Drawing(max(each.width, _LEAST_SIDE), height, [(0, (height - each.height) // 2, each)]) for each in headers
        ]

    def blank(self) -> Drawing:
        """Draw the sheet without pictures, to learn its size before any is computed."""
        box = self.detail((self.layout.width, self.layout.height))  # the place with the longest name
        nothing = [np.broadcast_to(np.uint8(0), (box.height, box.width, 3))] * len(self.labels)
        return self.drawn(nothing, nothing if self.has_details else [], box)

    def drawn(self, pictures: Sequence[Array], details: Sequence[Array], box: Box) -> Drawing:
        (width, height), gap, cards = self.size, self.letters // 2, []
        factor = width / self.layout.width
        for index, header in enumerate(self._headers):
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
    results = tone.toned_maps(frames, mode) if mode else frames
    subjects, kernels = [_Subject(results, tiles_of(results))], [each.kernel for each in layout.maps]
    if any(kernels) and not frames[0].source.maps:
        subjects.insert(0, _originals(frames))
        kernels.insert(0, None)
    labels = [tile.label for subject in subjects for tile in subject.tiles]
    keys = [scale for subject in subjects for scale in keyed(subject.tiles, subject.frames[0].layout)]
    sheet = _Sheet(layout, labels, kernels, list(dict.fromkeys(keys)))

    def draw(index: int) -> Drawing:
        nonlocal detail  # the first frame chooses the place for all
        painted = [painting.painted(subject.frames[index], subject.tiles, profile, 1) for subject in subjects]
        size = sheet.size if sheet.shrinks or painted[0].layout.size != layout.size else None
        pictures = [rgb for frame in painted for rgb in painting.pictures(frame, size)]
        if not sheet.has_details:
            return sheet.drawn(pictures, [], sheet.detail((0, 0)))
        if detail is None:
            across, down = _busiest(pictures[0])
            detail = (int(across * layout.width), int(down * layout.height))
        box = sheet.detail(detail)
        return sheet.drawn(pictures, [rgb for frame in painted for rgb in _cut(frame, box, layout)], box)

    width, height, _ = sheet.blank()
    return [raster.later(width, height, partial(draw, index), frame.delay) for index, frame in enumerate(frames)]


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
