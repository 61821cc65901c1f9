"""What a network's layers are called in a table, and which of its stored tensors are weights."""

import math
import re
from typing import Any

from imgconv.core.window import Window
from imgconv.models.graph import CONVOLUTIONS, PRODUCTS, Graph, Node
from imgconv.models.windows import weights_of

_WORDS = {"Gemm": "dense", "MatMul": "matrix product", "BatchNormalization": "batch norm", "LRN": "local norm"}
_ARITHMETIC = {"Add", "Sub", "Mul", "Div", "Concat"}
# What the inputs after the first are called in PyTorch. A batch norm's last two are statistics, and are not trained.
_NORMS = {f"{kind}Normalization" for kind in ("Batch", "Layer", "Instance", "Group", "RMS")}
_PARTS = ("weight", "bias", "running_mean", "running_var")


def title(node: Node, window: Window | None) -> str:
    """Describe a layer, such as `conv 3x3, 32 groups`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", node.operator).lower().replace("normalization", "norm")
    words = _WORDS.get(node.operator, spaced)
    if window:
        words += f" {window.x.size}x{window.y.size}"
    groups = node.attribute("group", 1)
    return f"{words}, {groups} groups" if groups > 1 else words


def parameters(graph: Graph, node: Node) -> dict[str, str]:
    """Return the tensors of a layer's stored numbers, by what PyTorch would call them."""
    if node.operator in CONVOLUTIONS | PRODUCTS | {"ConvTranspose"}:
        bias = node.input({"QLinearConv": 8}.get(node.operator, 2))
        has_bias = not node.operator.endswith("Integer") and node.operator != "QLinearMatMul"
        inputs = [weights_of(node), bias if has_bias else ""]
    elif node.operator in _NORMS | {"PRelu"}:
        inputs = list(node.inputs[1:])
    elif node.operator in _ARITHMETIC:  # a single number there is a constant of some formula
        stored = [name for name in node.inputs if _count(graph.origin(name)) > 1]
        return dict(zip(("bias",) if node.operator == "Add" else ("weight",), stored))
    else:
        inputs = []
    return {part: name for part, name in zip(_PARTS, inputs) if name and graph.origin(name) is not None}


def weight_count(graph: Graph, node: Node) -> int:
    found = parameters(graph, node)
    return sum(_count(graph.origin(found[part])) for part in _PARTS[:2] if part in found)


def _count(tensor: Any) -> int:
    return 0 if tensor is None else math.prod(tensor.dims)
