"""The descriptions in which ImageJ, OME and tifffile say how a TIFF's pages make a stack."""

import json
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from imgconv.core.layout import Layout
from imgconv.core.words import parse_number
from imgconv.formats.metadata.calibration import Calibration
from imgconv.image import Frame
from imgconv.steps.step import Plane

_PIXELS = r"(?s)<((?:\w+:)?Pixels)\b([^>]*?)(?:/>|>(.*?)</\1>)"
_OME_TYPES = {"float32": "float", "float64": "double"}


def is_imagej(text: str) -> bool:
    return text.startswith("ImageJ=")


def is_ome(text: str) -> bool:
    return text.rstrip().endswith("OME>")


def shape_record(text: str) -> dict[str, Any] | None:
    """Read tifffile's record of an array's shape and axes, in its present form or its old one."""
    if found := re.fullmatch(r"shape=\(([\d, ]+)\)", text):
        return {"shape": [int(side) for side in re.findall(r"\d+", found[1])]}
    try:
        record = json.loads(text) if text.startswith("{") else {}
        return record if min(map(int, record["shape"])) > 0 else None
    except ValueError, KeyError, TypeError, RecursionError:
        return None


def _imagej_number(text: str, key: str) -> int:
    found = re.search(rf"(?m)^{key}=(\d+)", text)
    return max(int(found[1]), 1) if found else 1


def pages_in_one(text: str, page_size: int, only_page: bool) -> int:
    """Count the pages that one directory stands for. Large stacks describe only the first, and the others follow it."""
    if is_imagej(text):
        return _imagej_number(text, "images") if only_page else 1
    record = shape_record(text)
    return max(math.prod(record["shape"]) // page_size, 1) if record and record.get("truncated") else 1


def _leading(shape: list[int], page_size: int) -> list[int] | None:
    """Return the axes of an array that come before those of one page."""
    cuts = [cut for cut in range(len(shape) + 1) if math.prod(shape[cut:]) == page_size]
    return shape[: min(cuts[-1], max(len(shape) - 2, 0))] if cuts else None


def _attribute(tag: str, name: str, default: str = "") -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", tag)
    return found[1] if found else default


def _along(index: int, order: str, sizes: dict[str, int], axis: str) -> int:
    """Return a plane's place along one axis, where the first axis of `order` changes fastest."""
    return index // math.prod(sizes[each] for each in order[: order.index(axis)]) % sizes[axis]


def planes(text: str, count: int, page_size: int) -> dict[int, Plane]:
    """Say which channel of the stack each of `count` pages is; nothing if it has no channel axis."""
    if is_ome(text):
        return _ome_planes(text, count)
    order, sizes = "C", {"C": _imagej_number(text, "channels") if is_imagej(text) else 1}
    if (record := shape_record(text)) and (leading := _leading(record["shape"], page_size)):
        axes = str(record.get("axes", ""))[: len(leading)]
        if "C" in axes and len(set(axes)) == len(leading):
            order, sizes, count = axes[::-1], dict(zip(axes, leading)), min(count, math.prod(leading))
    if not 1 < sizes["C"] <= count:
        return {}
    names = ("",) * sizes["C"]
    return {index: Plane(_along(index, order, sizes, "C"), names) for index in range(count)}


def _ome_planes(xml: str, count: int) -> dict[int, Plane]:
    found: dict[int, Plane] = {}
    first = 0
    for _, pixels, inner in re.findall(_PIXELS, xml):
        channels = re.findall(r"<(?:\w+:)?Channel\b[^>]*>", inner)
        sizes = {axis: max(int(_attribute(pixels, f"Size{axis}", "1")), 1) for axis in "CZT"}
        sizes["C"] = max(sizes["C"] // int(_attribute("".join(channels[:1]), "SamplesPerPixel", "1")), 1)
        order, total = _attribute(pixels, "DimensionOrder", "XYCZT")[2:], math.prod(sizes.values())
        names = tuple(_attribute(each, "Name") for each in channels)
        names += ("",) * (min(sizes["C"], count) - len(names))
        for run in re.findall(r"<(?:\w+:)?TiffData\b[^>]*>", inner) if sizes["C"] > 1 else ():
            page = int(_attribute(run, "IFD", str(first)))
            length = int(_attribute(run, "PlaneCount", "1" if "IFD=" in run else str(total)))
            start = 0
            for axis in reversed(order):
                start = start * sizes[axis] + int(_attribute(run, f"First{axis}", "0"))
            for step in range(min(length, count - page)):
                found[page + step] = Plane(_along(start + step, order, sizes, "C"), names)
        first += total
    return found


def calibration(text: str, resolution: tuple[float, float] | None, height: int, width: int) -> Calibration:
    """Read a stack's axes and the size of its pixels. ImageJ gives only the unit of the TIFF's `resolution`."""
    plane = [("Y", height), ("X", width)]
    if is_ome(text) and (found := re.search(_PIXELS, text)):
        import html

        order = _attribute(found[2], "DimensionOrder", "XYCZT")[:1:-1]
        lengths = [(axis, int(_number(_attribute(found[2], f"Size{axis}"), 1))) for axis in order]
        across, down = (_number(_attribute(found[2], f"PhysicalSize{axis}"), 0) for axis in "XY")
        unit = html.unescape(_attribute(found[2], "PhysicalSizeXUnit", "µm")) if across else ""
        return Calibration((across, down or across) if across else None, unit, _stacked(lengths, plane))
    if is_imagej(text):
        lengths = [(axis, _imagej_number(text, key)) for axis, key in zip("TZC", ("frames", "slices", "channels"))]
        if all(length == 1 for _, length in lengths):
            lengths = [("Z", _imagej_number(text, "images"))]
        found = re.search(r"(?m)^unit=(.+)", text)
        if not (found and resolution):
            return Calibration(axes=_stacked(lengths, plane))
        unit = found[1].strip().replace("\\u00B5", "µ")
        return Calibration((1 / resolution[0], 1 / resolution[1]), unit, _stacked(lengths, plane))
    record = shape_record(text)
    if record and isinstance(axes := record.get("axes"), str) and len(axes) == len(record["shape"]):
        return Calibration(axes=tuple(zip(axes, map(int, record["shape"]))))
    return Calibration()


def _number(text: str, otherwise: float) -> float:
    number = parse_number(text)
    return number if number and math.isfinite(number) else otherwise


def _stacked(lengths: list[tuple[str, int]], plane: list[tuple[str, int]]) -> tuple[tuple[str, int], ...]:
    leading = [(axis, length) for axis, length in lengths if length > 1]
    return (*leading, *plane) if leading else ()


def fresh_shape(record: dict[str, Any], frame: Frame, page_size: int) -> str:
    """Bring tifffile's record up to date. Each page is written with its own directory, and its channels last."""
    layout, leading = frame.layout, _leading(record["shape"], page_size) or []
    page = layout.shape if layout.channels > 1 else layout.shape[:2]
    fresh = {key: value for key, value in record.items() if key != "truncated"} | {"shape": [*leading, *page]}
    if isinstance(axes := record.get("axes"), str) and not (len(axes) == len(fresh["shape"]) and axes[-2:] == "YX"):
        last = axes[len(leading) :].replace("Y", "").replace("X", "")[:1] or "S"
        fresh["axes"] = axes[: len(leading)] + "YX" + (last if layout.channels > 1 else "")
    return json.dumps(fresh)


def fresh_imagej(text: str, layout: Layout, leave_out: Callable[[str], object]) -> str:
    """Move the origin with the pixels, and forget a display range and a calibration that were for other numbers."""
    if not layout.same_units:
        text, count = re.subn(r"(?m)^(min|max|cf|c\d|vunit)=.*\n?", "", text)
        if count:
            leave_out("ImageJ display range and calibration of values")
    for name, axis in zip(("xorigin", "yorigin"), layout.mapping):
        found = re.search(rf"(?m)^{name}=([-+.\deE]+)\n?", text)
        if found or axis.edge:  # it counts pixels from the corner
            origin = ((float(found[1]) if found else 0) - axis.edge) / axis.step
            text = (text.replace(found[0], "") if found else text).rstrip("\n") + f"\n{name}={origin}\n"
    return text


def fresh_ome(xml: str, frames: Sequence[Frame], leave_out: Callable[[str], object]) -> str | None:
    """Bring each series up to date; None if the XML does not describe just these frames."""
    if len(set(re.findall(r'FileName="([^"]*)"', xml))) > 1:  # its planes lie in several files
        return None
    xml = re.sub(r"<((?:\w+:)?UUID)\b[^>]*>[^<]*</\1>", "", xml)
    if any(frame.layout.moved for frame in frames):
        xml, count = re.subn(r"(?s)<((?:\w+:)?ROI(?:Ref)?)(?:\s[^>]*?)?(?:/>|>.*?</\1>)", "", xml)
        if count:
            leave_out("regions of interest")
    # Series of one size and type go through the same steps, so any of their frames tells what becomes of them.
    results = {(frame.original.size, _ome_type(frame.original)): frame for frame in frames}
    by_size = {frame.original.size: frame for frame in frames}

    def fresh(found: re.Match[str]) -> str:
        size = f"{_attribute(found[2], 'SizeX')}x{_attribute(found[2], 'SizeY')}"
        return _fresh_pixels(found, results.get((size, _attribute(found[2], "Type"))) or by_size[size])

    try:
        return re.sub(_PIXELS, fresh, xml)
    except KeyError, ValueError:
        return None


def _ome_type(layout: Layout) -> str:
    return _OME_TYPES.get(layout.dtype.name, layout.dtype.name)


def _fresh_pixels(found: re.Match[str], frame: Frame) -> str:
    layout, (name, pixels, inner) = frame.layout, found.groups("")
    samples = int(_attribute(inner, "SamplesPerPixel", "1"))
    values: dict[str, object] = {"SizeX": layout.width, "SizeY": layout.height, "Type": _ome_type(layout)}
    values["SizeC"] = int(_attribute(pixels, "SizeC", "1")) // samples * layout.channels
    for letter, axis in zip("XY", layout.mapping):
        if size := _attribute(pixels, f"PhysicalSize{letter}"):
            values[f"PhysicalSize{letter}"] = float(size) * axis.step
    pixels = re.sub(r"""\s(SignificantBits|BigEndian|Interleaved)=["'][^"']*["']""", "", pixels)
    for key, value in values.items():
        pixels = re.sub(rf"""(?<=\s{key}=["'])[^"']*""", str(value), pixels)
    if layout.channels > 1:
        pixels += ' Interleaved="true"'
    if layout.channels != samples:
        inner = re.sub(r"""\sSamplesPerPixel=["']\d+["']""", "", inner)
        inner = re.sub(r"<(?:\w+:)?Channel\b", rf'\g<0> SamplesPerPixel="{layout.channels}"', inner)
    return f"<{name}{pixels}>{inner}</{name}>"
