"""PBM, PGM, PPM, PAM and PFM, through netpbmfile."""

from typing import IO

import netpbmfile
import numpy as np

from imgconv.core.layout import FLOAT32, UINT8, WHITE, Array, Layout
from imgconv.formats.pictures.depth import holding, rescaled
from imgconv.formats.pictures.quiet import codec_log
from imgconv.formats.registry import Encoding, Format, Request
from imgconv.formats.source import Source
from imgconv.image import Frame, Image, Metadata

_NAMES = {"P1": "pbm", "P4": "pbm", "P2": "pgm", "P5": "pgm", "P3": "ppm", "P6": "ppm", "P7": "pam"}


def read(source: Source, request: Request) -> Image:
    with codec_log("netpbmfile"):
        file = netpbmfile.NetpbmFile(source.stream())
    name, shape = _NAMES.get(file.magicnumber, "pfm"), (file.height, file.width, file.depth)
    if not all(shape) or (name != "pfm" and not 0 < file.maxval < 65536):
        raise ValueError("its header is out of range")
    kind = file.tupltype.upper()
    model = "cmyk" if kind.startswith("CMYK") and file.depth >= 4 else None
    layout = Layout.of(shape, FLOAT32 if name == "pfm" else holding(file.maxval), model, alpha=kind.endswith("_ALPHA"))

    def decode() -> Array:
        with codec_log("netpbmfile"):
            samples = file.asarray().reshape(shape)
        if name == "pfm":
            return samples[::-1]  # the first row is the bottom one
        if name == "pbm":  # 1 is ink
            return (samples == 0).view(UINT8) * np.uint8(255)
        return rescaled(samples.view(UINT8) if samples.dtype.kind == "b" else samples, file.maxval)

    return Image([Frame.lazy(layout, decode)], Metadata(name))


def write(image: Image, out: IO[bytes], format: Format, encoding: Encoding) -> None:
    (frame,), layout = image.frames, image.layout
    width, height, gray = layout.width, layout.height, layout.model == "gray"
    if format.name == "pfm":
        pixels = frame.pixels(spill=True)
        out.write(f"{'Pf' if gray else 'PF'}\n{width} {height}\n-1.0\n".encode())
        out.writelines(row.astype("<f4").tobytes() for row in pixels[::-1])
        return
    top = WHITE[layout.dtype]
    header = f"{'P5' if gray else 'P6'}\n{width} {height}\n{top}\n"
    if format.name == "pam":
        kind = ("GRAYSCALE" if gray else "RGB") + ("_ALPHA" if layout.alpha else "")
        header = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {layout.channels}\nMAXVAL {top}\nTUPLTYPE {kind}\nENDHDR\n"
    strips = frame.strips(lambda strip: strip.astype(strip.dtype.newbyteorder(">"), copy=False).tobytes())
    out.write(header.encode())
    out.writelines(strips)
