"""The step behind `match`."""

import numpy as np

from imgconv.compute.bounds import Bounds
from imgconv.compute.matching import scoring
from imgconv.compute.stage import Stage
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT32, Array, DType, Layout
from imgconv.core.window import Axis, Window
from imgconv.steps.step import Step


class Match(Step):
    """Score how well a `(height, width, channels)` template fits at each position.

    Its pixels count by `alpha`, `(height, width)` from 0 to 1. Those with NaN in them are missing, and do not count.
    """

    def __init__(self, template: Array, alpha: Array, method: str) -> None:
        alpha = np.where(np.isnan(template).any(axis=2), 0, alpha)
        visible = template[alpha > 0]
        if not visible.size:
            raise ImgconvError("every pixel of the template is transparent or missing. Use one that shows something.")
        if not np.isfinite(visible).all():
            raise ImgconvError("the template holds infinity. Cut it from a part that has only numbers.")
        if method == "pearson" and (visible == visible[0]).all():
            what = "the template" if alpha.all() else "what is visible of the template"
            raise ImgconvError(f"{what} is flat, so it correlates with nothing. Use <--method cosine> or dot.")
        self.template, self.alpha, self.method = np.where(alpha[:, :, None] > 0, template, 0), alpha, method

    __eq__ = object.__eq__  # comparing templates would cost more than planning again
    __hash__ = object.__hash__

    @staticmethod
    def check_fit(template: Layout, image: Layout) -> None:
        if template.height > image.height or template.width > image.width:
            raise ImgconvError(f"the {template.size} template does not fit the {image.size} image. Are they swapped?")
        if template.channels != image.channels:
            raise ImgconvError(f"the template has {template.channels} channels, and the image {image.channels}.")

    def window(self, before: Layout) -> Window:
        return Window(Axis(before.height, self.template.shape[0]), Axis(before.width, self.template.shape[1]))

    def layout(self, before: Layout) -> Layout:
        y, x = self.window(before)
        return Layout(y.outputs, x.outputs, 1, np.promote_types(before.dtype, FLOAT32))

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        return scoring(self.template, self.alpha, self.method, self.window(before), bounds)
