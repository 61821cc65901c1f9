"""The step behind `match`."""

import numpy as np

from imgconv.compute.matching import scoring
from imgconv.compute.stage import Stage
from imgconv.compute.values import Values
from imgconv.errors import ImgconvError
from imgconv.layout import FLOAT32, Array, DType, Layout
from imgconv.steps.step import Step
from imgconv.window import Axis, Window


class Match(Step):
    """Score how well a `(height, width, channels)` template fits at each position."""

    def __init__(self, template: Array, method: str) -> None:
        if not np.isfinite(template).all():
            raise ImgconvError("the template holds NaN or infinity. Cut it from a part that has only numbers.")
        if method == "pearson" and (template == template[0, 0]).all():
            raise ImgconvError("the template is flat, so it correlates with nothing. Use --method cosine or dot.")
        self.template, self.method = template, method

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

    def stage(self, before: Layout, values: Values, floats: DType) -> Stage:
        return scoring(self.template, self.method, self.window(before), values)
