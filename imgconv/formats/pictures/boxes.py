"""The boxes in which HEIC, AVIF, JPEG XL and JPEG 2000 files are laid out."""

import struct
from collections.abc import Iterator
from typing import Any

_CONTAINERS = {
    b"meta": 4,
    b"iprp": 0,
    b"ipco": 0,
    b"jp2h": 0,
    b"moov": 0,
    b"trak": 0,
    b"edts": 0,
}  # with the bytes before their first inner box
_NAMES = {b"mpvd": "video", b"jhgm": "gain map", b"jumb": "content credentials"}


def boxes(data: Any, inner: bool = True) -> Iterator[tuple[bytes, memoryview]]:
    """Yield each box's type and content, and those of the `inner` boxes that we look into."""
    view = memoryview(data)
    while len(view) >= 8:
        (size, kind), start = struct.unpack_from(">I4s", view), 8
        if size == 1:
            size, start = struct.unpack_from(">Q", view, 8)[0], 16
        size = size or len(view)
        if not kind.replace(b" ", b"").isalnum() or size < start:  # phones append data of their own
            return
        if size > len(view):
            raise EOFError(f"its {kind.decode()} box lacks {size - len(view):,} bytes")
        yield kind, view[start:size]
        if inner and kind in _CONTAINERS:
            yield from boxes(view[start + _CONTAINERS[kind] : size])
        view = view[size:]


def unknown(data: Any, known: tuple[bytes, ...]) -> list[str]:
    """Name the outermost boxes that are not among those known."""
    kinds = (kind for kind, _ in boxes(data, inner=False) if kind not in known)
    return [_NAMES.get(kind, f"{kind.decode().strip()} box") for kind in kinds]


def box(kind: bytes, content: Any) -> bytes:
    return struct.pack(">I4s", len(content) + 8, kind) + content
