"""A chain of steps, and the one that `apply` makes of a kernel and its options."""

import os
from functools import lru_cache
from typing import Any, NamedTuple

from imgconv.core.kernel import Bank, Kernel
from imgconv.core.parsers import Region
from imgconv.formats import kernel_files
from imgconv.image import Image
from imgconv.language import catalog
from imgconv.language.folder import HERE, Folder
from imgconv.steps.convolve import ApplySettings, Convolve
from imgconv.steps.pointwise import Relu
from imgconv.steps.step import Step

type MaskSource = str | Image | None  # a path, or a picture that is loaded already


class Chain(NamedTuple):
    steps: tuple[Step, ...]
    name: str = ""  # for derived file names
    sources: tuple[str, ...] = ()  # the step files that it was read from
    is_classifier: bool = False  # whether its scores are wanted as a list of guesses, even on a pipe

    @property
    def files(self) -> list[str]:
        """Every file that was read for it."""
        return [path for path in (*self.sources, *(path for step in self.steps for path in step.files)) if path]


def to_bank(kernel: Any, layout: str = "oihw", folder: Folder = HERE) -> Bank:
    if isinstance(kernel, str | os.PathLike):
        return catalog.find(os.fsdecode(kernel), layout, folder)
    if isinstance(kernel, Kernel):
        return Bank((kernel,), kernel.name)
    if isinstance(kernel, Image):
        return kernel_files.from_picture(kernel)
    if isinstance(kernel, list | tuple) and kernel and all(isinstance(each, Kernel | str) for each in kernel):
        return catalog.together([to_bank(each, layout, folder) for each in kernel])
    return Bank.of(kernel, layout=layout)


def convolution(
    kernel: Any,
    settings: ApplySettings,
    regions: tuple[Region, ...] = (),
    mask: MaskSource = None,
    folder: Folder = HERE,
) -> Chain:
    """Build `apply`, with the steps that its `relu` and `pool` options stand for."""
    channels = None
    if isinstance(kernel, str) and ":" in kernel and (rank := _rank(kernel, settings)):
        chain, channels = Chain(_followed(rank, settings), kernel.lower()), settings.channels
    else:
        chain = _convolution(to_bank(kernel, settings.layout, folder), settings)
    if not regions and mask is None and not channels:
        return chain
    from imgconv.language.selecting import selected

    return chain._replace(steps=(selected(chain.steps, regions, mask, folder, channels, settings.alpha == "plain"),))


def _rank(spec: str, settings: ApplySettings) -> Step | None:
    from imgconv.language import ranks

    return ranks.step(spec, settings) if ranks.is_rank(spec) else None


def pooling(step: Step, regions: tuple[Region, ...] = (), mask: MaskSource = None, folder: Folder = HERE) -> Chain:
    if not regions and mask is None:
        return Chain((step,), "pool")
    from imgconv.language.selecting import selected

    return Chain((selected((step,), regions, mask, folder),), "pool")


@lru_cache(maxsize=8)  # calls on small arrays would spend longer here than on the sums
def _convolution(bank: Bank, settings: ApplySettings) -> Chain:
    return Chain(_followed(Convolve(bank, settings), settings), bank.name)


def _followed(first: Step, settings: ApplySettings) -> tuple[Step, ...]:
    steps = [first]
    if settings.relu:
        steps.append(Relu())
    if settings.pool:
        from imgconv.steps.pool import Pool

        steps.append(Pool(settings.pool))
    return tuple(steps)
