"""A chain of steps, and the one that `apply` makes of a kernel and its options."""

import os
from functools import lru_cache
from typing import Any, NamedTuple

from imgconv.core.kernel import Bank, Kernel
from imgconv.language import catalog
from imgconv.steps.convolve import ApplySettings, Convolve
from imgconv.steps.pointwise import Relu
from imgconv.steps.pool import Pool
from imgconv.steps.step import Step


class Chain(NamedTuple):
    steps: tuple[Step, ...]
    name: str = ""  # for derived file names
    file: str | None = None

    @property
    def files(self) -> list[str]:
        """Every file that was read for it."""
        return [path for path in (self.file, *(path for step in self.steps for path in step.files)) if path]


def to_bank(kernel: Any, layout: str = "oihw", folder: str = "") -> Bank:
    if isinstance(kernel, str | os.PathLike):
        return catalog.find(os.fsdecode(kernel), layout, folder)
    if isinstance(kernel, Kernel):
        return Bank((kernel,), kernel.name)
    if isinstance(kernel, list | tuple) and kernel and all(isinstance(each, Kernel | str) for each in kernel):
        return catalog.together([to_bank(each, layout, folder) for each in kernel])
    return Bank.of(kernel, layout=layout)


def convolution(kernel: Any, settings: ApplySettings, folder: str = "") -> Chain:
    """Build `apply`, with the steps that its `relu` and `pool` options stand for."""
    return _convolution(to_bank(kernel, settings.layout, folder), settings)


@lru_cache(maxsize=8)  # calls on small arrays would spend longer here than on the sums
def _convolution(bank: Bank, settings: ApplySettings) -> Chain:
    steps: list[Step] = [Convolve(bank, settings)]
    if settings.relu:
        steps.append(Relu())
    if settings.pool:
        steps.append(Pool(settings.pool))
    return Chain(tuple(steps), bank.name)
