"""Following a picture through a graph: which axes of each layer are its rows and columns, and what its cells see.

An operator that has no rule here leaves that unknown, for its own layer and for all that follow from it.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from imgconv.core.layout import Array
from imgconv.core.sight import Sight, joined, stacked
from imgconv.core.window import Window
from imgconv.models import windows
from imgconv.models.graph import CONVERSIONS, CONVOLUTIONS, PRODUCTS, RESHAPES, Node, Shape

if TYPE_CHECKING:
    from imgconv.models.network import Network

_ON_EACH_VALUE = CONVERSIONS | {
    *("Add", "Sub", "Mul", "Div", "Pow", "Mod", "Sum", "Mean", "Max", "Min", "Neg", "Abs", "Sign", "Reciprocal"),
    *("Sqrt", "Exp", "Log", "Erf", "Sin", "Cos", "Tan", "Tanh", "Floor", "Ceil", "Round", "Clip", "Expand"),
    *("Relu", "LeakyRelu", "PRelu", "ThresholdedRelu", "Elu", "Selu", "Celu", "Gelu", "Mish", "Swish", "HardSwish"),
    *("Sigmoid", "HardSigmoid", "Softplus", "Softsign", "Shrink", "BatchNormalization", "CastLike"),
    *("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Not", "And", "Or", "Where"),
    *("QLinearAdd", "QLinearMul", "QLinearSigmoid", "QLinearLeakyRelu"),
}
_REDUCTIONS = {f"Reduce{what}" for what in ("Mean", "Sum", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp")}
_WITH_SETTINGS = _REDUCTIONS | {"Pad", "Slice"}  # their further inputs say what to do, and hold no weights
_FLAT = "f"  # the axis of maps that were flattened


class Flow(NamedTuple):
    axes: str | None  # as in `models.axes`
    sight: Sight | None = None  # of flattened maps, it is still by their rows and columns
    window: Window | None = None  # if the layer itself slides one

    @property
    def cell_sight(self) -> Sight | None:
        """The sight by the layer's own cells, as `as_pixels` arranges them."""
        if not self.sight or not self.axes or _FLAT in self.axes or ("h" in self.axes) != ("w" in self.axes):
            return None
        return self.sight


class Tracer:
    """Traces these layers of a network, for a picture of one `(height, width, channels)`."""

    def __init__(self, network: Network, picture: Shape, layers: Sequence[str]) -> None:
        self.network, self.graph, self.picture, self.layers = network, network.graph, picture, layers
        self.shapes = network.shapes(picture, [network.entrance.name, *layers])
        self._flows: dict[str, Flow] = {}

    def flows(self, start: Sight | None) -> dict[str, Flow]:
        entrance = self.network.entrance
        self._flows = {entrance.name: Flow(entrance.axes, start)}
        for tensor in self.layers:
            node = self.graph.makers[tensor]
            sources = self.graph.sources(node)
            known = all(name in self._flows for name in sources)
            self._flows[tensor] = self._checked(tensor, self._after(node, tensor, sources) if known else Flow(None))
        return self._flows

    def _sizes(self, tensor: str, axes: str | None = None) -> dict[str, int]:
        return dict.fromkeys("nchw", 1) | dict(zip(axes or self._flows[tensor].axes or "", self.shapes[tensor]))

    def _checked(self, tensor: str, flow: Flow) -> Flow:
        """Keep what a rule says only as far as the layer's true shape bears it out."""
        if not flow.axes or len(flow.axes) != len(self.shapes[tensor]):
            return Flow(None)
        sizes = self._sizes(tensor, flow.axes)
        if flow.window and (flow.window.y.outputs, flow.window.x.outputs) != (sizes["h"], sizes["w"]):
            return Flow(flow.axes)
        for axis, reach in zip("hw", flow.sight or ()):
            if _FLAT not in flow.axes and (reach.cells != sizes[axis] or reach.runs.shape[1] not in (1, sizes["c"])):
                return flow._replace(sight=None)
        return flow

    def _after(self, node: Node, tensor: str, sources: list[str]) -> Flow:
        operator, first = node.operator, self._flows[sources[0]]
        if operator in _ON_EACH_VALUE:
            return self._joined(tensor, sources)
        if operator == "Concat" and len(sources) == len(node.inputs):
            return self._stacked(node, sources)
        slides = operator in CONVOLUTIONS | windows.POOLS
        if sources == [node.inputs[0]]:
            if slides:
                return self._slid(node, tensor, first)
            if first.axes and (rule := self._rule(operator)):
                return rule(node, tensor, first.axes, first.sight)
        return Flow("nchw" if slides else first.axes if operator not in RESHAPES | PRODUCTS else None)

    def _rule(self, operator: str) -> Callable[[Node, str, str, Sight | None], Flow] | None:
        if operator in RESHAPES:
            return self._reshaped
        if operator in PRODUCTS:
            return self._multiplied
        if operator in _REDUCTIONS | windows.GLOBAL_POOLS | {"ArgMax", "ArgMin"}:
            return self._reduced
        if operator in ("Softmax", "LogSoftmax", "LayerNormalization", "InstanceNormalization", "LRN"):
            return self._normalized
        return {"Transpose": self._turned, "Pad": self._padded, "Slice": self._cut, "Split": self._cut}.get(operator)

    def _joined(self, tensor: str, sources: list[str]) -> Flow:
        flows = [self._flows[name] for name in sources]
        axes = next((flow.axes for flow in flows if len(flow.axes or "") == len(self.shapes[tensor])), None)
        # Broadcasting lines tensors up from their last axes.
        sights = [flow.sight for flow in flows if flow.sight and axes and flow.axes and axes.endswith(flow.axes)]
        return Flow(axes, joined(sights) if len(sights) == len(flows) else None)

    def _stacked(self, node: Node, sources: list[str]) -> Flow:
        flows = [self._flows[name] for name in sources]
        axes = flows[0].axes
        sights = [flow.sight for flow in flows if flow.sight and flow.axes == axes]
        if not axes or axes[node.attribute("axis")] != "c" or len(sights) < len(flows):
            return Flow(axes)
        return Flow(axes, stacked(sights, [self._sizes(name)["c"] for name in sources]))

    def _slid(self, node: Node, tensor: str, before: Flow) -> Flow:
        window = windows.sliding(node, self.shapes)
        sight = before.sight.through(window) if window and before.sight and before.axes == "nchw" else None
        if sight and node.operator in CONVOLUTIONS:
            sight = sight.mixed(node.attribute("group", 1), self.shapes[tensor][1])
        return Flow("nchw", sight, window)

    def _turned(self, node: Node, tensor: str, axes: str, sight: Sight | None) -> Flow:
        return Flow("".join(axes[place] for place in node.attribute("perm", reversed(range(len(axes))))), sight)

    def _reshaped(self, node: Node, tensor: str, axes: str, sight: Sight | None) -> Flow:
        """Follow a reshaping that only adds or removes axes of size 1, or that flattens each picture."""
        sizes, shape = self._sizes(node.inputs[0]), self.shapes[tensor]
        order = [axis for axis in axes if sizes[axis] > 1]
        for new in (axes, "nchw", "nhwc", "nc", "c"):
            if tuple(sizes[axis] for axis in new) == shape and [axis for axis in new if sizes[axis] > 1] == order:
                return Flow(new, sight)
        return Flow(f"n{_FLAT}", sight) if len(shape) == 2 and shape[0] == sizes["n"] else Flow(None)

    def _multiplied(self, node: Node, tensor: str, axes: str, sight: Sight | None) -> Flow:
        if node.attribute("transA") or axes[-1] not in ("c", _FLAT):
            return Flow(None)
        return Flow(f"{axes[:-1]}c", sight and _across(sight, axes[-1], keep=False))

    def _reduced(self, node: Node, tensor: str, axes: str, sight: Sight | None) -> Flow:
        if node.operator in windows.GLOBAL_POOLS:
            return Flow(axes, _across(sight, "hw", keep=False) if sight and axes == "nchw" else None)
        if node.operator in _REDUCTIONS:
            places = node.attribute("axes") or self._setting(node, 1) or range(len(axes))
        else:
            places = [node.attribute("axis", 0)]
        gone = "".join(axes[place] for place in places)
        left = axes if node.attribute("keepdims", 1) else "".join(axis for axis in axes if axis not in gone)
        return Flow(left.replace(_FLAT, "c") if _FLAT in gone else left, sight and _across(sight, gone, keep=False))

    def _normalized(self, node: Node, tensor: str, axes: str, sight: Sight | None) -> Flow:
        """Each result depends on all the values along some axes."""
        if node.operator == "InstanceNormalization":
            shared = axes[2:]
        elif (
            node.operator == "LRN"
        ):  # it takes a few neighbouring channels, which matters only if they see unlike parts
            is_even = sight and axes[1] == "c" and all(reach.runs.shape[1] == 1 for reach in sight)
            return Flow(axes, sight if is_even else None)
        elif node.operator == "LayerNormalization":
            shared = axes[node.attribute("axis", -1) :]
        elif self.graph.version < 13:
            shared = axes[node.attribute("axis", 1) :]
        else:
            shared = axes[node.attribute("axis", -1)]
        return Flow(axes, sight and _across(sight, shared, keep=True))

    def _padded(self, node: Node, tensor: str, axes: str, sight: Sight | None) -> Flow:
        pads, sizes = node.attribute("pads") or self._setting(node, 1), self._sizes(node.inputs[0])
        padded = [axes[place] for place in self._setting(node, 3) or range(len(axes))]
        ends = dict.fromkeys("chw", (0, 0)) | dict(zip(padded, zip(pads, pads[len(padded) :])))
        if not sight or any(ends["c"]) or _FLAT in axes:
            return Flow(axes)
        y, x = (windows.padding(sizes[axis], ends[axis], node.attribute("mode", "constant")) for axis in "hw")
        return Flow(axes, sight.through(Window(y, x)))

    def _cut(self, node: Node, tensor: str, axes: str, sight: Sight | None) -> Flow:
        sizes = self._sizes(node.inputs[0])
        kept = {axis: range(size) for axis, size in sizes.items()}
        for place, part in self._slices(node, tensor):
            kept[axes[place]] = kept[axes[place]][part]
        if not sight or _FLAT in axes or not all(kept.values()) or min(kept["h"].step, kept["w"].step) < 0:
            return Flow(axes)
        y, x = (windows.slicing(sizes[axis], kept[axis]) for axis in "hw")
        return Flow(axes, sight.through(Window(y, x)).by_channel(lambda runs: runs[:, kept["c"]]))

    def _slices(self, node: Node, tensor: str) -> list[tuple[int, slice]]:
        if node.operator == "Split":
            place, earlier = node.attribute("axis", 0), node.outputs[: node.outputs.index(tensor)]
            shapes = self.network.shapes(self.picture, earlier)
            start = sum(shapes[name][place] for name in earlier)
            return [(place, slice(start, start + shapes[tensor][place]))]
        starts, ends, places, steps = (
            node.attribute(name) or self._setting(node, place)
            for place, name in enumerate(("starts", "ends", "axes", "steps"), 1)
        )
        return list(zip(places or range(len(starts)), map(slice, starts, ends, steps or [1] * len(starts))))

    def _setting(self, node: Node, place: int) -> list[int]:
        """Return the numbers in one of a node's further inputs; none if it is left out."""
        name = node.input(place)
        if not name:
            return []
        stored = self.graph.constant(name)
        return (self._computed_settings[name] if stored is None else self.graph.file.array(stored)).ravel().tolist()

    @cached_property
    def _computed_settings(self) -> dict[str, Array]:
        """Exporters often leave a small graph that works these out, such as from the picture's size."""
        nodes = [node for tensor in self.layers if (node := self.graph.makers[tensor]).operator in _WITH_SETTINGS]
        names = sorted({name for node in nodes for name in node.inputs[1:] if name and not self.graph.constant(name)})
        return dict(zip(names, self.network.on_a_blank(self.picture, names)))


def _across(sight: Sight, axes: str, keep: bool) -> Sight:
    """Return what cells see that draw on all the values along these axes. Unless they `keep` them, one cell is left."""
    if _FLAT in axes:
        axes += "chw"
    y, x = (reach.whole(reach.cells if keep else 1) if axis in axes else reach for axis, reach in zip("hw", sight))
    return Sight(y, x).mixed() if "c" in axes else Sight(y, x)
