"""A value that stands for "no data" in a file. Inside imgconv it is NaN."""

import math

import numpy as np

from imgconv.compute.bounds import Bounds, stored
from imgconv.compute.stage import ExactStage, Stage
from imgconv.core.layout import FLOAT32, Array, DType, Layout
from imgconv.core.words import brief
from imgconv.steps.step import Step


def fits(value: float, dtype: DType) -> bool:
    """Say whether a type can store a marker."""
    if dtype.kind == "f":
        return not math.isfinite(value) or abs(value) <= float(np.finfo(dtype).max)
    return value % 1 == 0 and stored(dtype).low <= value <= stored(dtype).high


class MarkMissing(Step):
    """Turn one value into NaN, and note it in the layout so that a writer can put it back."""

    def __init__(self, value: float) -> None:
        self.value = math.nan if math.isnan(value) else value  # the one NaN that tuples find equal to itself

    @property
    def title(self) -> str:
        return f"nodata {brief(self.value, 6)}"

    def _stored_as(self, dtype: DType) -> float:
        largest = float(np.finfo(FLOAT32).max)
        if dtype == FLOAT32 and math.isclose(abs(self.value), largest, rel_tol=1e-5):  # as -3.40282e38 means it
            return math.copysign(largest, self.value)
        return self.value

    def layout(self, before: Layout) -> Layout:
        return before._replace(nodata=self._stored_as(before.dtype))

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        dtype, value = np.promote_types(bounds.dtype, FLOAT32), self._stored_as(before.dtype)
        marker = before.dtype.type(value) if fits(value, before.dtype) else math.nan

        def function(tile: Array) -> Array:
            missing = tile == marker
            missing[:, :, before.alphas] = False
            result = tile.astype(dtype)
            np.copyto(result, np.nan, where=missing)
            return result

        return ExactStage(function, Bounds(dtype), before.channels)
