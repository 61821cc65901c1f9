"""Kernels from text and files, and back to text."""

import io
import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from imgconv.core.errors import FileError, ImgconvError, located, quoted
from imgconv.core.kernel import KERNEL_FIRST, Bank, Kernel, check_side
from imgconv.core.parsers import Share
from imgconv.core.words import exact, printable
from imgconv.formats import registry
from imgconv.formats.source import Source
from imgconv.formats.text import reader
from imgconv.image import Image
from imgconv.steps.channels import Flatten

_SQUARES = (9, 25, 49)  # so many numbers in one run could be a row or a square


def _refuse_bare_run(block: reader.Block) -> None:
    count = block.values.size
    if block.bare and count in _SQUARES:
        side = math.isqrt(count)
        rows = [" ".join(map(exact, row)) for row in block.values.reshape(side, side).tolist()]
        square, row = "; ".join(rows), " ".join(rows)
        if count > 9:
            square, row = f"{side}x{side}: {rows[0]} ...", f"{rows[0]} ..."
        raise ImgconvError(
            f"{count} numbers in one run could be a square or a row. "
            f"Write '{square}' for {side}x{side}, or '{count}x1: {row}' for a row."
        )


def from_text(words: str, name: str = "", inline: bool = False, vips: bool = False, layout: str = "oihw") -> Bank:
    document = reader.parse(words, inline, vips, weights=True)
    kernels: list[Kernel] = []
    for index, block in enumerate(document.blocks):
        _refuse_bare_run(block)
        label = block.name if len(document.blocks) > 1 else name
        brought = {"anchor": block.anchor, "border": block.border, "channels": block.channels, "linear": block.linear}
        settings = [(key, value) for key, value in brought.items() if value]
        if not label and not inline:
            label = str(index)
        for kernel in Bank.of(block.values, layout=layout, name=label).kernels:
            kernels.append(kernel.replace(divisor=block.divisor, offset=block.offset, settings=settings))
    return Bank(tuple(kernels), name, document.combine, trained=document.blocks[0].values.ndim > 2)


def _preset(words: str, name: str | None) -> Kernel | None:
    if "(" not in words:
        return None
    from imgconv.formats.text import gimp

    return gimp.read(words, name) if gimp.is_preset(words) else None


def from_picture(image: Image, name: str = "") -> Bank:
    """Take a gray picture's stored numbers as weights. Transparent pixels weigh nothing."""
    layout = image.layout
    try:
        if len(image.frames) > 1:
            raise ImgconvError(f"a picture as the kernel must have one frame, not {len(image.frames):,}.")
        check_side(max(layout.height, layout.width))
        pixels = image.frames[0].then(Flatten(0)).pixels()
        # Some formats and programs store gray only as colour.
        if layout.model == "cmyk" or layout.extras or (layout.channels > 1 and np.ptp(pixels, axis=2).any()):
            raise ImgconvError(f"a picture as the kernel must be gray, and this is {layout.describe()}.")
    except ImgconvError as error:
        raise type(error)(error.problem, *error.places, shell_advice=KERNEL_FIRST) from error.__cause__
    return Bank((Kernel(pixels[:, :, 0].astype(float), name=name),), name, from_picture=True)


def _is_binary(source: Source) -> bool:
    return b"\0" in source.head[:512] or source.head[:1] == b"\x80" or registry.suffix_of(source.name) == "onnx"


def is_picture(source: Source) -> bool:
    """Tell a picture from text and from trained weights."""
    if _is_binary(source):
        from imgconv.formats.arrays import tensors

        return not tensors.holds_tensors(source)
    # FITS and PGM begin as text. The suffix must agree, since a title such as "P1" could begin a kernel file.
    named = registry.BY_SUFFIX.get(registry.suffix_of(source.name))
    return bool(named and not named.has("numbers") and not registry.is_text(registry.recognise(source)))


def _header(source: Source, part: str | None) -> Image:
    from imgconv.formats import reading

    try:
        return reading.read(source, part=part)
    except FileError as error:
        raise ImgconvError(f"this is no kernel file: {error.problem}") from None


def _no_kernel(name: str, shape: tuple[int, ...]) -> str:
    if len(shape) == 2:
        what = f"the {shape[0]}x{shape[1]} weights of a dense layer, and no kernel. Use the step `dense`"
    else:
        what = "one number for each channel, as a batch norm's scale or a bias is, and no kernel"
        what += ". To run such a layer, export the network as ONNX and use the step `model`"
    return f"{quoted(name)} is {what}."


def from_file(path: str, part: str | None = None, layout: str = "oihw") -> Bank:
    """Read a kernel file; `part` names a preset, a tensor or a FITS extension in it."""
    source = Source.from_path(path)
    stem, suffix = os.path.splitext(os.path.basename(path))
    with located(path):
        reader.refuse_utf_16(source)
        if is_picture(source):
            bank = from_picture(_header(source, part), stem)
        elif _is_binary(source):
            from imgconv.formats.arrays import tensors

            layer = tensors.read(source, part, tensors.KERNELS)
            bank = Bank.of(layer.weights, layer.bias, layout, stem)._replace(part=layer.name)
            if layer.is_named_weight and layer.weights.ndim <= 2:
                bank = bank._replace(refusal=_no_kernel(layer.name, layer.weights.shape))
        else:
            words = reader.decoded(source)
            if preset := _preset(words, part):
                bank = Bank((preset.replace(name=part or stem),), stem)
            elif part is not None:
                raise ImgconvError(f"only GIMP presets and weights have parts. Leave out {quoted('#' + part)}.")
            else:
                bank = from_text(words, stem, vips=suffix.lower() in (".mat", ".con"), layout=layout)
    return bank._replace(files=(path,))


def spelled_setting(value: str | bool | tuple[object, ...]) -> str:
    """Write the value of an option that a kernel brings along, as a kernel file has it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else ",".join(map(str, value))


def own_settings(kernel: Kernel) -> list[tuple[str, Any]]:
    """List what a kernel says besides its weights: its divisor and offset, and the options that it brings along."""
    found: list[tuple[str, Any]] = []
    if kernel.divisor != 1:
        found.append(("divisor", exact(kernel.divisor)))
    if kernel.has_offset:
        found.append(("offset", str(kernel.offset).removesuffix(".0")))
    return [*found, *kernel.settings]


def size_if_needed(height: int, width: int) -> str:
    """Return what must stand before a kernel's numbers, so that a row is not taken for a square."""
    return f"{width}x1: " if height == 1 and width in _SQUARES else ""


def _as_text(bank: Bank, separator: str) -> Iterator[str]:
    from imgconv.formats.text.matrix import spelled

    if bank.combine:
        yield f"combine: {bank.combine}\n"
    for kernel in bank.kernels:
        if len(bank.kernels) > 1:
            yield f"kernel: {printable(kernel.name)}\n"
        weights = kernel.weights.astype(float)
        if weights.ndim == 3:
            yield "[[" + "\n  ".join("[[" + spelled(plane, " ", "]\n   [")[:-5] + "]" for plane in weights) + "]]\n"
        else:
            yield size_if_needed(*weights.shape) + spelled(weights, separator)
        yield from (f"{name}: {spelled_setting(value)}\n" for name, value in own_settings(kernel))


def to_bytes(bank: Bank, suffix: str, remark: str = "") -> bytes:
    """Write a bank so that `from_file` reads it back: as JSON, .npy, CSV or, for any other suffix, text."""
    if suffix not in ("json", "npy"):
        body = "".join(_as_text(bank, "," if suffix == "csv" else " "))
        return (f"# {remark}\n{body}" if remark else body).encode()
    first = bank.kernels[0]
    unlike = len({(kernel.weights.shape, kernel.divisor, kernel.offset) for kernel in bank.kernels}) > 1
    linear = suffix == "json" and first.settings == (("linear", True),)
    if unlike or bank.combine or (first.settings and not linear) or (suffix == "npy" and first.has_offset):
        raise ImgconvError(f".{suffix} cannot hold all there is to this kernel, such as its offset. Write .txt.")
    stacked = len(bank.kernels) > 1 or bank.sums_channels
    weights = np.array([kernel.weights for kernel in bank.kernels]) if stacked else first.weights
    if suffix == "npy":
        np.save(out := io.BytesIO(), weights / first.divisor)
        return out.getvalue()
    import json

    offset = str(first.offset) if isinstance(first.offset, Share) else first.offset
    record = {"weights": weights.tolist(), "divisor": first.divisor, "offset": offset}
    return json.dumps(record | {"linear": True} if linear else record).encode() + b"\n"
