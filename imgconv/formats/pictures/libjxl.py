"""The calls of libjxl that imagecodecs, which ships the library, does not wrap: headers, profiles and timing.

No library has public calls that keep depth, profile and frames together. The structures below follow libjxl's headers,
which may change before its version 1, so only the versions that they were tested with are called.
"""

import ctypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_double, c_float, c_int32, c_size_t, c_uint32, c_void_p
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from imgconv.core.errors import FileError
from imgconv.core.layout import Array, Layout
from imgconv.image import Metadata

OLDEST, NEWEST = (0, 11), (0, 13)
_GRAY, _D65, _SRGB_PRIMARIES, _SRGB_CURVE = 1, 1, 1, 13
_OF_PIXELS, _EFFORT = 1, 0  # which profile to get; which setting to set
_BASIC_INFO, _COLOUR, _FRAME = 0x40, 0x100, 0x400
_MORE = 2  # of input for the decoder, of room for the encoder
_SAMPLE_TYPES = {"float32": 0, "uint8": 2, "uint16": 3}


class BasicInfo(ctypes.Structure):
    """JxlBasicInfo."""

    _fields_ = (
        *((name, c_uint32) for name in ("have_container", "width", "height", "bits", "exponent_bits")),
        ("tone_mapping", c_uint32 * 4),
        *((name, c_uint32) for name in ("original_profile", "have_preview", "animated", "orientation", "colours")),
        *((name, c_uint32) for name in ("extra_channels", "alpha_bits", "alpha_exponent_bits", "premultiplied")),
        ("preview", c_uint32 * 2),
        *((name, c_uint32) for name in ("ticks", "per_seconds", "loops", "have_timecodes")),
        ("rest", c_uint32 * 27),
    )


class _ColourEncoding(ctypes.Structure):
    """JxlColorEncoding."""

    _fields_ = (
        ("space", c_int32),
        ("white", c_int32),
        ("white_xy", c_double * 2),
        ("primaries", c_int32),
        ("primaries_xy", c_double * 6),
        ("curve", c_int32),
        ("gamma", c_double),
        ("intent", c_int32),
    )

    def is_srgb(self) -> bool:
        colours = self.space == _GRAY or self.primaries == _SRGB_PRIMARIES
        return colours and self.white == _D65 and self.curve == _SRGB_CURVE


class _FrameHeader(ctypes.Structure):
    """JxlFrameHeader, with room to spare after the one field that we use."""

    _fields_ = (("duration", c_uint32), ("rest", c_uint32 * 31))


class _PixelFormat(ctypes.Structure):
    """JxlPixelFormat."""

    _fields_ = (("channels", c_uint32), ("type", c_int32), ("endianness", c_int32), ("align", c_size_t))


class Header(NamedTuple):
    info: BasicInfo
    profile: bytes | None  # None for plain sRGB
    durations: list[int]


def _open() -> Any:
    # Looking a symbol up in the codec's extension module also searches the libraries that it links to.
    return ctypes.CDLL(import_module("imagecodecs._jpegxl").__file__)


@cache
def _library() -> Any:
    way_out = "Convert to or from PNG with libjxl's own djxl and cjxl."
    try:
        library = _open()
        number = library.JxlDecoderVersion()
    except AttributeError, ImportError, OSError:  # on Windows the library is linked in, and hidden
        raise FileError(
            f"JPEG XL is not available: this build of imagecodecs does not expose libjxl. {way_out}"
        ) from None
    version = (number // 10**6, number // 1000 % 1000)
    if not OLDEST <= version <= NEWEST:
        found, oldest, newest = (".".join(map(str, each)) for each in (version, OLDEST, NEWEST))
        raise FileError(
            f"JPEG XL is not available: imagecodecs brings libjxl {found}, and imgconv knows {oldest} to {newest}. "
            + way_out
        )
    for name in (
        "JxlDecoderCreate",
        "JxlEncoderCreate",
        "JxlEncoderFrameSettingsCreate",
        "JxlThreadParallelRunnerCreate",
    ):
        getattr(library, name).restype = c_void_p
    return library


@contextmanager
def _made(kind: str, *arguments: Any) -> Iterator[c_void_p]:
    handle = c_void_p(getattr(_library(), f"Jxl{kind}Create")(None, *arguments))
    try:
        yield handle
    finally:
        getattr(_library(), f"Jxl{kind}Destroy")(handle)


def _call(name: str, *arguments: Any) -> None:
    if getattr(_library(), name)(*arguments):
        raise ValueError(f"{name} failed")


def _buffer(array: Array) -> tuple[c_void_p, c_size_t]:
    return c_void_p(array.ctypes.data), c_size_t(array.nbytes)


def read_header(data: Any, max_pixels: float) -> Header:
    """Read everything but pixels. Of a picture past `max_pixels`, only the size is read."""
    info, profile, durations = BasicInfo(), None, []
    content = np.frombuffer(data, np.uint8)
    with _made("Decoder") as decoder:
        _call("JxlDecoderSubscribeEvents", decoder, _BASIC_INFO | _COLOUR | _FRAME)
        _call("JxlDecoderSetInput", decoder, *_buffer(content))
        while event := _library().JxlDecoderProcessInput(decoder):
            if event == _BASIC_INFO:
                _call("JxlDecoderGetBasicInfo", decoder, byref(info))
                if info.width * info.height > max_pixels:
                    return Header(info, None, [0])
            elif event == _COLOUR:
                profile = _profile(decoder)
            elif event == _FRAME:
                frame = _FrameHeader()
                _call("JxlDecoderGetFrameHeader", decoder, byref(frame))
                durations.append(frame.duration)
            else:
                raise EOFError("it ends early" if event == _MORE else "its header is invalid")
    return Header(info, profile, durations)


def _profile(decoder: c_void_p) -> bytes | None:
    size, encoding = c_size_t(), _ColourEncoding()
    named = not _library().JxlDecoderGetColorAsEncodedProfile(decoder, _OF_PIXELS, byref(encoding))
    if named and encoding.is_srgb():
        return None
    _call("JxlDecoderGetICCProfileSize", decoder, _OF_PIXELS, byref(size))
    profile = ctypes.create_string_buffer(size.value)
    _call("JxlDecoderGetColorAsICCProfile", decoder, _OF_PIXELS, profile, size)
    return profile.raw


def encode(
    frames: Iterable[tuple[Array, int]],
    layout: Layout,
    metadata: Metadata,
    animated: bool,
    quality: int | None,
    threads: int,
) -> Iterator[bytes]:
    """Encode frames with their milliseconds; without loss if there is no quality."""
    library, info = _library(), BasicInfo()
    library.JxlEncoderInitBasicInfo(byref(info))
    info.width, info.height, info.colours = layout.width, layout.height, layout.channels - layout.alpha
    info.bits, info.exponent_bits = layout.dtype.itemsize * 8, 8 if layout.dtype.kind == "f" else 0
    # Lossy files usually hold XYB, from which a decoder with no colour engine cannot get back to a profile.
    info.original_profile = quality is None or bool(metadata.icc)
    if layout.alpha:
        info.extra_channels, info.alpha_bits, info.alpha_exponent_bits = 1, info.bits, info.exponent_bits
    if animated:
        info.animated, info.ticks, info.per_seconds = 1, 1000, 1
        info.loops = metadata.plays
    with _made("ThreadParallelRunner", c_size_t(threads)) as runner, _made("Encoder") as encoder:
        _call("JxlEncoderSetParallelRunner", encoder, library.JxlThreadParallelRunner, runner)
        extras = [(b"Exif", bytes(4) + metadata.exif)] if metadata.exif else []
        extras += [(b"xml ", metadata.xmp)] if metadata.xmp else []
        if extras:
            _call("JxlEncoderUseBoxes", encoder)
        _call("JxlEncoderSetBasicInfo", encoder, byref(info))
        if metadata.icc:
            _call("JxlEncoderSetICCProfile", encoder, metadata.icc, c_size_t(len(metadata.icc)))
        else:
            srgb = _ColourEncoding()
            library.JxlColorEncodingSetToSRGB(byref(srgb), info.colours == 1)
            _call("JxlEncoderSetColorEncoding", encoder, byref(srgb))
        for kind, content in extras:
            _call("JxlEncoderAddBox", encoder, kind, content, c_size_t(len(content)), 0)
        settings = c_void_p(library.JxlEncoderFrameSettingsCreate(encoder, None))
        _call("JxlEncoderFrameSettingsSetOption", settings, _EFFORT, ctypes.c_int64(4))
        if quality is None:
            _call("JxlEncoderSetFrameLossless", settings, 1)
        else:
            _call("JxlEncoderSetFrameDistance", settings, c_float(0.1 + (100 - quality) * 0.09))
        pixel_format = _PixelFormat(layout.channels, _SAMPLE_TYPES[layout.dtype.name])
        for pixels, milliseconds in frames:
            header = _FrameHeader()
            library.JxlEncoderInitFrameHeader(byref(header))
            header.duration = max(milliseconds, 1) if animated else 0  # a frame of no length is only a layer
            _call("JxlEncoderSetFrameHeader", settings, byref(header))
            _call("JxlEncoderAddImageFrame", settings, byref(pixel_format), *_buffer(pixels))
        library.JxlEncoderCloseInput(encoder)
        room, status = np.empty(2**20, np.uint8), _MORE
        while status == _MORE:
            place, left = _buffer(room)
            status = library.JxlEncoderProcessOutput(encoder, byref(place), byref(left))
            yield room[: room.size - left.value].tobytes()
        if status:
            raise ValueError("libjxl could not encode it")
