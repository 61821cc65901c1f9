"""Convolution and pooling on images."""

from typing import TYPE_CHECKING, Any

from imgconv.core.errors import ImgconvError

if TYPE_CHECKING:
    from imgconv.api import Image, Kernel, apply, classify, explain, learn, load, match, pool, run, save

__version__ = "0.1.0"
__all__ = [
    "Image",
    "ImgconvError",
    "Kernel",
    "apply",
    "classify",
    "explain",
    "learn",
    "load",
    "match",
    "pool",
    "run",
    "save",
]


def __getattr__(name: str) -> Any:
    # The API loads NumPy, which `imgconv --help` must not wait for.
    if name not in __all__:
        raise AttributeError(f"module 'imgconv' has no attribute {name!r}")
    from imgconv import api

    globals()[name] = getattr(api, name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
