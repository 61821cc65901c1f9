"""The explorer, in a real browser."""

import shutil

import pytest
from harness import SAMPLES, by_pillow

sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture
def explore(browser, cli, here):
    page, trouble = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

    def open_page(steps, image):
        cli("explain", steps, image, "-o", "page.html")
        page.goto((here / "page.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not trouble


def outlined(page, layer, side):
    """Return the outline in a layer as x, y, width and height in cells."""
    section = page.locator("section").nth(layer)
    whole, part = section.locator(".map").first.bounding_box(), section.locator(".outline").first.bounding_box()
    lengths = (part["x"] - whole["x"], part["y"] - whole["y"], part["width"], part["height"])
    return [round(length / whole["width"] * side) for length in lengths]


def test_pointing_shows_the_value_and_outlines_its_sources(explore):
    page = explore(f"apply '{SAMPLES}/detector.txt' --padding valid | pool", SAMPLES / "smiley.txt")
    box = page.locator(".map").last.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 6, box["y"] + box["height"] / 2)
    sync_api.expect(page.locator("#readout")).to_contain_text("at 0,1 = 4,")
    assert (outlined(page, 1, 5), outlined(page, 0, 7)) == ([0, 2, 2, 2], [0, 2, 4, 4])
    page.locator(".map").last.focus()
    page.keyboard.press("ArrowRight")
    sync_api.expect(page.locator("#readout")).to_contain_text("at 1,1 = 2,")
    assert outlined(page, 0, 7) == [2, 2, 4, 4]


def test_a_photo_whose_name_has_markup(explore):
    name = "<img src=x onerror=alert(1)>{{script}}.jpg"
    shutil.copy(SAMPLES / "photo.jpg", name)
    shutil.copy(SAMPLES / "detector.txt", "<b>bold<!--.txt")
    page = explore("apply identity | apply <b>bold<!--.txt", name)
    assert page.locator("h1").inner_text() == name
    assert page.locator("h2").last.inner_text() == "2. apply <b>bold<!--"
    page.locator(".map").nth(1).focus()
    sync_api.expect(page.locator("#readout")).to_contain_text("= {}, {}, {},".format(*by_pillow(name)[200, 300]))


def test_the_digit_network_shows_its_guesses(explore):
    page = explore(f"@{SAMPLES}/digits/network.steps", SAMPLES / "digits/7.png")
    guess = page.locator(".bar", has_text="first guess")
    assert guess.locator("span").first.inner_text() == "7"
    guess.hover()
    sync_api.expect(page.locator("#readout")).to_contain_text("from the 28x28 input pixels")
    assert page.evaluate("document.body.offsetHeight <= innerHeight")
