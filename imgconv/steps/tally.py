"""What storing did to a result's numbers, for the notes that follow."""

import math
from typing import Any

import numpy as np

from imgconv.core.layout import Array

_FEW = 0.1


class Tally:
    """Threads only append to its lists, which is safe."""

    def __init__(self, exact: bool = True) -> None:
        self.exact = exact  # else a few clipped values in an 8-bit picture are estimated from a sample of the rows
        self.counts: list[tuple[int, int]] = []  # clipped values and all values, tile by tile
        self.reached: list[float] = []  # the extremes of each tile of deep data that may have been clipped
        self.stretched: list[float] = []  # the extremes of what was stretched
        self.missing: list[int] = []  # NaN that became 0

    def count(self, tile: Array, low: Any, high: Any, unit: float | None) -> None:
        """Count what lies outside `low..high`. For deep data, `unit` is one stored level in the data's own units."""
        rows = tile[::7] if not self.exact and unit is None and len(tile) > 28 else tile
        clipped = _outside(rows, low, high)
        if rows is not tile and clipped > _FEW * rows.size:  # a note may give this share
            rows, clipped = tile, _outside(tile, low, high)
        self.counts.append((clipped * tile.size // rows.size, tile.size))
        if unit is not None:
            ends = (float(extreme.reduce(tile, axis=None)) for extreme in (np.fmin, np.fmax))
            self.reached += [end * unit for end in ends if not math.isnan(end)]  # a tile of NaN has none

    @property
    def clipped(self) -> int:
        return sum(clipped for clipped, _ in self.counts)

    @property
    def share(self) -> float:
        return self.clipped / max(sum(total for _, total in self.counts), 1)


def _outside(tile: Array, low: Any, high: Any) -> int:
    if tile.dtype.kind == "i" and not low:  # negative numbers are the largest ones without their sign
        return int(np.count_nonzero(tile.view(f"u{tile.itemsize}") > int(high)))
    return int(np.count_nonzero((tile < low) | (tile > high)))
