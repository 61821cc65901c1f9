"""imgconv run"""

from imgconv.cli.commands import parameters as cli
from imgconv.core.limits import MAX_PIXELS

EXAMPLES = """
imgconv run 'apply edge-detect --padding valid | relu | pool --size 2' photo.jpg
imgconv run 'fit 1600 | apply unsharp:0.8' photos/ -d web/
imgconv run 'gray | apply sobel | scale 0.5' photos/ -d edges/
imgconv run @network.steps 7.png
imgconv run net.onnx photo.jpg --top 5
imgconv run 'net.onnx --until layer2' photo.jpg -o maps.png
"""


def run(
    steps: cli.Steps,
    images: cli.Images = None,
    labels: cli.Labels = None,
    top: cli.Top = None,
    gray: cli.Gray = False,
    frames: cli.Frames = False,
    max_pixels: cli.MaxPixels = MAX_PIXELS,
    nodata: cli.Nodata = None,
    output: cli.Output = None,
    dir: cli.Dir = None,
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
    """Take several steps in one pass, with no rounding between them.

    The steps are apply and pool, with their options, and fit SIZE (with --crop and more), ink SIZE, relu, abs, tanh,
    sigmoid, gray, scale FACTOR OFFSET, standardize MEANS DEVIATIONS, dense FILE#TENSOR, model FILE.onnx (with --until
    LAYER) and softmax. A bare FILE.onnx is prepared and labelled as the JSON files beside it say.
    """
    from imgconv.cli import filtering
    from imgconv.language import grammar

    chain = grammar.parse(steps, labels)
    job = filtering.Job(
        chain,
        filtering.Reading(gray, frames, max_pixels, nodata),
        filtering.Placing(output, dir, split, force, skip_existing, top, chain.is_classifier),
        filtering.Saving(format, range, depth, quality, lossless, compress, strip, detail),
        filtering.Scheduling(recursive, jobs, cluster),
    )
    return filtering.run(job, images, filtering.Reporter(quiet, color))
