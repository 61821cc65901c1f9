"""Fitting a result to a format: its depth, range, channels and metadata, with a note on whatever is lost."""

import struct
from typing import IO, Any

import numpy as np

from imgconv.compute.bounds import stored
from imgconv.core.errors import ImgconvError, Note
from imgconv.core.layout import FLOAT32, FLOAT64, UINT8, UINT16, WHITE, DType
from imgconv.export.choice import Saving, own_format
from imgconv.formats import tone
from imgconv.formats.metadata import exif
from imgconv.formats.registry import Encoding, Format
from imgconv.image import Frame, Image, Metadata
from imgconv.steps.channels import Flatten, Select, ToRgb
from imgconv.steps.store import Store, Tally, Unrounded

_METADATA = {"icc": "colour profile", "cicp": "HDR or wide-gamut tag", "exif": "EXIF", "xmp": "XMP"}
_JPEG_SEGMENT = 65500


def split(image: Image) -> list[tuple[str, Image]]:
    """Return each map, or each channel of data that is no colour, as an image of its own."""
    labels = [label for label, _ in tone.tiles(image.frames[0])]
    if len(labels) == 1:
        return [("", image)]
    return [(label, image.then(Select(index))) for index, label in enumerate(labels)]


class Export:
    """A result on its way into a format. Making one checks the fit; `write` does the work."""

    def __init__(self, image: Image, format: Format, saving: Saving, tally: Tally | None = None) -> None:
        self.image, self.format, self.saving, self.tally = image, format, saving, tally
        self.encoding = Encoding(saving.quality, saving.lossless, saving.compress == "small")
        self.notes: list[Note] = []
        self.written = image.layout
        if saving.lossless and format.name == "jpeg":
            raise ImgconvError("JPEG is never lossless. Write png, webp or jxl.")
        if format.has("numbers"):
            image.shape  # noqa: B018 - raises for pages of unlike sizes
        else:
            self._check_fit()

    def _check_fit(self) -> None:
        image, format, layout = self.image, self.format, self.image.layout
        if len(image.frames) > 1 and not format.has("frames" if image.uniform else "pages"):
            what = "frames" if image.uniform else "pages of unlike sizes"
            others = "tif, png, gif or webp" if image.uniform else "tif"
            raise ImgconvError(f"{format.label} cannot hold {len(image.frames)} {what}. Write {others}.")
        if layout.extras and not format.has("extras"):
            raise ImgconvError(
                f"{format.label} cannot hold {layout.describe()} that are not colour and alpha. Write tif or npy.",
                shell_advice="Or add --split.",
            )
        if not layout.maps and layout.channels > format.max_channels:
            raise ImgconvError(
                f"{format.label} holds {format.max_channels:,} channels, and the result has {layout.channels:,}. "
                "Write npy."
            )
        if layout.model != "gray" and not format.has("rgb"):
            raise ImgconvError(f"{format.label} holds only gray. Add <--gray=True>, or write ppm.")
        if self.saving.depth and self.saving.depth not in format.depths.split():
            depths = " or ".join(format.depths.split())
            raise ImgconvError(f"{format.label} holds a depth of {depths}, not {self.saving.depth}. Write tif.")
        if layout.maps and (self.saving.depth == "float" or format.depths == "float"):
            raise ImgconvError(
                "a sheet is for looking at, in 8 or 16 bits. For floats, write npy.", shell_advice="Or add --split."
            )
        self._check_side(image)

    def _check_side(self, image: Image) -> None:
        if max(image.layout.shape[:2]) > self.format.max_side:
            limit = f"{self.format.label} holds {self.format.max_side} pixels on a side"
            raise ImgconvError(f"{limit}, and the result is {image.layout.size}. Write png or tif.")

    def write(self, out: IO[bytes]) -> None:
        image = self._as_numbers() if self.format.has("numbers") else self._as_picture()
        self.written = image.layout
        try:
            self.format.write(image, out, self.encoding)
        except (ValueError, RuntimeError, OverflowError, struct.error) as error:
            raise ImgconvError(
                f"the {self.format.label} encoder refused the result ({error}). Write png or tif."
            ) from error

    def _as_numbers(self) -> Image:
        if not self.saving.depth:
            return self.image
        if self.saving.depth == "float":
            return self.image.then(Store(self._float_type(self.image.frames[0]), as_is=True))
        dtype = UINT8 if self.saving.depth == "8" else UINT16
        return Image(tone.toned(self.image.frames, dtype, self.saving.range, self.tally), self.image.metadata)

    def _as_picture(self) -> Image:
        image = self.image
        if image.layout.maps:
            image = self._sheet()
            self._check_side(image)
        else:
            groups = [image.frames] if image.uniform else [[frame] for frame in image.frames]
            image = Image([frame for group in groups for frame in self._stored(group)], image.metadata)
        image = image.each(self._fitted)
        return Image(image.frames, self._metadata(image))

    @staticmethod
    def _float_type(frame: Frame) -> DType:
        return FLOAT32 if np.can_cast(frame.layout.dtype, FLOAT32) else FLOAT64

    def _whole_type(self, frame: Frame) -> DType:
        deep = frame.source.dtype.itemsize == 2 and frame.source.dtype.kind != "f" and "16" in self.format.depths
        return UINT16 if self.saving.depth == "16" or (deep and not self.saving.depth) else UINT8

    def _stored(self, frames: Any) -> list[Frame]:
        """End frames of one layout in the type that will be written."""
        saving, depths, layout = self.saving, self.format.depths.split(), frames[0].layout
        floats = (
            layout.dtype.kind == "f" and "float" in depths and (frames[0].source.dtype.kind == "f" or "any" in depths)
        )
        if saving.depth == "float" or depths == ["float"] or (floats and not saving.depth):
            dtype = self._float_type(frames[0]) if "any" in depths else FLOAT32
        elif (
            "any" in depths
            and not saving.depth
            and saving.range in (None, "clip")
            and layout.white != WHITE.get(layout.dtype, 0)
        ):
            dtype = _widened(layout.dtype, layout.gain)
        else:
            dtype = self._whole_type(frames[0])
            source = frames[0].source
            if (
                not saving.depth
                and source.dtype.itemsize > dtype.itemsize
                and not own_format(self.image.metadata.format).has("numbers")
            ):
                self._note(
                    f"{source.depth} values were reduced to {dtype.itemsize * 8} bits.", "Write tif to keep them."
                )
            return tone.toned(frames, dtype, saving.range, self.tally)
        return [frame.then(Store(dtype, tally=self.tally)) for frame in frames]

    def _sheet(self) -> Image:
        from imgconv.views.figures import sheet

        image, dtype = self.image, self._whole_type(self.image.frames[0])
        if not image.uniform:
            raise ImgconvError("pages of unlike sizes make no sheet.", shell_advice="Add --split.")
        frames = [frame.then(Unrounded()).computed() for frame in image.frames]
        columns = []
        for index, each in enumerate(image.layout.maps):
            mode = self.saving.range or ("stretch" if each.stretch else None)
            columns.append(tone.toned([frame.then(Select(index)) for frame in frames], dtype, mode, self.tally))
        labels = [each.label for each in image.layout.maps]
        sheets = [sheet.of_maps(labels, tiles, image.metadata.icc) for tiles in zip(*columns)]
        return Image(sheets, image.metadata._replace(dpi=None))

    def _fitted(self, frame: Frame) -> Frame:
        """Drop alpha and change the colour model, where the format cannot hold them."""
        layout, format = frame.layout, self.format
        steps: list[Any] = []
        if layout.alpha and not format.has("alpha"):
            self._note(f"{format.label} has no alpha, so the picture was laid on white.", "Write png to keep it.")
            steps.append(Flatten(1))
        elif layout.alpha and format.name == "gif" and self.image.metadata.format != "gif":
            self._note("GIF pixels are opaque or clear, so alpha was rounded.", "Write png or webp to keep it.")
        if not format.has(layout.model):
            steps.append(ToRgb(self.image.metadata.icc))
        return frame.then(*steps, Store(layout.dtype)) if steps else frame

    def _metadata(self, image: Image) -> Metadata:
        metadata = exif.refreshed(image.metadata, image.layout)
        if self.saving.strip:
            own = metadata.own and metadata.own.stripped()
            return Metadata(metadata.format, loop=metadata.loop, lossless=metadata.lossless, own=own)
        if self.saving.range == "signed":
            metadata = metadata._replace(icc=None, cicp=None)
        lost = [name for name in _METADATA if getattr(metadata, name) and not self._keeps(name, image, metadata)]
        if lost:
            names = " and ".join(_METADATA[name] for name in lost)
            self._note(f"this {self.format.label} cannot hold the {names}.", "Write png to keep all metadata.")
        return metadata._replace(**dict.fromkeys(lost))  # type: ignore[arg-type]

    def _keeps(self, name: str, image: Image, metadata: Metadata) -> bool:
        if self.format.name == "jpeg" and name in ("exif", "xmp"):
            return len(getattr(metadata, name)) <= _JPEG_SEGMENT
        if self.format.name == "avif" and name != "cicp":
            from imgconv.formats.pictures import heif

            return heif.is_plain(image, self.encoding)
        return self.format.has(name)

    def _note(self, what: str, advice: str) -> None:
        if Note(what, advice) not in self.notes:
            self.notes.append(Note(what, advice))


def _widened(dtype: DType, gain: int) -> DType:
    """Return the narrowest integer type of this kind that holds a sum of `gain` values."""
    wider = (np.dtype(f"{dtype.kind}{size}") for size in (1, 2, 4, 8))
    return next((each for each in wider if stored(each).high >= stored(dtype).high * gain), FLOAT64)
