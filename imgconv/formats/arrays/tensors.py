"""Trained weights in .npy, .npz and .safetensors files. Nothing here unpickles."""

import json
import math
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from imgconv.core.errors import ImgconvError, quoted, suggest
from imgconv.core.layout import Array
from imgconv.core.words import canonical, some_of
from imgconv.formats.arrays import npy
from imgconv.formats.source import Source, decoding

_TYPES = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "BF16": "<u2",
    "I64": "<i8",
    "I32": "<i4",
    "I16": "<i2",
    "I8": "i1",
    "U8": "u1",
}
_MAX_WEIGHTS = 2**28


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    load: Callable[[], Array]


def holds_tensors(source: Source) -> bool:
    return bool(re.match(rb"\x93NUMPY|PK\x03\x04|\x80[\x02-\x05]|....\0\0\0\0\{", source.head[:16], re.DOTALL))


def _pickle() -> ImgconvError:
    return ImgconvError("it is a pickle, which can run code, so imgconv never loads one. Save it as .safetensors.")


def _npz(source: Source) -> dict[str, Tensor]:
    import zipfile

    archive = zipfile.ZipFile(source.stream())
    if any(name.endswith(".pkl") for name in archive.namelist()):
        raise _pickle()

    def load(name: str) -> Array:
        return npy.read_array(Source(name, archive.read(name)))

    names = [name for name in archive.namelist() if name.endswith(".npy")]
    return {name[:-4]: Tensor(npy.read_header(archive.open(name))[0], partial(load, name)) for name in names}


def _safetensors(source: Source) -> dict[str, Tensor]:
    start = 8 + int.from_bytes(source.head[:8], "little")
    source.require(start)
    entries = json.loads(bytes(source.part(8, start)))
    entries.pop("__metadata__", None)

    def load(name: str) -> Array:
        kind, shape, (first, last) = (entries[name][key] for key in ("dtype", "shape", "data_offsets"))
        if kind not in _TYPES:
            raise ImgconvError(f"{quoted(name)} is stored as {kind}. Save it as F32.")
        source.require(start + last)
        values = np.frombuffer(source.part(start + first, start + last), _TYPES[kind]).reshape(shape)
        return (values.astype(np.uint32) << 16).view(np.float32) if kind == "BF16" else values

    return {name: Tensor(tuple(entry["shape"]), partial(load, name)) for name, entry in entries.items()}


def _contents(source: Source) -> dict[str, Tensor]:
    if source.head[:6] == b"\x93NUMPY":
        return {"": Tensor(npy.read_header(source.stream())[0], partial(npy.read_array, source))}
    if source.head[4:9] == b"\0\0\0\0{":
        return _safetensors(source)
    if source.head[:2] == b"PK":
        return _npz(source)
    raise _pickle()


def _choose(tensors: dict[str, Tensor], name: str | None, dimensions: tuple[int, ...]) -> str:
    candidates = [key for key, tensor in tensors.items() if len(tensor.shape) in dimensions] or list(tensors)
    shown = [f"{key} {'x'.join(map(str, tensors[key].shape))}".strip() for key in candidates]
    listed = some_of(shown, 24)
    if name is None:
        if len(candidates) != 1:
            raise ImgconvError(f"it holds {len(tensors)} tensors. Add #NAME to choose from: {listed}.")
        return candidates[0]
    for wanted in (name, f"{name}.weight"):
        for key in [wanted] if wanted in tensors else tensors:
            if canonical(key) == canonical(wanted):
                return key
    raise ImgconvError(f"there is no tensor {quoted(name)}. {suggest(name, candidates, f'It has: {listed}.')}")


def read(source: Source, name: str | None, dimensions: tuple[int, ...]) -> tuple[str, Array, Array | None]:
    """Return a layer's name, its weights and its bias. Without a name, it is the only one of these `dimensions`."""
    try:
        tensors = _contents(source)
        key = _choose(tensors, name, dimensions)
        if math.prod(tensors[key].shape) > _MAX_WEIGHTS:
            raise ImgconvError(f"a tensor of shape {tensors[key].shape} is past the limit of {_MAX_WEIGHTS:,} weights.")
        biases = (re.sub(r"(weights?|kernel)(?=(:\d+)?$)", "bias", key), f"{key}.bias")
        bias = next((tensors[each] for each in biases if each != key and each in tensors), None)
        if bias and math.prod(bias.shape) > _MAX_WEIGHTS:
            raise ImgconvError(f"a bias of shape {bias.shape} is past the limit of {_MAX_WEIGHTS:,} weights.")
        return key.removesuffix(".weight"), tensors[key].load(), bias.load() if bias else None
    except ImgconvError:
        raise
    except Exception:
        with decoding(source.name, "weights"):
            raise
