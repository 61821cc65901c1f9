import contextlib
import io
import json
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from PIL import Image

import imgconv
from imgconv import ImgconvError
from imgconv.formats import kernel_files
from imgconv.language import catalog

WEIGHTS = [[-1, 0.5, 2], [0.25, 0, -3]]


def from_file(content, name="kernel.txt", part=""):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return catalog.find(name + part)


def effective(bank):
    (kernel,) = bank.kernels
    return (kernel.weights / kernel.divisor).tolist()


def saved(**options):
    np.savetxt(out := io.StringIO(), WEIGHTS, **options)
    return out.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "-1 0.5 2\n0.25 0 -3",
        "# a remark\n\n  -1  .5 2  # another\n 1/4  0 -3e0\n\n",
        "\ufeff-1,0.5,2\r\n0.25,0,-3\r\n",
        "-1;0,5;2\r0,25;0;-3\r",
        '"-1","0,5","2"\n"0,25","0","-3"\n',
        "sep=;\nMy kernel, version 2;;;;\n;;;;\n;-1;0,5;2;\n;;;;\n;0,25;0;-3;\n",
        "Kernel 2\n,-1,,0.5,2\n,0.25,,0,-3\n",
        "2 x 3 weights for the lab\nleft,middle,right\n-1,0.5,2\n0.25,0,-3\n",
        "Gewichte für März\n-1 0.5 2\n0.25 0 -3\n".encode("latin-1"),
        "−1\t+0,5\t2\n0,25\t0\t–3\n",
        "-1\u00a00.5\u00a02\n0.25 0 -3\n",
        "-4 2 8\n1 0 -12\nDivisor: 4\n",
        "divisor,4,\n-4,2,8\n1,0,-12\n",
        "-1 0.5 2; 0.25 0 -3",
        "-1, 0.5, 2;\n0.25, 0, -3;\n",
        "| a | b | c |\n|---|---|---|\n| -1 | 0.5 | 2 |\n| 0.25 | 0 | -3 |\n",
        str(np.array(WEIGHTS)),
        repr(np.array(WEIGHTS, np.float32)),
        "kernel = np.array([[-4, 2, 8],\n    [1, 0, -12]]) / 4",
        "tensor([[-1.0000,  0.5000,  2.0000],\n        [ 0.2500,  0.0000, -3.0000]])",
        saved(),
        saved(delimiter=",", header="weights"),
        "% MATLAB\nK = [-4 2 8; 1 0 -12] / 4;\n",
        "1/4 * [-4 2 8\n1 0 -12]",
        "float k[2][3] = {{-1, 0.5, 2}, {0.25, 0, -3}};",
        "3x2: -1,0.5,2 0.25,0,-3",
        "3 2 4 0\n-4 2 8\n1 0 -12\n",
        json.dumps(WEIGHTS, indent=2),
        json.dumps({"name": "k", "Weights": [[-4, 2, 8], [1, 0, -12]], "divisor": 4}, indent=1),
    ],
)
def test_files_as_people_have_them(here, content):
    assert effective(from_file(content)) == WEIGHTS


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("1 2; 3 4 / 2", [[0.5, 1], [1.5, 2]]),
        ("1/2 1/4", [[0.5, 0.25]]),
        ("[[1,2],[3,4]]", [[1, 2], [3, 4]]),
        ("0,25;0,5", [[0, 25], [0, 5]]),
        ("1;2", [[1], [2]]),
        ("−1 1", [[-1, 1]]),
        ("9x1: 1 2 3 4 5 6 7 8 9", [list(range(1, 10))]),
        ("[1 2 3 4 5 6 7 8 9]", [list(range(1, 10))]),
    ],
)
def test_numbers_on_the_command_line(typed, expected):
    assert effective(catalog.find(typed)) == expected


def test_a_row_that_numpy_wrapped_is_one_row(here):
    for spell in (str, repr):
        assert effective(from_file(spell(np.arange(40) / 8))) == [(np.arange(40) / 8).tolist()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2 3\n4 5\n", "kernel.txt, line 2: 2 numbers, but line 1 has 3"),
        ("1 2 3\n4 x 6\n", "line 2, column 2: 'x' is not a number"),
        ("l 2 3\n4 5 6\n", "line 1, column 1: 'l'"),
        ("one,2,3\n4,5,6\n", "line 1, column 1: 'one'"),
        ("N/A,N/A\n4,5\n", "line 1, column 1"),
        ("1,2,3\n4,,6\n", "line 2, column 2: the cell is empty"),
        ("1,,3\n", "column 2: the cell is empty"),
        ("1\t2\t3\n\t5\t6\n", "line 2, column 1: the cell is empty"),
        ("1,2\n#DIV/0!,#REF!\n", "line 2, column 1"),
        ("1;#N/A\n2;#N/A\n", "line 1, column 2"),
        ("1 2\n3 4\ntotal 10\n", "line 3, column 1"),
        ("1_0 2\n", "'1_0' is not a number"),
        ("1/0 2\n", "'1/0' is not a number"),
        ("0,25;0,5", r"Write '0.25 0.5' or '\[0 25; 0 5\]'"),
        ("0,25 0,5\n0,5 1\n", "decimal marks or separators"),
        ("1,234\t2\n3\t4\n", "thousands or decimals"),
        ("1.234;0,5\n1;2\n", "thousands or decimals"),
        ("1 2 3 4 5 6 7 8 9", "'1 2 3; 4 5 6; 7 8 9' for 3x3, or '9x1: 1 2"),
        ("3x3: 1 2 3", "needs 9 numbers, not 3"),
        ("1 2\ndivisor: 0", "line 2: divisor: the divisor is 0"),
        (str(np.zeros((40, 40))), "left out"),
        ("[[1, 2],\n [3, x]]", "line 2, column 2"),
        ("[[1, 2], [3, 4]", "never closed"),
        ('{"weights": [[1, "2"]]}', "column 2"),
        ('{"weights": [[1]], "scale": 2}', "'scale' is not understood"),
        ("# nothing\n", "no numbers"),
        ("1 2\n".encode("utf-16"), "UTF-16 text.*Save it as UTF-8"),
        (b"\x80\x04\x95", "pickle"),
    ],
)
def test_bad_files_name_the_place(here, content, message):
    with pytest.raises(ImgconvError, match=message):
        from_file(content)


def test_a_libvips_header_as_wide_as_its_rows_needs_its_suffix(here):
    content = "3 3 9\n1 1 1\n1 1 1\n1 1 1\n"
    assert effective(from_file(content, "blur.MAT")) == [[1 / 9] * 3] * 3
    assert len(effective(from_file(content))) == 4


PRESETS = """# settings
(GimpGegl-gegl-convolution-matrix-config "Left edge"
    (time 0) (b3 -2.000000) (c2 4) (divisor 2.000000) (offset 0.5) (blue no) (normalize no) (border loop))
(GimpGegl-gegl-convolution-matrix-config "Wide"
    (a1 3))
(GimpGegl-gegl-convolution-matrix-config "Broken"
    (b3 1.8446744073709552e+19))
"""


def test_gimp_presets(here):
    (kernel,) = from_file(PRESETS, part="#left edge").kernels
    assert kernel.weights.tolist() == [[0, 4, 0], [-2, 1, 0], [0, 0, 0]]
    image = np.array([[(10, 10, 10), (30, 30, 30)]], np.uint8)
    assert imgconv.apply(image, "kernel.txt#Left edge", linear=False)[0, 0].tolist() == [122.5, 122.5, 10]
    (wide,) = catalog.find("kernel.txt#Wide").kernels
    assert (wide.size, wide.divisor) == ("5x5", 4)
    for part, message in (
        ("", "3 presets.*'Left edge'"),
        ("#Broken", "negative number"),
        ("#Wid", "Did you mean Wide"),
    ):
        with pytest.raises(ImgconvError, match=message):
            catalog.find("kernel.txt" + part)


@pytest.mark.parametrize("spec", ["sobel", "gaussian:1", "box:9x1", "blur,emboss", "kernel.txt#Left edge", "bank.npz"])
@pytest.mark.parametrize("suffix", ["txt", "csv"])
def test_a_written_kernel_file_does_the_same(here, rng, spec, suffix):
    Path("kernel.txt").write_text(PRESETS)
    np.savez("bank.npz", weight=rng.normal(size=(2, 3, 2, 4)), bias=[1, 2])
    Path(f"copy.{suffix}").write_bytes(kernel_files.to_bytes(catalog.find(spec), suffix))
    image = rng.integers(0, 256, (9, 9, 3), np.uint8)
    assert_array_equal(imgconv.apply(image, f"copy.{suffix}"), imgconv.apply(image, spec))


def test_weights_files(here, rng):
    weights, image = rng.integers(-3, 4, (2, 3, 4, 5)), rng.integers(0, 9, (8, 8, 3))
    np.savez("keras.npz", **{"a/kernel": weights.transpose(2, 3, 1, 0), "a/bias": [10, 20], "b/kernel": weights})
    assert_array_equal(
        imgconv.apply(image, "keras.npz#a/kernel", layout="hwio"), imgconv.apply(image, weights) + np.array([10, 20])
    )
    with pytest.raises(ImgconvError, match="a/kernel 4x5x3x2, b/kernel 2x3x4x5"):
        catalog.find("keras.npz")
    np.save("objects.npy", np.array([None]), allow_pickle=True)
    with pytest.raises(ImgconvError, match="pickled"):
        catalog.find("objects.npy")


def test_users_kernels_are_found_by_name(here, monkeypatch):
    (here / "mine").mkdir()
    (here / "mine/My_Edge.csv").write_text("1,-1\n")
    monkeypatch.setenv("IMGCONV_KERNELS", f"missing:{here / 'mine'}")
    assert effective(catalog.find("my-edge")) == [[1, -1]]


@settings(max_examples=300)
@given(arrays(float, array_shapes(min_dims=2, max_dims=4, max_side=4)), st.sampled_from(["txt", "csv", "json"]))
def test_any_matrix_reads_back(matrix, format):
    imgconv.save(matrix, out := io.BytesIO(), format=format)
    assert_array_equal(imgconv.load(out.getvalue()).pixels, imgconv.Image.of(matrix).pixels)


FRAGMENTS = [
    *'0123456789-+.,;/ \t\n\r"[]{}():#%|=xe*_−²٣',
    "nan",
    "divisor:",
    "kernel:",
    "# channel",
    "# frame",
    "3x3:",
    '{"weights":',
    "(b3 ",
    "null",
]


@settings(max_examples=2500)
@given(st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_any_text_gives_a_matrix_or_our_error(words):
    for inline in (True, False):
        with contextlib.suppress(ImgconvError):
            assert kernel_files.from_text(words, inline=inline).kernels[0].weights.size
    try:
        assert imgconv.load(words.encode()).pixels.size
    except ImgconvError as error:
        assert error.__cause__ is None or "TXT" not in str(error)


@pytest.mark.parametrize("separator", [" ", ",", ", ", "\t", ";"])
def test_large_tables_are_read_as_small_ones(rng, separator):
    values = rng.normal(0, 100, (90, 40))
    lines = [separator.join(map(repr, row)) for row in values.tolist()]
    assert_array_equal(imgconv.load("\n".join(["Heights", *lines]).encode()), values)
    for cell in ("", "1_0", "x"):
        lines[70] = separator.join(["1", "2", cell, *["3"] * 37])
        with pytest.raises(imgconv.ImgconvError, match="line 71"):
            imgconv.load("\n".join(lines).encode())


def test_a_long_column_with_decimal_commas_is_not_taken_for_two():
    with pytest.raises(imgconv.ImgconvError, match="decimal marks"):
        imgconv.load(b"12,05\n" * 5000)


@pytest.mark.parametrize(
    "content",
    [
        "```csv\n-1,0.5,2\n0.25,0,-3\n```\n",
        '```json\n// Edges\n{"weights": [[-1, 0.5, 2], [0.25, 0, -3]]}\n```',
        "－１，０．５，２\n０．２５，０，－３",
    ],
)
def test_pasted_from_markdown_or_typed_in_full_width(here, content):
    assert from_file(content).kernels[0].weights.tolist() == WEIGHTS


@pytest.mark.parametrize("last", ["7", "2.5", "1e3", "1/4", "99999999999999999999"])
def test_a_large_table_of_whole_numbers_may_end_in_any_other(last):
    pixels = imgconv.load(("1 2 3\n" * 4000 + f"4 5 {last}\n").encode()).pixels
    assert pixels.dtype == float and pixels[-1].tolist() == [4, 5, float(Fraction(last))]


@pytest.mark.parametrize(
    "content",
    [
        '"","V1","V2","V3"\n"1",10,20,30\n"2",40,50,60\n',
        '"";"V1";"V2";"V3"\r\n"1";10,0;20;30\r\n"2";40;50;60\r\n',
        '"V1" "V2" "V3"\n"1" 10 20 30\n"2" 40 50 60\n',
        '"V1"\t"V2"\t"V3"\n"1"\t10\t20\t30\n"2"\t40\t50\t60\n',
        ",0,1,2\n0,10,20,30\n1,40,50,60\n",
        "\ufeff\t0\t1\t2\n7\t10\t20\t30\n9\t40\t50\t60\n",
        ",a,b,c,empty\n0,10,20,30,\n1,40,50,60,\n",
        ",1,2,3\n1,10,20,30\n2,40,50,60\n",
        'Heights in 2 rows\n\n,a,b,c\n"north, far",10,20,30\n,,,\nsouth side,40,50,60\n',
        ";;400;500;600\n;left;10;20;30\n;right;40;50;60\n",
        "|    |   0 |   1 |   2 |\n|---:|----:|----:|----:|\n|  0 |  10 |  20 |  30 |\n|  1 |  40 |  50 |  60 |\n",
        "    0   1   2\n0  10  20  30\n1  40  50  60\n",
        # These have no labels.
        ",a,b,c\n,10,20,30\n,40,50,60\n",
        "  Two words\n10 20 30\n40 50 60\n",
        '"Two","words"\n"10","20","30"\n"40","50","60"\n',
    ],
)
def test_row_labels_are_not_pixels(here, content):
    assert (
        imgconv.load(content.encode()).pixels.tolist() == effective(from_file(content)) == [[10, 20, 30], [40, 50, 60]]
    )


def test_a_first_row_of_numbers_with_an_empty_corner_is_ambiguous():
    with pytest.raises(ImgconvError, match=r"line 1, column 1.*either a header.*index=False"):
        imgconv.load(b",5,7\n3,4,5\n")
    with pytest.raises(ImgconvError, match="line 3, column 3: 'x'"):
        imgconv.load(b",a,b\n0,4,5\n1,6,x\n")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(here, encoding):
    Path("a.txt").write_bytes("1\t2\t3\r\n4\t5\t6\r\n".encode(encoding))
    for read in (imgconv.load, catalog.find, lambda name: imgconv.run([1], Path(name))):
        with pytest.raises(ImgconvError, match=r"a\.txt: it is UTF-16 text.*Save it as UTF-8"):
            read("a.txt")


MEAN = '(GimpGegl-gegl-convolution-matrix-config "p" (b3 1) (d3 1) (alpha no))'
STEP = np.array([[0, 0, 0, 255, 255, 255]], np.uint8)


@pytest.mark.parametrize(
    "content",
    [
        MEAN,
        "1 1 1 / 3\nLinear: Yes",
        "linear: true\n1 1 1 / 3",
        '{"weights": [[1, 1, 1]], "divisor": 3, "linear": true}',
    ],
)
def test_a_kernel_brings_linear_light_to_pictures(here, content):
    from_file(content)
    assert imgconv.apply(STEP, "kernel.txt", dtype="u1")[0, 2:4].tolist() == [156, 213]
    assert imgconv.run(STEP, "apply kernel.txt --no-linear")[0, 2:4].tolist() == [85, 170]
    assert imgconv.apply(STEP.tolist(), "kernel.txt")[0, 2:4].tolist() == [85, 170]


@pytest.mark.parametrize("line", ["linear: no", "Linear: a ramp"])
def test_other_lines_on_linear_bring_nothing(here, line):
    assert from_file(f"{line}\n1 2 3").kernels[0].settings == ()


@pytest.mark.skipif(not shutil.which("gegl"), reason="GEGL is not installed")
@pytest.mark.parametrize(
    "fields", ["b3=1 d3=1", "c3=5 b3=-1 d3=-1 c2=-1 c4=-1", "b3=-1 c3=0 d3=1", "a1=2 normalize=no divisor=4 offset=0.1"]
)
def test_a_preset_gives_gegls_pixels(cli, photo, fields):
    Image.open(photo).save("in.png")
    subprocess.run(
        ["gegl", "in.png", "-o", "gegl.png", "--", "gegl:convolution-matrix", *fields.split(), "alpha=no"], check=True
    )
    Path("preset").write_text("\n".join(f"({field.replace('=', ' ')})" for field in fields.split()))
    cli("apply", "./preset", "in.png", "-o", "ours.png")
    ours, theirs = (np.asarray(Image.open(name).convert("RGB"), int) for name in ("ours.png", "gegl.png"))
    assert np.abs(ours - theirs).max() <= 1
