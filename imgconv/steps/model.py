"""The step `model`."""

import os
from functools import lru_cache
from typing import TYPE_CHECKING

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Pull, Stage, composed
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import Array, DType, Layout, Map
from imgconv.core.sight import Sight
from imgconv.core.window import Box, Scaling
from imgconv.core.words import counted
from imgconv.models.axes import gives_chances
from imgconv.models.graph import Shape
from imgconv.models.network import Network
from imgconv.steps import plan
from imgconv.steps.channels import Flatten, ToRgb
from imgconv.steps.labels import Labels, labelled
from imgconv.steps.row import Row
from imgconv.steps.rule import Rule
from imgconv.steps.step import Step

if TYPE_CHECKING:
    from imgconv.models.flow import Flow


class Model(Step):
    """Run a network, as far as its output or the layer `until`."""

    may_give_scores = takes_one_size = is_network = True

    def __init__(self, network: Network, until: str | None = None, labels: Labels | None = None) -> None:
        self.network, self.until, self.labels = network, until, labels
        self.tensor = network.tensor_of(until)

    @property
    def title(self) -> str:
        name = f"model {os.path.basename(self.network.path)}"
        return name if self.until is None else f"{name} --until {self.until}"

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.network.files, *super().files)

    @property
    def input_channels(self) -> int:
        return self.network.entrance.size("c") or 3

    @property
    def input_size(self) -> tuple[int | None, int | None]:
        return self.network.entrance.size("w"), self.network.entrance.size("h")

    def first_steps(self, before: Layout) -> tuple[Step, ...]:
        """Return the steps that give a picture the network's channels without losing colour."""
        wanted = self.network.entrance.size("c")
        if wanted == before.channels:
            return ()
        return (Flatten(0), ToRgb()) if wanted == 3 and not (before.maps or before.extras) else (Flatten(0),)

    def _picture(self, before: Layout) -> Shape:
        """Return the `(height, width, channels)` that the network gets, or refuse the input."""
        entrance, given = self.network.entrance, plan.layouts(before, self.first_steps(before))[-1]
        if entrance.size("c") not in (None, given.channels):
            hint = "Put `gray` first." if entrance.size("c") == 1 else "Give it such an image."
            raise ImgconvError(
                f"the network takes {counted(self.input_channels, 'channel')}, but its input is {before.describe()}. "
                f"{hint}"
            )
        width, height = (wanted or own for wanted, own in zip(self.input_size, (before.width, before.height)))
        if (width, height) != (before.width, before.height):
            size = width if width == height else f"{width}x{height}"
            raise ImgconvError(
                f"the network takes {width}x{height} pixels, but its input is {before.size}. "
                f"Put `fit {size} --crop` first."
            )
        if entrance.dtype.kind != "f" and (before.features or before.white not in (None, 255)):
            raise ImgconvError(
                "the network takes 8-bit pixels, from 0 to 255. Give it those, with no scale or standardize."
            )
        return given.shape

    def _flow(self, picture: Shape) -> Flow | None:
        """Follow the picture to the result, unless that is a list, which has no rows and columns to find."""
        if len(self.network.shapes(picture, [self.tensor])[self.tensor]) == 2 and self.until is None:
            return None
        return self.network.flows(picture, self.tensor, Sight.of_picture(*picture[:2]))[self.tensor]

    def _layer(self, picture: Shape, tensor: str, axes: str | None) -> Layout:
        height, width, channels = self.network.size_of(picture, tensor, axes)
        layout = Layout(height, width, channels, self.network.dtype, placed=False, same_units=False, features=True)
        if (height, width) != (1, 1):
            return layout._replace(maps=_numbered_maps(channels))
        return layout._replace(kind="chances" if gives_chances(self.network.graph, tensor) else "scores")

    def layout(self, before: Layout) -> Layout:
        flow = self._flow(picture := self._picture(before))
        after = self._layer(picture, self.tensor, flow and flow.axes)
        if after.kind == "picture" and self.until is None and not self.labels and after.channels in (1, 3):
            after = after._replace(model="rgb" if after.channels == 3 else "gray", maps=(), features=False)
        (across, down), sight = before.mapping, flow and flow.cell_sight
        if sight:
            mapping = (across.then(sight.x.mapping), down.then(sight.y.mapping))
        else:  # it is taken to cover the picture, as a mask or an enlargement does
            x, y = (Scaling(old, new, new) for old, new in zip(before.shape[1::-1], after.shape[1::-1]))
            mapping = (across.scaled(x), down.scaled(y))
        after = after._replace(mapping=mapping, placed=before.placed and bool(sight))
        return labelled(after, self.labels)

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        flow = self._flow(self._picture(before))
        return _Running(self, {self.tensor: flow and flow.axes}, before, bounds, floats)

    def rule(self, before: Layout) -> Rule:
        return Rule(f"from the network in {os.path.basename(self.network.path)}", mixes=True)

    def inner_rows(self, before: Layout, sight: Sight | None) -> list[Row]:
        from imgconv.models import listing

        picture, graph, names = self._picture(before), self.network.graph, self.network.names.short
        flows = self.network.flows(picture, self.tensor, sight and sight.mixed())
        rows = []
        for tensor in self.network.layers_up_to(self.tensor):
            node, flow = graph.makers[tensor], flows[tensor]
            rows.append(
                Row(
                    names[tensor],
                    listing.title(node, flow.window),
                    self._layer(picture, tensor, flow.axes),
                    formulas=flow.window.formulas if flow.window else [],
                    weights=listing.weight_count(graph, node),
                    field=flow.sight.field if flow.sight else None,
                    sight=flow.cell_sight,
                    sources=tuple(names.get(each, "") for each in dict.fromkeys(graph.sources(node))),
                )
            )
        return [*rows[:-1], rows[-1]._replace(after=self.layout(before))]

    def inner_values(self, before: Layout, bounds: Bounds, pixels: Array) -> list[Array]:
        flows = self.network.flows(self._picture(before), self.tensor)
        layers = {tensor: flows[tensor].axes for tensor in self.network.layers_up_to(self.tensor)}
        return _Running(self, layers, before, bounds, self.network.dtype).all_layers(pixels)


@lru_cache(maxsize=32)
def _numbered_maps(count: int) -> tuple[Map, ...]:
    return tuple(Map(str(index), True) for index in range(count)) if count > 1 else ()


class _Running(Stage):
    at_once = reads_whole = True

    def __init__(
        self, step: Model, layers: dict[str, str | None], before: Layout, source: Bounds, floats: DType
    ) -> None:
        first = step.first_steps(before)
        self.prepare = composed(plan.stages_of(plan.layouts(before, first), source, first, floats)) if first else None
        self.network, self.layers, self.input, self.after = step.network, layers, before.box, step.layout(before)
        self.bounds, self.channels = Bounds(step.network.dtype), self.after.channels

    @property
    def size(self) -> tuple[int, int]:
        return self.after.height, self.after.width

    def all_layers(self, pixels: Array) -> list[Array]:
        return self.network.run(self.prepare.function(pixels) if self.prepare else pixels, self.layers)

    def compute(self, pull: Pull, box: Box) -> Array:
        return self.all_layers(pull(self.input))[-1][box.slices]
