"""NumPy's arrays, masked arrays and PyTorch's tensors."""

import sys
from typing import Any

import numpy as np

from imgconv.compute.bounds import stored
from imgconv.core import foreign
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT32, Array, DType
from imgconv.image import Frame, Image
from imgconv.steps.step import Step
from imgconv.steps.store import Store


class ArrayInput:
    """An array that came in, and the way to give a result the same axes."""

    def __init__(self, given: Any, frames: bool, alpha: bool, max_pixels: int) -> None:
        self.array = self._channels_last(_as_array(given), frames)
        self.stacked = self.array.ndim == 4 or (frames and self.array.ndim == 3)
        self.has_channels = self.array.ndim - self.stacked == 3
        alpha = alpha and self.has_channels and self.array.shape[-1] in (2, 4)
        self.image = Image.of(np.asarray(self.array), frames, alpha=alpha, max_pixels=max_pixels)

    def _channels_last(self, array: Array, frames: bool) -> Array:
        return array

    def restore(self, result: Image) -> Any:
        pixels = _stack(result)
        return self._with_own_axes(pixels, self._keeps_channels(pixels))

    def _keeps_channels(self, pixels: Array) -> bool:
        """A lone channel has no axis, unless the input's had one."""
        return pixels.shape[3] > 1 or (self.has_channels and self.array.shape[-1] == 1)

    def _with_own_axes(self, pixels: Array, channels: bool) -> Array:
        if not channels:
            pixels = pixels[..., 0]
        if self.stacked:
            return pixels
        return pixels[0, 0] if self.array.ndim == 1 and pixels.shape[1] == 1 else pixels[0]


class MaskedInput(ArrayInput):
    """Masked values are missing, as NaN is. What is missing in a result is masked."""

    def __init__(self, given: Any, frames: bool, alpha: bool, max_pixels: int) -> None:
        super().__init__(given, frames, alpha, max_pixels)
        self.unmasked = self.image.frames[0]
        masks = np.ma.getmaskarray(self.array).reshape(len(self.image.frames), *self.image.layout.shape)
        self.image = Image([_with_gaps(frame, mask) for frame, mask in zip(self.image.frames, masks)])

    def restore(self, result: Image) -> Any:
        steps: tuple[Step, ...] = result.frames[0].steps
        dtype = self.unmasked.then(*steps).bounds.dtype  # the type that it would have without a mask
        if steps and steps[-1].stores:  # a whole type has no NaN, so the gaps are found before that step
            result = self.image.then(*steps[:-1])
        floats = _stack(result)
        pixels = _stack(Image.of(floats).then(Store(dtype)))
        masked = np.ma.array(pixels, mask=np.isnan(floats))
        if dtype == self.array.dtype:
            masked.fill_value = np.ma.asarray(self.array).fill_value
        return self._with_own_axes(masked, self._keeps_channels(pixels))


class TensorInput(ArrayInput):
    """A tensor has its channels first: `(C, H, W)` or `(N, C, H, W)`."""

    def __init__(self, given: Any, frames: bool, alpha: bool, max_pixels: int) -> None:
        super().__init__(given, frames, alpha, max_pixels)
        self.device = (given[0] if isinstance(given, list | tuple) else given).device

    def _channels_last(self, array: Array, frames: bool) -> Array:
        return np.moveaxis(array, -3, -1) if array.ndim == 4 or (array.ndim == 3 and not frames) else array

    def restore(self, result: Image) -> Any:
        pixels = _stack(result)
        channels = self.has_channels or pixels.shape[3] > 1
        pixels = self._with_own_axes(pixels, channels)
        if channels:
            pixels = np.moveaxis(pixels, -1, int(self.stacked))
        return sys.modules["torch"].from_numpy(np.ascontiguousarray(pixels)).to(self.device)


def number_type(dtype: Any) -> DType:
    """Read a `dtype` argument, NumPy's or PyTorch's."""
    name = str(dtype).removeprefix("torch.") if foreign.is_instance(dtype, "torch", "dtype") else dtype
    try:
        if np.dtype(name).kind in "iuf" and np.dtype(name).itemsize <= 8:
            return np.dtype(name).newbyteorder("=")
    except TypeError, ValueError:
        pass
    raise ImgconvError(f"dtype must be an integer or float type of up to 64 bits, not {dtype!r}.")


def _as_array(given: Any) -> Array:
    try:
        return foreign.as_array(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ImgconvError("an image must be an array of numbers, in rows of equal length.") from error


def _with_gaps(frame: Frame, mask: Array) -> Frame:
    """Put NaN under the mask. The layout stays, so 8-bit pixels keep their white."""
    dtype = np.promote_types(frame.layout.dtype, FLOAT32)
    return frame._replace(read=lambda: np.where(mask, dtype.type(np.nan), frame.read()), source_bounds=stored(dtype))


def _stack(image: Image) -> Array:
    """Compute `(frames, height, width, channels)`."""
    if len(image.frames) == 1:
        return image.frames[0].pixels()[None]
    pixels = np.empty(image.shape, image.dtype)
    for index, frame in enumerate(image.frames):
        pixels[index] = frame.pixels()
    return pixels
