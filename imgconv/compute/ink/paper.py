"""Telling ink from the paper under it, whatever their colours and however the light falls."""

from typing import NamedTuple

import numpy as np

from imgconv.compute.methods.sliding import slide_down
from imgconv.core.layout import Array
from imgconv.core.window import Axis

_SAMPLES = 48  # along a side, for the fit of the lighting


class Ink(NamedTuple):
    """How much each pixel differs from the paper, and the level below which that is only grain."""

    amounts: Array
    grain: float = 0


def slid(operation: np.ufunc, plane: Array, size: int, **padding: object) -> Array:
    """Reduce every square window of a plane. With `padding`, as `np.pad` takes it, the size stays."""
    if padding:
        plane = np.pad(plane, ((size - 1) // 2, size // 2), **padding)  # type: ignore[call-overload]
    for _ in range(2):
        plane = slide_down(operation, plane, Axis(len(plane), size)).T
    return plane


def _powers(rows: Array, columns: Array) -> Array:
    y, x = np.broadcast_arrays(rows[:, None], columns)
    return np.stack([np.ones_like(y), y, x, y * y, x * y, x * x], axis=-1)


def _lighting(colours: Array) -> Array:
    """Fit a gently curved surface to the paper. Each round counts only the pixels nearest to the last fit."""
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in colours.shape[:2])
    rows, columns = (slice(None, None, -(-len(axis) // _SAMPLES)) for axis in (y, x))
    terms, values = _powers(y[rows], x[columns]).reshape(-1, 6), colours[rows, columns].reshape(-1, colours.shape[2])
    # The rim is most likely paper, even where a bold mark covers more than half, so it counts as much as all the rest.
    inner = np.pad(np.ones(np.maximum(np.subtract(colours[rows, columns].shape[:2], 2), 0), bool), 1)
    rim = ~inner[: len(y[rows]), : len(x[columns])].ravel()
    counts = np.where(rim, max(int((~rim).sum() // rim.sum()), 1), 1)
    terms, values = terms.repeat(counts, axis=0), values.repeat(counts, axis=0)
    errors = np.abs(values - np.median(values, axis=0)).sum(axis=1)
    for share in (0.5, 0.6, 0.7):
        near = errors <= min(np.quantile(errors, share), 3 * np.median(errors))
        weights = np.linalg.lstsq(terms[near], values[near], rcond=1e-3)[0]
        errors = np.abs(values - terms @ weights).sum(axis=1)
    return _powers(y, x) @ weights


def _narrower_than(size: int, plane: Array) -> Array:
    """Keep what stands out from its surroundings, and is narrower than this."""
    floors = np.pad(slid(np.minimum, plane, size), size - 1, constant_values=-np.inf)
    return plane - slid(np.maximum, floors, size)


def _strength(amounts: Array) -> float:
    return float((np.square(amounts) * amounts.clip(0)).sum())


def _strokes(plane: Array) -> Array:
    """Return the strokes in what is left of the lighting, be they light or dark.

    They are looked for through ever wider windows, until a wider one finds little more. That is before a shadow fits.
    """
    sides = (plane, -plane)
    whole = max(sides, key=_strength)
    best, strength = whole, 0.0
    for size in (size for parts in (16, 8, 4, 2) if (size := min(plane.shape) // parts) >= 5):
        # The holes of a white 8 are dark strokes too, but they do not differ from the paper.
        found = [(_narrower_than(size, side), side) for side in sides]
        wider, best = max(((_strength(np.minimum(*each)), each[0]) for each in found), key=lambda each: each[0])
        if wider < 1.7 * strength and strength > 0.005 * _strength(whole):
            return best
        strength = wider
    return best if strength > 0.5 * _strength(whole) else whole


def _noise(plane: Array) -> float:
    """Estimate the deviation of the paper's grain from the steps between pixels, most of which are paper."""
    steps = np.abs(np.concatenate([(plane[2:] - plane[:-2]).ravel(), (plane[:, 2:] - plane[:, :-2]).ravel()]))
    return float(np.quantile(steps[:: len(steps) // 20000 + 1], 0.4)) * 1.35 if steps.size else 0


def _on_paper(colours: Array, faintest: float) -> Ink | None:
    residue = colours - _lighting(colours)
    # Along the ink's own colour, a yellow stroke on white counts as much as a black one.
    flat = residue.reshape(-1, residue.shape[2])
    hue = np.linalg.eigh(flat.T @ flat)[1][:, -1]  # its parts have signs, or red on green would cancel
    plane = residue @ (hue / np.abs(hue).sum())
    noise = _noise(plane)
    if noise > 0.01 and min(plane.shape) >= 48:
        plane = slid(np.add, plane, 3, mode="edge") / 9
        noise = _noise(plane)
    # A mark has an edge. What changes only slowly is the light.
    if min(plane.shape) >= 16:
        size = max(min(plane.shape) // 32, 3)
        if (slid(np.maximum, plane, size) - slid(np.minimum, plane, size)).max() < max(9 * noise, faintest):
            return None
    strokes = _strokes(plane)
    level = np.quantile(strokes[:: len(strokes) // 64 + 1], 0.35)
    amounts = (strokes - level.clip(0, 4 * noise)).clip(0)
    return Ink(amounts, 4 * noise) if amounts.max() > max(8 * noise, faintest) else None


def ink_of(colours: Array, alpha: Array | None, faintest: float) -> Ink | None:
    """Find the ink in `(rows, columns, channels)`; None if there is none above `faintest`. All are shares of 1."""
    if alpha is None or alpha.min() > 0.5 * alpha.max() > 0:
        return _on_paper(colours, faintest)
    if alpha.max() < faintest:
        return None
    # What can be seen is the mark itself, unless it is a piece of paper with a mark of its own on it.
    seen = alpha > 0.5 * alpha.max()
    if seen.sum() > 0.7 * seen.any(axis=0).sum() * seen.any(axis=1).sum():
        paper, cover = np.median(colours[seen], axis=0), (alpha / alpha.max())[:, :, None]
        return _on_paper(colours * cover + paper * (1 - cover), faintest) or Ink(alpha)
    return Ink(alpha)
