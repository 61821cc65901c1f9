"""The explorer: one HTML file with every layer's pictures, values and source tables."""

import base64
import html
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from isal import isal_zlib

from imgconv.analysis.explanation import Layer, Probe
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT32, FLOAT64, UINT8, Array, DType
from imgconv.core.window import Axis
from imgconv.core.words import printable
from imgconv.formats import tone
from imgconv.formats.registry import BY_NAME, Encoding
from imgconv.image import Frame, Image

MAX_VALUES, MAX_MAPS = 200_000_000, 2048
_CHUNK_VALUES = 2**17  # the page inflates one chunk at a time, when a cell in it is pointed at


def check_size(layers: Sequence[Layer]) -> None:
    layouts = [layers[0].before, *(layer.after for layer in layers)]
    values = sum(math.prod(layout.shape) for layout in layouts)
    if values > MAX_VALUES:
        raise ImgconvError(
            f"the layers have {values:,} values, and a page holds {MAX_VALUES:,}. Shrink the image first, as in: "
            "imgconv pool -m mean --size 4 photo.jpg | imgconv explain ..."
        )
    if max(layout.channels for layout in layouts) > MAX_MAPS:
        raise ImgconvError(f"a layer has more than the {MAX_MAPS} channels that a page shows. Use a smaller bank.")


def _picture(rgb: Array) -> str:
    format, out = BY_NAME["jpeg" if rgb.size > 300_000 else "png"], io.BytesIO()
    format.write(Image([Frame.of(rgb)]), out, Encoding())
    return f"data:image/{format.name};base64,{base64.b64encode(out.getvalue()).decode()}"


def _tiles(frame: Frame, profile: bytes | None) -> list[dict[str, Any]]:
    layout, count = frame.layout, len(tone.tiles(frame))
    if layout.kind != "picture":
        return []
    side = max(1200 // math.ceil(math.sqrt(count)), 160)
    found = []
    for index, (label, tile) in enumerate(tone.tiles(tone.shrunk(frame, side, side).computed())):
        low, high = tone.extremes([tile])
        natural = layout.white and not (layout.maps and layout.maps[index].stretch) and high > layout.white / 4
        mode = "signed" if low < 0 and (-low > high / 2 or not natural) else "clip" if natural else "stretch"
        channels = tile.layout.channels
        picture = _picture(tone.for_screen(tile, mode, profile))
        found.append({"label": printable(label), "first": index * channels, "channels": channels, "picture": picture})
    return found


def _storage(frame: Frame) -> DType:
    """Choose a type that JavaScript has. Large layers of fractions are kept to float32's seven digits."""
    bounds = frame.bounds
    if bounds.whole and bounds.low >= 0 and bounds.high <= 255:
        return UINT8
    narrow = bounds.integer_type()
    if narrow and narrow.itemsize <= 4:
        return narrow
    return FLOAT32 if math.prod(frame.layout.shape) > 10**6 and not bounds.whole else FLOAT64


def _sources(axis: Axis) -> list[tuple[int, int]]:
    return [axis.source(index, index + 1) for index in range(axis.outputs)]


def _described(frame: Frame, layer: Layer | None, profile: bytes | None) -> dict[str, Any]:
    layout = frame.layout
    facts = [layout.dimensions]
    if layer:
        facts += [*layer.formulas, f"sees {layer.field[0]}x{layer.field[1]} of the input"]
        if layer.step.weight_count:
            facts.append(f"{layer.step.weight_count:,} weights")
    return {
        "title": printable(layer.step.title) if layer else "input",
        "facts": facts,
        "width": layout.width,
        "height": layout.height,
        "names": [printable(name) for name in layout.channel_names()],
        "kind": layout.kind,
        "type": _storage(frame).name,
        "chunkRows": max(_CHUNK_VALUES // (layout.width * layout.channels), 1),
        "tiles": _tiles(frame, profile),
        "mixes": bool(layer and layer.step.mixes_channels(layer.before)),
        "rows": layer and _sources(layer.window.y),
        "columns": layer and _sources(layer.window.x),
    }


def page(name: str, probes: Sequence[Probe], profile: bytes | None = None) -> Iterator[bytes]:
    """Yield the page in pieces. The probes' frames should be computed."""
    frames = [probes[0].before, *(probe.after for probe in probes)]
    layers = [_described(frame, layer, profile) for frame, layer in zip(frames, [None, *(p.layer for p in probes)])]
    folder = files("imgconv.views.explorer")
    parts = {
        "name": html.escape(printable(name)),
        "style": (folder / "style.css").read_text("utf-8"),
        "script": (folder / "script.js").read_text("utf-8"),
        "layers": json.dumps(layers, separators=(",", ":")).replace("<", "\\u003c"),
    }
    head, tail = (
        re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], half).encode()
        for half in (folder / "page.html").read_text("utf-8").split("{{values}}")
    )
    yield head
    for number, (frame, layer) in enumerate(zip(frames, layers)):

        def packed(strip: Array, dtype: DType = np.dtype(layer["type"]).newbyteorder("<")) -> bytes:  # noqa: B008
            return base64.b64encode(isal_zlib.compress(strip.astype(dtype).tobytes(), 1))

        for index, chunk in enumerate(frame.strips(packed, layer["chunkRows"])):
            yield b'<script type="text/plain" id="values-%d-%d">%b</script>\n' % (number, index, chunk)
    yield tail
