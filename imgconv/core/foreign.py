"""Recognising other libraries' arrays. None is imported: whoever passes such an array has loaded its library."""

import sys
from typing import Any

import numpy as np

from imgconv.core.layout import Array


def is_instance(value: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def _is_or_holds(value: Any, module: str, name: str) -> bool:
    if isinstance(value, list | tuple):
        return module in sys.modules and any(is_instance(each, module, name) for each in value)
    return is_instance(value, module, name)


def is_tensor(value: Any) -> bool:
    """Say whether this is a PyTorch tensor, or a list of them."""
    return _is_or_holds(value, "torch", "Tensor")


def is_masked(value: Any) -> bool:
    """Say whether this is a masked array, or a list with one in it."""
    return _is_or_holds(value, "numpy.ma", "MaskedArray")


def as_tensor(value: Any) -> Any:
    return sys.modules["torch"].stack(list(value)) if isinstance(value, list | tuple) else value


def as_array(value: Any) -> Array:
    """Return a NumPy array, with its axes as they are and its mask if it has one."""
    if is_tensor(value):
        tensor = as_tensor(value)
        if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16, and no floats of 8 bits
            tensor = tensor.float()
        return tensor.numpy(force=True)  # whatever its device, and whether or not it needs gradients
    return np.ma.asarray(value) if is_masked(value) else np.asarray(value)


def is_pillow(value: object) -> bool:
    return is_instance(value, "PIL.Image", "Image")
