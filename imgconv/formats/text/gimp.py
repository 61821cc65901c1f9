"""Presets of GIMP's convolution matrix."""

import re

import numpy as np

from imgconv.core.errors import ImgconvError, quoted, suggest
from imgconv.core.kernel import Kernel
from imgconv.core.parsers import Share, parse_finite
from imgconv.core.words import canonical, some_of

_PRESET = r'\(\s*[\w-]*convolution-matrix-config\b(?:\s+"((?:[^"\\]|\\.)*)")?'
_BORDERS = {"none": "zero", "black": "zero", "clamp": "extend", "loop": "wrap"}


def is_preset(text: str) -> bool:
    return bool(re.search(_PRESET + r"|(?m:^\s*\((?:[a-e][1-5]|divisor|normalize) \S+\))", text[:20000]))


def read(text: str, name: str | None) -> Kernel:
    before, *rest = re.split(_PRESET, text)
    presets = list(zip((title or "" for title in rest[::2]), rest[1::2])) or [("", before)]
    titles = [title for title, _ in presets]
    listed = some_of([quoted(title) for title in titles], 12)
    if name is None and len(presets) > 1:
        raise ImgconvError(f"it holds {len(presets)} presets. Add #NAME to choose from {listed}.")
    chosen = [each for each in presets if name in (None, each[0])]
    chosen = chosen or [each for each in presets if canonical(each[0]) == canonical(name or "")]
    if not chosen:
        raise ImgconvError(f"there is no preset {quoted(name)}. {suggest(name or '', titles, f'It has {listed}.')}")
    return _kernel(dict(re.findall(r"\(([\w-]+)\s+([^()\s]+)\s*\)", chosen[0][1])))


def _kernel(fields: dict[str, str]) -> Kernel:
    """Build a kernel. GIMP leaves out settings that have their default."""

    def number(field: str, default: float) -> float:
        value = parse_finite(fields.get(field, default))
        if abs(value) > 1e18:
            raise ImgconvError(
                f"{field} is {fields[field]}: GIMP saved that in place of a negative number, which is lost. "
                "Put the right one in."
            )
        return value

    def on(field: str) -> bool:
        return fields.get(field, "yes").lower() in ("yes", "true")

    weights = np.array(
        [[number(column + row, 1 if column + row == "c3" else 0) for column in "abcde"] for row in "12345"]
    )
    if np.count_nonzero(weights) == np.count_nonzero(weights[1:-1, 1:-1]):
        weights = weights[1:-1, 1:-1]
    border = fields.get("border", "clamp").lower()
    if border not in _BORDERS:
        raise ImgconvError(f"the border {quoted(border)} has no match here. Change it to one of {', '.join(_BORDERS)}.")
    settings: list[tuple[str, object]] = []
    if border != "clamp":
        settings.append(("border", _BORDERS[border]))
    channels = tuple(name for name in ("red", "green", "blue", "alpha") if on(name))
    if not channels:
        raise ImgconvError("the preset filters no channel. Turn one on.")
    if len(channels) < 4:
        settings.append(("channels", channels))
    settings.append(("linear", True))  # GEGL, which does GIMP's filtering, always works in linear light
    if on("normalize"):
        return Kernel(weights, settings=settings).normalized()
    return Kernel(weights, number("divisor", 1), Share(number("offset", 0)), settings=settings)
