"""Short names for layers, from what exporters write into a graph.

For a network from PyTorch they are the paths of its modules, such as `layer1.0.conv1`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import groupby

from imgconv.core.errors import ImgconvError, quoted
from imgconv.core.words import canonical
from imgconv.models.graph import Graph, Node

_COMMON = 0.8  # a first part that this share of the layers has tells nothing
_LONGEST_PART = 60


class Names:
    def __init__(self, graph: Graph) -> None:
        nodes = [graph.makers[tensor] for tensor in graph.layers]
        paths = _leaves([_scope(node, graph) for node in nodes], nodes)
        self.short = dict(zip(graph.layers, _numbered(_shortened(paths))))
        self._full = dict(zip(graph.layers, _numbered(paths)))
        self._own = {tensor: node.proto.name for tensor, node in zip(graph.layers, nodes)}

    def find(self, name: str) -> str:
        """Return the tensor of a layer; or, given a block of layers, of its last one."""
        for spell in (str, canonical):
            wanted = spell(name)
            for names in (self.short, self._full, self._own, {tensor: tensor for tensor in self.short}):
                found = [tensor for tensor, each in names.items() if spell(each) == wanted]
                found = found or [tensor for tensor, each in names.items() if spell(each).startswith(f"{wanted}.")]
                if found and name:
                    return found[-1]
        known = list(self.short.values())
        nearest = get_close_matches(name[:200], known, n=3, cutoff=0.6)
        nearest = nearest or [each for each in known if canonical(name) in canonical(each)][:3]
        nearest = nearest or get_close_matches(name[:200], known, n=3, cutoff=0)
        raise ImgconvError(
            f"there is no layer {quoted(name)}. Did you mean {' or '.join(nearest)}? `imgconv explain` lists them all."
        )


def _scope(node: Node, graph: Graph) -> list[str]:
    """Return the path of the module that a node came from."""
    name = node.proto.name
    modules = next((each.value for each in node.proto.metadata_props if each.key == "pkg.torch.onnx.name_scopes"), "")
    if modules:
        # A convolution into which a batch norm was folded has the norm's path. Its weights keep its own.
        weights = [each for each in node.inputs[1:2] if each in graph.stored and each.endswith(".weight")]
        paths = re.findall(r"'([^']*)'", modules)[:-1]
        path = weights[0].removesuffix(".weight") if weights and node.operator == "Conv" else "".join(paths[-1:])
    elif "/" in name:
        # In /layer1/layer1.0/conv1/Conv, the part for a numbered module repeats the one before it.
        parts = name.strip("/").split("/")[:-1]
        path = ".".join(part for part, inner in zip(parts, [*parts[1:], ""]) if not inner.startswith(f"{part}."))
    else:
        path = name.removeprefix("node_")
        path = "" if re.fullmatch(rf"(?i)({re.escape(node.operator)})?_?\d*", path) else path
    return [re.sub(r"\W+", "_", part)[:_LONGEST_PART] for part in path.split(".") if part]


def _leaves(scopes: Sequence[list[str]], nodes: Sequence[Node]) -> list[list[str]]:
    """Add the operator to each path, unless its module holds nothing but that operator."""
    operators: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for scope, node in zip(scopes, nodes):
        operators[tuple(scope)].add(node.operator)
    outer = {tuple(scope[:depth]) for scope in scopes for depth in range(len(scope))} | {()}
    return [
        [*scope, re.sub(r"\W+", "_", node.operator.lower())]
        if tuple(scope) in outer or len(operators[tuple(scope)]) > 1
        else scope
        for scope, node in zip(scopes, nodes)
    ]


def _shortened(paths: Sequence[list[str]]) -> list[list[str]]:
    """Leave out first parts that nearly all layers share, and words that are said twice in a row."""

    def once(path: list[str]) -> list[str]:
        return [each for part, run in groupby(path) for each in (run if part.isdecimal() else [part])]

    def as_distinct(shorter: list[list[str]]) -> bool:
        return len(set(map(tuple, shorter))) == len(set(map(tuple, paths)))

    found = shorter if as_distinct(shorter := list(map(once, paths))) else list(paths)
    while wrappers := Counter(path[0] for path in found if len(path) > 1 and not path[1].isdecimal()):
        ((wrapper, count),) = wrappers.most_common(1)
        shorter = [path[1:] if path[0] == wrapper and len(path) > 1 else path for path in found]
        # In a small network a block of a few layers is most of it, and its name is worth keeping.
        if count < max(_COMMON * len(found), min(len(found), 30)) or not as_distinct(shorter):
            break
        found = shorter
    return found


def _numbered(paths: Sequence[list[str]]) -> list[str]:
    """Join each path. A name that comes again gets a number, as in `relu`, `relu_1`."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for path in paths:
        name = plain = ".".join(path)
        while name in names:
            repeats[plain] += 1
            name = f"{plain}_{repeats[plain]}"
        names[name] = None
    return list(names)
