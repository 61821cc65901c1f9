"""imgconv apply"""

import os
import sys
from typing import Annotated

from imgconv.cli.commands import parameters as cli
from imgconv.cli.reporter import is_terminal
from imgconv.cli.standard import STANDARD
from imgconv.core.errors import ImgconvError, quoted
from imgconv.core.limits import MAX_PIXELS

EXAMPLES = """
imgconv apply sharpen photo.jpg
imgconv apply gaussian:2 photos/ -d blurred/
imgconv apply gaussian:12 photo.jpg --region 200x200+340+80
imgconv apply '1 2 1; 2 4 2; 1 2 1 / 16' scan.tif -o smooth.tif
imgconv apply '0 0 1; 1 0 0; 0 1 1' smiley.txt --padding valid --pool 2
imgconv apply sharpen,blur,emboss photo.jpg -o sheet.png
"""

Kernel = Annotated[
    str,
    cli.argument(
        "KERNEL",
        "A name, a family, numbers, a file, a picture, or several joined by commas.",
        autocompletion=cli.complete_kernel,
    ),
]


def apply(
    kernel: Kernel,
    images: cli.Images = None,
    output: cli.Output = None,
    dir: cli.Dir = None,
    normalize: cli.Normalize = False,
    stride: cli.Stride = (1, 1),
    padding: cli.Padding = "same",
    region: cli.Regions = None,
    mask: cli.Mask = None,
    divisor: cli.Divisor = None,
    offset: cli.Offset = None,
    dilation: cli.Dilation = (1, 1),
    border: cli.Border = None,
    anchor: cli.Anchor = None,
    flip: cli.Flip = False,
    groups: cli.Groups = 1,
    channels: cli.Channels = None,
    alpha: cli.Alpha = "auto",
    linear: cli.Linear = None,
    combine: cli.Combine = None,
    relu: cli.Relu = False,
    pool: cli.ThenPool = None,
    nan: cli.Nan = "spread",
    layout: cli.Layout = "oihw",
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    split: cli.Split = False,
    force: cli.Force = False,
    skip_existing: cli.SkipExisting = False,
    format: cli.Format = None,
    range: cli.Range = None,
    depth: cli.Depth = None,
    quality: cli.Quality = None,
    lossless: cli.Lossless = False,
    compress: cli.Compress = "fast",
    strip: cli.Strip = False,
    detail: cli.Detail = None,
    quiet: cli.Quiet = False,
    color: cli.Color = "auto",
    recursive: cli.Recursive = False,
    jobs: cli.Jobs = None,
    cluster: cli.Cluster = None,
) -> int:
    """Slide a kernel, or several, over images.

    Each output is sum(weight * pixel) / divisor + offset, with the kernel as written: unflipped, as in GIMP and in
    CNNs.
    """
    from imgconv.cli import filtering
    from imgconv.language.chain import convolution
    from imgconv.steps.convolve import ApplySettings

    settings = ApplySettings(
        divisor=divisor,
        offset=offset,
        normalize=normalize,
        stride=stride,
        dilation=dilation,
        padding=padding,
        border=border,
        anchor=anchor,
        flip=flip,
        channels=channels,
        alpha=alpha,
        linear=linear,
        nan=nan,
        combine=combine,
        groups=groups,
        layout=layout,
        relu=relu,
        pool=pool,
    )
    _refuse_swapped(kernel, images)
    chain = convolution(kernel, settings, tuple(region or ()), mask)
    job = filtering.Job(
        chain,
        filtering.Reading(gray, frames, max_pixels, nodata),
        filtering.Placing(output, dir, split, force, skip_existing),
        filtering.Saving(format, range, depth, quality, lossless, compress, strip, detail),
        filtering.Scheduling(recursive, jobs, cluster),
    )
    return filtering.run(job, images, filtering.Reporter(quiet, color))


def _refuse_swapped(kernel: str, images: list[str] | None) -> None:
    """Stop at `apply photo.jpg sharpen`, before the photo is read as a kernel; and at a whole network."""
    if not os.path.isfile(kernel):
        return
    if kernel.lower().endswith(".onnx"):
        raise ImgconvError(
            "this is a whole network. Give it to imgconv run, or add #LAYER for one layer's filters.", kernel
        )
    from imgconv.core.kernel import KERNEL_FIRST
    from imgconv.formats import kernel_files, registry
    from imgconv.formats.source import Source, image_and_part

    if images:
        path = image_and_part(images[0])[0]
        named = registry.BY_SUFFIX.get(registry.suffix_of(registry.unpacked_name(path)))
        suspect = not (path == STANDARD or os.path.lexists(path) or named)
    else:
        suspect = is_terminal(sys.stdin)
    if suspect and kernel_files.is_picture(Source.from_path(kernel)):
        what = f"{quoted(images[0])} is no file" if images else "no image follows it"
        raise ImgconvError(f"this is a picture, and {what}.", kernel, shell_advice=KERNEL_FIRST)
