"""What a file says about its axes, for `show`."""

from typing import NamedTuple, Protocol, runtime_checkable

from imgconv.core.layout import Layout


class Calibration(NamedTuple):
    pixel: tuple[float, float] | None = None  # the width and height of one pixel
    unit: str = ""
    axes: tuple[tuple[str, int], ...] = ()  # each one's name and length, the slowest first


@runtime_checkable
class Calibrated(Protocol):
    """A format's own metadata, where that can hold a calibration."""

    def calibration(self, stored: Layout) -> Calibration: ...
