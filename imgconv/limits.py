"""How much input imgconv accepts."""

MAX_PIXELS = 4_000_000_000
MAX_KERNEL_SIDE = 4096
MAX_TEXT_BYTES = 256 * 2**20
MAX_STEPS = 1000
