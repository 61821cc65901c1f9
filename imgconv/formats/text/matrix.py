"""Images as text: txt, csv and json."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from imgconv.compute.bounds import all_whole
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT32, Array
from imgconv.core.parsers import Share
from imgconv.core.words import printable
from imgconv.formats.registry import BY_SUFFIX, Encoding, Format, Request, is_text, suffix_of
from imgconv.formats.source import Source
from imgconv.formats.text import reader
from imgconv.image import Frame, Image, Metadata


def read(source: Source, request: Request) -> Image:
    frames = request.frames
    blocks = reader.parse(reader.decoded(source)).blocks
    grouped: dict[int, list[Array]] = {}
    for block in blocks:
        if block.values.shape != blocks[0].values.shape:
            raise ImgconvError("this block has another size than the first. Channels must match.", f"line {block.line}")
        offset = block.offset.fraction if isinstance(block.offset, Share) else block.offset
        scaled = block.values if (block.divisor, offset) == (1, 0) else block.values / block.divisor + offset
        grouped.setdefault(block.frame, []).append(scaled)
    if len(blocks) == 1:
        pixels = grouped[blocks[0].frame][0]
    elif len({len(channels) for channels in grouped.values()}) > 1:
        raise ImgconvError("its frames have unlike numbers of channels. Give each the same `# channel` blocks.")
    else:
        pixels, frames = np.stack([np.stack(channels, axis=-1) for channels in grouped.values()]), False
    named = BY_SUFFIX.get(suffix_of(source.name))
    metadata = Metadata(named.name if named and is_text(named) else "txt")
    return Image.of(pixels, frames, metadata, max_pixels=request.max_pixels)


def spelled(values: Array, separator: str = " ", end: str = "\n") -> str:
    """Write a 2-D array so that it reads back exactly, with whole numbers as such."""
    if values.dtype.kind == "f" and np.abs(values).max() < 2**53 and all_whole(values):
        values = values.astype(np.int64)
    if values.dtype.kind != "f":
        return ((separator.join(["%d"] * values.shape[1]) + end) * len(values)) % tuple(values.ravel().tolist())
    values = values + 0  # no -0
    rows = values.astype(str).tolist() if values.dtype.itemsize <= FLOAT32.itemsize else values.tolist()
    lines = "".join(separator.join(map(str, row)) + end for row in rows)
    return lines.replace(".0" + separator, separator).replace(".0" + end, end)


def _blocks(frame: Frame, separator: str) -> Iterator[str]:
    if frame.layout.channels == 1:
        yield from frame.strips(np.errstate(invalid="ignore")(lambda strip: spelled(strip[:, :, 0], separator)))
        return
    pixels, rows = frame.pixels(spill=True), frame.strip_height()
    for index, name in enumerate(frame.layout.channel_names()):
        yield f"# channel {printable(name)}\n" if separator == " " or name.isalnum() else f"# channel {index}\n"
        for top in range(0, len(pixels), rows):
            yield spelled(pixels[top : top + rows, :, index], separator)


def _json(frame: Frame, with_channels: bool) -> Iterator[str]:
    def row(pixels: Array) -> str:
        words = "[[" + spelled(pixels, ", ", "], [")[:-3] + "]" if with_channels else "[" + spelled(pixels.T, ", ", "]")
        return words.replace("nan", "null").replace("inf", "1e999")  # JSON has a word for neither

    for index, rows in enumerate(frame.strips(lambda strip: ",\n ".join(map(row, strip)))):
        yield (",\n " if index else "[") + rows
    yield "]"


def _json_pieces(image: Image) -> Iterator[str]:
    if len(image.frames) == 1:
        yield from _json(image.frames[0], with_channels=image.layout.channels > 1)
        yield "\n"
        return
    for index, frame in enumerate(image.frames):
        yield ",\n" if index else "["
        yield from _json(frame, with_channels=True)
    yield "]\n"


def _table_pieces(image: Image, separator: str) -> Iterator[str]:
    for index, frame in enumerate(image.frames):
        if len(image.frames) > 1:
            yield f"# frame {index}\n"
        yield from _blocks(frame, separator)


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    separator = "," if format.name == "csv" else " "
    pieces = _json_pieces(image) if format.name == "json" else _table_pieces(image, separator)
    out.writelines(piece.encode() for piece in pieces)
