"""Between our `(height, width, channels)` and a network's tensors.

The axes of a tensor are a letter each: `n` for the batch, `c`, `h` and `w`. So channels first is `nchw`.
"""

from typing import Any, NamedTuple

import numpy as np

from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Array, DType
from imgconv.core.words import some_of
from imgconv.models.graph import CONVERSIONS, CONVOLUTIONS, RESHAPES, Graph, Shape
from imgconv.models.libraries import onnx

_COLOUR_COUNTS = (1, 3, 4)


class Entrance(NamedTuple):
    """A network's one input."""

    name: str
    axes: str
    sizes: tuple[int | None, ...]  # None where any size will do
    dtype: DType

    @classmethod
    def of(cls, graph: Graph) -> Entrance:
        if len(graph.inputs) != 1:
            names = some_of([each.name[:40] for each in graph.inputs], 4) or "none"
            raise ImgconvError(
                f"it has {len(graph.inputs)} inputs ({names}), and imgconv gives a network one image. "
                "Export it with the image as its only input."
            )
        name, tensor = graph.inputs[0].name, graph.inputs[0].type.tensor_type
        sizes = tuple(dim.dim_value if dim.dim_value > 0 else None for dim in tensor.shape.dim)
        if not tensor.HasField("shape"):
            sizes = (None,) * 4
        dtype = _number_type(tensor)
        if dtype is None or len(sizes) not in (3, 4):
            shape = ", ".join(str(size or "any") for size in sizes)
            what = f"has the shape ({shape})" if len(sizes) not in (3, 4) else "holds neither floats nor 8-bit pixels"
            raise ImgconvError(f"its input {what}, so it takes no image. Give a network for images.")
        return cls(name, _axes_of_three(sizes) if len(sizes) == 3 else _axes_of_four(sizes, graph), sizes, dtype)

    def size(self, axis: str) -> int | None:
        """Return the size that the network needs along an axis."""
        return self.sizes[self.axes.index(axis)] if axis in self.axes else 1

    @property
    def batch(self) -> int:
        return self.size("n") or 1

    def shape(self, height: int, width: int, channels: int) -> Shape:
        return tuple({"n": self.batch, "h": height, "w": width, "c": channels}[axis] for axis in self.axes)

    def tensor(self, pixels: Array) -> Array:
        """Arrange pixels as the network takes them. A batch of fixed size is filled with copies."""
        if self.dtype.kind != "f":
            pixels = np.rint(np.nan_to_num(pixels)).clip(0, np.iinfo(self.dtype).max)
        arranged = _arranged(pixels, "hwc", self.axes)
        return np.ascontiguousarray(np.broadcast_to(arranged, self.shape(*pixels.shape)), self.dtype)


def _number_type(tensor: Any) -> DType | None:
    kinds = onnx.TensorProto
    if tensor.elem_type in (kinds.FLOAT16, kinds.FLOAT, kinds.DOUBLE, kinds.UINT8):
        return onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    return None


def _axes_of_three(sizes: tuple[int | None, ...]) -> str:
    if sizes[0] in (3, 4):
        return "chw"
    return "hwc" if sizes[2] in _COLOUR_COUNTS else "nhw"


def _axes_of_four(sizes: tuple[int | None, ...], graph: Graph) -> str:
    """ONNX convolves with channels first, so a network that takes them last begins by moving them."""
    telling = CONVOLUTIONS | RESHAPES | {"Transpose"}
    first = next((node for node in graph.nodes if node.operator in telling and node.outputs[0] in graph.varying), None)
    if first and first.operator in CONVOLUTIONS:
        return "nchw"
    if first and first.attribute("perm") == [0, 3, 1, 2]:
        return "nhwc"
    return "nhwc" if sizes[3] in _COLOUR_COUNTS and sizes[1] not in _COLOUR_COUNTS else "nchw"


def _arranged(tensor: Array, axes: str, wanted: str) -> Array:
    """Put axes into the wanted order. Of one that is not wanted the first place is kept, and a missing one is added."""
    tensor = tensor[tuple(slice(None) if axis in wanted else 0 for axis in axes)]
    tensor = np.transpose(tensor, np.argsort([wanted.index(axis) for axis in axes if axis in wanted]).tolist())
    return np.expand_dims(tensor, [place for place, axis in enumerate(wanted) if axis not in axes])


def _is_list(shape: Shape, batch: int) -> bool:
    """Say whether a tensor holds one list of numbers for a picture, and no map."""
    sizes = shape[1:] if shape[:1] == (batch,) else shape
    return sum(size > 1 for size in sizes) <= 1 and (len(sizes) < 3 or sizes[1] == 1)


def as_pixels(tensor: Array, axes: str | None, batch: int) -> Array:
    """Return a layer as `(height, width, channels)`. Without known `axes`, its last two are rows and columns."""
    if axes and "h" in axes and "w" in axes:
        return _arranged(tensor, axes, "hwc")
    own = tensor[0] if tensor.shape[:1] == (batch,) else tensor
    if _is_list(tensor.shape, batch):
        return np.reshape(own, (1, 1, -1))
    return own.reshape(-1, *own.shape[-2:]).transpose(1, 2, 0)


def gives_chances(graph: Graph, tensor: str) -> bool:
    """Say whether a list of scores has been through softmax or sigmoid already."""
    node = graph.makers.get(tensor)
    while node and node.operator in CONVERSIONS | RESHAPES:
        node = graph.makers.get(node.inputs[0])
    return bool(node and node.operator in ("Softmax", "Sigmoid"))
