"""Matrices and kernels in text."""
