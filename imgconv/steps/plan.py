"""From steps to layouts, which need no pixels, and to the program that computes them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from imgconv.compute.bounds import Bounds, fits_float32
from imgconv.compute.stage import Stage
from imgconv.compute.strips import Program
from imgconv.core.errors import ImgconvError, located
from imgconv.core.layout import FLOAT32, FLOAT64, DType, Layout
from imgconv.steps.step import Step

_FLOAT32_ERROR = 2**-21  # of one stage, as a share of the largest sum that it can meet: eight roundings' worth
_FLOAT32_RESULT_ERROR = 1e-5  # what a chain may gather, as a share of the range of a float32 result


@lru_cache(maxsize=64)
def _layout(step: Step, before: Layout) -> Layout:
    """Each file of a batch ends in a `Store` of its own, so its chain is new. The steps before that are not."""
    return step.layout(before)


@lru_cache(maxsize=64)
def layouts(source: Layout, steps: tuple[Step, ...]) -> list[Layout]:
    """Return the layout before the first step and after each. An error names the step that does not fit."""
    found = [source]
    for number, step in enumerate(steps, 1):
        with located(f"step {number} ({step.title})" if len(steps) > 1 else ""):
            try:
                found.append(_layout(step, found[-1]))
            except ImgconvError:
                from imgconv.steps.misfits import refuse_if_pooling_is_the_cause

                refuse_if_pooling_is_the_cause(source, steps[:number])
                raise
    return found


@lru_cache(maxsize=48)
def _stage(step: Step, before: Layout, bounds: Bounds, floats: DType) -> Stage:
    with np.errstate(all="ignore"):  # a bound that overflows is infinite, which is how bounds say "unknown"
        return step.stage(before, bounds, floats)


def stages_of(chain: Sequence[Layout], bounds: Bounds, steps: Sequence[Step], floats: DType) -> list[Stage]:
    stages: list[Stage] = []
    for step, before in zip(steps, chain):
        stages.append(_stage(step, before, stages[-1].bounds if stages else bounds, floats))
    return stages


def _float32_error(source: Bounds, stages: Sequence[Stage]) -> float:
    """Bound how far float32 puts a chain's results off. Each stage magnifies the error so far, and adds its own."""
    error, before = 0.0, source
    for stage in stages:
        error *= stage.gain
        if stage.rounds:
            error += _FLOAT32_ERROR * max(before.peak * stage.gain, stage.bounds.peak)
        before = stage.bounds
    return error


def _float32_suffices(source: Bounds, stages: Sequence[Stage], result: DType) -> bool:
    if any(stage.gain and not 1e-12 < stage.gain < 1e12 for stage in stages):
        return False
    if any(stage.reads_whole and stage.bounds.dtype == FLOAT32 for stage in stages):
        return True  # a network has rounded to float32 in every layer, so float64 around it would gain nothing
    if result.kind != "f":
        return _float32_error(source, stages) <= 0.5  # rounding adds the other half of a level
    if sum(stage.rounds for stage in stages) <= 1:  # nothing comes later to magnify its error
        return True
    last = next(stage for stage in reversed(stages) if stage.rounds)
    return last.bounds.bounded and _float32_error(source, stages) <= _FLOAT32_RESULT_ERROR * last.bounds.peak


@lru_cache(maxsize=24)
def program(source: Layout, bounds: Bounds, steps: tuple[Step, ...]) -> Program:
    """Plan a chain. It computes in float32 where that provably does no harm to the result, and else in float64."""
    chain = layouts(source, steps)
    stores = steps[-1].stores if steps else None
    narrow = fits_float32(source.dtype) and chain[-1].dtype.kind == "f" and fits_float32(chain[-1].dtype)
    result = stores or (FLOAT32 if narrow else FLOAT64)
    stages = stages_of(chain, bounds, steps, FLOAT32) if fits_float32(bounds.dtype) and fits_float32(result) else None
    if stages is None or not _float32_suffices(bounds, stages, result):
        stages = stages_of(chain, bounds, steps, FLOAT64)
    only_rounds = len(stages) > 1 and stages[-1].stores and stages[-1].bounds.whole and not stages[-1].rounds
    if only_rounds and (rounded := stages[-2].rounded()):  # the stage before the store can do that in passing
        stages[-2:] = rounded, _stage(steps[-1], chain[-2], rounded.bounds, FLOAT32)
    if stages and stores is None and stages[-1].bounds.dtype != source.dtype:
        # Which type the sums happened to take is our business; the user gets floats.
        last = stages[-1].bounds._replace(dtype=result)
        stages.append(Stage(lambda tile: tile, last._replace(dtype=last.float_type(result)), stages[-1].channels))
    return Program(source.shape, bounds, stages)
