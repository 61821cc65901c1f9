"""The options of steps and of saving, defined once for commands, step files and the Python API."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from imgconv.core.errors import ImgconvError, quoted, suggest
from imgconv.core.parsers import parse_channels, parse_divisor, parse_finite, parse_offset, parse_position, size, whole
from imgconv.core.words import canonical


class Option(NamedTuple):
    """An option. Without `parse` or `choices` it is a flag; with both, `parse` takes what is not a choice."""

    name: str
    help: str
    metavar: str = ""
    parse: Callable[[Any], Any] | None = None
    choices: tuple[str, ...] = ()
    short: str = ""

    @property
    def flag(self) -> str:
        return "--" + canonical(self.name)

    @property
    def takes_value(self) -> bool:
        return bool(self.parse or self.choices)

    def convert(self, value: Any) -> Any:
        if not self.takes_value:
            return bool(value)
        if isinstance(value, str) and canonical(value) in self.choices:
            return canonical(value)
        problem = f"{quoted(value)} is not known. {suggest(canonical(str(value)), self.choices)}".rstrip()
        if self.parse:
            try:
                return self.parse(value)
            except ImgconvError as error:
                problem = str(error)
        choices = f" {'Or choose' if self.parse else 'Choose'} from {', '.join(self.choices)}." * bool(self.choices)
        raise ImgconvError(f"{self.flag}: {problem}{choices}")


def validate(options: Iterable[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the options that were given into valid values."""
    known = {option.name: option for option in options}
    for name in given.keys() - known.keys():
        raise ImgconvError(f"there is no option {quoted(name)}. {suggest(name, known, 'Known: ' + ', '.join(known))}")
    return {name: known[name].convert(value) for name, value in given.items() if value is not None}


def _mode(value: Any) -> str:
    if canonical(str(value)) not in ("avg", "average"):
        raise ImgconvError(f"{quoted(value)} is not a way to pool. Write avg for mean.")
    return "mean"


def _depth(value: Any) -> str:
    if value not in (8, 16):
        raise ImgconvError(f"{quoted(value)} is not a depth.")
    return str(value)


GRAY = Option("gray", "Convert to luma (Rec. 601) first.")
FRAMES = Option("frames", "Read a 3-D array as (frames, H, W), not (H, W, channels).")
MAX_PIXELS = Option("max_pixels", "Refuse more pixels than this, in or out. Default 4e9.", "N", whole(1, 2**62))
LAYOUT = Option("layout", "Axes of a 4-D bank: PyTorch's oihw (default) or Keras's hwio.", choices=("oihw", "hwio"))
NAN = Option("nan", "spread (default): NaN spoils its windows. ignore: leave it out.", choices=("spread", "ignore"))

CONVOLVE = (
    Option("divisor", "Divide each sum by this. Default: the kernel's own, else 1.", "D", parse_divisor),
    Option("offset", "Add this, or a share of white such as 50%. Default: the kernel's own.", "V", parse_offset),
    Option("normalize", "Set divisor and offset from the sum of the weights, as GIMP does."),
    Option("stride", "Move the window this far at a time. Default 1.", "SIZE", size(1), short="-s"),
    Option("dilation", "Set the weights this far apart. Default 1.", "SIZE", size(1)),
    Option(
        "padding",
        "same (default) keeps the size; valid, full, tf, or this many pixels on each side.",
        "NAME|SIZE",
        size(0),
        ("same", "valid", "full", "tf"),
    ),
    Option(
        "border",
        "What lies left of abcd: extend aaa|abcd (default), zero 000|abcd, wrap bcd|abcd, mirror cba|abcd, "
        "reflect dcb|abcd. The default is zero with full, tf or sized padding, and for 4-D banks.",
        choices=("extend", "zero", "wrap", "mirror", "reflect"),
    ),
    Option("anchor", "The weight that lies on the output pixel. Default: the middle.", "X,Y", parse_position),
    Option("flip", "Turn the kernel 180 degrees first: true convolution."),
    Option("channels", "Filter only these, such as rg or 0,2.", "NAMES", parse_channels),
    Option(
        "alpha",
        "weight colour by alpha, keep alpha as it is, or treat it as a plain channel. Default auto.",
        choices=("auto", "weight", "keep", "plain"),
    ),
    Option("linear", "Filter in linear light, as GIMP 2.10 does."),
    Option("no_linear", "Filter the stored values, though the kernel is a GIMP preset or says linear: yes."),
    NAN,
    Option("combine", "Merge several kernels' maps: magnitude, max or sum.", choices=("magnitude", "max", "sum")),
    LAYOUT,
    Option("relu", "Then set negative values to 0."),
    Option("pool", "Then max-pool with this window.", "SIZE", size(1), ("global",)),
)

POOL = (
    Option("size", "The window, or global for one value per channel. Default 2.", "SIZE", size(1), ("global",)),
    Option("stride", "Move the window this far at a time. Default: its size.", "SIZE", size(1), short="-s"),
    Option(
        "mode", "max (default), mean, sum, min or median.", "", _mode, ("max", "mean", "sum", "min", "median"), "-m"
    ),
    Option("padding", "Start this many empty cells outside the image. Default 0.", "SIZE", size(0)),
    Option("partial", "keep (default) or drop windows that hang over the edge.", choices=("keep", "drop")),
    NAN,
)

MATCH = (
    Option("method", "pearson (default), cosine or dot.", choices=("pearson", "cosine", "dot")),
    Option("top", "List this many hits. Default: 1, or all that reach --threshold.", "N", whole(1)),
    Option("threshold", "List only hits that score this much.", "T", parse_finite),
)

LEARN = (Option("size", "The size of the kernel to fit. Default 3.", "SIZE", size(1)),)

SAVE = (
    Option("format", "png, jpg, tiff and more; txt, csv, json, npy for exact numbers; table.", "NAME", str, short="-f"),
    Option(
        "range",
        "How numbers become pixels: clip, stretch, signed or abs. Default: clip; stretch for text and floats.",
        choices=("clip", "stretch", "signed", "abs"),
    ),
    Option("depth", "8, 16 or float. Default: the input's.", "", _depth, ("8", "16", "float")),
    Option("quality", "Lossy quality, 1 to 100. Default: a JPEG's own, else 92.", "N", whole(1, 100)),
    Option("lossless", "Save WebP, AVIF, JPEG XL or JPEG 2000 without loss."),
    Option("compress", "PNG and TIFF: fast (default), or small and slower.", choices=("fast", "small")),
    Option("strip", "Drop the colour profile, EXIF, XMP and resolution."),
)
