"""The catalogue's options as Typer parameters, and those that only the command line has."""

import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

from imgconv.cli.standard import STANDARD
from imgconv.core import choices
from imgconv.core.errors import ImgconvError
from imgconv.core.parsers import Choice, Region, Share, parse_flag, whole
from imgconv.language import options
from imgconv.language.options import Option

if TYPE_CHECKING:
    type Pair = tuple[int, int]
    type Shape = tuple[int, ...]
    type _Names = tuple[str, ...]
    type _Offset = float | Share
    type _Padding = choices.PaddingName | Pair
    type _Region = Region
    type _Window = choices.Global | Pair
else:  # Typer would take a tuple for several words, and refuses a union. The parsers make each from one word.
    Pair = Shape = _Names = _Offset = _Padding = _Region = _Window = object


FIRST = None  # the panel that the help opens with, for the few options that most people need


def typed(option: Option, panel: str | None) -> Any:
    """Declare an option to Typer, under a heading of the help."""
    flags = [f"{option.flag}/{option.opposite}" if option.opposite else option.flag]
    if option.short:
        flags.append(option.short)
    if not option.takes_value:
        return typer.Option(*flags, help=option.help, show_default=False, rich_help_panel=panel)
    words = option.parser.words if isinstance(option.parser, Choice) else ()

    def complete(incomplete: str) -> list[str]:
        return [word for word in words if word.startswith(incomplete)]

    return typer.Option(
        *flags,
        parser=(lambda word: option.parse(word)[0]) if option.repeats else option.parse,
        help=option.help,
        metavar=option.metavar,
        show_default=False,
        rich_help_panel=panel,
        # Typer inspects each such function at every start, so it gets them only when the shell asks.
        autocompletion=complete if words and "_IMGCONV_COMPLETE" in os.environ else None,
    )


def argument(metavar: str, help: str, **more: Any) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False, **more)


def complete_kernel(incomplete: str) -> list[str]:
    """Offer names and families. Where none fits, the shell offers files."""
    from imgconv.language import catalog, families, ranks

    done, comma, last = incomplete.rpartition(",")
    names = [*catalog.built_in(), *catalog.users_own(), *(each.example for each in families.FAMILIES.values())]
    names += [f"{name}:3" for name in ranks.RANKS]
    return [done + comma + name for name in sorted(names) if name.startswith(last.lower())]


def parse_target(name: str) -> str:
    if not name:
        raise ImgconvError("the name is empty. Give one.")
    return STANDARD if name in ("/dev/stdout", "/dev/fd/1") else name  # else a file behind it would be replaced


def output(help: str) -> Any:
    return typed(Option("output", parse_target, help, "FILE", "-o"), FIRST)


Image = Annotated[str, argument("[IMAGE]", "A picture, a .npy array or a text matrix. Default: standard input.")]
Images = Annotated[
    list[str] | None,
    argument("[IMAGE...]", "Pictures, .npy arrays, text matrices or folders. Default: standard input."),
]
Steps = Annotated[str, argument("STEPS", "Steps joined by |, in quotes; @FILE for the steps in a file; or FILE.onnx.")]

Divisor = Annotated[float | None, typed(options.DIVISOR, "Convolution")]
Offset = Annotated[_Offset | None, typed(options.OFFSET, "Convolution")]
Normalize = Annotated[bool, typed(options.NORMALIZE, FIRST)]
Stride = Annotated[Pair, typed(options.STRIDE, FIRST)]
Dilation = Annotated[Pair, typed(options.DILATION, "Convolution")]
Padding = Annotated[_Padding, typed(options.PADDING, FIRST)]
Border = Annotated[choices.Border | None, typed(options.BORDER, "Convolution")]
Anchor = Annotated[Pair | None, typed(options.ANCHOR, "Convolution")]
Flip = Annotated[bool, typed(options.FLIP, "Convolution")]
Channels = Annotated[_Names | None, typed(options.CHANNELS, "Convolution")]
Alpha = Annotated[choices.AlphaMode, typed(options.ALPHA, "Convolution")]
Linear = Annotated[bool | None, typed(options.LINEAR, "Convolution")]
Combine = Annotated[choices.Combine | None, typed(options.COMBINE, "Convolution")]
Groups = Annotated[int, typed(options.GROUPS, "Convolution")]
Relu = Annotated[bool, typed(options.RELU, "Convolution")]
ThenPool = Annotated[_Window | None, typed(options.THEN_POOL, "Convolution")]

PoolSize = Annotated[_Window, typed(options.POOL_SIZE, FIRST)]
PoolStride = Annotated[Pair | None, typed(options.POOL_STRIDE, FIRST)]
Mode = Annotated[choices.PoolMode, typed(options.MODE, FIRST)]
PoolPadding = Annotated[_Padding, typed(options.POOL_PADDING, "Pooling")]
Partial = Annotated[choices.Partial, typed(options.PARTIAL, "Pooling")]
MeanLinear = Annotated[bool, typed(options.MEAN_LINEAR, "Pooling")]

Regions = Annotated[list[_Region] | None, typed(options.REGION, FIRST)]
Mask = Annotated[str | None, typed(options.MASK, FIRST)]

Labels = Annotated[str | None, typed(options.LABELS, "Scores")]
Top = Annotated[int | None, typed(options.GUESSES, "Scores")]

Nan = Annotated[choices.NanMode, typed(options.NAN, "Input")]
Layout = Annotated[choices.BankLayout, typed(options.LAYOUT, "Input")]
Gray = Annotated[bool, typed(options.GRAY, "Input")]
Frames = Annotated[bool, typed(options.FRAMES, "Input")]
MaxPixels = Annotated[int, typed(options.MAX_PIXELS, "Input")]
Nodata = Annotated[float | None, typed(options.NODATA, "Input")]

_DIR = Option("dir", parse_target, "Write into this folder, under the inputs' names.", "DIR", "-d")
_SPLIT = Option("split", parse_flag, "Write a file for each kernel, not one sheet.")
_FORCE = Option("force", parse_flag, "Replace existing files. Inputs are never replaced.")
_SKIP_EXISTING = Option("skip_existing", parse_flag, "Leave existing files as they are, and go on.")
_QUIET = Option("quiet", parse_flag, "Say nothing but errors.", short="-q")
_COLOR = Option("color", Choice(choices.When), "auto (default), always or never.")
Output = Annotated[str | None, output("Write here; - is standard output.")]
Dir = Annotated[str | None, typed(_DIR, FIRST)]
Split = Annotated[bool, typed(_SPLIT, "Output")]
Force = Annotated[bool, typed(_FORCE, "Output")]
SkipExisting = Annotated[bool, typed(_SKIP_EXISTING, "Output")]
Format = Annotated[str | None, typed(options.FORMAT, "Output")]
_MARKUP = Option(
    "format",
    Choice(choices.Markup, aliases={"tex": "latex", "md": "markdown"}),
    "Print the numbers as latex or markdown.",
    short="-f",
)
Markup = Annotated[choices.Markup | None, typed(_MARKUP, FIRST)]
Range = Annotated[choices.Range | None, typed(options.RANGE, "Output")]
Depth = Annotated[choices.Depth | None, typed(options.DEPTH, "Output")]
Quality = Annotated[int | None, typed(options.QUALITY, "Output")]
Lossless = Annotated[bool, typed(options.LOSSLESS, "Output")]
Compress = Annotated[choices.Compress, typed(options.COMPRESS, "Output")]
Strip = Annotated[bool, typed(options.STRIP, "Output")]
Detail = Annotated[Pair | None, typed(options.DETAIL, "Output")]
Quiet = Annotated[bool, typed(_QUIET, "Output")]
Color = Annotated[choices.When, typed(_COLOR, "Output")]

_RECURSIVE = Option("recursive", parse_flag, "Descend into folders.", short="-r")
_JOBS = Option("jobs", whole(1, 4096), "How many cores to use. Default: all.", "N", "-j")
_CLUSTER = Option("cluster", str, "Send the files to this Dask scheduler.", "ADDRESS")
Recursive = Annotated[bool, typed(_RECURSIVE, "Batches")]
Jobs = Annotated[int | None, typed(_JOBS, "Batches")]
Cluster = Annotated[str | None, typed(_CLUSTER, "Batches")]
