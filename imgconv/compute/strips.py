"""Running a chain of stages strip by strip, so that the numbers between stages stay in the cache."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched

import numpy as np

from imgconv.compute.arrays import Pixels, allocate, copy_into, keep_freed_tiles, packed, read_only, round_up
from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Pull, Stage, mapped
from imgconv.compute.threads import in_order, serial_blas, thread_count
from imgconv.core.layout import Array
from imgconv.core.window import Box, receptive_field

# Of the widest numbers in a tile. With less, threads lose more waiting for the GIL than they gain in the cache.
TILE_BYTES = 3 * 2**20
_MAX_OVERLAP = 48  # strips redo this many rows of an earlier stage at most; past it the chain is cut in two
_MAX_DEPTH = 40
_SMALL_VALUES = 2**16


class Pass:
    """Stages through which each tile is pulled in one go."""

    def __init__(self, shape: tuple[int, int, int], bounds: Bounds, stages: Sequence[Stage]) -> None:
        self.stages = stages
        self.stored = bounds.dtype
        self.bounds = stages[-1].bounds if stages else bounds
        height, width = next((stage.size for stage in reversed(stages) if stage.size), shape[:2])
        self.shape = (height, width, stages[-1].channels if stages else shape[2])
        self.rows, self.columns = self._tile_size(shape[2] * bounds.dtype.itemsize)
        if math.prod(shape) > _SMALL_VALUES:
            keep_freed_tiles()

    def _tile_size(self, source_bytes: int) -> tuple[int, int]:
        height, width, _ = self.shape
        if self.stages and self.stages[-1].at_once:
            return height, width
        down = across = unit_rows = unit_columns = pixel_bytes = 1
        for stage in reversed(self.stages):
            unit_rows, unit_columns = max(unit_rows, stage.unit[0] // down), max(unit_columns, stage.unit[1] // across)
            pixel_bytes = max(
                pixel_bytes, down * across * max(stage.channels * stage.bounds.dtype.itemsize, stage.scratch)
            )
            if stage.window:
                down, across = down * stage.window.y.stride, across * stage.window.x.stride
        pixels = max(TILE_BYTES // max(pixel_bytes, down * across * source_bytes), 1)
        windows = [stage.window for stage in self.stages if stage.window]
        # Neighbouring tiles overlap by the receptive field; keep that a small share of each.
        overlap_y = max(receptive_field(window.y for window in windows) - down, 0) // down
        overlap_x = max(receptive_field(window.x for window in windows) - across, 0) // across
        least_rows = min(
            unit_rows if unit_rows > 1 else max(min(8 * overlap_y, 32), min(3 * overlap_y, 160), overlap_y, 1), height
        )
        columns = max(pixels // least_rows, 4 * overlap_x, 1)
        columns = round_up(math.ceil(width / max(round(width / columns), 1)), unit_columns)
        rows = max(pixels // min(columns, width), least_rows)
        unit = unit_rows if unit_rows > 1 else 16 if rows >= 16 else 1
        rows = max(rows // unit, 1) * unit
        if (
            rows < height < 8 * rows
        ):  # so few tiles should be alike and even in number, or a core would wait for the last
            rows = round_up(math.ceil(height / round_up(math.ceil(height / rows), 2)), unit)
        return rows, columns

    def puller(self, source: Pixels, pack: bool = True) -> Pull:
        """Return the function that computes any box of the output. Unless `pack`, it may be in another type."""

        def first(box: Box) -> Array:
            return read_only(source[box.slices]).astype(self.stored, copy=False)  # a file's byte order may differ

        pull: Pull = first
        for stage, following in zip(self.stages, (*self.stages[1:], None)):
            pull = partial(stage.compute, pull)
            converts = stage.unpacked or (stage.hands_on and not (following and following.stores))
            if converts and (pack or following):
                pull = mapped(pull, partial(packed, dtype=stage.bounds.dtype))
        if any(stage.rounds for stage in self.stages):
            pull = serial_blas(pull)
        return np.errstate(all="ignore")(pull)

    def _tiles(self, top: int, bottom: int) -> list[Box]:
        width = self.shape[1]
        return [
            Box(y, min(y + self.rows, bottom), x, min(x + self.columns, width))
            for y in range(top, bottom, self.rows)
            for x in range(0, width, self.columns)
        ]

    def render(self, source: Pixels, spill: bool) -> Array:
        """Compute the whole output; into a temporary file if it is large and may `spill`."""
        pull = self.puller(source, pack=False)
        result = (allocate if spill else np.empty)(self.shape, self.bounds.dtype)
        tiles = self._tiles(0, self.shape[0])

        def store(boxes: Sequence[Box]) -> None:
            for box in boxes:
                copy_into(result[box.slices], pull(box))

        if len(tiles) == 1:
            store(tiles)
        else:
            # Runs of neighbouring tiles: fewer hand-overs, and each thread touches its own pages of the result.
            run = min(max(len(tiles) // (8 * thread_count()), 1), 16)
            for _ in in_order(store, list(batched(tiles, run))):
                pass
        return result

    def strip_height(self, multiple: int) -> int:
        """Return the rows in a strip. It does not depend on the machine, so neither do the bytes of a file."""
        row_bytes = self.shape[1] * self.shape[2] * self.bounds.dtype.itemsize
        return round_up(round_up(max(TILE_BYTES // 6 // row_bytes, 1), self.rows), multiple)

    def strips[R](self, source: Pixels, encode: Callable[[Array], R], rows: int) -> Iterator[R]:
        """Yield `encode(strip)` for each run of `rows` rows, from the top. Threads do the encoding too."""
        pull = self.puller(source, pack=False)
        height, width, channels = self.shape

        def make(top: int) -> R:
            bottom = min(top + rows, height)
            tiles = self._tiles(top, bottom)
            if len(tiles) == 1:
                return encode(packed(pull(tiles[0]), self.bounds.dtype))
            strip = np.empty((bottom - top, width, channels), self.bounds.dtype)
            for box in tiles:
                copy_into(strip[box.top - top : box.bottom - top, box.left : box.right], pull(box))
            return encode(strip)

        return in_order(make, range(0, height, rows))


def _must_cut(stages: Sequence[Stage]) -> bool:
    """Say whether the last of these stages is better off reading a finished array."""
    last = stages[-1].window
    if len(stages) > _MAX_DEPTH or stages[-2].at_once or stages[-1].reads_whole:
        return True
    if last is None:
        return False
    if last.y.border == "wrap":  # its first strip needs the last rows
        return True
    windows = [stage.window for stage in stages if stage.window][1:]
    overlaps = (receptive_field(axes) - math.prod(axis.stride for axis in axes) for axes in zip(*windows))
    return max(overlaps, default=0) > _MAX_OVERLAP


def _copying(stages: Sequence[Stage]) -> list[Stage]:
    return [Stage(lambda tile: tile, last.bounds, last.channels) for last in stages[-1:] if last.at_once]


class Program:
    """A chain of stages for one size of frame. Most chains are a single pass."""

    def __init__(self, shape: tuple[int, int, int], bounds: Bounds, stages: Sequence[Stage]) -> None:
        self.earlier: list[Pass] = []
        current: list[Stage] = []
        # What is made in one go is finished first. Else each box that a view pulls would make it again.
        for stage in (*stages, *_copying(stages)):
            if current and _must_cut([*current, stage]):
                self.earlier.append(Pass(shape, bounds, current))
                shape, bounds, current = self.earlier[-1].shape, self.earlier[-1].bounds, []
            current.append(stage)
        self.last = Pass(shape, bounds, current)

    def prepare(self, source: Pixels) -> Pixels:
        """Run all passes but the last, and return the array that the last one reads."""
        for each in self.earlier:
            source = each.render(source, spill=True)
        return source
