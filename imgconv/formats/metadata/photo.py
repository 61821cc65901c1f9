"""A photo's metadata as a whole: made upright when it is read, and corrected for the result when it is written."""

import struct
from collections.abc import Iterable

from imgconv.core.layout import Layout
from imgconv.image import Frame, Image, Metadata

_PROFILE_SPACES = {"gray": b"GRAY", "rgb": b"RGB ", "cmyk": b"CMYK"}


def upright(frames: Iterable[Frame], metadata: Metadata, turned: int | None = None) -> Image:
    """Turn frames by their orientation tag, and take unfiltered copies out of the metadata.

    `turned` overrides the tag; it is 1 if the codec has turned the frames already.
    """
    orientation = 0
    if metadata.exif:
        metadata, orientation = _upright_exif(metadata)
    if metadata.xmp:
        from imgconv.formats.metadata import xmp

        packet, said = xmp.reset_orientation(metadata.xmp)
        packet, copies = xmp.without_copies(packet)
        metadata, orientation = metadata._replace(xmp=packet).dropping(*copies), orientation or said
    orientation = turned or orientation
    if metadata.dpi and 5 <= orientation <= 8:
        metadata = metadata._replace(dpi=metadata.dpi[::-1])
    return Image([frame.oriented(orientation) for frame in frames], metadata)


def _upright_exif(metadata: Metadata) -> tuple[Metadata, int]:
    from imgconv.formats.metadata.exif import Exif

    try:
        exif = Exif(metadata.exif or b"")
        orientation, dpi = exif.reset_orientation(), metadata.dpi or exif.dpi
    except struct.error:
        return metadata._replace(exif=None).dropping("damaged EXIF"), 0
    exif.drop_previews()
    if orientation > 1:
        exif.drop_positions()
    return metadata._replace(exif=bytes(exif), dpi=dpi).dropping(*exif.dropped), orientation


def refreshed(metadata: Metadata, layout: Layout) -> Metadata:
    """Bring sizes and resolution up to date, and drop a profile of another colour space."""
    across, down = layout.mapping
    if metadata.dpi:
        metadata = metadata._replace(dpi=(metadata.dpi[0] / across.step, metadata.dpi[1] / down.step))
    if metadata.exif:
        from imgconv.formats.metadata.exif import Exif

        exif = Exif(metadata.exif)
        exif.resize(layout)
        if metadata.dpi:
            exif.set_resolution(metadata.dpi)
        if layout.moved:
            exif.drop_positions()
        metadata = metadata._replace(exif=bytes(exif)).dropping(*exif.dropped)
    if metadata.xmp:
        from imgconv.formats.metadata import xmp

        metadata = metadata._replace(xmp=xmp.resized(metadata.xmp, layout))
    if metadata.icc and metadata.icc[16:20] != _PROFILE_SPACES[layout.model]:
        metadata = metadata._replace(icc=None)  # the pixels were converted, so nothing is lost
    return metadata


def uncalibrated(metadata: Metadata) -> Metadata:
    """Keep the credits and the colours, but nothing that gives the pixels a size or a place."""
    from imgconv.formats.metadata import exif, xmp

    if metadata.exif:
        block = exif.Exif(metadata.exif)
        block.tags.remove(exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.UNIT)
        block.drop_positions()
        metadata = metadata._replace(exif=bytes(block))
    if metadata.own and metadata.format in ("tiff", "fits"):
        metadata = metadata._replace(own=None).dropping(*metadata.own.contents)
    return metadata._replace(dpi=None, xmp=metadata.xmp and xmp.without_resolution(metadata.xmp))


def exif_with_resolution(metadata: Metadata) -> bytes | None:
    """Return the EXIF for a format that has no other place for the resolution."""
    if not metadata.dpi:
        return metadata.exif
    from imgconv.formats.metadata.exif import Exif

    exif = Exif(metadata.exif) if metadata.exif else Exif.empty()
    if not exif.dpi:
        exif.add_resolution(metadata.dpi)
    return bytes(exif)
