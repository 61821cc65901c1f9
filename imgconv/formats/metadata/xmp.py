"""Keeping XMP true to a filtered picture. It is edited as text, so that all else stays byte for byte."""

import re
from collections.abc import Callable, Iterator

from imgconv.core.layout import Layout

_VALUE = rb"""\s*(?:=\s*["']|>)\s*"""  # between a property's name and its value, in either of XMP's two spellings
_NOTE = b"http://ns.adobe.com/xmp/note/"
# Properties that hold or point at an unfiltered copy of the picture: the end of their namespace, their names, and what.
_COPIES = (
    (rb"adobe\.com/xap/1\.0/", rb"Thumbnails", "thumbnail"),
    (rb"google\.com/photos/1\.0/camera/", rb"(?:MicroVideo|MotionPhoto)\w*", "video"),
    (rb"adobe\.com/hdr-gain-map/1\.0/|apple\.com/HDRGainMap/1\.0/", rb"\w+", "gain map"),
    (rb"google\.com/photos/(?:1\.0/depthmap|dd/1\.0/device)/?", rb"\w+", "depth map"),
    (rb"google\.com/photos/1\.0/image/", rb"\w+", "second picture"),
    (rb"google\.com/photos/(?:1\.0|dd/1\.0)/container/?", rb"Directory", ""),  # the list of all those
)


def _changed(xmp: bytes, names: bytes, change: Callable[[bytes], bytes], value: bytes = rb"\d+") -> bytes:
    return re.sub(rb"((?:%b)%b)(%b)" % (names, _VALUE, value), lambda found: found[1] + change(found[2]), xmp)


def _without(xmp: bytes, prefix: bytes, names: bytes) -> bytes:
    """Remove properties, and the declaration of their prefix if nothing else uses it."""
    name = re.escape(prefix) + rb":(?:%b)" % names
    xmp = re.sub(rb"""\s+%b\s*=\s*(?:"[^"]*"|'[^']*')""" % name, b"", xmp)
    xmp = re.sub(rb"(?s)<(%b)(?:\s[^<>]*?)?(?:/>|>.*?</\1>)" % name, b"", xmp)
    if not re.search(rb"[<\s]%b:" % re.escape(prefix), xmp):
        xmp = re.sub(rb"""\s+xmlns:%b\s*=\s*(?:"[^"]*"|'[^']*')""" % re.escape(prefix), b"", xmp)
    return xmp


def reset_orientation(xmp: bytes) -> tuple[bytes, int]:
    """Mark the picture as upright, and also return how it was stored; 0 if that was not said."""
    found = re.search(rb"tiff:Orientation%b(\d)" % _VALUE, xmp)
    return _changed(xmp, b"tiff:Orientation", lambda _: b"1"), int(found[1]) if found else 0


def without_copies(xmp: bytes) -> tuple[bytes, list[str]]:
    """Remove unfiltered copies of the picture and pointers to them. Also return their names."""
    dropped = []
    for namespace, names, what in _COPIES:
        prefixes = set(re.findall(rb"""xmlns:([\w.-]+)\s*=\s*["']http://ns\.(?:%b)["']""" % namespace, xmp))
        for prefix in sorted(prefixes | {b"xmp", b"xap"} if names == b"Thumbnails" else prefixes):
            if re.search(rb"[<\s]%b:(?:%b)\b" % (re.escape(prefix), names), xmp):
                xmp = _without(xmp, prefix, names)
                dropped.append(what)
    if dropped and not re.search(rb"[<\s]Item:", xmp):
        xmp = _without(xmp, b"Item", b"Mime")
    return xmp, [what for what in dropped if what]


def without_resolution(xmp: bytes) -> bytes:
    return _without(xmp, b"tiff", rb"[XY]Resolution|ResolutionUnit")


def resized(xmp: bytes, layout: Layout) -> bytes:
    """Correct sizes and resolution, and a panorama's place on its sphere."""
    across, down = layout.mapping
    sides = ((b"X", b"Width", b"Left", layout.width, across), (b"Y", b"Height", b"Top", layout.height, down))
    for letter, side, edge, size, axis in sides:
        names = rb"exif:Pixel%bDimension|tiff:Image%b|GPano:CroppedAreaImage%bPixels"
        xmp = _changed(xmp, names % (letter, side if letter == b"X" else b"Length", side), _constant(size))
        xmp = _changed(xmp, rb"GPano:FullPano%bPixels" % side, _scaled(0, axis.step))
        xmp = _changed(xmp, rb"GPano:CroppedArea%bPixels" % edge, _scaled(axis.edge, axis.step))
        xmp = _changed(xmp, rb"tiff:%bResolution" % letter, _divided(axis.step), rb"\d+/\d{1,9}")
    return xmp


def _constant(number: int) -> Callable[[bytes], bytes]:
    return lambda _: b"%d" % number


def _scaled(shift: float, step: float) -> Callable[[bytes], bytes]:
    return lambda old: b"%d" % max(round((int(old[:18]) + shift) / step), 0)


def _divided(step: float) -> Callable[[bytes], bytes]:
    def divided(old: bytes) -> bytes:
        top, _, bottom = old.partition(b"/")
        finer = b"000" if step % 1 else b""  # both parts of the fraction must stay whole
        return b"%b/%d" % (top + finer, round(int(bottom + finer) * step))

    return divided


def _descriptions(xmp: bytes) -> Iterator[tuple[int, int]]:
    """Yield where each outermost rdf:Description starts and ends."""
    depth = start = 0
    for found in re.finditer(rb"""<(/?)rdf:Description(?:"[^"]*"|'[^']*'|[^>"'])*?(/?)>""", xmp):
        if not depth:
            start = found.start()
        depth += -1 if found[1] else 0 if found[2] else 1
        if not depth:
            yield start, found.end()


def joined(standard: bytes, extended: bytes) -> bytes:
    """Make one packet of the two parts in which a JPEG keeps a large one."""
    standard = _without(standard, b"xmpNote", b"HasExtendedXMP")
    spans = list(_descriptions(extended))
    if not spans:
        return standard
    for declaration, prefix in re.findall(rb"""(\sxmlns:([\w.-]+)\s*=\s*["'][^"']*["'])""", extended[: spans[0][0]]):
        if b"xmlns:%b=" % prefix not in standard[: standard.find(b"<rdf:Description")]:
            standard = standard.replace(b"<rdf:RDF", b"<rdf:RDF" + declaration, 1)
    head, end, tail = standard.rpartition(b"</rdf:RDF>")
    return head + extended[spans[0][0] : spans[-1][1]] + end + tail


def split(xmp: bytes, room: int) -> tuple[bytes, bytes, bytes]:
    """Return the part of a large packet that fits `room`, the rest, and the digest that links the two."""
    import hashlib

    xmp = re.sub(rb"(?s)<\?xpacket.*?\?>", b"", xmp).strip()  # its wrapper may hold much padding
    spans = list(_descriptions(xmp))
    if len(xmp) <= room or not spans:
        return xmp, b"", b""
    head, tail, kept, rest = xmp[: spans[0][0]], xmp[spans[-1][1] :], b"", b""
    for start, stop in spans:
        if len(head) + len(kept) + stop - start + len(tail) + 200 <= room:  # 200 for the pointer
            kept += xmp[start:stop]
        else:
            rest += xmp[start:stop]
    extended = head + rest + tail
    digest = hashlib.md5(extended, usedforsecurity=False).hexdigest().upper().encode()
    pointer = b'<rdf:Description rdf:about="" xmlns:xmpNote="%b" xmpNote:HasExtendedXMP="%b"/>' % (_NOTE, digest)
    return head + kept + pointer + tail, extended, digest
