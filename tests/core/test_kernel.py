"""Kernels."""

import numpy as np

import imgconv
from imgconv import Kernel


def test_a_kernel_is_a_value():
    weights = np.ones((2, 2))
    kernel = Kernel(weights, divisor=4, offset="50%")
    weights[0, 0] = 9
    assert kernel == Kernel([[1, 1], [1, 1]], 4, "50%") != Kernel([[1, 1, 1, 1]], 4, "50%")
    assert imgconv.apply(np.full((2, 2), 10, np.uint8), kernel)[0, 0] == 137.5
