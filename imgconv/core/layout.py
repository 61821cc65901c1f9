"""What is known about a frame before any pixel is read."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from imgconv.core.window import AxisMapping, Box
from imgconv.core.words import counted

if TYPE_CHECKING:
    from imgconv.core.kernel import Kernel

type Array = np.ndarray[Any, np.dtype[Any]]
type DType = np.dtype[Any]

UINT8, UINT16 = np.dtype(np.uint8), np.dtype(np.uint16)
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
WHITE: dict[DType, float] = {UINT8: 255, UINT16: 65535}
UNMOVED = (AxisMapping(), AxisMapping())
COLOURS = {
    "gray": ("gray",),
    "rgb": ("red", "green", "blue"),
    "cmyk": ("cyan", "magenta", "yellow", "black"),
}


class Map(NamedTuple):
    """One kernel's share of the channels, where several kernels ran side by side."""

    label: str
    features: bool = False  # as in `Layout`, for this map alone
    kernel: Kernel | None = None  # the one that made it, unless that was trained


class Layout(NamedTuple):
    """The size of a frame and the meaning of its channels.

    Pixels are always `(height, width, channels)`. Each map holds the model's colours, then any extra
    channels, then alpha.
    """

    height: int
    width: int
    channels: int
    dtype: DType  # the depth to store by default; steps hand on wider numbers than this
    model: str = "gray"
    white: float | None = None
    opaque: float | None = None  # alpha's full value, or None without alpha
    maps: tuple[Map, ...] = ()
    mapping: tuple[AxisMapping, AxisMapping] = UNMOVED  # where its pixels lie in the original, across and down
    placed: bool = True  # whether that mapping holds; where `ink` finds its mark is not known in advance
    gain: int = 1  # how many source pixels sum pooling has added into each
    kind: str = "picture"  # or "scores" after a dense layer, "chances" after softmax
    nodata: float | None = None  # the stored value that stands for a missing one
    same_units: bool = True  # whether its numbers are still in the original's units
    features: bool = False  # whether its numbers measure features, such as edges, and no longer brightness
    labels: tuple[str, ...] = ()  # of channels that were maps
    classes: tuple[str, ...] = ()  # the labels of scores

    @classmethod
    def of(cls, shape: tuple[int, ...], dtype: Any, model: str | None = None, alpha: bool = False) -> Layout:
        """Describe stored pixels of shape `(height, width, channels)`."""
        height, width, channels = shape
        dtype = np.dtype(dtype).newbyteorder("=")
        opaque = full_scale(dtype) if alpha else None
        model = model or ("rgb" if channels - alpha == 3 else "gray")
        return cls(height, width, channels, dtype, model, WHITE.get(dtype), opaque)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, self.channels

    @property
    def box(self) -> Box:
        return Box(0, self.height, 0, self.width)

    @property
    def bytes(self) -> int:
        return self.height * self.width * self.channels * self.dtype.itemsize

    @property
    def pixel_count(self) -> int:
        """Count pixels over all maps, for the limit. Channels past the five of CMYK with alpha count as more."""
        return self.height * self.width * self.map_count * math.ceil(self.map_channels / 5)

    @property
    def moved(self) -> bool:
        """Whether a position means something else here than in the original."""
        return self.mapping != UNMOVED

    @property
    def alpha(self) -> bool:
        return self.opaque is not None

    @property
    def map_count(self) -> int:
        return len(self.maps) or 1

    @property
    def map_channels(self) -> int:
        return self.channels // self.map_count

    @property
    def alphas(self) -> slice:
        """The channels that are alpha: one in each map, or none."""
        return slice(self.map_channels - 1, None, self.map_channels) if self.alpha else slice(0)

    @property
    def extras(self) -> int:
        """Count the channels of each map that are neither colour nor alpha."""
        return self.map_channels - self.alpha - len(COLOURS[self.model])

    @property
    def size(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def dimensions(self) -> str:
        return self.size if self.channels == 1 else f"{self.size}x{self.channels}"

    @property
    def depth(self) -> str:
        return f"{self.dtype.itemsize * 8}-bit" if self.dtype in WHITE else self.dtype.name

    def channel_names(self) -> list[str]:
        """Name each channel, such as `red` or `blur red`; by its number where it has no other name."""
        names = list(COLOURS[self.model]) if self.model != "gray" or not self.extras else []
        names += [str(index) for index in range(len(names), self.map_channels - self.alpha)]
        if self.alpha:
            names.append("alpha")
        if not self.maps:
            return names
        return [each.label if len(names) == 1 else f"{each.label} {name}" for each in self.maps for name in names]

    def describe(self) -> str:
        """Say what the channels are, such as `RGB with alpha`."""
        if self.maps:
            return counted(len(self.maps), "map")
        colours = "gray" if self.model == "gray" else self.model.upper()
        if self.extras:
            colours = counted(self.channels - self.alpha, "channel")
        return f"{colours} with alpha" if self.alpha else colours


def full_scale(dtype: DType) -> float:
    """Return the value that stands for full opacity or full ink in this type."""
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)
