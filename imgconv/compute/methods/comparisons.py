"""A median as a fixed list of minima and maxima of whole arrays, which neighbouring windows share.

Each row of a window is sorted, and the rows are merged. A step that is another one shifted is not taken again: its
array is sliced. Two rows of outputs are planned together, so the rows that their windows share are merged once.
"""

from functools import lru_cache
from typing import NamedTuple

from imgconv.core.window import Window


class Value(NamedTuple):
    """The numbers of an array, from so many rows and columns on."""

    array: int
    row: int
    column: int


class Comparison(NamedTuple):
    is_minimum: bool
    first: Value
    second: Value


class Plan(NamedTuple):
    """The first arrays are the tile's `phases`: its pixels from a row and a column on, `period` apart."""

    period: tuple[int, int]
    phases: list[tuple[int, int]]
    steps: list[tuple[int, Comparison, list[int]]]  # the array that each makes, and those that are no longer needed
    middles: list[tuple[Value, Value]]  # the two middle values, for the even rows of outputs and for the odd ones


class _Planner:
    def __init__(self, arrays: int) -> None:
        self.arrays = arrays
        self.known: dict[Comparison, int] = {}

    def compared(self, is_minimum: bool, a: Value, b: Value) -> Value:
        a, b = sorted((a, b), key=lambda value: (value.row, value.column, value.array))
        step = Comparison(is_minimum, Value(a.array, 0, 0), Value(b.array, b.row - a.row, b.column - a.column))
        return Value(self.known.setdefault(step, self.arrays + len(self.known)), a.row, a.column)

    def merged(self, a: list[Value], b: list[Value]) -> list[Value]:
        """Merge two sorted lists, by Batcher's method."""
        if not a or not b:
            return a or b
        if len(a) == len(b) == 1:
            return [self.compared(True, *a, *b), self.compared(False, *a, *b)]
        (first, *evens), odds = self.merged(a[::2], b[::2]), self.merged(a[1::2], b[1::2])
        pairs = [value for odd, even in zip(odds, evens) for value in self.merged([odd], [even])]
        return [first, *pairs, *odds[len(evens) :], *evens[len(odds) :]]

    def all_merged(self, lists: list[list[Value]]) -> list[Value]:
        if len(lists) <= 1:
            return lists[0] if lists else []
        half = 1 << (len(lists) - 1).bit_length() - 1  # runs of a power of two come again most often
        return self.merged(self.all_merged(lists[:half]), self.all_merged(lists[half:]))

    def ranked(self, a: list[Value], b: list[Value], rank: int) -> Value:
        """Return the value of this rank in two sorted lists. Of all ways to take so many, it ends the lowest."""
        lasts = []
        for count in range(max(rank + 1 - len(b), 0), min(rank + 1, len(a)) + 1):
            ends = [*a[:count][-1:], *b[: rank + 1 - count][-1:]]
            lasts.append(self.compared(False, *ends) if len(ends) == 2 else ends[0])
        least = lasts[0]
        for value in lasts[1:]:
            least = self.compared(True, least, value)
        return least


def plan(window: Window) -> Plan:
    return _plan(window.y.size, window.x.size, window.y.stride, window.x.stride)


@lru_cache(maxsize=16)
def _plan(height: int, width: int, down: int, across: int) -> Plan:
    tops = [0, down] if down < height else [0]
    period = (down * len(tops), across)
    phases = sorted({(y % period[0], x % across) for y in range(tops[-1] + height) for x in range(width)})
    planner, numbers = _Planner(len(phases)), {phase: number for number, phase in enumerate(phases)}

    def merged_rows(rows: range) -> list[Value]:
        cells = [
            [Value(numbers[y % period[0], x % across], y // period[0], x // across) for x in range(width)] for y in rows
        ]
        return planner.all_merged([planner.all_merged([[cell] for cell in row]) for row in cells])

    cut = down if len(tops) == 2 else height // 2
    shared, area = merged_rows(range(cut, height)), height * width
    owns = [merged_rows(rows) for rows in (range(cut), range(height, height + down))[: len(tops)]]
    middles = [(planner.ranked(shared, own, (area - 1) // 2), planner.ranked(shared, own, area // 2)) for own in owns]

    needed, steps = {value.array for pair in middles for value in pair}, []
    for step, array in reversed(planner.known.items()):
        if array in needed:
            last_uses = {step.first.array, step.second.array} - needed
            steps.append((array, step, sorted(last_uses)))
            needed |= last_uses
    return Plan(period, phases, steps[::-1], middles)
