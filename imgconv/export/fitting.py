"""Fitting a result to a format: its depth, range, channels and metadata, with a note on whatever is lost."""

import struct
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from imgconv.compute.bounds import stored
from imgconv.core.errors import ImgconvError, Note
from imgconv.core.layout import FLOAT32, FLOAT64, UINT8, UINT16, WHITE, DType, Layout
from imgconv.core.words import brief, counted, spoken_list
from imgconv.export import carrying
from imgconv.export.choice import Saving, own_format
from imgconv.formats import tone
from imgconv.formats.metadata import photo
from imgconv.formats.registry import BY_NAME, Encoding, Format
from imgconv.image import Frame, Image, Metadata
from imgconv.steps.channels import AsChannels, Flatten, Gray, Select, ToRgb
from imgconv.steps.pointwise import Scale
from imgconv.steps.store import Store
from imgconv.steps.tally import Tally


def split(image: Image) -> list[tuple[str, Image]]:
    """Return each map, or each channel of data that is no colour, as an image of its own."""
    labels = [label for label, _ in tone.tiles(image.frames[0])]
    if len(labels) == 1:
        return [("", image)]
    return [(label, image.then(Select(index))) for index, label in enumerate(labels)]


def dropped_note(names: Sequence[str]) -> Note:
    return Note(f"not carried over from the input: {', '.join(names)}.")


class Export:
    """A result on its way into a format. Making one checks the fit; `write` does the work.

    With `streamed`, frames that came as a run of pictures leave as one, in any format that allows it.
    """

    def __init__(
        self, image: Image, format: Format, saving: Saving, tally: Tally | None = None, streamed: bool = False
    ) -> None:
        if image.layout.maps and format.has("maps"):
            image = image.then(AsChannels())
        self.image, self.format, self.saving, self.tally = image, format, saving, tally or Tally()
        self.lost: list[str] = []  # the names of metadata that this format does not get
        self.encoding = Encoding(saving.quality, saving.lossless, saving.compress == "small", self.lost.append)
        self.notes: list[Note] = []
        self.written = image.layout
        may_run = format.has("runs") and (streamed or format.module == "pictures.netpbm")
        self.one_by_one = format.name == "mjpeg" or (image.metadata.run and may_run)
        # A value that the user named goes back where it came from. A file's own needs a format that can say so.
        named_by_user = not BY_NAME[image.metadata.format or "picture"].has("nodata")
        self.marks = format.has("nodata") or named_by_user
        if saving.lossless and format.module == "pictures.jpeg":
            raise ImgconvError("JPEG is never lossless. Write png, webp or jxl.")
        if format.has("numbers"):
            image.shape  # noqa: B018 - raises for pages of unlike sizes
        else:
            self._check_fit()

    def _check_fit(self) -> None:
        image, format, layout = self.image, self.format, self.image.layout
        if len(image.frames) > 1 and not (self.one_by_one or format.has("frames" if image.uniform else "pages")):
            what = "frames" if image.uniform else "pages of unlike sizes"
            others = "tif, png, gif or webp" if image.uniform else "tif"
            if image.metadata.format == "fits":
                others += ", or pick one extension with FILE#NAME"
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
        if not layout.maps:  # a sheet has a size of its own
            self._check_side(image)

    def _check_side(self, image: Image) -> None:
        if max(image.layout.shape[:2]) > self.format.max_side:
            limit = f"{self.format.label} holds {self.format.max_side} pixels on a side"
            raise ImgconvError(f"{limit}, and the result is {image.layout.size}. Write png or tif.")

    def write(self, out: IO[bytes]) -> None:
        image = self._as_numbers() if self.format.has("numbers") else self._as_picture()
        self.written, metadata = image.layout, self._metadata(image)
        runs = [[frame] for frame in image.frames] if self.one_by_one else [list(image.frames)]
        try:
            for frames in runs:
                self.format.write(Image(frames, metadata), out, self.encoding)
        except (ValueError, RuntimeError, OverflowError, struct.error) as error:
            raise ImgconvError(
                f"the {self.format.label} encoder refused the result ({error}). Write png or tif."
            ) from error
        if self.lost:
            self._note(f"this {self.format.label} file lacks the {spoken_list(self.lost)}.", self._keeper())
        if metadata.dropped:
            self.notes.append(dropped_note(metadata.dropped))

    def _keeper(self) -> str:
        own = own_format(self.image.metadata.format)
        return "" if own.module == self.format.module else f"Write {own.suffix} to keep more."

    def _as_numbers(self) -> Image:
        image, depth = self.image, self.saving.depth
        if depth in ("8", "16"):
            dtype = UINT8 if depth == "8" else UINT16
            return Image(tone.toned(image.frames, dtype, self.saving.range, self.tally, self.marks), image.metadata)
        if depth == "float":
            image = image.then(Store(self._float_type(image.frames[0]), as_is=True))
        if self.marks and image.layout.nodata is not None:
            return image.then(Store(image.dtype, nodata=tone.marker_for(image.layout, image.dtype)))
        return image

    def _as_picture(self) -> Image:
        image = self.image
        if image.metadata.narrow and self.format.name != "png":  # no other format could say so
            image = Image([frame.then(_to_full_range(frame.layout)) for frame in image.frames], image.metadata)
        if image.layout.maps:
            image = self._sheet(image)
            self._check_side(image)
        else:
            groups = [image.frames] if image.uniform else [[frame] for frame in image.frames]
            image = Image([frame for group in groups for frame in self._stored(group)], image.metadata)
        if self.saving.range == "signed":  # its colours are our own
            image = Image(image.frames, image.metadata._replace(icc=None, cicp=None, narrow=False))
        if self.saving.strip and (image.metadata.icc or image.metadata.cicp):
            from imgconv.export import srgb

            image = srgb.converted(image)
        return image.each(self._fitted)

    @staticmethod
    def _float_type(frame: Frame) -> DType:
        return FLOAT32 if np.can_cast(frame.layout.dtype, FLOAT32) else FLOAT64

    def _whole_type(self, frame: Frame) -> DType:
        deep = frame.original.dtype.itemsize == 2 and frame.original.dtype.kind != "f" and "16" in self.format.depths
        return UINT16 if self.saving.depth == "16" or (deep and not self.saving.depth) else UINT8

    def _stored(self, frames: Any) -> list[Frame]:
        """End frames of one layout in the type that will be written."""
        saving, depths, layout = self.saving, self.format.depths.split(), frames[0].layout
        floats = (
            layout.dtype.kind == "f" and "float" in depths and (frames[0].original.dtype.kind == "f" or "any" in depths)
        )
        floats = floats or bool(layout.labels)  # maps are data, and half of an edge detector's is negative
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
            source = frames[0].original
            if (
                not saving.depth
                and source.dtype.itemsize > dtype.itemsize
                and not own_format(self.image.metadata.format).has("numbers")
            ):
                self._note(
                    f"{source.depth} values were reduced to {dtype.itemsize * 8} bits.", "Write tif to keep them."
                )
            return tone.toned(frames, dtype, saving.range, self.tally, self.marks)
        marks = self.marks and not (self.format.name == "fits" and dtype.kind == "f")  # there NaN is the marker
        markers = (tone.marker_for(frame.layout, dtype) if marks else None for frame in frames)
        return [frame.then(Store(dtype, tally=self.tally, nodata=marker)) for frame, marker in zip(frames, markers)]

    def _sheet(self, image: Image) -> Image:
        from imgconv.views.figures import sheet

        if not image.uniform:
            raise ImgconvError("pages of unlike sizes make no sheet.", shell_advice="Add --split.")
        frames = sheet.of_maps(image, self.saving.range, self.saving.detail)
        if not self.format.has("rgb"):
            frames = [frame.then(Gray()) for frame in frames]
        dtype = UINT16 if self.saving.depth == "16" else UINT8
        return Image(tone.toned(frames, dtype, "clip"), photo.uncalibrated(image.metadata))

    def _fitted(self, frame: Frame) -> Frame:
        """Drop alpha and change the colour model, where the format cannot hold them."""
        layout, format = frame.layout, self.format
        steps: list[Any] = []
        if layout.alpha and not format.has("alpha"):
            self._note(f"{format.label} has no alpha, so the picture was laid on white.", "Write png to keep it.")
            steps.append(Flatten(1))
        elif layout.alpha and format.name == "gif" and self.image.metadata.format != "gif":
            self._note("GIF pixels are opaque or clear, so alpha was rounded.", "Write png or webp to keep it.")
        if not format.has(layout.model) or (layout.alpha and layout.model == "gray" and format.has("rgba-only")):
            steps.append(ToRgb(self.image.metadata.icc))
        return frame.then(*steps, Store(layout.dtype)) if steps else frame

    def _metadata(self, image: Image) -> Metadata:
        if image.layout.kind != "picture":  # scores are no version of the picture
            return Metadata()
        metadata = carrying.stripped(image.metadata) if self.saving.strip else image.metadata
        if not image.layout.placed:
            metadata = photo.uncalibrated(metadata)
        metadata, lost = carrying.carried(metadata, image.layout, self.format)
        self.lost += lost
        if len(image.frames) > 1 and self.image.frames[0].delay and not self.format.has("timing"):
            self.lost.append("timing of the frames")
        if self.saving.strip and (metadata.icc or metadata.cicp):
            self._note("the description of its colours was kept, since they cannot be converted to sRGB.", "")
        return metadata

    def _note(self, what: str, advice: str) -> None:
        if Note(what, advice) not in self.notes:
            self.notes.append(Note(what, advice))


def _to_full_range(layout: Layout) -> Scale:
    level = 256 if layout.dtype == UINT16 else 1
    factor = WHITE.get(layout.dtype, 255) / (219 * level)
    return Scale(factor, -16 * level * factor)


def number_notes(tally: Tally, written: Layout) -> list[Note]:
    """Say what became of numbers that did not fit the stored type as they were."""
    notes, depth = [], written.depth
    if tally.stretched:
        values = f"values from {brief(min(tally.stretched), 7)} to {brief(max(tally.stretched), 7)}"
        advice = "To keep the numbers, write tif or npy without <--depth>."
        notes.append(
            Note(
                f"values were stretched to fit {depth} pixels.",
                advice,
                f"{values} were stretched to fit {depth} pixels.",
            )
        )
    if tally.reached and tally.clipped:
        values = f"{counted(tally.clipped, 'value')} clipped to fit {depth} pixels"
        reach = f"the result reaches from {brief(min(tally.reached), 7)} to {brief(max(tally.reached), 7)}"
        advice = "To keep the numbers, write tif with <--depth float>, or npy."
        notes.append(Note(f"values were clipped to fit {depth} pixels.", advice, f"{values}: {reach}."))
    if tally.missing:
        exactly = f"{counted(sum(tally.missing), 'missing value')} became 0."
        notes.append(Note("missing values became 0.", "To keep them, write tif or npy.", exactly))
    return notes


def _widened(dtype: DType, gain: int) -> DType:
    """Return the narrowest integer type of this kind that holds a sum of `gain` values."""
    wider = (np.dtype(f"{dtype.kind}{size}") for size in (1, 2, 4, 8))
    return next((each for each in wider if stored(each).high >= stored(dtype).high * gain), FLOAT64)
