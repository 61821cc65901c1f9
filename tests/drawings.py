"""Digits as people make them: photographed on paper, or drawn with a mouse."""

import numpy as np
from PIL import Image, ImageDraw

# The paths of a pen in a unit square.
_ROUND = np.linspace(0, 2 * np.pi, 30)
_LOOP = np.stack([np.sin(_ROUND), -np.cos(_ROUND)], axis=1)
PATHS = {
    0: [0.5 + _LOOP * (0.32, 0.5)],
    1: [[(0.52, 0), (0.48, 1)]],
    2: [[(0.2, 0.22), (0.32, 0.04), (0.56, 0), (0.76, 0.14), (0.74, 0.4), (0.15, 0.98), (0.88, 0.96)]],
    3: [[(0.2, 0.08), (0.55, 0), (0.76, 0.2), (0.42, 0.46), (0.8, 0.64), (0.72, 0.92), (0.45, 1), (0.16, 0.9)]],
    4: [[(0.3, 0), (0.14, 0.58), (0.88, 0.56)], [(0.7, 0.05), (0.66, 1)]],
    5: [[(0.3, 0.02), (0.24, 0.44), (0.6, 0.4), (0.8, 0.64), (0.66, 0.94), (0.2, 0.94)], [(0.36, 0.02), (0.85, 0)]],
    6: [[(0.68, 0), (0.36, 0.26), (0.22, 0.7), (0.42, 1), (0.72, 0.9), (0.76, 0.6), (0.52, 0.52), (0.24, 0.72)]],
    7: [[(0.12, 0.04), (0.86, 0), (0.42, 1)]],
    8: [(0.5, 0.22) + _LOOP * (0.24, 0.22), (0.5, 0.72) + _LOOP * (0.29, 0.28)],
    9: [(0.48, 0.25) + _LOOP * (0.26, 0.25), [(0.74, 0.22), (0.64, 1)]],
}


def drawn(digit, size=(280, 280), place=(50, 40), side=190, pen=8, ink="black", paper="white", mode="RGB"):
    picture = Image.new(mode, size, paper)
    for path in PATHS[digit]:
        points = (np.array(path) * side + place).round().ravel().tolist()
        ImageDraw.Draw(picture).line(points, ink, pen, joint="curve")
    return picture


def paper(rng, height, width):
    """Return the levels of paper under light that falls from one side, and fades to the corners."""
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    slopes = rng.uniform(-30, 30, 2)
    return rng.uniform(170, 205) + slopes[0] * y + slopes[1] * x - rng.uniform(0, 20) * (x * x + y * y)


def photographed(rng, digit):
    """Invert one of MNIST's digits, enlarge it, and lay it anywhere on noisy, shaded paper."""
    side = int(rng.integers(60, 200))
    height, width = side + rng.integers(10, 200, 2)
    cover = np.zeros((height, width))
    top, left = rng.integers(height - side), rng.integers(width - side)
    cover[top : top + side, left : left + side] = Image.fromarray(digit).resize((side, side), Image.BICUBIC)
    levels = paper(rng, height, width) * (1 - cover / 255 * rng.uniform(0.55, 0.9))
    return (levels + rng.normal(0, rng.uniform(2, 10), levels.shape)).clip(0, 255).astype(np.uint8)
