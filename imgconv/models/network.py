"""A network as the rest of imgconv sees it: one image in, and layers of known sizes out."""

import math
import os
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from imgconv.core.errors import ImgconvError, located, reading
from imgconv.core.layout import FLOAT32, FLOAT64, Array, DType
from imgconv.core.sight import Sight
from imgconv.models.axes import Entrance, as_pixels
from imgconv.models.file import ModelFile
from imgconv.models.graph import Graph, Shape
from imgconv.models.runtime import Runtime, check_operators

if TYPE_CHECKING:
    from imgconv.models.flow import Flow
    from imgconv.models.names import Names

MAX_VALUES = 2**29  # in the layers that are asked for at once, and in any one on the way


class Network:
    def __init__(self, path: str) -> None:
        self.path = path
        with located(path):
            self.graph = Graph(ModelFile(path))
            self.entrance = Entrance.of(self.graph)
            check_operators(self.graph)
        self.runtime = Runtime(self.graph)
        self.dtype: DType = FLOAT64 if self.entrance.dtype == FLOAT64 else FLOAT32
        self._known = lru_cache(maxsize=16)(self.graph.inferred_shapes)

    def __reduce__(self) -> tuple[Any, ...]:
        return opened, (self.graph.file.absolute,)  # a cluster's worker reads the file itself, and only once

    @property
    def files(self) -> tuple[str, ...]:
        return (self.path, *self.graph.file.weight_files.values())

    @cached_property
    def names(self) -> Names:
        from imgconv.models.names import Names

        return Names(self.graph)

    def tensor_of(self, layer: str | None) -> str:
        """Return the tensor that a layer's name stands for. Without one, it is the network's first output."""
        with located(self.path):
            if layer is not None:
                return self.names.find(layer)
            if self.graph.outputs[0] not in self.graph.layers:
                raise ImgconvError("its output is no map or list of a fixed size. Name a layer with <--until>.")
        return self.graph.outputs[0]

    def layers_up_to(self, tensor: str) -> list[str]:
        needed = self.graph.upstream([tensor])
        return [layer for layer in self.graph.layers if layer in needed]

    def shapes(self, picture: Shape, tensors: Sequence[str]) -> dict[str, Shape]:
        """Return the shapes of at least these tensors. What ONNX's rules leave open is measured on a blank picture."""
        known = self._known(self.entrance.shape(*picture))
        needed = self.graph.upstream(tensors) & self.graph.varying
        _check_size(max((math.prod(known[name]) for name in needed if name in known), default=0), "a layer")
        if missing := [tensor for tensor in tensors if tensor not in known]:
            known.update(zip(missing, (each.shape for each in self.on_a_blank(picture, missing))))
        return known

    def on_a_blank(self, picture: Shape, tensors: Sequence[str]) -> list[Array]:
        with located(self.path):
            return self.runtime.run(tensors, np.zeros(self.entrance.shape(*picture), self.entrance.dtype))

    def flows(self, picture: Shape, tensor: str, start: Sight | None = None) -> dict[str, Flow]:
        """Follow the picture through the layers up to a tensor. `start` is what its own pixels see."""
        from imgconv.models.flow import Tracer

        return Tracer(self, picture, self.layers_up_to(tensor)).flows(start)

    def size_of(self, picture: Shape, tensor: str, axes: str | None) -> Shape:
        """Return a layer's `(height, width, channels)`."""
        shape = self.shapes(picture, [tensor])[tensor]
        return as_pixels(np.broadcast_to(0, shape), axes, self.entrance.batch).shape

    def run(self, pixels: Array, layers: dict[str, str | None]) -> list[Array]:
        """Compute layers, given by their tensors and axes, each as `(height, width, channels)`."""
        shapes = self.shapes(pixels.shape, list(layers))
        _check_size(sum(math.prod(shapes[tensor]) for tensor in layers), "its layers")
        with located(self.path):
            results = self.runtime.run(list(layers), self.entrance.tensor(pixels))
            for tensor, result in zip(layers, results):
                if result.shape != shapes[tensor]:
                    name = self.names.short[tensor]
                    raise ImgconvError(f"the size of {name} changes with the picture. Stop before it, with <--until>.")
        arranged = (as_pixels(result, axes, self.entrance.batch) for result, axes in zip(results, layers.values()))
        return [each.astype(self.dtype, copy=False) for each in arranged]


def _check_size(values: int, what: str) -> None:
    if values > MAX_VALUES:
        raise ImgconvError(
            f"for a picture of this size {what} would have {values:,} values, past the limit of {MAX_VALUES:,}. "
            "Put `fit SIZE` first."
        )


def opened(path: str) -> Network:
    """Read a network, or return it again if its file has not changed."""
    with reading(path):
        status = os.stat(path)
    return _opened(path, (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _opened(path: str, version: tuple[int, ...]) -> Network:
    return Network(path)
