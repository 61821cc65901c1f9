"""imgconv pool"""

from imgconv.cli.commands import parameters as cli
from imgconv.core.limits import MAX_PIXELS

EXAMPLES = """
imgconv pool photo.jpg
imgconv apply sharpen photo.jpg | imgconv pool --size 2 --stride 2 > out.png
imgconv pool -m median --size 3 --stride 1 --padding same noisy.png
imgconv pool -m mean --size global photo.jpg -f txt
"""


def pool(
    images: cli.Images = None,
    size: cli.PoolSize = (2, 2),
    stride: cli.PoolStride = None,
    mode: cli.Mode = "max",
    output: cli.Output = None,
    dir: cli.Dir = None,
    padding: cli.PoolPadding = (0, 0),
    partial: cli.Partial = "keep",
    linear: cli.MeanLinear = False,
    region: cli.Regions = None,
    mask: cli.Mask = None,
    nan: cli.Nan = "spread",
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
    """Shrink by max, mean, sum, min or median.

    A window that hangs over the edge counts, with only its real pixels.
    """
    from imgconv.cli import filtering
    from imgconv.language.chain import pooling
    from imgconv.steps.pool import Pool

    chain = pooling(Pool(size, stride, mode, padding, partial, nan, linear), tuple(region or ()), mask)
    job = filtering.Job(
        chain,
        filtering.Reading(gray, frames, max_pixels, nodata),
        filtering.Placing(output, dir, split, force, skip_existing),
        filtering.Saving(format, range, depth, quality, lossless, compress, strip, detail),
        filtering.Scheduling(recursive, jobs, cluster),
    )
    return filtering.run(job, images, filtering.Reporter(quiet, color))
