"""What `show` says about an image."""

import math
from typing import Any, NamedTuple

from imgconv.core.words import brief, counted
from imgconv.formats import tone
from imgconv.formats.metadata.calibration import Calibrated, Calibration
from imgconv.image import Image


class Description(NamedTuple):
    name: str
    image: Image
    low: float
    high: float

    @classmethod
    def of(cls, name: str, image: Image) -> Description:
        return cls(name, image, *tone.extremes(image.frames))

    @property
    def _calibration(self) -> Calibration:
        own = self.image.metadata.own
        return own.calibration(self.image.frames[0].original) if isinstance(own, Calibrated) else Calibration()

    @property
    def _axes(self) -> str:
        """The axes' names: as one word where each is a letter, such as TZCYX."""
        names = [name for name, _ in self._calibration.axes]
        return ("" if all(len(name) == 1 for name in names) else " ").join(names)

    @property
    def _blocks(self) -> list[str]:
        metadata = self.image.metadata
        blocks = {"ICC": metadata.icc, "EXIF": metadata.exif, "XMP": metadata.xmp, "IPTC": metadata.iptc}
        return [name for name, content in blocks.items() if content]

    def line(self) -> str:
        layout, metadata, (pixel, unit, axes) = self.image.layout, self.image.metadata, self._calibration
        parts = [(metadata.format or "").upper(), layout.size]
        if len(self.image.frames) > 1:
            parts.append(counted(len(self.image.frames), "frame"))
        parts += [f"{layout.depth} {layout.describe()}", f"values {brief(self.low, 6)} to {brief(self.high, 6)}"]
        if layout.nodata is not None:
            parts.append(f"nodata {brief(layout.nodata, 7)}")
        if axes:
            parts.append(f"axes {self._axes} of {'x'.join(str(length) for _, length in axes)}")
        if pixel:
            parts.append(f"pixel size {brief(pixel[0], 6)} x {brief(pixel[1], 6)} {unit}".rstrip())
        elif metadata.dpi:
            parts.append(f"{' x '.join(dict.fromkeys(map(brief, metadata.dpi)))} dpi")
        if self._blocks:
            parts.append(" ".join(self._blocks))
        return f"{self.name}: {', '.join(parts)}"

    def record(self) -> dict[str, Any]:
        """Return the same for JSON, with None for what the file does not say."""
        layout, metadata, (pixel, unit, axes) = self.image.layout, self.image.metadata, self._calibration
        nodata = layout.nodata
        return {
            "file": self.name,
            "format": metadata.format,
            "width": layout.width,
            "height": layout.height,
            "channels": layout.channels,
            "frames": len(self.image.frames),
            "dtype": layout.dtype.name,
            "model": layout.model,
            "alpha": layout.alpha,
            "min": self.low,
            "max": self.high,
            "nodata": nodata if nodata is None or math.isfinite(nodata) else str(nodata),  # JSON has no NaN
            "axes": self._axes or None,
            "shape": [length for _, length in axes] or None,
            "pixel_size": pixel,
            "unit": unit or None,
            "dpi": metadata.dpi,
            "metadata": self._blocks,
        }
