"""Rank filters, such as `median:3`: pooling under the names that people look for among the kernels."""

from typing import NamedTuple

from imgconv.core.choices import PoolMode
from imgconv.core.errors import ImgconvError, located
from imgconv.core.parsers import size
from imgconv.core.words import canonical
from imgconv.steps.convolve import ApplySettings
from imgconv.steps.pool import Pool


class Rank(NamedTuple):
    mode: PoolMode
    summary: str


RANKS = {
    "median": Rank("median", "The middle value: removes specks, keeps edges."),
    "erode": Rank("min", "The least value: dark areas grow."),
    "dilate": Rank("max", "The greatest value: bright areas grow."),
}
_FOR_WEIGHTS = (
    "divisor",
    "offset",
    "normalize",
    "dilation",
    "border",
    "anchor",
    "flip",
    "alpha",
    "combine",
    "layout",
    "groups",
)


def is_rank(spec: str) -> bool:
    name, colon, _ = spec.partition(":")
    return bool(colon) and canonical(name) in RANKS and "," not in spec


def step(spec: str, settings: ApplySettings) -> Pool:
    """Return the pooling that `name:SIZE` is short for."""
    name, _, side = spec.partition(":")
    mode = RANKS[canonical(name)].mode
    with located(spec):
        for option in _FOR_WEIGHTS:
            if getattr(settings, option) != ApplySettings._field_defaults[option]:
                raise ImgconvError(
                    f"this is {mode} pooling of the real pixels, with no weights. Leave out <--{option}>."
                )
        window = size(1)(side.removeprefix("side="))
        return Pool(window, settings.stride, mode, settings.padding, "drop", settings.nan, bool(settings.linear))


def refusal(spec: str) -> ImgconvError:
    """Say why a rank filter cannot stand where weights are needed."""
    name, colon, _ = canonical(spec).partition(":")
    if not colon:
        return ImgconvError(f"the side is missing. Write it like {name}:3.", spec)
    return ImgconvError(f"this is {RANKS[name].mode} pooling, and has no weights. Apply it on its own.", spec)
