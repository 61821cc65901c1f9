"""How much input imgconv accepts."""

from contextvars import ContextVar

from imgconv.core.errors import FileError

MAX_PIXELS = 4_000_000_000
MAX_FRAMES = 4_000_000
MAX_MAPS = 100_000
MAX_KERNEL_SIDE = 4096
MAX_TEXT_BYTES = 256 * 2**20
MAX_STEPS = 1000

kernel_side = ContextVar("kernel_side", default=MAX_KERNEL_SIDE)  # `live` lowers it for steps that come from its page


def check_pixels(pixels: int, max_pixels: int, frames: int = 1) -> None:
    if pixels > max_pixels:
        raise FileError(f"{pixels:,} pixels are past the limit of {max_pixels:,}. Raise it with <--max-pixels>.")
    if frames > MAX_FRAMES:
        raise FileError(f"{frames:,} frames are past the limit of {MAX_FRAMES:,}. Split them among several images.")


def check_maps(count: int) -> None:
    """Refuse too many maps before they are listed: each step with several kernels multiplies them."""
    if count > MAX_MAPS:
        raise FileError(f"{count:,} maps are past the limit of {MAX_MAPS:,}. Use fewer kernels, or <--combine> them.")
