"""The explorer in Chromium, by mouse, touch and keyboard."""

import re
import shutil

import numpy as np
import pytest
from browsing import DESKTOP, PHONE, centre, expect, in_view, map_of, needs_chromium, outlined, point, tables
from harness import SAMPLES, by_pillow
from PIL import Image

import imgconv

pytestmark = needs_chromium
SMILEY, SEVEN = SAMPLES / "smiley.txt", SAMPLES / "digits/7.png"
CHAIN, NETWORK = f"apply '{SAMPLES}/detector.txt' --padding valid | pool", f"@{SAMPLES}/digits/network.steps"


@pytest.fixture
def explore(browser, here):
    pages, trouble = [], []

    def open_page(steps, image, viewport=DESKTOP, at=None, **options):
        imgconv.explain(image, steps, at=at).save("page.html")
        pages.append(page := browser.new_page(viewport=viewport, **options))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
        page.goto((here / "page.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


def test_pointing_shows_the_arithmetic(explore):
    page = explore(CHAIN, SMILEY)
    point(page, 1, 1, 3)
    corner = [["0", "0", "1"], ["1", "0", "0"], ["0", "1", "1"]]
    assert tables(page) == [corner] * 3 and page.locator(".sentence").inner_text() == "1 + 1 + 1 + 1 = 4"
    assert page.locator(".filter text").all_text_contents() == list("001100011")
    point(page, 2, 0, 1)
    assert tables(page) == [[["1", "0"], ["1", "4"]]] and page.locator(".winner").inner_text() == "4"
    assert (outlined(page, 1), outlined(page, 0)) == ([[0, 2, 2, 2]], [[0, 2, 4, 4]])


@pytest.mark.parametrize(
    "steps",
    [
        "apply '1 2 1; 0 -3 1 / 4' --offset 2 --border reflect",
        "apply sobel",
        "apply '1 1' --padding 2 --stride 2 --dilation 2",
        "pool -m mean --size 3",
        "pool -m min --padding 1",
        "apply blur --region 1x1+0+0 --relu",
        "apply blur --region 1x1+3+3",
        "scale 1/4 -1",
        "tanh",
        "softmax",
        "fit 3",
    ],
)
def test_the_page_spells_what_the_terminal_does(explore, cli, here, steps):
    (here / "m.txt").write_text("3 1 4 1\n5 9 2 6\n5 3 5 8\n9 7 9 3\n")
    sentence = explore(steps, "m.txt", at=(0, 0)).locator(".sentence").inner_text()
    assert sentence.replace(" (offset)", "").lower() in cli("explain", steps, "m.txt", "--at", "0,0").text.lower()


def test_a_trained_filter_shows_each_channels_part_and_the_bias(explore):
    page = explore(NETWORK, SEVEN)
    point(page, 6, 4, 2, index=3, press=page.mouse.click)
    parts = [float(text.split(": ")[1]) for text in page.locator(".chips button").all_inner_texts()]
    bias, value = re.search(r"\) (.*) \(bias\) = (.*)", page.locator(".sentence").inner_text()).groups()
    assert len(parts) == 8 and sum(parts) + float(bias.replace(" ", "")) == pytest.approx(float(value), abs=0.03)
    page.locator(".chips button").nth(6).click()
    expect(page.locator("aside figcaption").first).to_have_text("window, channel 6")
    assert page.locator(".filter").count() == 8 + 16


def test_only_the_pixels_used_are_outlined(explore):
    page = explore("apply blur --dilation 2", SMILEY)
    point(page, 1, 3, 3)
    assert outlined(page, 0) == [[x, y, 1, 1] for y in (1, 3, 5) for x in (1, 3, 5)]
    page = explore("apply blur --border wrap", SMILEY)
    point(page, 1, 0, 0)
    assert outlined(page, 0) == [[0, 0, 2, 2], [6, 0, 1, 2], [0, 6, 2, 1], [6, 6, 1, 1]]
    assert outlined(page, 0, "window") == [[-1, -1, 3, 3]] and page.locator("td.padding").count() == 5
    page = explore("apply blur --padding 4", SMILEY)
    point(page, 1, 0, 0)
    expect(page.locator("#readout")).to_contain_text("from padding alone")
    assert (outlined(page, 0), outlined(page, 0, "window")) == ([], [[-4, -4, 3, 3]])


@pytest.mark.parametrize(
    "steps",
    [
        "apply box:2x3 --dilation 3 --border mirror | pool --size 2 -s 3 -m sum",
        "pool --size 3 --padding 1 -m sum | apply box:2 -s 2 --padding full --border wrap",
    ],
)
def test_the_outline_holds_just_the_pixels_that_change_the_cell(explore, steps):
    page = explore(steps, np.ones((11, 11)), at=(0, 1))
    marked = np.zeros((11, 11), bool)
    for x, y, width, height in outlined(page, 0):
        marked[y : y + height, x : x + width] = True
    impulses = imgconv.run(np.eye(121).reshape(121, 11, 11), steps, frames=True)
    assert np.array_equal(marked, impulses[:, 1, 0].reshape(11, 11) != 0)


def test_a_click_pins_and_a_second_one_lets_go(explore):
    page = explore(CHAIN, SMILEY)
    point(page, 1, 1, 3, press=page.mouse.click)
    page.mouse.move(*centre(map_of(page, 2), 2, 2))
    page.wait_for_timeout(100)
    expect(page.locator("#readout")).to_contain_text("at 1,3 = 4")
    point(page, 1, 1, 3, press=page.mouse.click)
    point(page, 2, 2, 2)


def test_the_digit_network_fits_the_screen_and_its_bars_tell_the_truth(explore):
    page = explore(NETWORK, SEVEN)
    assert all(in_view(page, section) for section in page.locator("section").all())
    guess = page.locator(".bar", has_text="first guess")
    assert guess.locator("span").first.inner_text() == "7" and in_view(page, guess)
    scores = page.locator("section").nth(9).locator(".track i")
    six, seven = scores.nth(6).bounding_box(), scores.nth(7).bounding_box()
    assert six["x"] + six["width"] == pytest.approx(seven["x"], abs=1)
    guess.hover()
    expect(page.locator("#readout")).to_contain_text("from the 28x28 pixels of step 1")


@pytest.mark.parametrize("viewport", [DESKTOP, {"width": 1920, "height": 1080}])
def test_a_small_chain_fills_the_screen(explore, viewport):
    page = explore(CHAIN, SMILEY, viewport)
    assert map_of(page, 0).bounding_box()["height"] > viewport["height"] * 0.45
    assert all(in_view(page, section) for section in page.locator("section").all())


def test_on_a_phone_a_tap_picks_its_cell_and_all_can_be_read(explore):
    page = explore(NETWORK, SEVEN, PHONE, has_touch=True, is_mobile=True)
    point(page, 7, 1, 6, index=13, press=page.touchscreen.tap)
    assert in_view(page, page.locator("#readout")) and in_view(page, page.locator(".sentence"))
    assert page.locator("#readout").evaluate("text => text.scrollWidth <= text.clientWidth")
    assert in_view(page, page.locator(".traced")) and page.locator(".traced .source").count() == 1
    assert page.evaluate("[document.body, document.querySelector('main')].every(e => e.scrollWidth <= 390)")


def test_the_browsers_zoom_makes_the_maps_larger(explore):
    page = explore(CHAIN, SMILEY)
    before = map_of(page, 0).bounding_box()["width"]
    zoomed = {"width": 853, "height": 480, "deviceScaleFactor": 1.5, "mobile": False}
    page.context.new_cdp_session(page).send("Emulation.setDeviceMetricsOverride", zoomed)
    page.wait_for_timeout(200)
    assert page.evaluate("devicePixelRatio") == 1.5 and map_of(page, 0).bounding_box()["width"] == before


def test_numbers_stay_in_their_cells_and_rounding_error_is_zero(explore):
    map = map_of(explore("apply blur | apply sobel-x", SMILEY), 2)
    whole, texts = map.bounding_box(), map.locator("text").all()
    side = whole["width"] / 7
    assert len(texts) == 49 and "e" not in "".join(map.locator("text").all_text_contents())
    for index, text in enumerate(texts):
        box = text.bounding_box()
        assert index % 7 * side <= box["x"] - whole["x"] <= (index % 7 + 1) * side - box["width"]
        assert index // 7 * side <= box["y"] - whole["y"] <= (index // 7 + 1) * side - box["height"]


def test_of_many_classes_the_best_come_first(explore, rng):
    np.save("w.npy", weights := rng.normal(size=(100, 49)))
    page = explore("dense w.npy | softmax", SMILEY)
    best = np.argsort(-weights @ np.loadtxt(SMILEY).ravel())[:5].tolist()
    for layer in (1, 2):
        bars = page.locator("section").nth(layer).locator(".bar")
        assert [int(bars.nth(rank).locator("span").first.inner_text()) for rank in range(5)] == best
        assert in_view(page, bars.first)
    for _ in range(3):
        page.keyboard.press("Tab")
    expect(page.locator("#readout")).to_contain_text(f"softmax [{best[0]}]")


def test_tab_moves_by_layer_and_the_arrows_within_it(explore):
    page = explore(NETWORK, SEVEN)
    for keys, words in [
        (["Tab"], "input at 14,14"),
        (["ArrowLeft", "Shift+ArrowUp"], "input at 13,4"),
        (["Tab"] * 3, "apply conv1 [0] at 12,12"),
        (["PageDown"], "apply conv1 [1] at 12,12"),
        (["Shift+ArrowRight"] * 2, "apply conv1 [2] at 0,12"),  # past the edge lies the next map
        (["Tab"] * 7, "softmax [0]"),
        (["ArrowDown"] * 7, "softmax [7] = 0.99"),
        (["Shift+Tab"], "dense classes [0]"),
    ]:
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#readout")).to_contain_text(words)


def test_a_large_photo_opens_down_to_its_pixels(explore, rng):
    Image.fromarray(pixels := rng.integers(0, 256, (1300, 2000, 3), np.uint8)).save("large.png")
    page = explore("apply identity", "large.png")
    map_of(page, 1).dblclick()
    viewer = page.locator(".viewer .map")
    page.mouse.move(*centre(viewer, 1500, 300))
    for _ in range(8):
        page.mouse.wheel(0, -240)
    expect(viewer.locator("text").first).to_be_attached()
    page.mouse.down()
    page.mouse.move(500, 300, steps=3)
    page.mouse.up()
    page.mouse.click(640, 280)
    expect(page.get_by_text("Unpin")).to_be_visible()
    x, y = map(int, re.search(r"at (\d+),(\d+)", page.locator("#readout").inner_text()).groups())
    assert abs(x - 1500) < 20 and abs(y - 300) < 20
    page.keyboard.press("ArrowRight")
    expect(page.locator("#readout")).to_contain_text("= red {}, green {}, blue {},".format(*pixels[y, x + 1]))
    page.wait_for_timeout(400)
    left, top = centre(viewer, x - 0.4, y - 0.4)
    assert by_pillow(page.screenshot())[round(top), round(left), :3].tolist() == pixels[y, x].tolist()
    page.keyboard.press("Escape")
    expect(map_of(page, 1)).to_be_visible()


def test_two_fingers_zoom_a_map(explore, photo):
    page = explore("apply sharpen", photo, PHONE, has_touch=True, is_mobile=True)
    map_of(page, 1).tap()
    page.get_by_text("Open large").tap()
    width = "map => map.viewBox.baseVal.width"
    before, session = page.locator(".viewer .map").evaluate(width), page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 20), ("touchMove", 50), ("touchMove", 100)):
        fingers = [{"x": 195 + way * apart, "y": 280, "id": way + 1} for way in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait_for_timeout(100)
    assert page.locator(".viewer .map").evaluate(width) == pytest.approx(before / 5, rel=0.05)


def test_names_with_markup_stay_text(explore):
    name = "<img src=x onerror=alert(1)>{{script}}.jpg"
    shutil.copy(SAMPLES / "photo.jpg", name)
    shutil.copy(SAMPLES / "detector.txt", "<b>bold<!--.txt")
    page = explore("apply identity | apply <b>bold<!--.txt", name)
    assert page.locator("h1").inner_text() == name
    assert page.locator("h2").last.inner_text() == "2. apply <b>bold<!--"


def test_it_works_inside_a_notebooks_frame(explore):
    page = explore("relu", SMILEY)
    page.goto("about:blank")
    page.set_content(imgconv.explain(SMILEY, CHAIN, at=(0, 1))._repr_html_())
    expect(page.frame_locator("iframe").locator("#readout")).to_contain_text("at 0,1 = 4")
