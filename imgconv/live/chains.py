"""Steps from the page, read within its limits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from imgconv.core.errors import ImgconvError
from imgconv.language import grammar, script
from imgconv.language.folder import Folder
from imgconv.language.script import Written
from imgconv.live import forms, limits
from imgconv.steps.step import Step


class StepError(ImgconvError):
    """An error in the step at this place among the page's forms."""

    index: int | None = None


@contextmanager
def in_step(index: int) -> Iterator[None]:
    try:
        yield
    except ImgconvError as error:
        located = StepError(error.problem, f"step {index + 1}", *error.places, shell_advice=error.shell_advice)
        located.index = index
        raise located from None


class PageChain(NamedTuple):
    """Steps with every `@FILE` spelled out, so that each has a form."""

    words: tuple[list[str], ...]
    groups: tuple[tuple[Step, ...], ...]  # what each written step stands for
    forms: tuple[forms.Form, ...]

    @property
    def text(self) -> str:
        return "\n".join(map(script.spelled, self.words))

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for group in self.groups for step in group)


class ChainReader:
    """Reads steps that may name only the files in `folder`, and kernels of up to `kernel_side`."""

    def __init__(self, folder: Folder, kernel_side: int) -> None:
        self.folder, self.kernel_side = folder, kernel_side
        # Equal steps stay the same objects, so what was planned or drawn for them is found again.
        self.read, self._step = lru_cache(maxsize=16)(self._read), lru_cache(maxsize=2 * limits.STEPS)(self._built)

    def _built(self, words: tuple[str, ...]) -> tuple[tuple[Step, ...], forms.Form]:
        step = Written(list(words), self.folder, (), ())
        with limits.on_kernels(self.kernel_side):
            return grammar.built(step), forms.form_of(step.words) | {"grid": forms.grid_of(step)}

    def _read(self, text: str) -> PageChain:
        limits.check_text(text)
        all_words, built = [], []
        for index, step in enumerate(script.steps_in(text, self.folder, limits.STEPS)):
            with in_step(index):
                all_words.append(forms.from_here(step))
                built.append(self._step(tuple(all_words[-1])))
        return PageChain(tuple(all_words), *zip(*built))

    def from_forms(self, given: Sequence[forms.Form]) -> PageChain:
        lines = []
        for index, form in enumerate(given):
            with in_step(index):
                lines.append(script.spelled(forms.words_of(form)))
        return self.read("\n".join(lines))
