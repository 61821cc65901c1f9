"""Telling which kind of image came in."""

from typing import Any, Protocol

from imgconv.adapters.arrays import ArrayInput, MaskedInput, TensorInput
from imgconv.core import foreign
from imgconv.image import Image


class Input(Protocol):
    """An image that came in, and the way to make a result of the same kind."""

    image: Image

    def restore(self, result: Image) -> Any: ...


class OwnInput:
    def __init__(self, image: Image) -> None:
        self.image = image

    def restore(self, result: Image) -> Image:
        return result


def adapted(given: Any, frames: bool, alpha: bool, max_pixels: int) -> Input:
    """Take an image in memory. With `alpha`, the last of an array's two or four channels is alpha."""
    if isinstance(given, Image):
        return OwnInput(given)
    if foreign.is_pillow(given):
        from imgconv.adapters.pillow import PillowInput

        return PillowInput(given, max_pixels)
    if foreign.is_tensor(given):
        return TensorInput(given, frames, alpha, max_pixels)
    if foreign.is_masked(given):
        return MaskedInput(given, frames, alpha, max_pixels)
    return ArrayInput(given, frames, alpha, max_pixels)
