import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import imgconv
from imgconv.analysis import explanation, probing
from imgconv.core.layout import Layout
from imgconv.image import Image
from imgconv.language import grammar
from imgconv.language.chain import convolution
from imgconv.steps.convolve import ApplySettings

convolutions = st.builds(
    "apply random:{}x{} -s {} --dilation {} --padding {} --border {}".format,
    *(st.integers(1, most) for most in (4, 4, 2, 2)),
    st.sampled_from(["same", "valid", "full", "tf", "3"]),
    st.sampled_from(["extend", "zero", "wrap", "mirror", "reflect"]),
)
pools = st.builds(
    "pool --size {} -s {} --padding {} -m {}".format,
    st.integers(2, 3),
    st.integers(1, 3),
    st.integers(0, 1),
    st.sampled_from(["max", "mean", "median"]),
)


def test_sizes_and_fields_of_alexnets_first_layers():
    chain = (
        "apply box:11 --stride 4 --padding valid | pool --size 3 --stride 2 | apply box:5 | pool --size 3 --stride 2"
    )
    layers = explanation.layers(Layout.of((227, 227, 3), "uint8"), grammar.parse(chain).steps)
    assert [(layer.after.width, layer.field[0]) for layer in layers] == [(55, 11), (27, 19), (27, 51), (13, 67)]


@settings(max_examples=200)
@given(st.lists(convolutions | pools | st.just("abs"), min_size=1, max_size=3), st.integers(0, 10**6))
def test_pixels_outside_the_source_region_have_no_say(steps, seed):
    rng = np.random.default_rng(seed)
    image, chain = rng.integers(0, 99, (19, 23)), grammar.parse(" | ".join(steps)).steps
    try:
        probes = probing.probes(Image.of(image).frames[0], chain)
    except imgconv.ImgconvError:
        assume(False)
    last = probes[-1].layer.after
    x, y = int(rng.integers(last.width)), int(rng.integers(last.height))
    region = explanation.source_region([probe.layer for probe in probes], x, y)
    other = rng.integers(0, 99, image.shape)
    other[region.slices] = image[region.slices]
    traced = probing.trace(probes, x, y)[0][1].values[0]
    assert imgconv.run(other, steps)[y, x] == pytest.approx(traced, abs=1e-9)


def test_products_add_up_to_the_engines_value(rng):
    image = rng.integers(0, 256, (8, 8, 3), np.uint8)
    step = convolution(rng.integers(-3, 4, (2, 3, 3, 3)), ApplySettings(dilation=(2, 2), border="reflect")).steps
    (probe,) = probing.probes(Image.of(image).frames[0], step)
    cell = probe.trace_cell(0, 7, channel=1)
    assert sum(term.products.sum() for term in cell.terms) == cell.values[1]
