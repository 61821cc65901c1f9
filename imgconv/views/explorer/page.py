"""The explorer as one HTML file: its data, packed in with the scripts that draw it."""

import base64
import html
import json
import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from isal import isal_zlib

from imgconv.analysis.explanation import Layer
from imgconv.analysis.probing import Probe
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT32, FLOAT64, UINT8, Array, DType
from imgconv.image import Frame
from imgconv.views.explorer import data

if TYPE_CHECKING:
    from imgconv.views.explorer.network import NetworkView

MAX_VALUES = 200_000_000
NETWORK_BYTES = 19_500_000
_SCRIPTS = ("common", "trace", "surface", "working", "layers", "viewer", "explorer", "network")  # in the order of need
_CHUNK_VALUES = 2**17  # the page inflates one chunk at a time, when a cell in it is needed


def value_count(layers: Sequence[Layer]) -> int:
    return sum(math.prod(layout.shape) for layout in (layers[0].before, *(layer.after for layer in layers)))


def check_size(layers: Sequence[Layer]) -> None:
    if (values := value_count(layers)) > MAX_VALUES:
        raise ImgconvError(
            f"the layers have {values:,} values, and a page holds {MAX_VALUES:,}. Shrink the image first, as in: "
            "imgconv run 'fit 2000' photo.jpg | imgconv explain ..."
        )
    data.check_maps(layers)


def resource(name: str) -> str:
    return (files("imgconv.views.explorer") / name).read_text("utf-8")


def _storage(frame: Frame) -> DType:
    """Choose a type that JavaScript has. Large layers of fractions are kept to float32's seven digits."""
    bounds = frame.bounds
    if bounds.whole and bounds.low >= 0 and bounds.high <= 255:
        return UINT8
    narrow = bounds.integer_type()
    if narrow and narrow.itemsize <= 4:
        return narrow
    fits = bounds.dtype == FLOAT32 or (bounds.bounded and not bounds.whole and bounds.peak < 1e30)
    return FLOAT32 if fits and math.prod(frame.layout.shape) > 10**6 else FLOAT64


def _packed(dtype: DType, strip: Array) -> bytes:
    return base64.b64encode(isal_zlib.compress(strip.astype(dtype.newbyteorder("<")).tobytes(), 1))


def _chunk_rows(frame: Frame) -> int:
    return max(_CHUNK_VALUES // (frame.layout.width * frame.layout.channels), 1)


def _inert(record: Any) -> str:
    """Write JSON that cannot end the script element that holds it."""
    return json.dumps(record, separators=(",", ":")).replace("<", "\\u003c")


def shell(title: str, record: Any, script: str, style: str = "", policy: str = "img-src data:") -> list[bytes]:
    """Return the page before and after the place for its values. `script` gives the explorer its source."""
    parts = {
        "title": html.escape(title),
        "policy": policy,
        "style": resource("style.css") + style,
        "script": "\n".join([*(resource(f"scripts/{name}.js") for name in _SCRIPTS), script]),
        "data": _inert(record),
    }
    halves = resource("page.html").split("{{values}}")
    return [re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], half).encode() for half in halves]


def page(
    name: str, probes: Sequence[Probe], profile: bytes | None = None, pinned: tuple[int, int, int] | None = None
) -> Iterator[bytes]:
    """Yield the page in pieces. The probes' frames should be computed. `pinned` is an output's x, y and channel."""
    maps = [data.Maps(frame, profile) for frame in (probes[0].before, *(probe.after for probe in probes))]
    description, planes = data.description(name, probes, maps), data.planes(probes)
    packing = {
        plane: {"type": _storage(frame).name, "rows": _chunk_rows(frame), "shape": frame.layout.shape}
        for plane, frame in planes.items()
    }
    record = {"description": description, "packing": packing, "pinned": pinned}
    head, tail = shell(f"{description['name']} - imgconv explain", record, resource("scripts/packed.js"))
    yield head
    for plane, frame in planes.items():
        for index, chunk in enumerate(frame.strips(partial(_packed, _storage(frame)), _chunk_rows(frame))):
            yield b'<script type="text/plain" id="%b-%d">%b</script>\n' % (plane.encode(), index, chunk)
    yield tail


def network_page(view: NetworkView, pinned: tuple[int, int, int] | None = None) -> Iterator[bytes]:
    """Yield the page of a network in pieces. It holds as many of each layer's strongest maps as there is room for."""
    description = view.description()
    record = {"description": description, "pinned": pinned}
    head, tail = shell(f"{description['name']} - imgconv explain", record, resource("scripts/packed.js"))
    indices = range(len(view.rows))
    maps, side = view.allowance((NETWORK_BYTES - len(head) - len(tail)) * 3 // 4, indices)  # base64 takes a third more
    yield head
    for index in indices:
        layer = view.layer(index, maps, side, pinned[2] if pinned and index == indices[-1] else None)
        yield b'<script type="application/json" id="layer-%d">%b</script>\n' % (index, _inert(layer).encode())
    yield tail
