"""From steps to layouts, which need no pixels, and to the program that computes them."""

from collections.abc import Sequence
from functools import lru_cache

from imgconv.compute.stage import Stage
from imgconv.compute.strips import Program
from imgconv.compute.values import Values, fits_float32
from imgconv.errors import located
from imgconv.layout import FLOAT32, FLOAT64, DType, Layout
from imgconv.steps.step import Step
from imgconv.steps.store import Store

_FLOAT32_LEVELS = 2**19  # float32 sums as large as this many levels are still within a quarter of one


@lru_cache(maxsize=16)
def layouts(source: Layout, steps: tuple[Step, ...]) -> list[Layout]:
    """Return the layout before the first step and after each. An error names the step that does not fit."""
    found = [source]
    for number, step in enumerate(steps, 1):
        with located(f"step {number} ({step.title})" if len(steps) > 1 else ""):
            found.append(step.layout(found[-1]))
    return found


@lru_cache(maxsize=16)
def _stage(step: Step, before: Layout, values: Values, floats: DType) -> Stage:
    return step.stage(before, values, floats)


def _stages(chain: Sequence[Layout], values: Values, steps: Sequence[Step], floats: DType) -> list[Stage]:
    stages: list[Stage] = []
    for step, before in zip(steps, chain):
        stages.append(_stage(step, before, stages[-1].values if stages else values, floats))
    return stages


@lru_cache(maxsize=8)
def program(source: Layout, values: Values, steps: tuple[Step, ...]) -> Program:
    """Plan a chain. It computes in float32 where that cannot be seen in what is stored, and else in float64."""
    chain = layouts(source, steps)
    last = steps[-1] if steps else None
    stores = last.stores if last else None
    floats = FLOAT32 if fits_float32(values.dtype) and fits_float32(stores or chain[-1].dtype) else FLOAT64
    if stores is None and chain[-1].dtype.kind != "f":
        floats = FLOAT64
    stages = _stages(chain, values, steps, floats)
    if isinstance(last, Store) and last.stores.kind != "f" and floats == FLOAT32:
        fractions = [stage.values for stage in stages if stage.values.bounded and not stage.values.whole]
        if any(each.peak * abs(last.factor) > _FLOAT32_LEVELS for each in fractions):
            floats = FLOAT64
            stages = _stages(chain, values, steps, floats)
    if stages and stores is None and stages[-1].values.dtype != values.dtype:
        # Which narrow type the sums happened to fit is our business; the user gets floats.
        result = stages[-1].values._replace(dtype=stages[-1].values.float_type(floats))
        stages.append(Stage(lambda tile: tile, result, stages[-1].channels))
    return Program(source.shape, values, stages)
