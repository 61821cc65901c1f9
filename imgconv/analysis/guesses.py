"""The highest of a classifier's scores."""

from typing import NamedTuple

import numpy as np

from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Layout
from imgconv.image import Frame

USUAL = 10  # how many are listed for one image


class Guess(NamedTuple):
    """One score, with its place among all the scores, counted from 0. Without labels, `label` is None."""

    number: int
    score: float
    label: str | None = None


def check_scores(layout: Layout) -> None:
    if layout.kind == "picture":
        raise ImgconvError(
            f"<--top> ranks scores, and the result is {layout.dimensions} values. "
            "End the steps in model, dense or softmax."
        )


def best(frame: Frame, count: int) -> list[Guess]:
    check_scores(frame.layout)
    scores, classes = frame.pixels().ravel(), frame.layout.classes
    order = np.argsort(-scores.astype(float), kind="stable")[:count].tolist()  # NaN goes last
    # Through text, a float32 keeps its few digits.
    return [Guess(number, float(str(scores[number])), classes[number] if classes else None) for number in order]
