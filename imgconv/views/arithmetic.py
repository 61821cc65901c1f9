"""The working behind one output cell, as grids and a sentence. Traces and animations both show these."""

from typing import NamedTuple

import numpy as np

from imgconv.analysis.explanation import CellTrace, Probe, Term
from imgconv.core.window import Box
from imgconv.core.words import brief, counted
from imgconv.steps.network import Dense, Softmax
from imgconv.steps.pointwise import Scale
from imgconv.steps.pool import Pool
from imgconv.views.grid import Grid, scale_of


class Scene(NamedTuple):
    heading: str
    grids: list[Grid]
    sentence: str
    seconds: float = 0


def _plus(number: float) -> str:
    return f" {'-' if number < 0 else '+'} {brief(abs(number), 6)}" if number else ""


def _channel(name: str) -> str:
    return f"channel {name}" if name.isdecimal() else name


def padded_bounds(probe: Probe) -> Box:
    """Return the whole input, with the padding that any window reaches."""
    layer = probe.layer
    span = layer.window.span(Box(0, layer.after.height, 0, layer.after.width))
    return Box(
        min(span.top, 0), max(span.bottom, layer.before.height), min(span.left, 0), max(span.right, layer.before.width)
    )


def input_grid(probe: Probe, cell: CellTrace, term: Term, box: Box) -> Grid:
    """Show a box of the input with the window lit up."""
    rows, columns = np.arange(box.top, box.bottom), np.arange(box.left, box.right)
    values, real = probe.padded(box)[:, :, term.channel], probe.real(rows, columns)
    lit = np.outer(np.isin(rows, cell.rows), np.isin(columns, cell.columns))
    before = probe.layer.before
    title = "input" if before.channels == 1 else f"input, {_channel(before.channel_names()[term.channel])}"
    if box != padded_bounds(probe):
        title += f", from {box.left},{box.top}"
    return Grid(title, values, scale_of(values[real]), lit, ~real)


def window_grids(probe: Probe, cell: CellTrace, term: Term) -> list[Grid]:
    """Show the kernel and the products; or, for pooling, the window with its winner lit."""
    if term.weights is not None:
        scale = scale_of(np.append(term.weights, 0))
        return [Grid("× kernel", term.weights, scale), Grid("= products", term.products)]
    step = probe.layer.step
    won = None
    if isinstance(step, Pool) and step.mode in ("max", "min") and cell.lead:
        won = np.outer(cell.rows == cell.lead[1], cell.columns == cell.lead[0])
    return [Grid("window", term.inputs, lit=won, padding=~probe.real(cell.rows, cell.columns))]


def _listed(numbers: list[float], joint: str) -> str:
    return joint.join(brief(number, 6) for number in numbers).replace("+ -", "- ")


def _pooled(step: Pool, probe: Probe, cell: CellTrace) -> str:
    cells = cell.terms[0].inputs[probe.real(cell.rows, cell.columns)]
    listed = _listed(cells.tolist(), ", ") if cells.size <= 9 else counted(cells.size, "value")
    words = f"{step.mode}({listed}) = {brief(cell.values[cell.channel], 6)}"
    if step.mode in ("max", "min") and cell.lead:
        words += f"; the cell at {cell.lead[0]},{cell.lead[1]} won"
    return words


def _summed(terms: list[Term], divisor: float, offset: float) -> str:
    products = np.concatenate([np.where(term.weights != 0, term.products, 0).ravel() for term in terms])
    weighted = np.concatenate([np.ravel(term.weights != 0) for term in terms])
    used = products[weighted if weighted.sum() <= 9 else products != 0].tolist()
    if len(used) <= 9 and len(terms) == 1:
        words = _listed(used, " + ") or "0"
    else:
        channels = f" over {len(terms)} channels" * (len(terms) > 1)
        words = f"{brief(products.sum(), 6)} (the sum of {counted(products.size, 'product')}{channels})"
    if divisor != 1:
        words = f"({words})" if 1 < len(used) <= 9 and len(terms) == 1 else words
        words += f" ÷ {brief(divisor, 6)}"
    return words + _plus(offset)


def sentence(probe: Probe, cell: CellTrace) -> str:
    """Spell out the arithmetic. The value at its end is the engine's."""
    step, recipe, terms = probe.layer.step, probe.recipe, cell.terms
    value = brief(cell.values[cell.channel], 6)
    weighted = ", with alpha taken into account" * probe.layer.before.alpha
    if isinstance(step, Pool):
        return _pooled(step, probe, cell) + weighted
    if isinstance(step, Dense):
        return f"{_summed(terms, 1, 0 if step.bias is None else float(step.bias[cell.channel]))} = {value}"
    if recipe is None:
        inputs = [number for term in terms for number in term.inputs.ravel()[:5].tolist()]
        if isinstance(step, Scale):
            return f"{brief(inputs[0], 6)} × {step.spelled_factor}{_plus(step.offset)} = {value}"
        if isinstance(step, Softmax):
            score = probe.input(Box.cell(cell.x, cell.y))[0, 0, cell.channel]
            return f"exp({brief(score, 6)}) ÷ the sum of exp of all scores = {value}"
        return f"{step.title}({_listed(inputs[:4], ', ')}) = {value}"
    if recipe.chosen is not None and terms[0].channel % probe.layer.before.map_channels not in recipe.chosen:
        return f"this channel passes through: {value}"
    sums = [
        _summed([term for term in terms if term.kernel == kernel], recipe.divisors[kernel], recipe.offsets[kernel])
        for kernel in sorted({term.kernel for term in terms})
    ]
    words = sums[0]
    if recipe.combine:
        words = f"{recipe.combine}({', '.join(sums) if len(sums) <= 3 else counted(len(sums), 'map')})"
        words += _plus(recipe.final_offset)
    remarks = weighted + ", in linear light" * recipe.linear + ", with NaN left out" * recipe.ignore_nan
    return f"{words}{remarks} {'gives' if remarks else '='} {value}"
