"""Kernels made from a formula, such as `gaussian:2`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from imgconv.compute.threads import serial_blas
from imgconv.core.errors import ImgconvError, located, quoted
from imgconv.core.kernel import Kernel, check_side
from imgconv.core.layout import Array
from imgconv.core.parsers import parse_finite, size, whole
from imgconv.core.words import canonical


def _positive(value: str) -> float:
    number = parse_finite(value)
    if number < 1e-3:
        raise ImgconvError(f"{quoted(value)} is too small. Give a number above 0, such as 2.")
    return number


def _side(value: str) -> int:
    side = whole(1, 2**62)(value)
    check_side(side)
    return side


def _sides(value: str) -> tuple[int, int]:
    width, height = size(1)(value)
    check_side(max(width, height))
    return height, width


def _offsets(sigma: float, sigmas: int = 3) -> Array:
    """Return the positions within so many sigmas of the middle."""
    check_side(2 * sigmas * sigma)
    radius = math.ceil(sigmas * sigma)
    check_side(2 * radius + 1)
    return np.arange(-radius, radius + 1.0)


def _bell(sigma: float, offsets: Array) -> Array:
    line = np.exp(-0.5 * (offsets / sigma) ** 2)
    return np.outer(line, line) / line.sum() ** 2


def _box(side: tuple[int, int]) -> Kernel:
    return Kernel(np.ones(side), divisor=side[0] * side[1])


def _gaussian(sigma: float) -> Kernel:
    return Kernel(_bell(sigma, _offsets(sigma)))


def _less_blur(sigma: float, picture: float, blur: float) -> Kernel:
    """Take so much of a Gaussian blur from so much of the picture."""
    weights = -blur * _bell(sigma, _offsets(sigma))
    weights[len(weights) // 2, len(weights) // 2] += picture
    return Kernel(weights)


def _unsharp(sigma: float, amount: float = 1) -> Kernel:
    return _less_blur(sigma, 1 + amount, amount)


def _highpass(sigma: float) -> Kernel:
    return _less_blur(sigma, 1, 1)


def _disk(side: int) -> Kernel:
    offsets = np.arange(side) - (side - 1) / 2
    inside = np.hypot(offsets, offsets[:, None]) <= side / 2 - 0.1
    return Kernel(inside, divisor=int(inside.sum()))


@serial_blas
def _motion(length: int, angle: float = 0) -> Kernel:
    """Share each of `length` points on a line among its four nearest cells."""
    steps = np.arange(length) - (length - 1) // 2
    y, x = (np.round(steps * slope, 9) for slope in (-math.sin(math.radians(angle)), math.cos(math.radians(angle))))
    radii = [math.ceil(np.abs(each).max()) for each in (y, x)]
    check_side(2 * max(radii) + 1)
    down, across = (
        np.maximum(1 - np.abs(np.arange(-radius, radius + 1)[:, None] - each), 0) for radius, each in zip(radii, (y, x))
    )
    return Kernel(down @ across.T, divisor=length)


def _log(sigma: float) -> Kernel:
    offsets = _offsets(sigma, 4)  # its tails fall more slowly than a Gaussian's
    bell = _bell(sigma, offsets)
    weights = bell * (offsets**2 + offsets[:, None] ** 2) / sigma**4
    return Kernel(weights - bell * weights.sum())  # in place of 2 / sigma**2, so that the cut-off kernel sums to 0


def _dog(sigma: float, wider: float | None = None) -> Kernel:
    wider = wider or 1.6 * sigma
    offsets = _offsets(max(sigma, wider))
    return Kernel(_bell(sigma, offsets) - _bell(wider, offsets))


def _gabor(sigma: float, angle: float = 0, wavelength: float | None = None, phase: float = 0) -> Kernel:
    offsets = _offsets(sigma)
    along = offsets * math.cos(math.radians(angle)) - offsets[:, None] * math.sin(math.radians(angle))
    return Kernel(_bell(sigma, offsets) * np.cos(2 * math.pi * along / (wavelength or 2 * sigma) + math.radians(phase)))


def _random(side: tuple[int, int], seed: int = 0) -> Kernel:
    from random import Random  # unlike NumPy's generators, its stream is promised never to change

    draw = Random(seed).random
    return Kernel(np.round(np.fromiter(iter(draw, None), float, side[0] * side[1]) * 2 - 1, 2).reshape(side))


class Family(NamedTuple):
    make: Callable[..., Kernel]
    parameters: dict[str, Callable[[str], Any]]
    example: str
    summary: str


FAMILIES = {
    "box": Family(_box, {"side": _sides}, "box:5", "Mean of a square, or of WIDTHxHEIGHT."),
    "gaussian": Family(_gaussian, {"sigma": _positive}, "gaussian:2", "Gaussian blur of this sigma."),
    "unsharp": Family(
        _unsharp, {"sigma": _positive, "amount": parse_finite}, "unsharp:2:amount=1.5", "Add what a blur takes away."
    ),
    "highpass": Family(_highpass, {"sigma": _positive}, "highpass:4", "The picture less its Gaussian blur."),
    "disk": Family(_disk, {"side": _side}, "disk:7", "Mean of a disk, like a lens out of focus."),
    "motion": Family(
        _motion, {"length": _side, "angle": parse_finite}, "motion:15:angle=30", "Blur along a line, anticlockwise."
    ),
    "log": Family(_log, {"sigma": _positive}, "log:2", "Laplacian of a Gaussian: blobs and edges."),
    "dog": Family(_dog, {"sigma": _positive, "wider": _positive}, "dog:1:2", "Difference of two Gaussians."),
    "gabor": Family(
        _gabor,
        {"sigma": _positive, "angle": parse_finite, "wavelength": _positive, "phase": parse_finite},
        "gabor:4:angle=45",
        "Stripes under a Gaussian; also wavelength and phase.",
    ),
    "random": Family(_random, {"side": _sides, "seed": whole(0, 2**53)}, "random:3:seed=1", "Weights from -1 to 1."),
}


def make(spec: str) -> Kernel:
    """Make the kernel that `name:value:key=value` describes.

    >>> make("box:3x1")
    Kernel([[1.0, 1.0, 1.0]], divisor=3.0, offset=0.0)
    """
    name, *arguments = (part.strip() for part in spec.lower().split(":"))
    family, given = FAMILIES[canonical(name)], {}
    names = list(family.parameters)
    with located(spec):
        for index, argument in enumerate(arguments):
            key, _, value = argument.rpartition("=")
            key = key.strip() or (names[index] if index < len(names) else "")
            if key not in names or key in given:
                raise ImgconvError(
                    f"{quoted(argument)} does not fit. {name} takes {', '.join(names)}: {family.example}."
                )
            given[key] = family.parameters[key](value)
        if names[0] not in given:
            raise ImgconvError(f"the {names[0]} is missing. Write it like {family.example}.")
        return family.make(**given).replace(name=":".join((name, *arguments)))
