"""The optional libraries. Every other module takes them from here, so that none can import them unguarded."""

import os

from imgconv.core.errors import ImgconvError

# ONNX Runtime reads this as it is imported. Without it, the import writes a device identifier and sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import onnx
    import onnxruntime
except ImportError:
    raise ImgconvError(
        "ONNX models need two more libraries, and Python 3.14 for one of them. "
        "In imgconv's folder, run: pip install '.[onnx]'"
    ) from None

onnxruntime.disable_telemetry_events()  # in case the program that uses imgconv had imported it before

__all__ = ["onnx", "onnxruntime"]
