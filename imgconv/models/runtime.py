"""Running a graph in ONNX Runtime, and its errors in a few words."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from imgconv.compute.threads import thread_count
from imgconv.core.errors import FileError, ImgconvError, quoted
from imgconv.core.layout import Array
from imgconv.models.graph import STANDARD, Graph
from imgconv.models.libraries import onnx, onnxruntime

_ONLY_FATAL = 4  # it would print each error too, with its own source lines


def check_operators(graph: Graph) -> None:
    """Refuse an operator that is neither ONNX's nor one of ONNX Runtime's own, before any weights are loaded."""
    for operator, domain in dict.fromkeys((node.operator, node.proto.domain) for node in graph.nodes):
        domain = "" if domain in STANDARD else domain
        if not (onnx.defs.has(operator, domain) or (domain, operator) in _own_operators()):
            raise ImgconvError(
                f"it uses the operator {quoted(f'{domain}.{operator}' if domain else operator)}, which ONNX Runtime "
                "does not know. Export the model with standard operators only."
            )


@lru_cache(maxsize=1)
def _own_operators() -> set[tuple[str, str]]:
    return {(each.domain, each.name) for each in onnxruntime.capi._pybind_state.get_all_operator_schema()}


class Runtime:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._session = lru_cache(maxsize=3)(self._loaded)
        self._lock = threading.Lock()  # so that the threads of a batch load the model once

    def _loaded(self, outputs: tuple[str, ...]) -> Any:
        file, options = self.graph.file, onnxruntime.SessionOptions()
        options.log_severity_level = _ONLY_FATAL
        options.intra_op_num_threads = thread_count()
        if contents := file.weight_contents:
            buffers = list(contents.values())
            options.add_external_initializers_from_files_in_memory(list(contents), buffers, list(map(len, buffers)))
        # From a path it loads with one copy less of the weights.
        is_whole = set(outputs) <= set(self.graph.outputs) and not contents and os.path.isfile(file.absolute)
        model = file.absolute if is_whole else self.graph.cut_to(outputs)
        with _explained("ONNX Runtime cannot load it", FileError):
            return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)

    def run(self, outputs: Sequence[str], tensor: Array | None) -> list[Array]:
        """Compute these tensors. If none of them depends on the picture, it may be None."""
        with self._lock:
            session = self._session(tuple(outputs))
        with _explained("it cannot take an input of this size", ImgconvError, "Put `fit SIZE --crop` first."):
            return session.run(list(outputs), {each.name: tensor for each in session.get_inputs()})


@contextmanager
def _explained(problem: str, kind: type[ImgconvError], advice: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError) or re.search("bad.alloc|Failed to allocate", str(error)):
            raise MemoryError from None
        raise kind(f"{problem} ({_cause(str(error))}). {advice}".rstrip()) from None


def _cause(message: str) -> str:
    """Cut one of ONNX Runtime's messages down to its last statement, without the lines of C++ that it quotes."""
    operator = re.search(r"while running (\w+) node", message)
    message = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", message.strip()).rpartition("Status Message: ")[2]
    message = re.sub(r"^.*\.(?:cc|h):\d+ .*?\)(?: const)?(?: \[with [^\]]*\])? (?:.* was false\. )?", "", message)
    message = re.sub(r"^Load model from .*? failed:\s*", "", message)
    cause = " ".join(message.split())[:160].rstrip(".")
    return f"{operator[1]}: {cause}" if operator else cause
