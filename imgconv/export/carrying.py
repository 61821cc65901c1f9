"""Which of an image's metadata a format carries. Whatever it does not is named."""

from imgconv.core.layout import Layout
from imgconv.formats.metadata import photo
from imgconv.formats.registry import BY_NAME, Format
from imgconv.image import Metadata

_NAMES = {
    "icc": "colour profile",
    "cicp": "HDR or wide-gamut tag",
    "exif": "EXIF",
    "xmp": "XMP",
    "iptc": "IPTC",
    "comment": "comment",
    "dpi": "resolution",
}


def stripped(metadata: Metadata) -> Metadata:
    """Keep only how to store and play the pixels, and a description of their colour that is still needed."""
    return Metadata(
        metadata.format,
        icc=metadata.icc,
        cicp=metadata.cicp,
        narrow=metadata.narrow,
        plays=metadata.plays,
        lossless=metadata.lossless,
        run=metadata.run,
        own=metadata.own and metadata.own.stripped(),
    )


def carried(metadata: Metadata, layout: Layout, format: Format) -> tuple[Metadata, list[str]]:
    """Return the metadata that is true of the result and that the format holds; and the names of what it cannot."""
    metadata = photo.refreshed(metadata, layout)
    fields = [field for field in _NAMES if getattr(metadata, field) and not format.has(field)]
    lost = [_NAMES[field] for field in fields]
    if metadata.own and BY_NAME[metadata.format or "picture"].module != format.module:
        lost += metadata.own.contents
        fields.append("own")
    return metadata._replace(**dict.fromkeys(fields)), lost  # type: ignore[arg-type]
