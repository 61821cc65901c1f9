"""Trained weights in .npy, .npz, .safetensors and .onnx files. Nothing here unpickles."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple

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
_LISTED = 3
_TRAINED = (
    r"[./](weight|bias|gamma|beta|(running|moving)_(mean|var|variance)|num_batches_tracked)(:\d+)?$|/kernel(:\d+)?$"
)
KERNELS = (2, 3, 4)  # the dimensions that a kernel or a bank has


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    type: str
    load: Callable[[], Array]

    @property
    def dimensions(self) -> str:
        return "x".join(map(str, self.shape))


class Layer(NamedTuple):
    name: str
    weights: Array
    bias: Array | None
    is_named_weight: bool  # as PyTorch and Keras name the tensors of a trained layer


def is_onnx(source: Source) -> bool:
    return source.name.lower().endswith(".onnx")  # its bytes begin with no signature


def holds_tensors(source: Source) -> bool:
    signatures = rb"\x93NUMPY|PK\x03\x04|\x80[\x02-\x05]|....\0\0\0\0\{"
    return is_onnx(source) or bool(re.match(signatures, source.head[:16], re.DOTALL))


def _pickle() -> ImgconvError:
    return ImgconvError("it is a pickle, which can run code, so imgconv never loads one. Save it as .safetensors.")


def _npy(stream: IO[bytes], load: Callable[[], Array]) -> Tensor:
    shape, _, dtype = npy.read_header(stream)[:3]
    return Tensor(shape, dtype.name, load)


def _npz(source: Source) -> dict[str, Tensor]:
    import zipfile

    archive = zipfile.ZipFile(source.stream())
    if any(name.endswith(".pkl") for name in archive.namelist()):
        raise _pickle()

    def load(name: str) -> Array:
        return npy.read_array(Source(name, archive.read(name)))

    names = [name for name in archive.namelist() if name.endswith(".npy")]
    return {name[:-4]: _npy(archive.open(name), partial(load, name)) for name in names}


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

    def kind_of(code: str) -> str:
        return "bfloat16" if code == "BF16" else np.dtype(_TYPES[code]).name if code in _TYPES else code.lower()

    return {
        name: Tensor(tuple(entry["shape"]), kind_of(entry["dtype"]), partial(load, name))
        for name, entry in sorted(entries.items(), key=lambda each: _natural(each[0]))  # the file sorts them by type
    }


def _natural(name: str) -> list[str]:
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _contents(source: Source) -> dict[str, Tensor]:
    if is_onnx(source):
        from imgconv.formats.arrays import onnx_weights

        return onnx_weights.contents(source.name)
    if source.head[:6] == b"\x93NUMPY":
        return {"": _npy(source.stream(), partial(npy.read_array, source))}
    if source.head[4:9] == b"\0\0\0\0{":
        return _safetensors(source)
    if source.head[:2] == b"PK":
        return _npz(source)
    raise _pickle()


def _candidates(tensors: dict[str, Tensor], dimensions: tuple[int, ...]) -> list[str]:
    return [key for key, tensor in tensors.items() if len(tensor.shape) in dimensions] or list(tensors)


def _choose(tensors: dict[str, Tensor], name: str | None, dimensions: tuple[int, ...]) -> str:
    candidates = _candidates(tensors, dimensions)
    listed = some_of([f"{key[:60]} {tensors[key].dimensions}".strip() for key in candidates], _LISTED)
    ending = " `imgconv kernels FILE` lists them all." if len(candidates) > _LISTED else ""
    if name is None:
        if len(candidates) != 1:
            raise ImgconvError(f"it holds {len(tensors)} tensors. Add #NAME to choose from: {listed}.{ending}")
        return candidates[0]
    for wanted in (name, f"{name}.weight"):
        for key in [wanted] if wanted in tensors else tensors:
            if canonical(key) == canonical(wanted):
                return key
    hint = suggest(name, candidates, f"It has: {listed}.")
    raise ImgconvError(f"there is no tensor {quoted(name)}. {hint}{ending}")


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except ImgconvError:
        raise
    except Exception:
        with decoding(source.name, "weights"):
            raise


def to_choose_from(source: Source) -> dict[str, Tensor] | None:
    """Return all the tensors of a network's file; None if the file is one bank or kernel, with nothing to choose."""
    with _reading(source):
        tensors = _contents(source)
    return tensors if is_onnx(source) or len(_candidates(tensors, KERNELS)) > 1 else None


def read(source: Source, name: str | None, dimensions: tuple[int, ...]) -> Layer:
    """Return a layer's weights and bias. Without a name, it is the only one of these `dimensions`."""
    with _reading(source):
        tensors = _contents(source)
        key = _choose(tensors, name, dimensions)
        if math.prod(tensors[key].shape) > _MAX_WEIGHTS:
            raise ImgconvError(f"a tensor of shape {tensors[key].shape} is past the limit of {_MAX_WEIGHTS:,} weights.")
        biases = (re.sub(r"(weights?|kernel)(?=(:\d+)?$)", "bias", key), f"{key}.bias")
        bias = next((tensors[each] for each in biases if each != key and each in tensors), None)
        if bias and math.prod(bias.shape) > _MAX_WEIGHTS:
            raise ImgconvError(f"a bias of shape {bias.shape} is past the limit of {_MAX_WEIGHTS:,} weights.")
        is_named = bool(bias or re.search(_TRAINED, key))
        return Layer(key.removesuffix(".weight"), tensors[key].load(), bias.load() if bias else None, is_named)
