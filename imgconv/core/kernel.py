"""Kernels and banks of kernels, as values."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from imgconv.core import foreign
from imgconv.core.errors import ImgconvError
from imgconv.core.layout import FLOAT32, Array
from imgconv.core.limits import check_maps, kernel_side
from imgconv.core.parsers import Share, parse_divisor, parse_offset
from imgconv.core.promise import public

KERNEL_FIRST = "The kernel comes before the image."


class Kernel:
    """Weights with their divisor and offset: `out = sum(weight * pixel) / divisor + offset`.

    `weights` is `(height, width)`, a single row, or `(channels, height, width)` for a filter that sums over the
    input's channels. `offset` is a number, or a share of white such as `"50%"`. `settings` are options of `apply`
    that the kernel brings along, as a GIMP preset does.

    >>> Kernel([[1, 2, 1]], divisor=4)
    Kernel([[1.0, 2.0, 1.0]], divisor=4.0, offset=0.0)
    """

    @public
    def __init__(
        self,
        weights: Any,
        divisor: float = 1,
        offset: float | str | Share = 0,
        name: str = "",
        settings: Iterable[tuple[str, Any]] = (),
    ) -> None:
        self._weights = _checked(weights)
        self._divisor, self._offset = parse_divisor(divisor), parse_offset(offset)
        self._name, self._settings = name, tuple(settings)
        self._hash = hash((self._weights.tobytes(), self._details))

    @property
    def _details(self) -> tuple[Any, ...]:
        """All but the weights, in the order of the constructor's arguments."""
        return self._divisor, self._offset, self._name, self._settings

    @property
    def weights(self) -> Array:
        """The weights, read-only: float32 if they came so, else float64."""
        return self._weights

    @property
    def divisor(self) -> float:
        return self._divisor

    @property
    def offset(self) -> float | Share:
        return self._offset

    @property
    def has_offset(self) -> bool:
        return self.offset not in (0, Share(0))

    @property
    def name(self) -> str:
        return self._name

    @property
    def settings(self) -> tuple[tuple[str, Any], ...]:
        return self._settings

    @property
    def size(self) -> str:
        return "x".join(map(str, self.weights.shape[::-1]))

    @property
    def total(self) -> float:
        """The sum of the weights; exactly 0 where it is within rounding of that.

        >>> Kernel([0.1, 0.2, -0.3]).total
        0.0
        """
        with np.errstate(all="ignore"):
            total, sizes = float(self.weights.sum(dtype=float)), np.abs(self.weights).sum(dtype=float)
        return total if abs(total) > 1e-6 * sizes else 0.0

    @public
    def replace(self, **changes: Any) -> Kernel:
        """Return a copy with other `weights`, `divisor`, `offset`, `name` or `settings`."""
        fields: dict[str, Any] = {
            "weights": self.weights,
            "divisor": self.divisor,
            "offset": self.offset,
            "name": self.name,
            "settings": self.settings,
        }
        return Kernel(**fields | changes)

    def normalized(self) -> Kernel:
        """Set the divisor and offset by GIMP's rule."""
        total = self.total
        return self.replace(divisor=abs(total) or 1, offset=0 if total > 0 else Share(1 if total else 0.5))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel) or self._hash != other._hash or self._details != other._details:
            return False
        return self.weights.shape == other.weights.shape and self.weights.tobytes() == other.weights.tobytes()

    def __reduce__(self) -> tuple[Any, ...]:
        # Hashes of bytes differ from one process to the next, so a copy must work out its own.
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return type(self), (self.weights, *self._details), public

    def __repr__(self) -> str:
        weights = self.weights.tolist() if self.weights.size <= 81 else f"<{self.size}>"
        return f"Kernel({weights}, divisor={self.divisor!r}, offset={self.offset!r})"


class Bank(NamedTuple):
    """One kernel, or several that run side by side."""

    kernels: tuple[Kernel, ...]
    name: str = ""  # for derived file names
    combine: str | None = None
    trained: bool = False
    files: tuple[str, ...] = ()  # where it was read from, so that no output replaces those
    part: str = ""  # its name within that file
    from_picture: bool = False
    refusal: str = ""  # why it may only be looked at, for weights that were not trained to slide

    @classmethod
    def of(cls, weights: Any, bias: Array | None = None, layout: str = "oihw", name: str = "") -> Bank:
        """Make a bank from an array of up to four dimensions."""
        weights = _numbers(weights)
        if weights.ndim <= 2:
            return cls((Kernel(weights, name=name),), name)
        if weights.ndim > 4 or not weights.size:
            raise ImgconvError(f"weights of shape {weights.shape} are no bank. Give (n, h, w) or (out, in, h, w).")
        if layout == "hwio":
            weights = weights.transpose(*range(weights.ndim - 1, 1, -1), 0, 1)
        check_maps(len(weights))
        if bias is not None and bias.shape != weights.shape[:1]:
            raise ImgconvError(f"{len(weights)} kernels, but a bias of shape {bias.shape}. Is <--layout> right?")
        offsets = [0] * len(weights) if bias is None else bias.tolist()
        kernels = (Kernel(each, 1, offset, str(index)) for index, (each, offset) in enumerate(zip(weights, offsets)))
        return cls(tuple(kernels), name, trained=True)

    @property
    def sums_channels(self) -> bool:
        return self.kernels[0].weights.ndim == 3


def check_side(side: float) -> None:
    """Refuse a kernel that is past the limit, before it is built."""
    if not side <= (most := kernel_side.get()):
        shown = math.ceil(side) if side < 1e15 else side
        raise ImgconvError(f"a kernel {shown} on a side is past the limit of {most}. Use a smaller one.")


def _numbers(weights: Any) -> Array:
    try:
        array = foreign.as_array(weights)
        if foreign.is_masked(array):
            array = np.ma.filled(array, 0)  # a masked weight takes no part
        if array.dtype.kind == "O":
            array = array.astype(float)
    except TypeError, ValueError, OverflowError, RuntimeError:
        raise ImgconvError("weights must be numbers, in rows of equal length.") from None
    if array.dtype.kind not in "biuf":
        raise ImgconvError(f"weights must be real numbers, not {array.dtype.name}.")
    return array.view(np.uint8) != 0 if array.dtype.kind == "b" else array  # Pillow stores True as 255


def _checked(weights: Any) -> Array:
    array = np.atleast_2d(_numbers(weights))
    if array.ndim > 3 or not array.size:
        raise ImgconvError(f"a kernel needs rows of weights, not an array of shape {array.shape}.")
    check_side(max(array.shape[-2:]))
    array = array.astype(FLOAT32 if array.dtype.kind == "f" and array.itemsize <= 4 else float, order="C")
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0]
        row, column = place[-2:] + 1
        raise ImgconvError(f"the weight in row {row}, column {column} is {array[tuple(place)]}. Give a finite number.")
    array.flags.writeable = False
    return array
