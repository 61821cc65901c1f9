"""Sizes of outputs."""

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from imgconv.core.window import Axis


@settings(max_examples=300)
@given(st.integers(1, 30), st.integers(1, 6), st.integers(1, 5), st.integers(1, 2), st.integers(0, 2), st.booleans())
def test_every_formula_is_true_arithmetic(length, size, stride, dilation, padding, partial):
    axis = Axis(
        length, size, stride, 1 if partial else dilation, min(padding, size - 1), min(padding, size - 1), partial
    )
    assume(axis.outputs >= 1 and "covers" not in axis.formula())
    left, right = axis.formula().replace("×", "*").split(" = ")
    assert eval(left, {"floor": np.floor, "ceil": np.ceil}) == int(right) == axis.outputs
