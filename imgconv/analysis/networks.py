"""A chain with a network in it, laid out layer by layer."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from imgconv.analysis.explanation import Layer, traced
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Array
from imgconv.core.sight import Sight
from imgconv.image import Frame
from imgconv.steps.row import Row

_UNFOLDED = 12  # so few layers need no blocks
_LONGEST_RUN = 24


def rows_by_step(layers: Sequence[Layer]) -> list[list[Row]]:
    """Describe each step: by one row or, for a network, by one for each of its layers."""
    found: list[list[Row]] = []
    sight: Sight | None = Sight.of_picture(*layers[0].before.shape[:2])
    for number, layer in enumerate(layers, 1):
        step, before, after, window, _ = layer
        if step.is_network:
            found.append(step.inner_rows(before, sight))
            sight = found[-1][-1].sight
            continue
        if step.prepares:
            sight = Sight.of_picture(after.height, after.width)
        elif sight:
            keeps_channels = after.channels == before.channels and not step.rule(before).mixes
            sight = (sight if keeps_channels else sight.mixed()).through(window)
        found.append([layer.row(number)._replace(field=sight.field if sight else None, sight=sight)])
    return found


def shown_rows(layers: Sequence[Layer]) -> list[Row]:
    """Describe the layers after the picture from which fields count."""
    if any(layer.step.is_network for layer in layers[: traced(layers)]):
        raise ImgconvError("a page follows a network from its picture, so no fit or ink may come after model.")
    return [row for rows in rows_by_step(layers)[traced(layers) :] for row in rows]


def values(frame: Frame, layers: Sequence[Layer]) -> tuple[Frame, list[Array]]:
    """Compute that picture, and each of those layers. A network runs once for all of its own."""
    first = traced(layers)
    picture = frame = frame.then(*(layer.step for layer in layers[:first])).computed()
    found: list[Array] = []
    for step, before, after, *_ in layers[first:]:
        if step.is_network:
            found += step.inner_values(before, frame.bounds, frame.pixels())
            frame = Frame.holding(after, found[-1])
        else:
            frame = frame.then(step).computed()
            found.append(frame.pixels())
    return picture, found


def blocks(rows: Sequence[Row]) -> list[tuple[str, int]]:
    """Fold layers into blocks: by their names, or else by the size of their maps. Give each one's name and length."""
    if len(rows) <= _UNFOLDED:
        return [("", len(rows))]
    by_name = [(name, len(list(run))) for name, run in groupby(rows, _block_name)]
    return by_name if len(by_name) <= len(rows) / 2.5 else list(_by_size(rows))


def _block_name(row: Row) -> str:
    """Return the first part of a name, with its number if it has one: `stages.0` of `stages.0.conv`."""
    first, second, *_ = *row.name.split("."), ""
    return f"{first}.{second}" if second.isdecimal() and row.name.count(".") > 1 else first


def _by_size(rows: Sequence[Row]) -> Iterator[tuple[str, int]]:
    for _, same_size in groupby(rows, lambda row: row.after.size):
        run = list(same_size)
        for start in range(0, len(run), _LONGEST_RUN):
            part = run[start : start + _LONGEST_RUN]
            yield f"{part[0].name} to {part[-1].name}", len(part)
