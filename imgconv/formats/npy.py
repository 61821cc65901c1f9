"""NumPy's .npy arrays."""

import math
from typing import IO

import numpy as np
from numpy.lib import format as npy

from imgconv.errors import ImgconvError
from imgconv.formats.source import Source
from imgconv.formats.table import Encoding, Format
from imgconv.image import Image, Metadata
from imgconv.layout import Array


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Return the shape, whether the order is Fortran's, and the type."""
    return (npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0)(stream)


def read_array(source: Source) -> Array:
    """Return the array as a view of the file's bytes."""
    stream = source.stream()
    shape, fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise ImgconvError("it holds pickled Python objects, which imgconv never loads. Save an array of numbers.")
    source.require(stream.tell() + math.prod(shape) * dtype.itemsize)
    return np.frombuffer(source.data, dtype, math.prod(shape), stream.tell()).reshape(
        shape, order="F" if fortran else "C"
    )


def read(source: Source, frames: bool) -> Image:
    return Image.of(read_array(source), frames, Metadata("npy"))


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    dtype = image.frames[0].values.dtype
    npy.write_array_header_1_0(out, {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": image.shape})
    for frame in image.frames:
        out.writelines(frame.strips(lambda strip: strip.data))
