"""Networks in ONNX files. `onnx` reads their graphs, and ONNX Runtime runs them."""
