"""The numbers behind one output cell, with which a step explains itself."""

from typing import NamedTuple

import numpy as np

from imgconv.core.layout import Array
from imgconv.core.words import brief, counted

_MOST_LISTED = 9


class Term(NamedTuple):
    """The part that one input channel, and one kernel if there is any, has in an output value."""

    channel: int
    inputs: Array  # the cells of the window
    weights: Array | None = None
    kernel: int = 0

    @property
    def products(self) -> Array:
        return self.inputs if self.weights is None else self.inputs * self.weights + 0  # adding 0 turns -0 into 0


class CellTrace(NamedTuple):
    """One output cell of one layer."""

    x: int
    y: int
    channel: int
    values: Array  # of every channel
    terms: list[Term]  # none where the step hands the value on, or makes a new picture
    rows: Array  # where the window's cells lie in the input
    columns: Array
    real: Array  # for each cell of the window, whether it is a pixel and not padding
    lead: tuple[int, int, int] | None  # x, y and channel of the input that won, or gave the most
    remarks: tuple[str, ...] = ()  # on what else was done to the value

    @property
    def result(self) -> str:
        """The engine's value, as it ends a sentence."""
        return spelled(self.values[self.channel])

    def equation(self, words: str, *remarks: str) -> str:
        """End a sum with the value. A remark makes that differ from the plain sum, so no equals sign may follow it."""
        remarks += self.remarks
        return f"{', '.join([words, *remarks])}{', gives' if remarks else ' ='} {self.result}"


def spelled(number: float) -> str:
    return brief(number, 6)


def plus(number: float) -> str:
    """Spell an offset as it follows a sum; 0 as nothing."""
    return f" {'-' if number < 0 else '+'} {spelled(abs(number))}" if number else ""


def listed(numbers: Array) -> str:
    """List a function's arguments, or count them if they are many."""
    if numbers.size > _MOST_LISTED:
        return counted(numbers.size, "value")
    return ", ".join(map(spelled, numbers.ravel().tolist()))


def weighted_sum(terms: list[Term], divisor: float, offset: float) -> str:
    """Spell a sum product by product if those are few, and else by its total."""
    products = np.concatenate([np.where(term.weights != 0, term.products, 0).ravel() for term in terms])
    weighted = np.concatenate([np.ravel(term.weights != 0) for term in terms])
    shown = products[weighted if weighted.sum() <= _MOST_LISTED else products != 0].tolist()
    if len(shown) <= _MOST_LISTED and len(terms) == 1:
        words = " + ".join(map(spelled, shown)).replace("+ -", "- ") or "0"
        if len(shown) > 1 and divisor != 1:
            words = f"({words})"
    else:
        channels = f" over {len(terms)} channels" if len(terms) > 1 else ""
        words = f"{spelled(products.sum())} (the sum of {counted(products.size, 'product')}{channels})"
    if divisor != 1:
        words += f" ÷ {spelled(divisor)}"
    return words + plus(offset)
