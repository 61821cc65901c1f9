"""The step behind `apply`."""

import copy
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from imgconv.compute.bounds import Bounds
from imgconv.compute.stage import Stage
from imgconv.core.choices import AlphaMode, BankLayout, Border, Combine, Global, NanMode, PaddingName
from imgconv.core.errors import ImgconvError
from imgconv.core.kernel import KERNEL_FIRST, Bank, Kernel
from imgconv.core.layout import DType, Layout, Map
from imgconv.core.limits import MAX_KERNEL_SIDE, check_maps
from imgconv.core.parsers import Share
from imgconv.core.window import Axis, Window
from imgconv.core.words import counted
from imgconv.steps.picking import picked_channels, plane_is_picked
from imgconv.steps.rule import Rule, Sums
from imgconv.steps.step import DIMMEST, Plane, Step, check_has_light, resized, without_white

if TYPE_CHECKING:
    from imgconv.compute.sums import Recipe


class ApplySettings(NamedTuple):
    """The options of `options.APPLY`. Sizes and positions are `(x, y)`. None leaves the choice to the kernel."""

    divisor: float | None = None
    offset: float | Share | None = None
    normalize: bool = False
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    padding: PaddingName | tuple[int, int] = "same"
    border: Border | None = None
    anchor: tuple[int, int] | None = None
    flip: bool = False
    channels: tuple[str, ...] | None = None
    alpha: AlphaMode = "auto"
    linear: bool | None = None
    nan: NanMode = "spread"
    combine: Combine | None = None
    groups: int = 1
    # The grammar sees to these three: they say how to read the kernel, and which steps follow this one.
    layout: BankLayout = "oihw"
    relu: bool = False
    pool: Global | tuple[int, int] | None = None


class Convolve(Step):
    """Slide a bank of kernels over the image."""

    slides = True
    passes_through = False  # whether this frame is a channel of a stack that the user did not pick

    def __init__(self, bank: Bank, given: ApplySettings) -> None:
        if bank.refusal:
            raise ImgconvError(bank.refusal, *bank.files[:1])
        brought = _brought(bank, given)
        self.linear_on_pictures = brought.pop("linear", False)
        self.settings = settings = given._replace(**brought)
        if settings.normalize and settings.divisor is not None:
            raise ImgconvError("<--normalize> sets the divisor itself. Leave out <--divisor> or <--normalize>.")
        if bank.sums_channels and settings.channels:
            raise ImgconvError("a 4-D bank sums over all channels. Leave out <--channels>.")
        if settings.groups > 1 and not bank.sums_channels:
            raise ImgconvError("<--groups> is for a 4-D bank. Other kernels filter each channel on its own already.")
        if len(bank.kernels) % settings.groups:
            filters = counted(len(bank.kernels), "filter")
            raise ImgconvError(f"{filters} do not split into {settings.groups} equal groups. Change <--groups>.")
        self.combine = settings.combine or bank.combine
        self.final_offset = (settings.offset or 0.0) if self.combine else 0.0
        self.bank = bank._replace(kernels=tuple(_adjusted(each, settings, bool(self.combine)) for each in bank.kernels))
        like_gimp = settings.padding in ("same", "valid") and not bank.sums_channels
        self.border = settings.border or ("extend" if like_gimp else "zero")

        # Kernels of several sizes share one window, in which their anchors coincide.
        sizes = [kernel.weights.shape[:-3:-1] for kernel in self.bank.kernels]
        self.anchors = tuple(settings.anchor or ((width - 1) // 2, (height - 1) // 2) for width, height in sizes)
        for (width, height), (x, y) in zip(sizes, self.anchors):
            if x >= width or y >= height:
                raise ImgconvError(f"<--anchor> {x},{y} is outside the {width}x{height} kernel. Count from 0,0.")
        self.anchor = tuple(max(each[axis] for each in self.anchors) for axis in (0, 1))
        self.size = tuple(
            self.anchor[axis] + max(size[axis] - each[axis] for size, each in zip(sizes, self.anchors))
            for axis in (0, 1)
        )

    @property
    def title(self) -> str:
        return f"apply {self.bank.part or self.bank.name or self.bank.kernels[0].size}"

    @property
    def weight_count(self) -> int:
        kernels = self.bank.kernels
        biases = len(kernels) if self.bank.trained and any(kernel.offset for kernel in kernels) else 0
        return sum(kernel.weights.size for kernel in kernels) + biases

    @property
    def files(self) -> tuple[str, ...]:
        return self.bank.files

    def window(self, before: Layout) -> Window:
        axes = []
        for index, length in enumerate((before.width, before.height)):
            axis = Axis(
                length, self.size[index], self.settings.stride[index], self.settings.dilation[index], border=self.border
            )
            padding = self.settings.padding if isinstance(self.settings.padding, str) else self.settings.padding[index]
            axes.append(axis.padded(padding, self.anchor[index]))
        x, y = axes
        if x.extent * y.extent > MAX_KERNEL_SIDE**2:
            raise ImgconvError(
                f"the dilated kernel covers {x.extent}x{y.extent}, past the limit of {MAX_KERNEL_SIDE} on a side. "
                "Use a smaller <--dilation>."
            )
        if min(x.outputs, y.outputs) < 1:
            raise ImgconvError(
                f"a {x.extent}x{y.extent} kernel does not fit the {before.size} image with so little padding. "
                "Use <--padding same>, or a smaller kernel."
            )
        return Window(y, x)

    def layout(self, before: Layout) -> Layout:
        after = resized(before, self.window(before))
        kernels = self.bank.kernels
        picked_channels(self.settings.channels, before)
        if self.settings.linear:
            check_has_light(before)
        self._check_not_swapped(before)
        if self.bank.sums_channels:
            self._check_inputs(before)
            after = without_white(after, kernels[0].weights.dtype)
            after = after._replace(channels=1, model="gray", opaque=None, maps=())
        features = [self.bank.trained or bool(self.combine) or _finds_features(kernel) for kernel in kernels]
        if self.combine or len(kernels) == 1:
            return after._replace(features=after.features or features[0])
        check_maps(after.map_count * len(kernels))
        own = [
            Map(kernel.name or str(n), features[n], None if self.bank.trained else kernel)
            for n, kernel in enumerate(kernels)
        ]
        if after.maps:
            own = [Map(f"{old.label} > {new.label}", old.features or new.features) for new in own for old in after.maps]
        return after._replace(channels=after.channels * len(kernels), maps=tuple(own))

    def _check_inputs(self, before: Layout) -> None:
        wanted, colours = self.input_channels, before.channels - before.alpha * before.map_count
        if wanted and wanted != colours and not (before.alpha and wanted == before.channels):
            from imgconv.steps.misfits import way_to_fit_bank

            shape = (len(self.kernels), *self.kernels[0].weights.shape)
            raise ImgconvError(
                f"the bank takes {counted(wanted, 'channel')}, but its input is {before.size} with {colours}. "
                f"{way_to_fit_bank(shape, self.settings.layout, before, colours)}"
            )

    def _check_not_swapped(self, before: Layout) -> None:
        """Refuse a picture as the kernel of an image that fits inside it: those are a photo and its kernel."""
        height, width = self.kernels[0].weights.shape[-2:]
        fits_inside = before.height <= height and before.width <= width and before.shape[:2] != (height, width)
        if self.bank.from_picture and fits_inside and self.settings.padding != "full":
            raise ImgconvError(
                f"the kernel is a picture of {width}x{height}, and the image is only {before.size}. Are they swapped?",
                shell_advice=KERNEL_FIRST,
            )

    def on_plane(self, plane: Plane) -> Step:
        if self.settings.channels is None:
            return self
        step = copy.copy(self)
        step.passes_through = not plane_is_picked(self.settings.channels, plane)
        step.settings = self.settings._replace(channels=None)
        return step

    def _is_linear(self, before: Layout) -> bool:
        has_curve = bool(before.white) and before.model != "cmyk"  # measurements and ink have no sRGB curve to undo
        return bool(self.settings.linear or (self.linear_on_pictures and has_curve))

    def recipe(self, before: Layout) -> Recipe:
        """Work out the plain numbers of this step for an input."""
        from imgconv.compute.sums import Recipe

        kernels, summed = self.bank.kernels, self.bank.sums_channels
        weights = np.zeros((len(kernels), len(kernels[0].weights) if summed else 1, self.size[1], self.size[0]))
        for padded, kernel, (x, y) in zip(weights, kernels, self.anchors):
            height, width = kernel.weights.shape[-2:]
            padded[:, self.anchor[1] - y :, self.anchor[0] - x :][:, :height, :width] = kernel.weights
        if self.passes_through:  # each map is then the pixel under the anchor
            weights[...] = 0
            weights[:, :, self.anchor[1], self.anchor[0]] = 1
            ones, anchor = np.ones(len(kernels)), (self.anchor[1], self.anchor[0])
            return Recipe(weights, summed, ones, 0 * ones, self.window(before), anchor, combine=self.combine and "max")
        alpha = "plain" if self.input_channels == before.channels else self.settings.alpha
        modes = (alpha if alpha != "auto" else "keep" if _has_negative(kernel) else "weight" for kernel in kernels)
        return Recipe(
            weights,
            summed,
            divisors=np.array([kernel.divisor for kernel in kernels]),
            offsets=np.array([_in_units(kernel.offset, before) for kernel in kernels]),
            window=self.window(before),
            anchor=(self.anchor[1], self.anchor[0]),
            chosen=picked_channels(self.settings.channels, before),
            alpha=tuple(modes),
            linear=self._is_linear(before),
            ignore_nan=self.settings.nan == "ignore",
            combine=self.combine,
            final_offset=_in_units(self.final_offset, before),
            groups=self.settings.groups,
        )

    def stage(self, before: Layout, bounds: Bounds, floats: DType) -> Stage:
        from imgconv.compute.convolution import Convolution  # a chain without this step need not load it

        return Convolution(self.recipe(before), before, bounds, floats, self.layout(before).channels)

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return self.bank.kernels

    @property
    def saved_bank(self) -> Bank:
        if self.final_offset:
            raise ImgconvError("a kernel file cannot hold an offset that follows a merge. Save the steps instead.")
        settings = self.settings
        wishes = {"anchor": settings.anchor, "border": settings.border, "channels": settings.channels}
        held = [
            (name, value)
            for name, value in (*wishes.items(), ("linear", settings.linear or self.linear_on_pictures))
            if value
        ]
        return self.bank._replace(
            kernels=tuple(each.replace(settings=held) for each in self.kernels), combine=self.combine
        )

    @property
    def input_channels(self) -> int | None:
        return len(self.kernels[0].weights) * self.settings.groups if self.bank.sums_channels else None

    def rule(self, before: Layout) -> Rule:
        recipe, remarks = self.recipe(before), []
        if before.alpha and "plain" not in recipe.alpha:
            remarks.append("with alpha taken into account")
        if recipe.linear:
            remarks.append("in linear light")
        if recipe.ignore_nan:
            remarks.append("with NaN left out")
        sums = Sums(**{name: getattr(recipe, name) for name in Sums._fields})
        return Rule(sums=sums, mixes=recipe.summed, chosen=recipe.chosen, remarks=tuple(remarks))


def _finds_features(kernel: Kernel) -> bool:
    """Say whether a kernel takes a picture's brightness away, as one that sums to 0 does."""
    return not kernel.has_offset and kernel.total / kernel.divisor < DIMMEST


def _has_negative(kernel: Kernel) -> bool:
    # A kernel of zeros has no weighted mean, so it keeps alpha as well.
    return bool(kernel.weights.min() < 0 or not kernel.weights.any())


def _in_units(offset: float | Share, layout: Layout) -> float:
    return offset.fraction * (layout.white or 1) if isinstance(offset, Share) else offset


def _brought(bank: Bank, given: ApplySettings) -> dict[str, Any]:
    """Return the options that the kernels bring along, and that the user has not set."""
    wishes = {tuple(item for item in each.settings if getattr(given, item[0]) is None) for each in bank.kernels}
    if len(wishes) > 1:
        raise ImgconvError(
            "these kernels bring unlike borders, channels, anchors or light. Apply them one at a time, or set one "
            "<--border>, <--channels>, <--anchor> or <--linear> for all."
        )
    return dict(wishes.pop())


def _adjusted(kernel: Kernel, settings: ApplySettings, merged: bool) -> Kernel:
    """Put the options into a kernel. Where kernels are `merged`, the user's offset comes after that."""
    with np.errstate(over="ignore"):
        if np.abs(kernel.weights).sum(dtype=float) == np.inf:
            raise ImgconvError("the sizes of the weights add up to more than 1.8e308. Scale the kernel down.")
    if settings.normalize:
        kernel = kernel.normalized()
        if merged:
            kernel = kernel.replace(offset=0)  # gray in place of zero would spoil a magnitude
    if settings.divisor is not None:
        kernel = kernel.replace(divisor=settings.divisor)
    if settings.offset is not None and not merged:
        kernel = kernel.replace(offset=settings.offset)
    return kernel.replace(weights=kernel.weights[..., ::-1, ::-1]) if settings.flip else kernel
