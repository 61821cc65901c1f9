"""An ONNX file, and the weights that it keeps in files beside it."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from imgconv.core.errors import FileError, quoted, reading
from imgconv.core.layout import Array
from imgconv.models.libraries import onnx

MAX_BYTES = 2**31  # of one message in Protocol Buffers


class _Place(NamedTuple):
    """Where a tensor's bytes lie in another file."""

    name: str
    start: int
    length: int | None

    @classmethod
    def of(cls, tensor: Any) -> _Place:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        length = int(entries["length"]) if "length" in entries else None
        return cls(entries["location"], int(entries.get("offset", 0)), length)


class ModelFile:
    def __init__(self, path: str) -> None:
        self.path, self.absolute = path, os.path.abspath(path)
        with reading(path), open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size >= MAX_BYTES:
                raise FileError("an ONNX file holds 2 GB at most. Export it with its weights as external data.", path)
            content = file.read()
        try:
            self.model = onnx.ModelProto.FromString(content)
            places = [_Place.of(tensor) for tensor in _tensors_in(self.model) if _is_external(tensor)]
        except Exception:
            raise _damaged(path) from None
        # The list of operator sets comes after the graph, so a file that was cut between two fields lacks it.
        if not (self.model.graph.output and self.model.opset_import):
            raise _damaged(path)
        ends: dict[str, int] = {}
        for place in places:
            ends[place.name] = max(ends.get(place.name, 0), place.start + (place.length or 1))
        self.weight_files = {name: self._checked(name, end) for name, end in ends.items()}

    def _checked(self, name: str, end: int) -> str:
        """Return the path of a file of weights. A model from a stranger must not be able to read any other file."""
        path = os.path.join(os.path.dirname(self.path), name)
        # In Hugging Face's cache the model and its weights are both links into one other folder.
        homes = (os.path.realpath(os.path.dirname(self.path)), os.path.dirname(os.path.realpath(self.path)))
        is_inside = "\0" not in name and os.path.realpath(path).startswith(tuple(os.path.join(h, "") for h in homes))
        if os.path.isabs(name) or not is_inside:
            problem = f"its weights are in {quoted(name)}, outside the model's folder."
            raise FileError(f"{problem} Export it again, with its weights beside it.", self.path)
        if not os.path.isfile(path):
            raise FileError(f"its weights are in {quoted(name)}, which is missing. Put that beside it.", self.path)
        if (size := os.path.getsize(path)) < end:
            raise FileError(f"this file of weights is cut short: it ends at byte {size:,} of {end:,}.", path)
        return path

    @cached_property
    def weight_contents(self) -> dict[str, bytes]:
        """The bytes of each file of weights, by the name that the model has for it.

        ONNX Runtime would map those files, and exporting the model again would then kill a running command.
        """
        return {name: _read(path) for name, path in self.weight_files.items()}

    def array(self, tensor: Any) -> Array:
        """Return a stored tensor's numbers."""
        if _is_external(tensor):
            name, start, length = _Place.of(tensor)
            content = _read(self.weight_files[name], start, length)
            tensor = onnx.TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=content)
        try:
            return onnx.numpy_helper.to_array(tensor)
        except ValueError, TypeError, KeyError:
            raise _damaged(self.path) from None


def _read(path: str, start: int = 0, length: int | None = None) -> bytes:
    with reading(path), open(path, "rb") as file:
        file.seek(start)
        return file.read(length)


def _damaged(path: str) -> FileError:
    return FileError("it is cut short, or is no ONNX model. Download or export it again.", path)


def _is_external(tensor: Any) -> bool:
    return tensor.data_location == onnx.TensorProto.EXTERNAL


def _tensors_in(message: Any) -> Iterator[Any]:
    """Yield every stored tensor: those of the graph, and those in attributes, branches and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
    elif not isinstance(message, onnx.ValueInfoProto | onnx.StringStringEntryProto):
        for field, value in message.ListFields():
            if field.message_type:
                for each in value if field.is_repeated else [value]:
                    yield from _tensors_in(each)
