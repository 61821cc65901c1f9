"""Accounting for every chunk of a PNG, and writing those that are kept."""

import re
import struct
import zlib
from typing import Any, NamedTuple

from isal import isal_zlib

from imgconv.formats.metadata import photoshop
from imgconv.formats.pictures.png_chunks import Chunk, chunk
from imgconv.image import Metadata

_XMP, _COMMENT = b"XML:com.adobe.xmp", b"Comment"
_RAW = b"Raw profile type "  # followed by a name; the text is hexadecimal, as ImageMagick and GIMP write it
_RAW_FIELDS = {b"exif": "exif", b"app1": "exif", b"xmp": "xmp", b"icc": "icc", b"icm": "icc"}
_STORAGE = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"fcTL", b"fdAT", b"sBIT", b"hIST", b"sPLT", b"iDOT", b"tIME")
_COLOUR = (b"gAMA", b"cHRM", b"sRGB", b"mDCV", b"cLLI")
_SRGB_CODES, _SRGB_GAMMA = bytes((1, 13, 0, 1)), 45455
_MAX_BYTES = 2**26
_INCH = 0.0254


class Extras(NamedTuple):
    """Chunks that go from one PNG to the next as they are."""

    chunks: tuple[tuple[bytes, bytes], ...]

    @property
    def unusual_colour(self) -> list[tuple[bytes, bytes]]:
        """The gamma and the primaries, where they are all that says the picture is not sRGB."""
        found = dict(self.chunks)
        gamma = int.from_bytes(found.get(b"gAMA", b"")) or _SRGB_GAMMA
        red = int.from_bytes(found.get(b"cHRM", b"")[8:12]) or 64000
        if b"sRGB" in found or (abs(gamma - _SRGB_GAMMA) < 500 and abs(red - 64000) < 500):
            return []
        return [each for each in self.chunks if each[0] in (b"gAMA", b"cHRM")]

    @property
    def contents(self) -> list[str]:
        names = ["gamma and primaries"] if self.unusual_colour else []
        for kind, _ in self.chunks:
            if kind in (b"tEXt", b"zTXt", b"iTXt"):
                names.append("PNG text")
            elif kind not in (b"gAMA", b"cHRM", b"sRGB", b"cICP"):
                names.append(_name(kind))
        return names

    def stripped(self) -> Extras:
        return Extras(tuple(self.unusual_colour))  # without these the picture would look different


def _name(kind: bytes) -> str:
    return f"PNG chunk {kind.decode('ascii', 'replace')}"


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    content = inflater.decompress(data, _MAX_BYTES)
    if not inflater.eof:
        raise ValueError("the text is cut short, or too long")
    return content


def _text(kind: bytes, rest: bytes) -> bytes:
    if kind == b"iTXt":
        text = rest[2:].split(b"\0", 2)[-1]
        return _inflated(text) if rest[:1] == b"\1" else text
    return _inflated(rest[1:]) if kind == b"zTXt" else rest


def _raw_profile(text: bytes) -> bytes:
    """Read a name, a length, and so many bytes in hexadecimal. Whatever follows them does not matter."""
    _, length, digits = text.split(None, 2)
    return bytes.fromhex(re.sub(rb"\s", b"", digits)[: 2 * int(length)].decode())


class _Account:
    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self.kept: list[tuple[bytes, bytes]] = []
        self.dropped: list[str] = []

    def take(self, kind: bytes, content: bytes) -> None:
        if kind == b"cICP" and content != _SRGB_CODES:
            primaries, curve, _, full = content
            self.fields |= {"cicp": None if (primaries, curve) == (1, 13) else (primaries, curve), "narrow": not full}
        elif kind == b"iCCP":
            self.fields["icc"] = _inflated(content.partition(b"\0")[2][1:])
        elif kind == b"eXIf":
            self.fields["exif"] = content
        elif kind == b"pHYs":
            across, down, in_metres = struct.unpack(">IIB", content)
            if in_metres and across and down:
                self.fields["dpi"] = (across * _INCH, down * _INCH)
            elif across != down:
                self.dropped.append("pixel aspect ratio")
        elif kind == b"acTL":
            self.fields["plays"] = struct.unpack(">II", content)[1]
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            self._take_text(kind, content)
        elif kind in (*_COLOUR, b"cICP"):
            self.kept.append((kind, content))
        else:  # whatever its name says of copying, an unknown chunk may hold an unfiltered picture, as Fireworks' do
            self.dropped.append("background colour" if kind == b"bKGD" else _name(kind))

    def _take_text(self, kind: bytes, content: bytes) -> None:
        keyword, _, rest = content.partition(b"\0")
        raw = keyword.removeprefix(_RAW).lower() if keyword.startswith(_RAW) else None
        if keyword == _XMP:
            self.fields["xmp"] = _text(kind, rest)
        elif keyword == _COMMENT and "comment" not in self.fields:
            text = _text(kind, rest)
            self.fields["comment"] = text if kind == b"iTXt" else text.decode("latin-1").encode()
        elif raw in _RAW_FIELDS:
            self.fields.setdefault(_RAW_FIELDS[raw], _raw_profile(_text(kind, rest)))
        elif raw in (b"iptc", b"8bim"):
            block = _raw_profile(_text(kind, rest))
            iptc, others = photoshop.read(block) if block.startswith(b"8BIM") else (block, [])
            self.fields["iptc"] = iptc or self.fields.get("iptc")
            self.dropped += others
        elif raw is not None:
            self.dropped.append(f"PNG profile {raw.decode('ascii', 'replace')[:20]}")
        else:
            self.kept.append((kind, content))


def read(found: list[Chunk], damaged: list[bytes]) -> Metadata:
    """Account for the sound chunks, and name the kinds that were `damaged`. No fault here blocks the picture."""
    account, damaged = _Account(), list(damaged)
    opaque = not any(each.kind == b"tRNS" or (each.kind == b"IHDR" and each.content()[9] & 4) for each in found)
    for each in found:
        if each.kind not in _STORAGE and not (each.kind == b"bKGD" and opaque):  # a background that never shows
            content = bytes(each.content())
            try:
                account.take(each.kind, content)
            except ValueError, struct.error, zlib.error:
                damaged.append(each.kind)
    if account.fields.get("icc"):  # which overrides these
        account.kept = [each for each in account.kept if each[0] not in (b"gAMA", b"cHRM", b"sRGB")]
    metadata = Metadata("png", own=Extras(tuple(account.kept)), **account.fields)
    return metadata.dropping(*account.dropped, *(f"damaged {_name(kind)}" for kind in damaged))


def written(metadata: Metadata) -> bytes:
    parts = [chunk(*each) for each in metadata.own.chunks] if isinstance(metadata.own, Extras) else []
    if metadata.cicp or metadata.narrow:
        parts.append(chunk(b"cICP", bytes((*(metadata.cicp or (1, 13)), 0, 0 if metadata.narrow else 1))))
    if metadata.icc:
        parts.append(chunk(b"iCCP", b"ICC profile\0\0" + isal_zlib.compress(metadata.icc)))
    if metadata.dpi:
        parts.append(chunk(b"pHYs", struct.pack(">IIB", *(min(round(v / _INCH), 2**31 - 1) for v in metadata.dpi), 1)))
    if metadata.exif:
        parts.append(chunk(b"eXIf", metadata.exif))
    if metadata.xmp:
        parts.append(chunk(b"iTXt", _XMP + bytes(5) + metadata.xmp))
    if metadata.iptc:
        block = photoshop.block_of(metadata.iptc)
        text = f"\niptc\n{len(block):8}\n{block.hex(chr(10), -36)}\n".encode()
        parts.append(chunk(b"zTXt", _RAW + b"iptc\0\0" + zlib.compress(text)))
    if comment := (metadata.comment or b"").replace(b"\0", b" "):
        # tEXt is Latin-1 and iTXt UTF-8. A JPEG's comment names no encoding, so bytes that are UTF-8 count as that.
        is_utf_8 = not comment.isascii() and comment.decode("utf-8", "ignore").encode() == comment
        parts.append(
            chunk(b"iTXt", _COMMENT + bytes(5) + comment) if is_utf_8 else chunk(b"tEXt", _COMMENT + b"\0" + comment)
        )
    return b"".join(parts)
