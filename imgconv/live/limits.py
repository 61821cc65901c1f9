"""How much the page may ask for. Each limit is checked before the work that it guards."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imgconv.analysis.explanation import Layer, has_network
from imgconv.core import limits
from imgconv.core.errors import ImgconvError

UPLOAD_BYTES, UPLOAD_TEXT_BYTES, UPLOAD_PIXELS, DECODED_BYTES = 100 * 2**20, 4 * 2**20, 64_000_000, 256 * 2**20
REQUEST_BYTES = 2**18
STEPS, FAMILIES, KERNEL_SIDE, MAPS = 64, 128, 401, 512
LAYER_VALUES, CHAIN_VALUES, MEDIAN_VALUES = 300_000_000, 2_000_000_000, 3_000_000_000
CELLS, PICTURE_SIDE = 2**22, 8192
NETWORK_LAYER_BYTES = 2**25  # past that, the page gets only the strongest maps
_INSTEAD = "The command has no such limit."


class TooLargeError(ImgconvError):
    """A request's body is past its limit."""


def check_text(text: str) -> None:
    if len(re.findall(r"[A-Za-z]\s*:", text)) > FAMILIES or text.count(",") > 4096:
        raise ImgconvError(f"these steps name too many kernels for the page. {_INSTEAD}")


@contextmanager
def on_kernels(side: int) -> Iterator[None]:
    """Refuse kernels larger than this before they are built."""
    token = limits.kernel_side.set(side)
    try:
        yield
    finally:
        limits.kernel_side.reset(token)


def check_layers(layers: Sequence[Layer], side: int) -> None:
    """Refuse a chain that would keep the page waiting. A window may be `side` cells wide, or the whole picture."""
    most, total = max(LAYER_VALUES, math.prod(layers[0].before.shape)), 0
    for layer in layers:
        values, (y, x) = math.prod(layer.after.shape), layer.window
        total += values
        problem = ""
        if values > most or total > max(CHAIN_VALUES, 4 * most):
            problem = f"its layers have {total:,} values up to here, which is past the page's limit"
        elif layer.after.kind == "picture" and layer.after.channels > MAPS and not has_network(layers):
            problem = f"{layer.after.channels:,} maps are past the page's limit of {MAPS}"
        elif layer.step.slides and max(y.extent, x.extent) > side and y.outputs * x.outputs > 1:
            problem = f"a window of {x.extent}x{y.extent} is past the page's limit of {side} on a side"
        elif layer.step.pools and _sorts(layer) and values * y.size * x.size > MEDIAN_VALUES:
            problem = "so wide a median of so many pixels is past the page's limit"
        if problem:
            raise ImgconvError(f"{problem}. {_INSTEAD}", layer.step.title)


def _sorts(layer: Layer) -> bool:
    rule = layer.step.rule(layer.before)
    return rule.picks and not rule.has_winner
