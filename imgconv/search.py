"""Finding a pattern in an image."""

import itertools
from typing import NamedTuple

import numpy as np

from imgconv.compute.matching import peaks
from imgconv.errors import ImgconvError
from imgconv.image import Frame, Image
from imgconv.kernel import check_side
from imgconv.steps.channels import Flatten, Gray, ToRgb
from imgconv.steps.match import Match


class Hit(NamedTuple):
    """Where the template's top left corner lies, and how well it fits there."""

    x: int
    y: int
    score: float


def _comparable(image: Image, what: str) -> Frame:
    if len(image.frames) > 1:
        raise ImgconvError(f"the {what} has {len(image.frames)} frames, and match takes one. Pass a single frame.")
    frame = image.frames[0]
    if frame.layout.model == "cmyk":
        frame = frame.then(ToRgb())
    return frame.then(Flatten(1)) if frame.layout.alpha else frame


def score_map(image: Image, template: Image, method: str = "pearson") -> Frame:
    """Score every position. Transparent pixels count as white; where one image is gray, both are taken so."""
    scene, pattern = _comparable(image, "image"), _comparable(template, "template")
    if {scene.layout.channels, pattern.layout.channels} == {1, 3}:
        scene, pattern = scene.then(Gray()), pattern.then(Gray())
    Match.check_fit(pattern.layout, scene.layout)
    check_side(max(pattern.layout.shape[:2]))
    return scene.then(Match(pattern.pixels(), method))


def best(scores: Frame, template: Image, top: int | None = None, threshold: float | None = None) -> list[Hit]:
    """List hits, best first, none overlapping a better one."""
    found = peaks(scores.pixels(spill=True)[:, :, 0], template.layout.height, template.layout.width)
    least = -np.inf if threshold is None else threshold
    passing = itertools.takewhile(lambda hit: hit.score >= least, itertools.starmap(Hit, found))
    return list(itertools.islice(passing, top or (1 if threshold is None else None)))
