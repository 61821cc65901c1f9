"""The header of PBM, PGM, PPM, PAM and PFM, which also tells where the picture ends."""

import re
from typing import NamedTuple

_NAMES = {b"1": "pbm", b"4": "pbm", b"2": "pgm", b"5": "pgm", b"3": "ppm", b"6": "ppm", b"f": "pfm", b"F": "pfm"}
_FIELD = rb"(?:\s|#[^\n\r]*[\n\r])++([-+.\deE]{1,30}+)"


class Header(NamedTuple):
    name: str
    width: int
    height: int
    channels: int
    top: float  # the greatest sample; a PFM's scale
    start: int
    typed: bool = False  # whether the samples are decimal numbers
    kind: str = ""  # a PAM's TUPLTYPE
    comment: bytes = b""

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, self.channels

    @property
    def end(self) -> int | None:
        """Where the samples end, if their size tells."""
        if self.typed:
            return None
        if self.name == "pbm":
            return self.start + self.height * -(-self.width // 8)
        size = 4 if self.name == "pfm" else 2 if self.top > 255 else 1
        return self.start + self.height * self.width * self.channels * size


def _comments(header: bytes) -> bytes:
    return b"\n".join(line.strip() for line in re.findall(rb"#([^\n\r]*)", header))


def read_header(data: bytes) -> Header | None:
    """Return None if the header is not all there."""
    letter = data[1:2]
    if letter == b"7":
        found = re.match(rb"(?s)P7\s.*?\nENDHDR\r?\n", data)
        if not found:
            return None
        fields = dict(re.findall(r"(?m)^\s*([A-Z]+)[ \t]+(.*?)\s*$", found[0].decode("latin-1")))
        width, height, depth, top = (int(fields[name]) for name in ("WIDTH", "HEIGHT", "DEPTH", "MAXVAL"))
        kind = fields.get("TUPLTYPE", "").upper()
        return Header("pam", width, height, depth, top, found.end(), kind=kind, comment=_comments(found[0]))
    name = _NAMES[letter]
    # One byte of white space ends the header, and the next may look like another. Windows ends its lines with two.
    ending = rb"(?:\r\n|\s)" if data[2:4] == b"\r\n" else rb"\s"
    found = re.match(b"P." + _FIELD * (2 if name == "pbm" else 3) + ending, data)
    if not found:
        return None
    width, height, top = int(found[1]), int(found[2]), 1 if name == "pbm" else float(found[3])  # type: ignore[assignment]
    channels = 3 if letter in b"36F" else 1
    return Header(name, width, height, channels, top, found.end(), letter in b"123", comment=_comments(found[0]))
