"""Converting pixels to sRGB, so that a picture keeps its look when its profile is stripped."""

import imagecodecs
import numpy as np

from imgconv.core.layout import UINT8, WHITE, Array
from imgconv.image import Image, Metadata
from imgconv.steps.channels import ToRgb, ToSrgb
from imgconv.steps.store import Store

_D65, _DCI = (0.3127, 0.329), (0.314, 0.351)
# H.273's codes: white, then red, green and blue, each as x and y.
_PRIMARIES = {
    1: (_D65, (0.64, 0.33), (0.3, 0.6), (0.15, 0.06)),
    5: (_D65, (0.64, 0.33), (0.29, 0.6), (0.15, 0.06)),
    6: (_D65, (0.63, 0.34), (0.31, 0.595), (0.155, 0.07)),
    9: (_D65, (0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    11: (_DCI, (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
    12: (_D65, (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
_LIKE_SRGB = (1, 2, 6, 13, 14, 15)  # browsers show the curves of video as they show sRGB's


def _profile_of(cicp: tuple[int, int]) -> bytes | None:
    """Make a profile of H.273's codes; None for HDR, which no profile describes."""
    primaries, curve = cicp
    if primaries not in _PRIMARIES or curve not in (*_GAMMAS, *_LIKE_SRGB):
        return None
    levels = np.linspace(0, 1, 4096)
    srgb = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    light = levels ** _GAMMAS[curve] if curve in _GAMMAS else srgb
    white, *colours = _PRIMARIES[primaries]
    return imagecodecs.cms_profile(
        "rgb",
        whitepoint=[*white, 1],
        primaries=[number for colour in colours for number in (*colour, 1)],
        transferfunction=np.rint(light * 65535).astype(np.uint16),
    )


def _changes_nothing(step: ToSrgb, channels: int) -> bool:
    """Say whether a profile is sRGB under another name. Converting would then only add rounding."""
    probe: Array = (np.indices((6,) * channels).reshape(channels, 1, -1).T * 51).astype(UINT8).copy()
    return bool(np.abs(step.convert(probe).astype(int) - probe).max() <= 1)


def converted(image: Image) -> Image:
    """Return stored frames in sRGB, without their description of colour. What cannot be converted keeps it."""
    metadata, layout = image.metadata, image.layout
    profile = _profile_of(metadata.cicp) if metadata.cicp else metadata.icc
    plain: Metadata = metadata._replace(icc=None, cicp=None)
    if not profile or layout.dtype not in WHITE or layout.extras or not image.uniform:
        return image
    if layout.model == "cmyk":
        return Image(image.then(ToRgb(profile), Store(layout.dtype)).frames, plain)
    step = ToSrgb(profile)
    try:
        unneeded = _changes_nothing(step, layout.channels - layout.alpha)
    except imagecodecs.CmsError:  # a viewer could not have used it either
        unneeded = True
    return Image(image.frames if unneeded else image.then(step, Store(layout.dtype)).frames, plain)
