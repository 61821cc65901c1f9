"""The values in each layer of a chain, and the trace of one cell. They come from the engine; views only draw them."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from imgconv.analysis.explanation import Layer, layers
from imgconv.analysis.working import CellTrace, Term, sentence, terms_of
from imgconv.compute.stage import Pull, gather
from imgconv.core.layout import FLOAT64, Array
from imgconv.core.window import Axis, Box, Window
from imgconv.formats import tone
from imgconv.image import Frame
from imgconv.steps import plan
from imgconv.steps.pointwise import Denoise
from imgconv.steps.rule import Rule
from imgconv.steps.step import Step

_SMALL = 2**18  # values in a layer that is computed whole even for one cell
_ROUNDING, _MOST_NOISE = 2**-48, 1e-9  # the limit keeps one huge value from making noise of all the others


class Probe:
    """Looks into one layer, given the frames before and after it."""

    def __init__(self, layer: Layer, before: Frame, after: Frame) -> None:
        self.layer, self.before, self.after = layer, before, after

    @cached_property
    def input(self) -> Pull:
        return self.before.puller()

    @cached_property
    def output(self) -> Pull:
        return self.after.puller()

    @cached_property
    def rule(self) -> Rule:
        return self.layer.step.rule(self.layer.before)

    def padded(self, box: Box) -> Array:
        """Return any box of the input, with the padding that the step sees. Pooling sees none: that is NaN."""
        y, x = (Axis(axis.length, border=axis.border) for axis in self.layer.window)
        cells = gather(self.input, Window(y, x), box).astype(float)
        if self.layer.step.pools:
            cells[~self.real(np.arange(box.top, box.bottom), np.arange(box.left, box.right))] = np.nan
        return cells

    def real(self, rows: Array, columns: Array) -> Array:
        before = self.layer.before
        return np.outer((rows >= 0) & (rows < before.height), (columns >= 0) & (columns < before.width))

    def trace_cell(self, x: int, y: int, channel: int | None = None) -> CellTrace:
        """Gather the numbers behind a cell; of its largest channel, unless one is given."""
        (step, before, after, *_), rule = self.layer, self.rule
        values = self.output(Box.cell(x, y))[0, 0]
        if channel is None:
            colours = values[: len(values) - after.alpha]
            channel = int(np.nan_to_num(colours.astype(float), nan=-np.inf).argmax())
        own = (x, y, channel % before.channels)
        cell = CellTrace(x, y, channel, values, [], np.array([y]), np.array([x]), np.ones((1, 1), bool), own)
        share = float(rule.shares(Box.cell(x, y)).item()) if rule.shares else 1
        if step.prepares or step.is_network:
            return cell._replace(lead=None, sentence=f"{cell.result}, {rule.wording}")
        if not share:
            return cell._replace(sentence=f"outside the selection, so it stays {cell.result}")
        if rule.chosen is not None and channel % before.map_channels not in rule.chosen:
            return cell._replace(sentence=f"this channel passes through: {cell.result}")
        cell = self._with_window(cell)
        return cell._replace(sentence=sentence(rule, cell, share))

    def _with_window(self, cell: CellTrace) -> CellTrace:
        window, place = self.layer.window, Box.cell(cell.x, cell.y)
        span = window.span(place)
        if not self.rule.sums and span.height * span.width > 1024:
            span = window.source(place)  # a pooling window may reach far past the image
        rows = np.arange(span.top, span.bottom, window.y.dilation)
        columns = np.arange(span.left, span.right, window.x.dilation)
        cells = self.padded(span)[:: window.y.dilation, :: window.x.dilation]
        terms = terms_of(self.rule, self.layer.before, self.layer.after, cells, cell.channel)
        lead = self._lead(terms, rows, columns, cell.values[cell.channel])
        return cell._replace(terms=terms, rows=rows, columns=columns, real=self.real(rows, columns), lead=lead)

    @np.errstate(all="ignore")
    def _lead(self, terms: list[Term], rows: Array, columns: Array, value: float) -> tuple[int, int, int] | None:
        """Find the input that had the most influence; None if the window holds only padding."""
        window = self.layer.window
        merit = np.array([term.products for term in terms])
        if self.rule.picks:
            merit = -np.abs(merit - value)
        elif not value > 0:
            merit = np.abs(merit)
        merit = np.nan_to_num(merit, nan=np.inf if np.isnan(value) else -np.inf)
        if window.y.border == "zero":
            merit[:, ~self.real(rows, columns)] = -np.inf
        term, row, column = np.unravel_index(merit.argmax(), merit.shape)
        if merit[term, row, column] == -np.inf:
            return None
        return int(window.x.pixel(columns)[column]), int(window.y.pixel(rows)[row]), terms[term].channel


def _shown(before: Frame, step: Step) -> Frame:
    """Take a step for people to look at: what is only the rounding error of its sums, such as 5.55e-17, becomes 0."""
    after = before.then(step)
    adds_up = step.slides or step.prepares  # only sums cancel; a sigmoid's 1e-20 is true
    if not adds_up or (before.steps and not before.bounds.bounded):
        return after
    (stage,) = plan.stages_of([before.layout], before.bounds, [step], FLOAT64)
    if not stage.rounds:
        return after
    low, high = (before.bounds.low, before.bounds.high) if before.bounds.bounded else tone.extremes([before])
    return after.then(Denoise(min(_ROUNDING * max(-low, high) * stage.gain, _MOST_NOISE)))


def probes(frame: Frame, steps: tuple[Step, ...], compute: bool = False) -> list[Probe]:
    """Make a probe of each layer. With `compute`, every layer is computed whole, once; small ones always are."""
    found = layers(frame.layout, steps)

    def kept(frame: Frame) -> Frame:
        return frame.computed() if compute or math.prod(frame.layout.shape) <= _SMALL else frame

    frames = [kept(frame.decoded())]
    for step in steps:
        frames.append(kept(_shown(frames[-1], step)))
    return [Probe(*parts) for parts in zip(found, frames, frames[1:])]


def as_shown(result: Frame) -> Frame:
    """Return a result without the rounding errors that would clutter a table."""
    steps = result.steps
    return probes(result._replace(steps=(), layout=result.source, plane=None), steps)[-1].after if steps else result


def trace(chain: Sequence[Probe], x: int, y: int, channel: int | None = None) -> list[tuple[Probe, CellTrace]]:
    """Follow a cell back through the chain, each time to the input that won or gave the most."""
    found = []
    for probe in reversed(chain):
        found.append((probe, cell := probe.trace_cell(x, y, channel)))
        if cell.lead is None:
            break
        x, y, channel = cell.lead
    return found
