"""Bytes to images and kernels, and back. `table.py` says which module owns which format."""
