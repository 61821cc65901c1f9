"""All that the explorer draws from: a description of the layers, and planes of numbers that it looks up as needed."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from imgconv.analysis.explanation import Layer
from imgconv.analysis.probing import Probe
from imgconv.core.errors import ImgconvError
from imgconv.core.window import Axis, Box
from imgconv.core.words import counted, printable
from imgconv.image import Frame
from imgconv.steps.rule import Sums
from imgconv.views import painting
from imgconv.views.colour import PALETTE, Scale, tiles_of, weights_scale

MAX_MAPS = 2048
_OVERVIEW_SIDE = 1600  # that a layer's pictures take together; closer in, the page colours the values itself
_LEAST_PADDING = 8  # drawn even around a map that is smaller than that

Record = dict[str, Any]


def check_maps(layers: Sequence[Layer]) -> None:
    layouts = [layers[0].before, *(layer.after for layer in layers)]
    if max(layout.channels for layout in layouts if layout.kind == "picture") > MAX_MAPS:
        raise ImgconvError(f"a layer has more than the {MAX_MAPS} channels that a page shows. Use a smaller bank.")


def planes(probes: Sequence[Probe]) -> dict[str, Frame]:
    """Return the numbers by name: each layer's values, its step's weights, and the shares of its selection."""
    found = {"values-0": probes[0].before}
    for number, probe in enumerate(probes, 1):
        found[f"values-{number}"] = probe.after
        if sums := probe.rule.sums:
            found[f"weights-{number}"] = Frame.of(sums.weights.reshape(len(sums.weights), -1, 1))
        if shares := probe.rule.shares:
            found[f"shares-{number}"] = Frame.of(shares(Box(0, probe.after.layout.height, 0, probe.after.layout.width)))
    return found


def description(name: str, probes: Sequence[Probe], profile: bytes | None = None) -> Record:
    """Describe the input and each layer, for JSON. The probes' frames should be decoded."""
    frames = [probes[0].before, *(probe.after for probe in probes)]
    layers = [
        _maps(frame, profile) | {"padding": _padding(reader), "step": maker and _step(maker)}
        for frame, maker, reader in zip(frames, [None, *probes], [*probes, None])
    ]
    return {"name": printable(name), "palette": PALETTE.tolist(), "layers": layers}


def _scale(scale: Scale) -> Record:
    return scale._asdict() | {"labels": scale.labels}


def _maps(frame: Frame, profile: bytes | None) -> Record:
    layout, tiles = frame.layout, tiles_of([frame])
    side = max(_OVERVIEW_SIDE // math.ceil(math.sqrt(len(tiles))), 64)
    scales, addresses = list(dict.fromkeys(tile.scale for tile in tiles)), []
    if layout.kind == "picture":
        for tile, rgb in zip(tiles, painting.pictures(painting.painted(frame, tiles, profile), (side, side))):
            # JPEG would change the pixels that can be told apart, so it is only for a shrunk picture.
            format = "jpeg" if max(layout.shape[:2]) > side and rgb.size > 300_000 else "png"
            addresses.append(painting.as_address(rgb, format, profile if tile.scale.picture else None))
    return {
        "size": layout.dimensions,
        "width": layout.width,
        "height": layout.height,
        "names": [printable(name) for name in layout.channel_names()],
        "mapChannels": layout.map_channels,
        "model": layout.model,
        "opaque": layout.opaque,
        "kind": layout.kind,
        "overview": min(side / max(layout.shape[:2]), 1),
        "scales": [_scale(scale) for scale in scales],
        "tiles": [
            {
                "label": printable(tile.label),
                "first": tile.channels.start,
                "channels": len(tile.channels),
                "scale": scales.index(tile.scale),
                "picture": address,
            }
            for tile, address in zip(tiles, addresses)
        ],
    }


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


def _sums(sums: Sums, probe: Probe) -> Record:
    scale = weights_scale(list(sums.weights))
    return {
        "shape": sums.weights.shape,
        "divisors": sums.divisors.tolist(),
        "offsets": sums.offsets.tolist(),
        "summed": sums.summed,
        "combine": sums.combine,
        "finalOffset": sums.final_offset,
        "scale": _scale(scale),
        "filters": [
            {"name": printable(kernel.name), "picture": painting.as_address(painting.mosaic(weights, scale, 96))}
            for kernel, weights in zip(probe.layer.step.kernels, sums.weights)
        ],
    }


def _step(probe: Probe) -> Record:
    layer, rule = probe.layer, probe.rule
    facts = [f"A cell sees {layer.field[0]}x{layer.field[1]} of the input"]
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
        "sums": rule.sums and _sums(rule.sums, probe),
        "mixes": rule.mixes,
        "hasWinner": rule.has_winner,
        "chosen": rule.chosen,
        "remarks": rule.remarks,
        "selects": rule.shares is not None,
    }
