"""LaTeX, Markdown and notebooks."""

import html
import io
import re

import numpy as np
import pytest
from harness import SAMPLES, by_pillow
from markdown_it import MarkdownIt
from numpy.testing import assert_array_equal
from PIL import Image

import imgconv


def rendered(markdown):
    return MarkdownIt().enable("table").render(markdown)


def cells(page):
    return re.findall(r"<td[^>]*>([^<]*)</td>", page)


def test_latex(cli, here):
    expected = r"\frac{1}{4} \begin{bmatrix} 1 & 2 \\ -1 & 2 \end{bmatrix} + 50\%"
    (here / "k.txt").write_text("1 2\n-1 2\ndivisor: 4\noffset: 50%\n")
    assert cli("kernels", "k.txt", "-f", "latex").text.split() == expected.split()
    text = cli("run", "scale 2", "-f", "LaTeX", stdin="1e-7 nan -inf").text
    assert r"2 \times 10^{-7} & \mathrm{NaN} & -\infty" in text
    assert r"\begin{array}{rrrrrrrrrrr}" in cli("show", "-f", "latex", stdin="1 " * 11).text
    cli("apply", "blur", SAMPLES / "smiley.txt", "-o", "map.tex")
    assert (here / "map.tex").read_text().count(r"\\") == 6


def test_markdown_renders_as_a_table_and_reads_back(cli, here):
    text = cli("apply", "1 -1", "--padding", "valid", "-f", "markdown", stdin="1 2 4\n9 5 0.5").text
    assert cells(rendered(text)) == ["-1", "-2", "4", "4.5"]
    assert imgconv.load(text.encode()).pixels.tolist() == [[-1, -2], [4, 4.5]]
    (here / "k.txt").write_text("kernel: <b>*a*|\n1 2\noffset: -3\nkernel: b\n3 4\n")
    page = rendered(cli("kernels", "k.txt", "-f", "md").text)
    assert "<strong>&lt;b&gt;*a*|</strong>" in page and "<p>- 3</p>" in page


def test_rounding_error_is_shown_as_zero_but_a_small_number_is_not(cli):
    text = cli("run", "apply blur | apply sobel-x", SAMPLES / "smiley.txt", "-f", "markdown").text
    assert "e-" in cli("run", "apply blur | apply sobel-x", SAMPLES / "smiley.txt").text and "e-" not in text
    assert cells(rendered(cli("apply", "2", "-f", "markdown", stdin="1e-20 3e-20").text)) == ["2e-20", "6e-20"]


def test_a_photo_is_too_large_to_paste(cli, photo):
    assert "too many" in cli("apply", "blur", photo, "-f", "latex", status=2).errors


@pytest.fixture
def displayed():
    formatters = pytest.importorskip("IPython.core.formatters")
    return lambda thing: formatters.DisplayFormatter().format(thing)[0]


def test_a_notebook_shows_a_photo_as_a_picture_and_small_things_as_tables(displayed, photo):
    shown = displayed(imgconv.load(photo))
    assert "text/html" not in shown
    assert_array_equal(by_pillow(imgconv.load(photo)._repr_png_()), by_pillow(photo))
    assert cells(displayed(imgconv.load(b"1 2; 3 -4"))["text/html"]) == ["1", "2", "3", "-4"]
    table = displayed(imgconv.Kernel([1, 2, 1], divisor=4, name="<i>"))["text/html"]
    assert cells(table) == ["1", "2", "1"] and "&lt;i&gt; ÷ 4" in table
    assert set(displayed(imgconv.Kernel(np.ones((50, 50))))) == {"text/plain", "image/png"}
    assert Image.open(io.BytesIO(imgconv.apply(photo, "blur,sobel-x")._repr_png_())).width > 1000


def test_explain_holds_the_sizes_and_shows_the_explorer(displayed, here):
    pixels = np.arange(49.0).reshape(7, 7)
    explanation = imgconv.explain(pixels, "apply blur --padding valid | pool", at=(1, 1))
    assert explanation.sizes == [(5, 5, 1), (3, 3, 1)] and explanation.steps[1]["receptive_field"] == (4, 4)
    pixels[:] = 0
    shown = displayed(explanation)
    assert "(7 - 3) / 1 + 1 = 5" in shown["text/plain"]
    explanation.save("page.html")
    explanation.save("still.svg")
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', shown["text/html"])[1]) == (here / "page.html").read_text()
    assert "max(24, 25, 31, 32) = 32" in (here / "still.svg").read_text()
    with pytest.raises(imgconv.ImgconvError, match="at 3,0 is outside"):
        imgconv.explain(pixels, "pool --size 3", at=(3, 0))
