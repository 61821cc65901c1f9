"""Finding a pattern in an image."""

import itertools
from typing import NamedTuple

import numpy as np

from imgconv.compute.matching import peaks
from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import check_side
from imgconv.image import Frame, Image
from imgconv.steps.channels import Flatten, Gray, ToRgb
from imgconv.steps.match import Match
from imgconv.steps.store import Unrounded


class Hit(NamedTuple):
    """Where the template's top left corner lies, and how well it fits there."""

    x: int
    y: int
    score: float


def _comparable(image: Image, what: str) -> Frame:
    if len(image.frames) > 1:
        raise ImgconvError(f"the {what} has {len(image.frames)} frames, and match takes one. Pass a single frame.")
    frame = image.frames[0]
    return frame.then(ToRgb()) if frame.layout.model == "cmyk" else frame


def score_map(image: Image, template: Image, method: str = "pearson") -> Frame:
    """Score every position. Where one image is gray, both are taken so.

    The template's pixels count by their alpha. The image is laid on white.
    """
    scene, pattern = _comparable(image, "image"), _comparable(template, "template")
    if {frame.layout.channels - frame.layout.alpha for frame in (scene, pattern)} == {1, 3}:
        scene, pattern = scene.then(Gray()), pattern.then(Gray())
    opaque_scene = scene.then(Flatten(1)) if scene.layout.alpha else scene
    Match.check_fit(Flatten(1).layout(pattern.layout), opaque_scene.layout)
    check_side(max(pattern.layout.shape[:2]))
    colours = pattern.pixels()
    alpha = np.ones(colours.shape[:2])
    if pattern.layout.opaque:
        alpha = np.nan_to_num(colours[:, :, -1] / pattern.layout.opaque).clip(0, 1).astype(float)
        # A part cut from an image with alpha must look as it does there.
        colours = pattern.then(Flatten(1)).pixels() if scene.layout.alpha else colours[:, :, :-1]
    return opaque_scene.then(Match(colours, alpha, method), Unrounded())


def best(scores: Frame, template: Image, top: int | None = None, threshold: float | None = None) -> list[Hit]:
    """List hits, best first, none overlapping a better one."""
    found = peaks(scores.pixels(spill=True)[:, :, 0], template.layout.height, template.layout.width)
    least = -np.inf if threshold is None else threshold
    passing = itertools.takewhile(lambda hit: hit.score >= least, itertools.starmap(Hit, found))
    return list(itertools.islice(passing, top or (1 if threshold is None else None)))
