from pathlib import Path

import numpy as np
import pytest
from harness import by_pillow

import imgconv

FILES = {
    "DICOM": ("scan.dcm", bytes(128) + b"DICM\x02\0\0\0UL\x04\0"),
    "OpenEXR": ("light.exr", b"\x76\x2f\x31\x01\x02\0\0\0channels\0chlist\0"),
    "16-bit PSD": ("art.psd", b"8BPS\0\x01" + bytes(6) + b"\0\x03\0\0\0\x01\0\0\0\x01\0\x10\0\x03" + bytes(20)),
    "PDF": ("paper.pdf", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n"),
    "SVG": ("logo.svg", b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg" width="1" height="2"/>'),
    "video": ("clip.mp4", b"\0\0\0\x18ftypisom\0\0\x02\0isommp41"),
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("way", ["file", "pipe"])
def test_a_file_that_is_not_read_is_named_as_what_it_is(cli, kind, way):
    name, data = FILES[kind]
    Path(name).write_bytes(data)
    errors = cli("apply", "blur", name if way == "file" else "-", stdin=data, status=1).errors
    assert kind in errors and "does not read" in errors and "damaged" not in errors
    assert errors.rstrip("\n").isprintable() and "\\x" not in errors


@pytest.mark.parametrize("byte", b"\n\r \t#1")
def test_pixels_that_look_like_header_are_pixels(byte):
    floats = bytes([byte, byte, 0, 0x3F]) * 2
    assert imgconv.load(b"Pf\n2 1\n-1.0\n" + floats).pixels.tolist() == [np.frombuffer(floats, "<f4").tolist()]
    gray = b"P5\n2 1\n255\n" + bytes([byte, byte])
    assert imgconv.load(gray).pixels.tolist() == by_pillow(gray).tolist()
