"""PBM, PGM, PPM, PAM and PFM."""

import re
from typing import IO

import numpy as np

from imgconv.compute.arrays import Pixels
from imgconv.core.layout import FLOAT32, UINT8, WHITE, Layout
from imgconv.formats.pictures.depth import holding, rescaled
from imgconv.formats.pictures.netpbm_header import Header, read_header
from imgconv.formats.raw import raw_array, raw_pixels
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import HEAD_BYTES, Source
from imgconv.image import Frame, Image, Metadata


def _typed_out(source: Source, header: Header) -> np.ndarray:
    """Read samples that are written as decimal numbers. Those of a PBM need no spaces between them."""
    text = re.sub(rb"#[^\n]*", b"", source.part(header.start, source.size))
    count = header.height * header.width * header.channels
    if header.name == "pbm":
        samples = np.frombuffer(text.translate(None, b" \t\r\n"), UINT8)[:count] - ord("0")
    else:
        samples = np.array(text.split(None, count)[:count], np.uint16)
    if len(samples) < count:
        raise EOFError(f"it has {len(samples):,} samples of {count:,}")
    return samples.reshape(header.shape)


def _decode(source: Source, header: Header, layout: Layout) -> Pixels:
    if header.name == "pfm":  # the sign of its scale gives the byte order, and the first row is the bottom one
        return raw_array(source, header.start, header.shape, np.dtype("<f4" if header.top < 0 else ">f4"))[::-1]
    if header.end is None:
        samples = _typed_out(source, header)
    elif header.name == "pbm":
        rows = raw_array(source, header.start, (header.height, -(-header.width // 8)), UINT8)
        samples = np.unpackbits(rows, axis=1, count=header.width)[:, :, None]
    elif header.top == layout.white:
        return raw_pixels(source, header.start, header.shape, layout.dtype.newbyteorder(">"))
    else:
        samples = raw_array(source, header.start, header.shape, layout.dtype.newbyteorder(">"))
    if header.name == "pbm":  # 1 is ink
        return (samples == 0).view(UINT8) * np.uint8(255)
    return rescaled(samples.astype(layout.dtype, copy=False), int(header.top))


def read(source: Source, request: Request) -> Image:
    header = read_header(bytes(source.part(0, 2**16)))
    if header is None:
        raise EOFError("its header is not whole")
    if not all(header.shape) or (header.name != "pfm" and not 0 < header.top < 65536):
        raise ValueError("its header is out of range")
    model = "cmyk" if header.kind.startswith("CMYK") and header.channels >= 4 else None
    dtype = FLOAT32 if header.name == "pfm" else holding(int(header.top))
    layout = Layout.of(header.shape, dtype, model, alpha=header.kind.endswith("_ALPHA"))
    metadata = Metadata(header.name, comment=header.comment or None, end=header.end)
    if header.name == "pfm" and abs(header.top) != 1:
        metadata = metadata.dropping("PFM scale")
    return Image([Frame.lazy(layout, lambda: _decode(source, header, layout))], metadata)


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    (frame,), layout = image.frames, image.layout
    width, height, gray = layout.width, layout.height, layout.model == "gray"
    if format.name == "pfm":
        pixels = frame.pixels(spill=True)
        out.write(f"{'Pf' if gray else 'PF'}\n{width} {height}\n-1.0\n".encode())
        out.writelines(row.astype("<f4").tobytes() for row in pixels[::-1])
        return
    top = WHITE[layout.dtype]
    magic, sizes = "P5" if gray else "P6", f"{width} {height}\n{top}\n"
    if format.name == "pam":
        kind = ("GRAYSCALE" if gray else "RGB") + ("_ALPHA" if layout.alpha else "")
        magic = "P7"
        sizes = f"WIDTH {width}\nHEIGHT {height}\nDEPTH {layout.channels}\nMAXVAL {top}\nTUPLTYPE {kind}\nENDHDR\n"
    comments = b"".join(b"# %b\n" % line for line in (image.metadata.comment or b"").splitlines())
    if len(magic) + 1 + len(comments) + len(sizes) > HEAD_BYTES:  # the file would not be recognised again
        encoding.leave_out("comment, which is too long for its header")
        comments = b""
    header = b"%b\n%b%b" % (magic.encode(), comments, sizes.encode())
    for strip in frame.strips(
        lambda strip: strip.astype(strip.dtype.newbyteorder(">"), copy=False).reshape(-1).view(UINT8).data
    ):
        out.writelines((header, strip))  # not before there are pixels: an input that fails to decode sends nothing
        header = b""
