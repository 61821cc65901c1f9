"""The weights in an ONNX model, under the names of its layers and in PyTorch's order."""

from functools import partial

from imgconv.core.layout import Array
from imgconv.formats.arrays.tensors import Tensor
from imgconv.models import listing
from imgconv.models.file import ModelFile
from imgconv.models.graph import PRODUCTS, Graph, Node
from imgconv.models.libraries import onnx
from imgconv.models.names import Names
from imgconv.models.runtime import Runtime


def contents(path: str) -> dict[str, Tensor]:
    graph, found = Graph(ModelFile(path)), {}
    for tensor, layer in Names(graph).short.items():
        node = graph.makers[tensor]
        for part, name in listing.parameters(graph, node).items():
            stored = graph.origin(name)
            shape = tuple(stored.dims)[:: -1 if _is_transposed(node, part) else 1]
            kind = onnx.helper.tensor_dtype_to_np_dtype(stored.data_type).name
            found[f"{layer}.{part}"] = Tensor(shape, kind, partial(_load, graph, node, part, name))
    return found


def _is_transposed(node: Node, part: str) -> bool:
    return node.operator in PRODUCTS and part == "weight" and not node.attribute("transB")


def _load(graph: Graph, node: Node, part: str, name: str) -> Array:
    stored = graph.constant(name)
    values = Runtime(graph).run([name], None)[0] if stored is None else graph.file.array(stored)
    if values.dtype.kind not in "fiu":
        values = values.astype("f4")
    if node.operator == "Gemm":
        values = values * node.attribute("alpha" if part == "weight" else "beta", 1.0)
    return values.T if _is_transposed(node, part) else values
