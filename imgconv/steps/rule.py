"""How a step makes one output from the cells of its window, as plain data that every view can spell out."""

from collections.abc import Callable
from typing import NamedTuple

from imgconv.core.layout import Array
from imgconv.core.window import Box


class Sums(NamedTuple):
    """`sum(weight * cell) / divisor + offset`, for each kernel."""

    weights: Array  # (kernels, inputs, height, width)
    divisors: Array
    offsets: Array
    summed: bool = True  # whether each kernel sums over the input's channels; else it takes each on its own
    combine: str | None = None  # how the kernels' results are merged
    final_offset: float = 0  # added after merging
    groups: int = 1  # into which the kernels and the input's channels are split, each summing over its own


class Rule(NamedTuple):
    """A step has either `sums` or a `wording`.

    In a wording, `{all}` stands for the window's values, and `{own}` for the one at the output's own place.
    """

    wording: str = ""
    sums: Sums | None = None
    mixes: bool = False  # whether an output channel draws on several input channels
    picks: bool = False  # whether the output is one of the cells, or lies next to one, as a median does
    has_winner: bool = False  # whether that cell won over the others
    chosen: tuple[int, ...] | None = None  # the channels of each map that it acts on; None for all
    remarks: tuple[str, ...] = ()  # on what makes the result differ from the plain arithmetic
    shares: Callable[[Box], Array] | None = None  # how much of each output is filtered, if there is a selection
