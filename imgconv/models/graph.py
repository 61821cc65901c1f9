"""A network's operators, and which of their results are layers: those that change with the picture."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from imgconv.core.errors import FileError
from imgconv.models.file import ModelFile
from imgconv.models.libraries import onnx

type Shape = tuple[int, ...]

STANDARD = ("", "ai.onnx")  # the names of ONNX's own domain of operators
CONVOLUTIONS = {"Conv", "ConvInteger", "QLinearConv", "FusedConv"}
PRODUCTS = {"Gemm", "MatMul", "MatMulInteger", "QLinearMatMul", "FusedMatMul", "FusedGemm"}
RESHAPES = {"Reshape", "Flatten", "Squeeze", "Unsqueeze"}
CONVERSIONS = {"Identity", "Cast", "Dropout", "QuantizeLinear", "DequantizeLinear"}
_OF_SIZES = {"Shape", "Size"}  # these look at a picture's size, and not at its values
# The size of what these give depends on the picture's values, so it cannot be planned.
_OF_ANY_SIZE = {"NonZero", "NonMaxSuppression", "Unique", "Compress"}
_NO_TENSORS = {"SplitToSequence", "SequenceConstruct", "SequenceInsert", "SequenceErase", "SequenceMap", "ZipMap"}
_SMALL = 1024  # values in a tensor that may hold sizes; larger ones are weights, and sizes do not depend on those


class Node(NamedTuple):
    operator: str
    inputs: tuple[str, ...]  # an optional one that is left out is ""
    outputs: tuple[str, ...]
    proto: Any

    def attribute(self, name: str, default: Any = None) -> Any:
        found = next((each for each in self.proto.attribute if each.name == name), None)
        value = default if found is None else onnx.helper.get_attribute_value(found)
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def input(self, place: int) -> str:
        return self.inputs[place] if place < len(self.inputs) else ""


class Graph:
    def __init__(self, file: ModelFile) -> None:
        self.file, self.model = file, file.model
        if self.model.functions:
            from onnx.inliner import inline_local_functions

            self.model = inline_local_functions(self.model)
        graph = self.model.graph
        self.nodes = [Node(each.op_type, tuple(_used_by(each)), tuple(each.output), each) for each in graph.node]
        self.makers = {output: node for node in self.nodes for output in node.outputs if output}
        _check_order(self.nodes, self.makers)
        self.stored = {tensor.name: tensor for tensor in graph.initializer}
        self.inputs = [each for each in graph.input if each.name not in self.stored]
        self.outputs: list[str] = [each.name for each in graph.output]
        self.version: int = max(
            (each.version for each in self.model.opset_import if each.domain in STANDARD), default=0
        )
        self.varying = self._downstream([each.name for each in self.inputs], _OF_SIZES)

    def _downstream(self, tensors: Iterable[str], stops: Iterable[str] = ()) -> set[str]:
        found = set(tensors)
        for node in self.nodes:
            if node.operator not in stops and not found.isdisjoint(node.inputs):
                found.update(node.outputs)
        return found - {""}

    @cached_property
    def layers(self) -> list[str]:
        """The tensors that change with the picture and have a fixed size, in the order in which they are computed."""
        used = {name for node in self.nodes for name in node.inputs}.union(self.outputs)
        unplanned = self._downstream(name for name, node in self.makers.items() if node.operator in _OF_ANY_SIZE)
        wanted = (self.varying & used) - unplanned
        return [name for name, node in self.makers.items() if name in wanted and node.operator not in _NO_TENSORS]

    def sources(self, node: Node) -> list[str]:
        """Return those of a node's inputs that change with the picture."""
        return [name for name in node.inputs if name in self.varying]

    def upstream(self, tensors: Iterable[str]) -> set[str]:
        """Return these tensors, and all that they are made from."""
        found = set(tensors)
        for node in reversed(self.nodes):
            if not found.isdisjoint(node.outputs):
                found.update(filter(None, node.inputs))
        return found

    def constant(self, name: str) -> Any:
        """Return the stored tensor of this name; None if it is computed."""
        node = self.makers.get(name)
        return node.attribute("value") if node and node.operator == "Constant" else self.stored.get(name)

    def origin(self, name: str) -> Any:
        """Return the stored tensor that this one is, or was converted from; None if there is no such."""
        while name in self.makers and self.makers[name].operator in CONVERSIONS | RESHAPES | {"Transpose"}:
            name = self.makers[name].inputs[0]
        return self.constant(name)

    def cut_to(self, outputs: Iterable[str]) -> bytes:
        """Return the file of a model that gives these tensors, and computes no more than they need."""
        outputs = list(outputs)
        needed = self.upstream(outputs)
        model = self._empty_model()
        model.graph.node.extend(node.proto for node in self.nodes if not needed.isdisjoint(node.outputs))
        model.graph.initializer.extend(tensor for name, tensor in self.stored.items() if name in needed)
        model.graph.input.extend(each for each in self.inputs if each.name in needed)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        return model.SerializeToString()

    def _empty_model(self) -> Any:
        # Before version 4, every stored tensor had to be listed as an input too.
        model = onnx.ModelProto(ir_version=max(self.model.ir_version, 4), opset_import=self.model.opset_import)
        model.graph.name = "imgconv"
        return model

    def inferred_shapes(self, shape: Shape) -> dict[str, Shape]:
        """Return the shapes that follow from the shape of the input by ONNX's rules. Some may be missing."""
        model, describe = self._empty_model(), onnx.helper.make_tensor_value_info
        model.graph.node.extend(node.proto for node in self.nodes)
        model.graph.input.append(describe(self.inputs[0].name, self.inputs[0].type.tensor_type.elem_type, shape))
        for name, tensor in self.stored.items():
            if math.prod(tensor.dims) > _SMALL:
                model.graph.input.append(describe(name, tensor.data_type, tensor.dims))
            else:
                model.graph.initializer.append(onnx.numpy_helper.from_array(self.file.array(tensor), name))
        try:
            graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
        except onnx.shape_inference.InferenceError, onnx.checker.ValidationError:
            return {}
        types = {each.name: each.type.tensor_type for each in (*graph.input, *graph.value_info)}
        shapes = {name: tuple(dim.dim_value for dim in each.shape.dim) for name, each in types.items()}
        # Up to operator set 21 the rules count a last window that starts in the padding. ONNX Runtime does not.
        rounded_up = (node.outputs[0] for node in self.nodes if "Pool" in node.operator and node.attribute("ceil_mode"))
        doubtful = self._downstream(rounded_up)
        return {
            name: found
            for name, found in shapes.items()
            if types[name].HasField("shape") and min(found, default=1) > 0 and name not in doubtful
        }


def _check_order(nodes: list[Node], makers: dict[str, Node]) -> None:
    """ONNX lists each node after those that it uses. All that follows relies on that, and a circle would never end."""
    to_come = set(makers)
    for node in nodes:
        if not node.outputs or not to_come.isdisjoint(node.proto.input):
            raise FileError("its operators are out of order, so it is no valid ONNX model. Export it again.")
        to_come.difference_update(node.outputs)


def _used_by(node: Any) -> Iterator[str]:
    """Yield a node's inputs, and then those of its branches and loops, which may use any tensor around them."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _used_by(inner)
