"""The ground floor: sizes and windows, kernels, errors, limits, and how numbers are spelled."""
