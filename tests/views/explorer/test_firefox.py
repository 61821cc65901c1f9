"""The explorer in Firefox, by mouse, touch and keyboard. Playwright cannot drive Debian's build, but Marionette can."""

import shutil

import pytest
from harness import SAMPLES

import imgconv

driver = pytest.importorskip("marionette_driver")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
NETWORK, SEVEN = f"@{SAMPLES}/digits/network.steps", SAMPLES / "digits/7.png"


@pytest.fixture(scope="module")
def firefox():
    session = driver.marionette.Marionette(bin=FIREFOX, headless=True, port=0, gecko_log="-")
    session.start_session()
    session.set_window_rect(width=1400, height=950)
    yield session
    session.quit(in_app=False)
    session.cleanup()


@pytest.fixture
def explore(firefox, here):
    def open_page(steps, image, width, height):
        imgconv.explain(image, steps).save("page.html")
        # A frame gives the exact size, which a window cannot be as narrow as.
        style = f"position:absolute;left:0;top:0;border:0;width:{width}px;height:{height}px"
        (here / "frame.html").write_text(f'<iframe src="page.html" style="{style}"></iframe>')
        firefox.navigate((here / "frame.html").as_uri())
        firefox.switch_to_frame(0)
        wait(firefox, "return 'ready' in document.body.dataset")
        return firefox

    return open_page


def wait(page, script):
    driver.Wait(page, timeout=20).until(lambda _: page.execute_script(script), message=script)


def reads(page, words):
    wait(page, f"return document.querySelector('aside').textContent.includes({words!r})")


def pointer(page, kind, layer, index, x, y):
    """Return the actions of a pointer that has moved to a cell."""
    left, top = page.execute_script(
        """const [layer, index, x, y] = arguments;
        const map = document.querySelectorAll("section")[layer].querySelectorAll(".map")[index];
        map.scrollIntoView({ block: "center" });
        const point = new DOMPoint((x + 0.5) * 40, (y + 0.5) * 40).matrixTransform(map.getScreenCTM());
        return [Math.round(point.x), Math.round(point.y)];""",
        [layer, index, x, y],
    )
    return page.actions.sequence("pointer", kind, {"pointerType": kind}).pointer_move(left, top)


def test_mouse_and_keyboard(explore):
    page = explore(f"apply '{SAMPLES}/detector.txt' --padding valid | pool", SAMPLES / "smiley.txt", 1280, 720)
    pointer(page, "mouse", 1, 0, 1, 3).perform()
    reads(page, "1 + 1 + 1 + 1 = 4")
    pointer(page, "mouse", 1, 0, 2, 3).click().perform()
    reads(page, "at 2,3 = 2")
    keys = driver.keys.Keys
    page.actions.sequence("key", "keys").send_keys(keys.TAB + keys.LEFT + keys.ENTER).perform()
    reads(page, "max(1, 0, 1, 4) = 4")
    wait(page, "return document.querySelectorAll('.viewer text').length === 9")


def test_the_digit_network_fits(explore):
    page = explore(NETWORK, SEVEN, 1280, 720)
    assert page.execute_script(
        "const main = document.querySelector('main'); return main.scrollHeight <= main.clientHeight"
    )


def test_a_tap_on_a_phone(explore):
    page = explore(NETWORK, SEVEN, 390, 720)
    pointer(page, "touch", 7, 13, 1, 6).pointer_down().pointer_up().perform()
    reads(page, "relu [13] at 1,6")
    wait(page, "return document.querySelector('.traced').getBoundingClientRect().bottom <= 720")


def test_the_live_page(firefox, serve):
    firefox.navigate(serve(NETWORK).address)
    wait(firefox, "return document.querySelector('.guesses').textContent === 'Draw a digit.'")
    pad = firefox.find_element("css selector", ".pad canvas")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(-50, -60, origin=pad).pointer_down().pointer_move(50, -60, origin=pad)
    mouse.pointer_move(-10, 70, origin=pad).pointer_up().perform()
    wait(firefox, "return document.querySelector('.guesses .first b')?.textContent === '7'")
