"""The windows of ONNX's operators, as ours."""

from collections.abc import Sequence

from imgconv.core.window import Axis, Window
from imgconv.models.graph import CONVOLUTIONS, Node, Shape

POOLS = {"MaxPool", "AveragePool", "LpPool", "QLinearAveragePool"}
GLOBAL_POOLS = {"GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool", "QLinearGlobalAveragePool"}
_BORDERS = {"constant": "zero", "edge": "extend", "reflect": "reflect", "wrap": "wrap"}


def weights_of(node: Node) -> str:
    """Return the tensor of a convolution's or a product's weights."""
    return node.input(3 if node.operator.startswith("QLinear") else 1)


def sliding(node: Node, shapes: dict[str, Shape]) -> Window | None:
    """Return the window of a convolution or a pooling over maps with channels first."""
    before = shapes.get(node.input(0), ())
    if len(before) != 4 or node.operator not in CONVOLUTIONS | POOLS or node.attribute("channels_last"):
        return None
    sizes = node.attribute("kernel_shape") or shapes.get(weights_of(node), ())[2:]
    if len(sizes) != 2:
        return None
    strides, dilations = node.attribute("strides", (1, 1)), node.attribute("dilations", (1, 1))
    pads, named = node.attribute("pads", (0, 0, 0, 0)), node.attribute("auto_pad", "NOTSET")
    axes = []
    for place, length in enumerate(before[2:]):
        axis = Axis(length, sizes[place], strides[place], dilations[place], pads[place], pads[place + 2])
        if named.startswith("SAME"):
            axis = axis.padded("tf", 0)
        if named == "SAME_LOWER":
            axis = axis._replace(before=axis.after, after=axis.before)
        axes.append(axis._replace(partial=bool(node.attribute("ceil_mode"))))
    return Window(*axes)


def padding(length: int, ends: Sequence[int], mode: str) -> Axis:
    """Padding alone is a window of one cell."""
    return Axis(length, before=ends[0], after=ends[1], border=_BORDERS[mode])


def slicing(length: int, kept: range) -> Axis:
    """So is a slice, with less than no padding."""
    return Axis(length, stride=kept.step, before=-kept.start, after=kept[-1] + 1 - length)
