"""The steps that end a classifier: `dense` and `softmax`."""

import numpy as np

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage, WholeFrameStage, WindowStage
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT64, Array, DType, Layout
from imgconv.core.window import Window
from imgconv.steps.channels import Flatten
from imgconv.steps.labels import Labels, labelled
from imgconv.steps.rule import Rule, Sums
from imgconv.steps.step import Step, without_white


class Dense(Step):
    """`weights @ values + bias`, with the values in PyTorch's order: channel by channel, row by row."""

    may_give_scores = takes_one_size = True

    def __init__(
        self, weights: Array, bias: Array | None, name: str = "", path: str = "", labels: Labels | None = None
    ) -> None:
        if weights.ndim != 2:
            raise ImgconvError(f"dense needs weights of shape (outputs, inputs), not {weights.shape}.")
        if bias is not None and bias.shape != weights.shape[:1]:
            raise ImgconvError(f"dense has {len(weights)} outputs, but a bias of shape {bias.shape}.")
        self.weights, self.bias, self.name, self.path, self.labels = weights, bias, name, path, labels

    __eq__ = object.__eq__  # comparing the weights would cost more than planning again
    __hash__ = object.__hash__

    @property
    def title(self) -> str:
        return f"dense {self.name}"

    @property
    def weight_count(self) -> int:
        return self.weights.size + (0 if self.bias is None else self.bias.size)

    @property
    def files(self) -> tuple[str, ...]:
        return (self.path, *super().files)

    def window(self, before: Layout) -> Window:
        return Window.whole(before.height, before.width)

    def layout(self, before: Layout) -> Layout:
        outputs, inputs = self.weights.shape
        seen = Flatten(0).layout(before)
        given = seen.height * seen.width * seen.channels
        if given != inputs:
            raise ImgconvError(
                f"the weights take {inputs} values, but their input is {seen.dimensions} = {given}. "
                "Use an image of the size that the network was made for, or put `fit SIZE --crop` or `ink SIZE` first."
            )
        dtype = without_white(before, self.weights.dtype).dtype
        return labelled(Layout(1, 1, outputs, dtype, kind="scores", features=True), self.labels)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        dtype = bounds.float_type(floats) if bounds.bounded else FLOAT64  # float32 could overflow on the way
        weights, flatten = self.weights.astype(dtype, copy=False), Flatten(0).stage(before, bounds, floats).function

        def function(tile: Array) -> Array:
            scores = weights @ flatten(tile).transpose(2, 0, 1).astype(dtype, order="C").ravel()
            if self.bias is not None:
                scores += self.bias
            return scores.reshape(1, 1, -1)

        return WindowStage(function, Bounds(dtype), len(weights), self.window(before))

    def rule(self, before: Layout) -> Rule:
        weights = self.weights.reshape(len(self.weights), -1, before.height, before.width)
        offsets = np.zeros(len(weights)) if self.bias is None else self.bias
        return Rule(sums=Sums(weights, np.ones(len(weights)), offsets), mixes=True)


class Softmax(Step):
    """Turn scores into shares that sum to 1: across the channels, or across all values if there is one channel."""

    may_give_scores = True

    def __init__(self, labels: Labels | None = None) -> None:
        self.labels = labels

    def window(self, before: Layout) -> Window | None:
        if before.channels > 1:
            return None
        # Every output sees every input, which a window padded to reach the far side from anywhere expresses.
        y, x = Window.whole(before.height, before.width)
        return Window(
            *(a._replace(size=2 * a.length - 1, stride=1, before=a.length - 1, after=a.length - 1) for a in (y, x))
        )

    def layout(self, before: Layout) -> Layout:
        if before.alpha:
            raise ImgconvError("softmax takes scores, not a picture with alpha. Put a 4-D bank or dense before it.")
        ranked = before.height == 1 and min(before.width, before.channels) == 1
        return labelled(without_white(before)._replace(kind="chances" if ranked else "picture"), self.labels)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        dtype, window = bounds.float_type(floats), self.window(before)
        axis = None if window else 2

        def function(tile: Array) -> Array:
            powers = np.exp(np.subtract(tile, tile.max(axis=axis, keepdims=True), dtype=dtype))
            return np.divide(powers, powers.sum(axis=axis, keepdims=True), out=powers)

        if window:
            return WholeFrameStage(function, Bounds(dtype), 1, window)
        return Stage(function, Bounds(dtype), before.channels)

    def rule(self, before: Layout) -> Rule:
        return Rule("exp({own}) ÷ the sum of exp of all scores", mixes=True)
