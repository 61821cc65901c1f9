"""Picking the one mark out of all the ink, and leaving out specks and the edge of the page."""

from typing import NamedTuple

import numpy as np

from imgconv.compute.ink.paper import Ink, slid
from imgconv.core.layout import Array
from imgconv.core.window import Box

_GRID = 96  # cells along the longer side, in which blots are told apart
_NEAR, _LEAST_SHARE = 0.35, 0.02  # a part of a mark lies within this share of its size, and has this share of its ink


class _Blot(NamedTuple):
    box: Box
    mass: float
    runs: list[tuple[int, int, int]]  # row, start and stop


def _blots(masses: Array) -> list[_Blot]:
    """Find the groups of cells with ink that touch, by joining the runs of each row to those of the row above."""
    rows, ends = np.nonzero(np.diff(masses > 0, prepend=False, append=False))
    runs = list(zip(rows[::2].tolist(), ends[::2].tolist(), ends[1::2].tolist()))
    leaders = list(range(len(runs)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    first = 0
    for index, (row, start, stop) in enumerate(runs):
        while (runs[first][0], runs[first][2]) < (row - 1, start):
            first += 1
        for above in range(first, index):
            if runs[above][0] == row or runs[above][1] > stop:
                break
            leaders[leader(above)] = leader(index)
    groups: dict[int, list[tuple[int, int, int]]] = {}
    for index, run in enumerate(runs):
        groups.setdefault(leader(index), []).append(run)
    return [
        _Blot(
            Box(own[0][0], own[-1][0] + 1, min(run[1] for run in own), max(run[2] for run in own)),
            sum(float(masses[row, start:stop].sum()) for row, start, stop in own),
            own,
        )
        for own in groups.values()
    ]


def _is_an_edge(blot: _Blot, height: int, width: int) -> bool:
    """Say whether a blot runs from one side of the picture to another, as the edge of a page or of a shadow does."""
    box = blot.box
    return (box.top == 0) + (box.left == 0) + (box.bottom == height) + (box.right == width) >= 2


def _gap(first: Box, second: Box) -> int:
    shared = first.overlap(second)
    return max(-shared.height, -shared.width, 0)


def _belonging(blots: list[_Blot], height: int, width: int) -> list[_Blot]:
    """Return the heaviest blot, and those near it: a pen is lifted within a 4 or a 5."""
    heaviest = max(blot.mass for blot in blots)
    inner = [blot for blot in blots if not _is_an_edge(blot, height, width)]
    # A mark that was cropped closely touches the sides too. Then there is nothing of any size beside it.
    if any(
        max(blot.box.height, blot.box.width) > 0.1 * max(height, width) and blot.mass > 0.01 * heaviest
        for blot in inner
    ):
        blots = inner if min(height, width) > _GRID // 3 else blots
    main, *others = sorted(blots, key=lambda blot: -blot.mass)
    chosen, box = [main], main.box
    others = [blot for blot in others if blot.mass > _LEAST_SHARE * main.mass][:64]
    while near := [blot for blot in others if _gap(blot.box, box) <= _NEAR * max(box.height, box.width)]:
        for blot in near:
            box = box.hull(blot.box)
        chosen, others = chosen + near, [blot for blot in others if blot not in near]
    return chosen


def mark_of(ink: Ink) -> tuple[Array, Box]:
    """Return the mark alone, from 0 to 1 for its full strength, and where it lies."""
    amounts = ink.amounts
    cell = -(-max(amounts.shape) // _GRID)
    height, width = (-(-side // cell) for side in amounts.shape)
    strong = np.zeros((height * cell, width * cell), amounts.dtype)
    strong[: amounts.shape[0], : amounts.shape[1]] = np.where(amounts > max(ink.grain, 0.3 * amounts.max()), amounts, 0)
    kept = np.zeros((height, width), bool)
    for blot in _belonging(_blots(strong.reshape(height, cell, width, cell).sum(axis=(1, 3))), height, width):
        for row, start, stop in blot.runs:
            kept[row, start:stop] = True
    # A stroke's soft rim lies just outside its strong cells.
    near = slid(np.maximum, kept, 3, mode="constant").repeat(cell, axis=0).repeat(cell, axis=1)
    amounts = amounts * near[: amounts.shape[0], : amounts.shape[1]]
    full = float(np.quantile(amounts[amounts > 0.5 * amounts.max()], 0.7))
    floor = min(ink.grain / 2, full / 2)
    mark = ((amounts - floor) / (full - floor)).clip(0, 1)
    box = Box.around(amounts > min(max(ink.grain, 0.12 * full), 0.6 * full))
    return mark[box.slices], box
