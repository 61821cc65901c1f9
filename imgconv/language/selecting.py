"""From `--region` and `--mask` to the step that filters only there."""

import numpy as np

from imgconv.core.errors import ImgconvError, located
from imgconv.core.parsers import Region
from imgconv.core.words import brief
from imgconv.formats import reading
from imgconv.formats.source import Source
from imgconv.image import Image
from imgconv.language.folder import Folder
from imgconv.steps.channels import Flatten, Gray
from imgconv.steps.selection import Mask, Selected, Selection
from imgconv.steps.step import Step


def selected(
    steps: tuple[Step, ...],
    regions: tuple[Region, ...],
    mask: str | Image | None,
    folder: Folder,
    channels: tuple[str, ...] | None = None,
    plain_alpha: bool = False,
) -> Step:
    """Return steps as one that acts only on what is selected. A mask's path starts at `folder`."""
    path = ""
    if mask == "":
        raise ImgconvError("<--mask>: the name is empty. Give one.")
    if isinstance(mask, str):
        path, part = folder.split(mask)
        mask = reading.read(Source.from_path(folder.opened(path)), part=part)
    with located(path):
        return Selected(steps, Selection(regions, _as_mask(mask, path) if mask else None, channels), plain_alpha)


def _as_mask(image: Image, path: str) -> Mask:
    """Read a picture's brightness. What is transparent or missing counts as black."""
    frame, layout = image.frames[0], image.layout
    if len(image.frames) > 1 or layout.extras or layout.maps:
        what = f"{len(image.frames):,} frames" if len(image.frames) > 1 else layout.describe()
        raise ImgconvError(f"<--mask> takes one gray picture, not {what}.")
    if layout.channels > 1:
        frame = frame.then(Gray(), Flatten(0))
    pixels, white = frame.pixels(spill=True), layout.white or 1
    if pixels.dtype.kind == "f":
        np.copyto(pixels, 0, where=np.isnan(pixels))
    low, high = pixels.min(), pixels.max()
    if not layout.white and (low < -1e-6 or high > 1 + 1e-6):  # the margin is for a mask that was blurred in floats
        raise ImgconvError(
            f"<--mask>: its numbers must lie from 0 to 1, and they reach from {brief(low)} to {brief(high)}. "
            "Scale them, or save a picture of 8 or 16 bits."
        )
    return Mask(pixels.clip(0, white, out=pixels), white, path)
