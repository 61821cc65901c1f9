"""All that the explorer draws from: a description of the layers, and planes of numbers that it looks up as needed."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from imgconv.analysis.explanation import Layer
from imgconv.analysis.probing import Probe
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Layout
from imgconv.core.window import Axis
from imgconv.core.words import counted, printable
from imgconv.image import Frame
from imgconv.steps.step import Step
from imgconv.views import painting
from imgconv.views.colour import PALETTE, Scale, Tile, tiles_of, weights_scale

MAX_MAPS = 2048
_OVERVIEW_SIDE = 1600  # that a layer's pictures take together; closer in, the page colours the values itself
_LEAST_PADDING = 8  # drawn even around a map that is smaller than that
_PALETTE = PALETTE.tolist()

Record = dict[str, Any]


def check_maps(layers: Sequence[Layer]) -> None:
    layouts = [layers[0].before, *(layer.after for layer in layers)]
    if max(layout.channels for layout in layouts if layout.kind == "picture") > MAX_MAPS:
        raise ImgconvError(f"a layer has more than the {MAX_MAPS} channels that a page shows. Use a smaller bank.")


def plane(probes: Sequence[Probe], kind: str, number: int) -> Frame | None:
    """Return a layer's `values`, its step's `weights`, or the `shares` of its selection; None if it has none."""
    if kind == "values":
        return probes[number - 1].after if number else probes[0].before
    rule, layout = probes[number - 1].rule, probes[number - 1].after.layout
    if number and kind == "weights" and rule.sums:
        return Frame.of(rule.sums.weights.reshape(len(rule.sums.weights), -1, 1))
    if number and kind == "shares" and rule.shares:
        return Frame.of(rule.shares(layout.box))
    return None


def planes(probes: Sequence[Probe]) -> dict[str, Frame]:
    """Return all planes, under the names by which the page asks for them."""
    names = ((kind, number) for number in range(len(probes) + 1) for kind in ("values", "weights", "shares"))
    return {f"{kind}-{number}": frame for kind, number in names if (frame := plane(probes, kind, number))}


class Maps:
    """One layer as it is drawn. The frame should be decoded."""

    def __init__(self, frame: Frame, profile: bytes | None, tiles: list[Tile] | None = None) -> None:
        self.frame, self.profile, self.tiles = frame, profile, tiles or tiles_of([frame])
        self.side = max(_OVERVIEW_SIDE // math.ceil(math.sqrt(len(self.tiles))), 64)
        self._overviews: list[str] | None = None

    @property
    def overviews(self) -> list[str]:
        """The address of each tile's whole picture, shrunk if it is large."""
        if self._overviews is None:
            shrunk = max(self.frame.layout.shape[:2]) > self.side
            pictures = painting.pictures(painting.painted(self.frame, self.tiles, self.profile), (self.side, self.side))
            # JPEG would change pixels that can be told apart, so it is only for a shrunk picture.
            formats = ("jpeg" if shrunk and rgb.size > 300_000 else "png" for rgb in pictures)
            self._overviews = list(map(painting.as_address, pictures, formats, map(self.profile_of, self.tiles)))
        return self._overviews

    def profile_of(self, tile: Tile) -> bytes | None:
        return self.profile if tile.scale.picture else None

    def record(self) -> Record:
        layout, scales = self.frame.layout, list(dict.fromkeys(tile.scale for tile in self.tiles))
        tiles = self.tiles if layout.kind == "picture" else []
        return {
            "size": layout.dimensions,
            "width": layout.width,
            "height": layout.height,
            "names": [printable(name) for name in layout.channel_names()],
            "mapChannels": layout.map_channels,
            "model": layout.model,
            "opaque": layout.opaque,
            "kind": layout.kind,
            "classes": [printable(name) for name in layout.classes] or None,
            "place": [[axis.edge, axis.step] for axis in layout.mapping] if layout.placed else None,
            "overview": min(self.side / max(layout.shape[:2]), 1),
            "scales": [_scale(scale) for scale in scales],
            "tiles": [
                {
                    "label": printable(tile.label),
                    "first": tile.channels.start,
                    "channels": len(tile.channels),
                    "scale": scales.index(tile.scale),
                }
                for tile in tiles
            ],
        }


def with_pictures(maps: Maps) -> Record:
    return {"atHand": True, "pictures": maps.overviews if maps.frame.layout.kind == "picture" else []}


def description(
    name: str, probes: Sequence[Probe], maps: Sequence[Maps], contents: Callable[[Maps], Record] = with_pictures
) -> Record:
    """Describe the input and each layer, for JSON. `contents` gives what of a layer's picture comes along."""
    layers = [
        own.record() | contents(own) | {"padding": _padding(reader), "step": maker and _step(maker)}
        for own, maker, reader in zip(maps, [None, *probes], [*probes, None])
    ]
    return {"name": printable(name), "palette": _PALETTE, "layers": layers}


def _scale(scale: Scale) -> Record:
    return scale._asdict() | {"labels": scale.labels}


def _padding(reader: Probe | None) -> list[int]:
    """Return the cells to draw above, below, left and right of a map, for the step that reads it."""
    if reader is None:
        return [0] * 4
    (height, width, _), box = reader.layer.before.shape, reader.layer.padded_input
    sides = (-box.top, box.bottom - height, -box.left, box.right - width)
    return [min(side, max(length, _LEAST_PADDING)) for side, length in zip(sides, (height, height, width, width))]


def _axis(axis: Axis) -> Record:
    """Describe where windows lie, and which pixel each cell of padding copies."""
    first, last = axis.span(0, axis.outputs)
    copies = [np.arange(first, 0), np.arange(axis.length, last)] if axis.border != "zero" else None
    return {
        "first": first,
        "length": axis.length,
        "size": axis.size,
        "stride": axis.stride,
        "dilation": axis.dilation,
        "copies": copies and [axis.pixel(cells).tolist() for cells in copies],
    }


@lru_cache(maxsize=32)  # while a user draws, the input changes and the weights do not
def _sums(step: Step, before: Layout) -> Record | None:
    sums = step.rule(before).sums
    if sums is None:
        return None
    scale = weights_scale(list(sums.weights))
    return {
        "shape": sums.weights.shape,
        "divisors": sums.divisors.tolist(),
        "offsets": sums.offsets.tolist(),
        "summed": sums.summed,
        "groups": sums.groups,
        "combine": sums.combine,
        "finalOffset": sums.final_offset,
        "scale": _scale(scale),
        "filters": [
            {"name": printable(kernel.name), "picture": painting.as_address(painting.mosaic(weights, scale, 96))}
            for kernel, weights in zip(step.kernels, sums.weights)
        ],
    }


def _step(probe: Probe) -> Record:
    layer, rule = probe.layer, probe.rule
    facts = [f"A cell sees {layer.field[0]}x{layer.field[1]} pixels"]
    if layer.step.weight_count:
        facts.append(f"and the step has {counted(layer.step.weight_count, 'weight')}")
    return {
        "title": printable(layer.step.title),
        "formulas": layer.formulas,
        "facts": ", ".join(facts) + ".",
        "border": layer.border,
        "prepares": layer.step.prepares,
        "slides": layer.step.slides,
        "pools": layer.step.pools,
        "rows": _axis(layer.window.y),
        "columns": _axis(layer.window.x),
        "wording": rule.wording,
        "sums": _sums(layer.step, layer.before),
        "mixes": rule.mixes,
        "hasWinner": rule.has_winner,
        "chosen": rule.chosen,
        "remarks": rule.remarks,
        "selects": rule.shares is not None,
    }
