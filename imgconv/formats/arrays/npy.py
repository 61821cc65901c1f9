"""NumPy's .npy arrays."""

import math
from functools import partial
from typing import IO

import numpy as np
from numpy.lib import format as npy

from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Array, Layout
from imgconv.formats.raw import raw_array, raw_pixels
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata, stack_shape


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Return the shape, whether the order is Fortran's, and the type."""
    return (npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0)(stream)


def _place(source: Source) -> tuple[int, tuple[int, ...], bool, np.dtype]:
    """Return where the numbers start, and the header."""
    stream = source.stream()
    shape, fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise ImgconvError("it holds pickled Python objects, which imgconv never loads. Save an array of numbers.")
    return stream.tell(), shape, fortran, dtype


def read_array(source: Source) -> Array:
    offset, shape, fortran, dtype = _place(source)
    return raw_array(source, offset, shape[::-1], dtype).T if fortran else raw_array(source, offset, shape, dtype)


def read(source: Source, request: Request) -> Image:
    offset, shape, fortran, dtype = _place(source)
    count, height, width, channels = stack_shape(shape, dtype, request.frames)
    layout = Layout.of((height, width, channels), dtype)
    request.admit(layout.pixel_count * count, count)
    source.require(offset + math.prod(shape) * dtype.itemsize)
    if source.in_memory or fortran or dtype.kind == "b":
        return Image.of(read_array(source), request.frames, Metadata("npy"))
    starts = range(offset, offset + count * layout.bytes, layout.bytes)
    frames = [Frame.lazy(layout, partial(raw_pixels, source, start, layout.shape, dtype)) for start in starts]
    return Image(frames, Metadata("npy"))


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    dtype = image.dtype
    npy.write_array_header_1_0(out, {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": image.shape})
    for frame in image.frames:
        out.writelines(frame.strips(lambda strip: strip.astype(dtype, copy=False).data))
