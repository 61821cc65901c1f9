"""What the explorer draws a network from: a list of its layers, and each layer's strongest maps on their own."""

import base64
import math
from collections.abc import Sequence

import numpy as np
from isal import isal_zlib

from imgconv.analysis import networks
from imgconv.analysis.explanation import Layer, traced
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT32, UINT8, Array, Layout, Map
from imgconv.core.sight import Reach
from imgconv.core.words import counted, printable
from imgconv.image import Frame
from imgconv.steps.row import Row
from imgconv.steps.store import Store
from imgconv.views.colour import PALETTE, TABLE_SIDE, Scale, Tile, shared_scale, tiles_of
from imgconv.views.explorer.data import MAX_MAPS, Maps, Record

MAPS_AT_A_TIME = 24
_FEWEST_MAPS = 6  # where even so few do not fit, cells are left out instead
_MAX_PICTURE_BYTES = 6 * 2**20
_MAX_LAYERS = 2000
_BYTES_OF_A_MAP, _BYTES_OF_A_LAYER = 70, 1500  # besides the numbers


def check_size(layers: Sequence[Layer]) -> None:
    picture = layers[traced(layers) - 1].after if traced(layers) else layers[0].before
    if math.prod(picture.shape) * (1 if picture.white == 255 else 4) > _MAX_PICTURE_BYTES:
        raise ImgconvError(f"a {picture.size} picture is too large to show with a network. Put `fit 700` first.")


class NetworkView:
    """A chain with a network in it, on one frame."""

    def __init__(self, name: str, frame: Frame, layers: Sequence[Layer]) -> None:
        check_size(layers)
        self.name, self.rows = name, networks.shown_rows(layers)
        if len(self.rows) > _MAX_LAYERS:
            raise ImgconvError(f"{len(self.rows):,} layers are past the {_MAX_LAYERS:,} of a page. Add <--until>.")
        self.picture, self.values = networks.values(frame, layers)

    def description(self) -> Record:
        """List the layers. The picture comes along, and so does the result if it is a list of scores."""
        picture = self.picture.then(Store(UINT8)).computed() if self.picture.layout.white == 255 else self.picture
        own = Maps(picture, None).record() | {"place": [[0, 1], [0, 1]], "step": None, "heading": "picture"}
        ends_in_scores = self.rows[-1].after.kind != "picture"
        network = {
            "rows": [
                {
                    "name": _name(row),
                    "title": printable(row.title if row.sources else row.name),
                    "size": row.after.dimensions,
                }
                for row in self.rows
            ],
            "blocks": [(printable(name), length) for name, length in networks.blocks(self.rows)],
            "first": next((index for index, row in enumerate(self.rows) if row.weights), 0),
            "atATime": MAPS_AT_A_TIME,
            "picture": own | _packed(picture.pixels()),
            "scores": self.layer(len(self.rows) - 1) if ends_in_scores else None,
        }
        return {"name": printable(self.name), "palette": PALETTE.tolist(), "network": network}

    def allowance(self, room: int, indices: Sequence[int]) -> tuple[int, int]:
        """Return how many maps of each of these layers fit into so many bytes, and how many cells on a side."""
        layouts = [self.rows[index].after for index in indices]
        longest = max(max(layout.shape[:2]) for layout in layouts)

        def fits(maps: int, side: int) -> bool:
            return sum(_bytes(layout, maps, side) for layout in layouts) <= room

        counts = [*range(MAX_MAPS // MAPS_AT_A_TIME * MAPS_AT_A_TIME, 0, -MAPS_AT_A_TIME), 20, 16, 12, 8, _FEWEST_MAPS]
        maps = next((count for count in (MAX_MAPS, *counts) if fits(count, longest)), _FEWEST_MAPS)
        side = longest
        while side > 1 and not fits(maps, side):
            side = side * 7 // 8
        return maps, side

    def layer(self, index: int, maps: int = MAX_MAPS, side: int = 2**31, first: int | None = None) -> Record:
        """Describe a layer with its numbers: of its strongest `maps`, and of every few cells if it is past `side`.

        The channel `first` comes along in any case.
        """
        row, values = self.rows[index], self.values[index]
        layout, hop = row.after, _hop(row.after, side)
        order = np.arange(layout.channels)
        if layout.kind == "picture" and layout.maps and layout.map_channels == 1:
            order = _strongest(values, maps, first)
            kept = tuple(Map(layout.maps[channel].label, True) for channel in order.tolist())
            layout = layout._replace(channels=len(order), maps=kept)
        values = values[::hop, ::hop].take(order, axis=2)
        layout = layout._replace(height=values.shape[0], width=values.shape[1])
        record = Maps(Frame.holding(layout, values), None, _tiles(layout, values)).record() | _packed(values)
        axes = (row.sight.x.mapping, row.sight.y.mapping) if row.sight else ()
        return record | {
            "size": row.after.dimensions,
            "heading": _name(row),
            "channels": order.tolist() if layout.kind == "picture" else None,
            "mapCount": row.after.map_count,
            "hop": hop,
            "place": [[axis.origin + 0.5 - axis.step * hop / 2, axis.step * hop] for axis in axes] or None,
            "step": {
                "operation": printable(row.title),
                "facts": _facts(row),
                "sees": row.sight and [_seen(reach, order, hop) for reach in row.sight],
                "inNetwork": True,
            },
        }


def _name(row: Row) -> str:
    """A network's layer goes by its name, and any other step by what it does."""
    return printable(row.name if row.sources else row.title)


def _strongest(values: Array, count: int, first: int | None) -> Array:
    """Order the maps by how much they vary. One that is high all over has a bias, and responds to nothing."""
    with np.errstate(all="ignore"):
        order = np.argsort(-values.std(axis=(0, 1)), kind="stable")[:count]
    if first is not None and first not in order:
        order[-1] = first
    return order


def _tiles(layout: Layout, values: Array) -> list[Tile]:
    """Give all the maps the scale that suits the first few. On that of a middling one, those would be flat glare."""
    if layout.kind == "picture" and not (layout.maps and layout.map_channels == 1 and layout.features):
        return tiles_of([Frame.holding(layout, values)])
    large = max(layout.shape[:2]) > TABLE_SIDE
    whole = shared_scale([np.array([np.fmin.reduce(values, None), np.fmax.reduce(values, None)])], large=False)
    first = list(np.moveaxis(values[:, :, :_FEWEST_MAPS], 2, 0))
    reach = shared_scale(first, large).high if large else whole.high
    scale = Scale(-reach if whole.low else 0, reach, clips=reach < whole.high)
    labels = [each.label for each in layout.maps] or [""]
    return [Tile(label, range(index, index + 1), scale) for index, label in enumerate(labels)]


def _hop(layout: Layout, side: int) -> int:
    return math.ceil(max(layout.shape[:2]) / side) if layout.kind == "picture" else 1


def _bytes(layout: Layout, maps: int, side: int) -> int:
    hop = _hop(layout, side)
    height, width = math.ceil(layout.height / hop), math.ceil(layout.width / hop)
    if layout.kind != "picture":
        return _BYTES_OF_A_LAYER + width * layout.channels * 4 + sum(len(name) + 3 for name in layout.classes)
    kept = min(layout.channels, maps) if layout.maps and layout.map_channels == 1 else layout.channels
    return _BYTES_OF_A_LAYER + 10 * (height + width) + kept * (height * width * 4 + _BYTES_OF_A_MAP)


def _packed(values: Array) -> Record:
    dtype = UINT8 if values.dtype == UINT8 else FLOAT32
    with np.errstate(over="ignore"):
        content = isal_zlib.compress(values.astype(dtype.newbyteorder("<")).tobytes(), 1)
    return {"type": dtype.name, "values": base64.b64encode(content).decode(), "atHand": True, "overview": 1}


def _seen(reach: Reach, channels: Array, hop: int) -> Record:
    """List the runs of pixels that the cells see along an axis: once for all the channels that see the same."""
    runs = reach.runs[:, channels if reach.runs.shape[1] > 1 else [0], ::hop]
    kinds, which = np.unique(np.stack([runs[0], 1 - runs[1]], axis=2), axis=0, return_inverse=True)
    return {"runs": kinds.tolist(), "which": which.ravel().tolist() if len(kinds) > 1 else None}


def _facts(row: Row) -> str:
    facts = [f"A cell's receptive field is {row.field[0]}x{row.field[1]} pixels."] if row.field else []
    if row.formulas:
        facts.append(f"The size is {' and '.join(row.formulas)}.")
    if row.weights:
        facts.append(f"The layer has {counted(row.weights, 'weight')}.")
    if len(row.sources) > 1:
        facts.append(printable(f"It joins {' and '.join(name or 'the input' for name in row.sources)}."))
    return " ".join(facts)
