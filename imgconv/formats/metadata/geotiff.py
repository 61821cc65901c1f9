"""A GeoTIFF's place on the map."""

import math
import re
from collections.abc import Mapping

import numpy as np

from imgconv.core.layout import Layout
from imgconv.formats.metadata.calibration import Calibration

SCALE, TIE_POINTS, TRANSFORM, POLYNOMIALS = 33550, 33922, 34264, 50844
PLACE = (SCALE, TIE_POINTS, TRANSFORM, POLYNOMIALS)  # doubles that depend on the pixels' positions
KEYS = 34735
PROJECTION = (KEYS, 34736, 34737)
_PIXEL_IS_POINT = (1025, 0, 1, 2)
_MODEL, _GEOGRAPHIC, _ANGLE_UNIT, _LENGTH_UNIT = 1024, 2, 2054, 3076
_UNITS = {9001: "m", 9002: "ft", 9003: "US ft", 9101: "rad", 9102: "deg"}  # by their EPSG codes

type Doubles = dict[int, list[float]]


def moved(place: Mapping[int, list[float]], keys: list[int], layout: Layout) -> Doubles:
    """Correct the tags of `PLACE`, so that each output pixel lies at the centre of its window."""
    at_centres = _PIXEL_IS_POINT in zip(*(keys[start::4] for start in range(4)))
    # Where the output's position 0 is in the input. Positions count from a pixel's corner, unless the keys say centre.
    start = np.array([axis.origin if at_centres else axis.edge for axis in layout.mapping])
    step = np.array([axis.step for axis in layout.mapping])
    tags = {tag: np.array(values, float) for tag, values in place.items()}
    if TIE_POINTS in tags:
        points = tags[TIE_POINTS].reshape(-1, 6)  # each is a pixel's column, row and height, then its place
        if SCALE in tags and len(points) == 1:  # most readers expect this one at the first pixel
            points[0, 3:5] += (start - points[0, :2]) * tags[SCALE][:2] * (1, -1)
            points[0, :2] = 0
        else:
            points[:, :2] = (points[:, :2] - start) / step
    if SCALE in tags:
        tags[SCALE][:2] *= step
    if TRANSFORM in tags:
        matrix = tags[TRANSFORM].reshape(4, 4)
        matrix[:, 3] += matrix[:, :2] @ start
        matrix[:, :2] *= step
    if POLYNOMIALS in tags:  # a camera model: offsets and scales of row and column, counted between pixels' centres
        across, down = layout.mapping
        model = tags[POLYNOMIALS]
        model[2:4] = down.to_output(model[2]), across.to_output(model[3])
        model[7:9] /= (down.step, across.step)
    return {tag: values.tolist() for tag, values in tags.items()}


def calibration(place: Mapping[int, list[float]], keys: list[int]) -> Calibration:
    """Read the size of a pixel on the ground."""
    if len(scale := place.get(SCALE, [])) >= 2:
        pixel = (abs(scale[0]), abs(scale[1]))
    elif len(matrix := place.get(TRANSFORM, [])) == 16:
        pixel = (math.hypot(matrix[0], matrix[4]), math.hypot(matrix[1], matrix[5]))
    else:
        return Calibration()
    values = dict(zip(keys[4::4], keys[7::4]))
    code = values.get(_ANGLE_UNIT, 9102) if values.get(_MODEL) == _GEOGRAPHIC else values.get(_LENGTH_UNIT)
    return Calibration(pixel, _UNITS.get(code or 0, "map units"))


def gdal_items(xml: bytes, same_bands: bool, same_units: bool) -> tuple[bytes, list[str]]:
    """Return GDAL's list of items without those that are no longer true, and the names of those."""
    stale = {"band statistics": rb'name="STATISTICS_'}
    if not same_bands:
        stale["band descriptions"] = rb"sample="
    if not same_units:
        stale["band scales and units"] = rb'role="(?:scale|offset|unittype)"'
    dropped = []
    for what, mark in stale.items():
        xml, count = re.subn(rb"\s*<Item\b[^>]*%b[^>]*>[^<]*</Item>" % mark, b"", xml)
        if count:
            dropped.append(what)
    return xml, dropped
