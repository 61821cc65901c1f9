"""The numbers behind one output cell, and the sentence that spells them out."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from imgconv.core.layout import Array, Layout
from imgconv.core.words import brief, counted, plus
from imgconv.steps.rule import Rule

_MOST_LISTED = 9


class Term(NamedTuple):
    """The part that one input channel, and one kernel if there is any, has in an output value."""

    channel: int
    inputs: Array  # the cells of the window
    weights: Array | None = None
    kernel: int = 0

    @property
    @np.errstate(all="ignore")
    def products(self) -> Array:
        if self.weights is None:
            return self.inputs
        return np.where(self.weights != 0, self.inputs, 0) * self.weights + 0  # a NaN without weight is 0, and so is -0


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
    sentence: str = ""

    @property
    def result(self) -> str:
        """The engine's value, as it ends a sentence."""
        return spelled(self.values[self.channel])


def spelled(number: float) -> str:
    return brief(float(number), 6)


def terms_of(rule: Rule, before: Layout, after: Layout, cells: Array, channel: int) -> list[Term]:
    """Pick from a window's `(rows, columns, channels)` what one output channel is made of."""
    if rule.sums is None:
        sources = range(before.channels) if after.channels != before.channels else [channel]
        return [Term(index, cells[:, :, index]) for index in sources]
    own_kernel, first_input = (channel, 0) if rule.sums.summed else divmod(channel, before.channels)
    count, inputs, _, _ = rule.sums.weights.shape
    kernels = range(count) if rule.sums.combine else [own_kernel]
    return [
        Term(index, cells[:, :, index], plane, kernel)
        for kernel in kernels
        for index, plane in enumerate(
            rule.sums.weights[kernel], first_input + kernel * rule.sums.groups // count * inputs
        )
    ]


def sentence(rule: Rule, cell: CellTrace, share: float = 1) -> str:
    """Spell out a cell's arithmetic. `share` is how much of it a mask lets through."""
    remarks = list(rule.remarks)
    if share < 1:
        remarks.append(f"of which the mask lets {brief(100 * share, 3)}% through")
    words = ", ".join([_sums(rule, cell) if rule.sums else _worded(rule, cell), *remarks])
    # A remark makes the result differ from the plain arithmetic, so no equals sign may follow it.
    words += f"{', gives' if remarks else ' ='} {cell.result}"
    return f"{words}; the cell at {cell.lead[0]},{cell.lead[1]} won" if rule.has_winner and cell.lead else words


def _worded(rule: Rule, cell: CellTrace) -> str:
    if "{own}" in rule.wording:
        own = cell.terms[0].inputs[np.ix_(cell.rows == cell.y, cell.columns == cell.x)].item()
        return rule.wording.replace("{own}", spelled(own))
    values = np.concatenate([term.inputs[cell.real] for term in cell.terms])
    listed = counted(values.size, "value") if values.size > _MOST_LISTED else ", ".join(map(spelled, values.tolist()))
    return rule.wording.replace("{all}", listed)


def _sums(rule: Rule, cell: CellTrace) -> str:
    assert rule.sums
    sums = [
        _weighted_sum(list(terms), rule.sums.divisors[kernel], rule.sums.offsets[kernel])
        for kernel, terms in groupby(cell.terms, key=lambda term: term.kernel)
    ]
    if not rule.sums.combine:
        return sums[0]
    maps = ", ".join(sums) if len(sums) <= 3 else counted(len(sums), "map")
    return f"{rule.sums.combine}({maps}){plus(rule.sums.final_offset)}"


@np.errstate(all="ignore")
def _weighted_sum(terms: list[Term], divisor: float, offset: float) -> str:
    """Spell a sum product by product if those are few, and else by its total."""
    products = np.concatenate([term.products.ravel() for term in terms])
    weighted = np.concatenate([np.ravel(term.weights != 0) for term in terms])
    shown = products[weighted if weighted.sum() <= _MOST_LISTED else products != 0].tolist()
    if len(shown) <= _MOST_LISTED and len(terms) == 1:
        words = " + ".join(map(spelled, shown)).replace("+ -", "- ") or "0"
        if len(shown) > 1 and divisor != 1:
            words = f"({words})"
    else:
        total = products.sum() if not abs(products.sum()) < 1e-14 * np.abs(products).sum() else 0
        channels = f" over {len(terms)} channels" if len(terms) > 1 else ""
        words = f"{spelled(total)} (the sum of {counted(products.size, 'product')}{channels})"
    if divisor != 1:
        words += f" ÷ {spelled(divisor)}"
    return words + plus(offset)
