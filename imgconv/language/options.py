"""The catalogue of options: each one's name, parser and help, for commands, step files and the Python API.

This module loads no NumPy, since `--help` reads it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from imgconv.core import choices, parsers
from imgconv.core.errors import ImgconvError
from imgconv.core.parsers import Choice, parse_flag, size, whole


class Option(NamedTuple):
    name: str  # as a Python keyword
    parser: Callable[[Any], Any]
    help: str
    metavar: str = "NAME"
    short: str = ""
    opposite: str = ""  # the word that turns a flag off, where something else may turn it on
    repeats: bool = False  # whether it may be given several times; its value is then a tuple

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def takes_value(self) -> bool:
        return self.parser is not parse_flag

    def parse(self, value: object) -> Any:
        """Turn what a user typed, or passed from Python, into a valid value."""
        try:
            if self.repeats:
                return tuple(map(self.parser, value if isinstance(value, list | tuple) else [value]))
            return self.parser(value)
        except ImgconvError as error:
            raise ImgconvError(f"<{self.flag}>: {error.problem}") from None


def by_name(*group: Option) -> dict[str, Option]:
    return {option.name: option for option in group}


def validate(group: dict[str, Option], **given: object) -> dict[str, Any]:
    """Parse the options of a group into keywords. One that is None is left to its default."""
    return {name: group[name].parse(value) for name, value in given.items() if value is not None}


# Reading
GRAY = Option("gray", parse_flag, "Convert to luma (Rec. 601) first.")
FRAMES = Option("frames", parse_flag, "Read a 3-D array as (frames, H, W), not (H, W, channels).")
MAX_PIXELS = Option("max_pixels", whole(1, 2**62), "Refuse more pixels than this, in or out. Default 4e9.", "N")
NODATA = Option("nodata", parsers.parse_finite, "Take this value for a missing one, as NaN is.", "V")
READING = by_name(GRAY, FRAMES, MAX_PIXELS, NODATA)

# A selection, for apply and pool
REGION = Option(
    "region",
    parsers.parse_region,
    "Filter only here, such as 200x200+340+80. May be repeated.",
    "WxH+X+Y",
    repeats=True,
)
MASK = Option("mask", str, "Blend by this gray picture of the same size: white is filtered.", "FILE")
SELECT = by_name(REGION, MASK)

# apply
DIVISOR = Option("divisor", parsers.parse_divisor, "Divide each sum by this. Default: the kernel's own, else 1.", "D")
OFFSET = Option(
    "offset", parsers.parse_offset, "Add this, or a share of white such as 50%. Default: the kernel's own.", "V"
)
NORMALIZE = Option("normalize", parse_flag, "Set divisor and offset from the sum of the weights, as GIMP does.")
STRIDE = Option("stride", size(1), "Move the window this far at a time. Default 1.", "SIZE", "-s")
DILATION = Option("dilation", size(1), "Set the weights this far apart. Default 1.", "SIZE")
PADDING = Option(
    "padding",
    Choice(choices.PaddingName, otherwise=size(0)),
    "same (default) keeps the size; valid, full, tf, or this many pixels on each side.",
    "NAME|SIZE",
)
BORDER = Option(
    "border",
    parsers.parse_border,
    "What lies left of abcd: extend aaa|abcd (default), zero 000|abcd, wrap bcd|abcd, mirror cba|abcd, "
    "reflect dcb|abcd. The default is zero with full, tf or sized padding, and for 4-D banks.",
)
ANCHOR = Option(
    "anchor", parsers.parse_position, "The weight that lies on the output pixel. Default: the middle.", "X,Y"
)
FLIP = Option("flip", parse_flag, "Turn the kernel 180 degrees first: true convolution.")
CHANNELS = Option("channels", parsers.parse_channels, "Filter only these, such as rg or 0,2.", "NAMES")
ALPHA = Option(
    "alpha",
    Choice(choices.AlphaMode),
    "weight colour by alpha, keep alpha as it is, or treat it as a plain channel. Default auto.",
)
LINEAR = Option(
    "linear",
    parse_flag,
    "Filter in linear light, as GIMP does; or the stored values. Default: those, but for a GIMP preset.",
    opposite="--no-linear",
)
NAN = Option("nan", Choice(choices.NanMode), "spread (default): NaN spoils its windows. ignore: leave it out.")
COMBINE = Option("combine", parsers.parse_combine, "Merge several kernels' maps: magnitude, max or sum.")
LAYOUT = Option("layout", Choice(choices.BankLayout), "Axes of a 4-D bank: PyTorch's oihw (default) or Keras's hwio.")
GROUPS = Option("groups", whole(1), "Split a 4-D bank and the channels into N groups, as PyTorch does.", "N")
RELU = Option("relu", parse_flag, "Then set negative values to 0.")
THEN_POOL = Option("pool", Choice(choices.Global, otherwise=size(1)), "Then max-pool with this window.", "SIZE")
APPLY = by_name(
    *(DIVISOR, OFFSET, NORMALIZE, STRIDE, DILATION, PADDING, BORDER, ANCHOR, FLIP),
    *(CHANNELS, ALPHA, LINEAR, NAN, COMBINE, LAYOUT, GROUPS, RELU, THEN_POOL),
)

# pool
POOL_SIZE = Option(
    "size",
    Choice(choices.Global, otherwise=size(1)),
    "The window, or global for one value per channel. Default 2.",
    "SIZE",
)
POOL_STRIDE = Option("stride", size(1), "Move the window this far at a time. Default: its size.", "SIZE", "-s")
MODE = Option(
    "mode",
    Choice(choices.PoolMode, aliases={"avg": "mean", "average": "mean"}),
    "max (default), mean, sum, min or median.",
    short="-m",
)
POOL_PADDING = Option(
    "padding",
    Choice(choices.PaddingName, otherwise=size(0)),
    "same, valid, full or tf as for apply; or start this many empty cells outside the image. Default 0.",
    "NAME|SIZE",
)
PARTIAL = Option("partial", Choice(choices.Partial), "keep (default) or drop windows that hang over the edge.")
MEAN_LINEAR = Option("linear", parse_flag, "Average in linear light, which keeps fine detail as bright as it looks.")
POOL = by_name(POOL_SIZE, POOL_STRIDE, MODE, POOL_PADDING, PARTIAL, NAN, MEAN_LINEAR)

# fit
CROP = Option("crop", parse_flag, "Scale to cover the size, and cut the centre.")
STRETCH = Option("stretch", parse_flag, "Scale each side to the size, which changes the shape.")
VIA = Option("via", size(1), "With --crop or --stretch, scale to this larger size, and then cut the centre.", "SIZE")
FILTER = Option("filter", Choice(choices.Filter), "lanczos (default), bicubic or bilinear.")
FIT = by_name(CROP, STRETCH, VIA, FILTER, MEAN_LINEAR, NAN)

# Networks and their scores
UNTIL = Option("until", str, "Stop at this layer, or at the end of this block. Default: the output.", "LAYER")
LABELS = Option("labels", str, "Name the scores: a label on each line, or a model's config.json.", "FILE")
GUESSES = Option("top", whole(1), "List this many of the best scores. Default: 10 for one image, else 1.", "N")

# match and learn
METHOD = Option("method", Choice(choices.MatchMethod), "pearson (default), cosine or dot.")
TOP = Option("top", whole(1), "List this many hits. Default: 1, or all that reach --threshold.", "N")
THRESHOLD = Option("threshold", parsers.parse_finite, "List only hits that score this much.", "T")
MATCH = by_name(METHOD, TOP, THRESHOLD)

LEARN_SIZE = Option("size", size(1), "The size of the kernel to fit. Default 3.", "SIZE")
LEARN = by_name(LEARN_SIZE)

# explain
AT = Option("at", parsers.parse_position, "Show the arithmetic behind this output cell.", "X,Y")
CHANNEL = Option("channel", whole(0), "With --at, follow this channel. Default: the largest there.", "N")
EXPLAIN = by_name(AT, CHANNEL)

# Saving
FORMAT = Option(
    "format",
    parsers.parse_name,
    "png, jpg, tiff and more; txt, csv, json, npy for exact numbers; table, latex, markdown.",
    short="-f",
)
RANGE = Option(
    "range",
    Choice(choices.Range),
    "How numbers become pixels: clip, stretch, signed or abs. Default: clip; stretch for text and floats.",
)
DEPTH = Option("depth", Choice(choices.Depth), "8, 16 or float. Default: the input's.")
QUALITY = Option("quality", whole(1, 100), "Lossy quality, 1 to 100. Default: a JPEG's own, else 92.", "N")
LOSSLESS = Option("lossless", parse_flag, "Save WebP, AVIF, JPEG XL or JPEG 2000 without loss.")
COMPRESS = Option("compress", Choice(choices.Compress), "PNG and TIFF: fast (default), or small and slower.")
STRIP = Option("strip", parse_flag, "Convert the colours to sRGB, and drop all metadata.")
DETAIL = Option("detail", parsers.parse_position, "On a sheet of a large photo, show this place at full scale.", "X,Y")
SAVE = by_name(FORMAT, RANGE, DEPTH, QUALITY, LOSSLESS, COMPRESS, STRIP, DETAIL)


# What people bring from other programs, and where it is here.
ELSEWHERE = {
    "--sigma": "A sigma is part of the kernel's name, as in gaussian:N or unsharp:N.",
    "--radius": "A size is part of the kernel's name, as in gaussian:N, box:N or median:N.",
    "--amount": "An amount is part of the kernel's name, as in unsharp:2:amount=1.5.",
    "--angle": "An angle is part of the kernel's name, as in motion:15:angle=30.",
    "--resize": "To change the size, use the step fit, as in: imgconv run 'fit 1600' photo.jpg.",
}
