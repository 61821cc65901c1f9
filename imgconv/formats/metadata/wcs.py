"""A FITS header's world coordinates, and its other keywords that speak of pixel positions."""

import math
import re
from typing import Any

from imgconv.core.window import AxisMapping
from imgconv.core.words import parse_number
from imgconv.formats.metadata.calibration import Calibration

# Distortion tables, plate solutions, sections and the colour mosaic. None can be corrected by a formula.
_UNCORRECTABLE = (
    r"(C[PQ](DIS|ERR)\d.?|D[PQ]\d.*|D2IM.*|AXISCORR|AMD(RE)?[XY]\d+|CNPIX\d|PPO\d|PLT(RA|DEC)\w+|[AB]_DMAX"
    r"|(DATA|BIAS|TRIM|CCD|DET|AMP)SEC|BAYERPAT|[XY]BAYROFF)"
)


_NUMERIC = r"(CRPIX\d|CDELT\d|CD\d_\d|PC\d+_?\d+)[A-Z]?|[AB]P?_\d+_\d+|LTV\d|LTM\d_\d|[XY](PIXSZ|BINNING)"


def _as_numbers(header: Any) -> list[str]:
    """Some programs put numbers in quotes. Unquote them, and take out and return the keywords that hold no number."""
    unusable = []
    for key in dict.fromkeys(header):
        if re.fullmatch(_NUMERIC, key) and not isinstance(header[key], int | float):
            number = parse_number(str(header[key]).strip())
            if number is not None and math.isfinite(number):
                header[key] = number
            else:
                header.remove(key, remove_all=True)
                unusable.append(key)
    return unusable


def calibration(header: Any) -> Calibration:
    """Read the names of the axes, and the size of a pixel on the sky."""
    _as_numbers(header := header.copy())
    numbers = range(header["NAXIS"], 0, -1)
    names = [str(header.get(f"CTYPE{n}", "")).split("-")[0].strip() for n in numbers]
    axes = tuple((name or f"NAXIS{n}", header[f"NAXIS{n}"]) for name, n in zip(names, numbers)) if any(names) else ()
    if any(re.fullmatch(r"CD[12]_[12]", key) for key in header):
        matrix = [[header.get(f"CD{i}_{j}", 0) for j in (1, 2)] for i in (1, 2)]
    elif "CDELT1" in header or "PC1_1" in header:
        matrix = [[header.get(f"CDELT{i}", 1) * header.get(f"PC{i}_{j}", i == j) for j in (1, 2)] for i in (1, 2)]
    else:
        return Calibration(axes=axes)
    width, height = (math.hypot(*column) for column in zip(*matrix))
    on_the_sky = re.match(r"RA|DEC|.LON|.LAT", str(header.get("CTYPE1", "")))
    return Calibration((width, height), str(header.get("CUNIT1", "deg" if on_the_sky else "")).strip(), axes)


def moved(header: Any, across: AxisMapping, up: AxisMapping) -> list[str]:
    """Correct a header for pixels that have moved along its first two axes. Return the keywords that had to go."""
    axes, unusable = {1: across, 2: up}, _as_numbers(header)
    systems = {found[1] for key in header if (found := re.fullmatch(r"(?:CTYPE|CRVAL|CRPIX|CDELT)[12]([A-Z]?)", key))}
    for system in sorted(systems):
        _move_system(header, axes, system)
    for key in set(header):
        if found := re.fullmatch(r"([AB])P?_(\d+)_(\d+)", key):  # SIP: a polynomial of pixel offsets, in pixels
            unit = across.step if found[1] == "A" else up.step
            header[key] *= across.step ** int(found[2]) * up.step ** int(found[3]) / unit
        elif found := re.fullmatch(r"LTV([12])", key):  # IRAF: from the detector's pixels to the image's
            header[key] = _position(header[key], axes[int(found[1])])
        elif found := re.fullmatch(r"LTM([12])_\d", key):
            header[key] /= axes[int(found[1])].step
        elif found := re.fullmatch(r"([XY])(PIXSZ|BINNING)", key):
            header[key] *= across.step if found[1] == "X" else up.step
    stale = [key for key in dict.fromkeys(header) if re.fullmatch(_UNCORRECTABLE, key)]
    for key in stale:
        header.remove(key, ignore_missing=True, remove_all=True)
    return unusable + stale


def _position(old: float, axis: AxisMapping) -> float:
    return axis.to_output(old - 1) + 1  # FITS counts pixels from 1


def _move_system(header: Any, axes: dict[int, AxisMapping], system: str) -> None:
    def step(number: str) -> float:
        return axes[int(number)].step if int(number) in axes else 1

    has_matrix = False
    for key in set(header):
        if found := re.fullmatch(rf"CD(\d)_(\d){system}", key):
            header[key] *= step(found[2])
            has_matrix = True
        elif found := re.fullmatch(rf"PC0*(\d)_?0*(\d){system}", key):  # CDELT takes the step of the row
            header[key] *= step(found[2]) / step(found[1])
    for number, axis in axes.items():
        if number <= header["NAXIS"] or f"CRPIX{number}{system}" in header:
            header[f"CRPIX{number}{system}"] = _position(header.get(f"CRPIX{number}{system}", 0), axis)
            if not has_matrix or f"CDELT{number}{system}" in header:
                header[f"CDELT{number}{system}"] = header.get(f"CDELT{number}{system}", 1) * axis.step
