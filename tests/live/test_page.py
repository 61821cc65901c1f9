"""The live page in Chromium, against a real server."""

import base64
import shlex
import subprocess

import numpy as np
import pytest
from browsing import DESKTOP, PHONE, centre, expect, in_view, map_of, needs_chromium, point
from drawings import PATHS
from harness import COMMAND, SAMPLES, by_pillow
from PIL import Image
from scipy import ndimage

pytestmark = needs_chromium
SMILEY, NETWORK = SAMPLES / "smiley.txt", f"@{SAMPLES}/digits/network.steps"
SEND = """(target, [kind, name, content, text]) => {
    const data = new DataTransfer();
    if (name) data.items.add(new File([Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0))], name));
    else data.setData("text/plain", text);
    const settings = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    target.dispatchEvent(kind === "drop" ? new DragEvent(kind, settings) : new ClipboardEvent(kind, settings));
}"""


@pytest.fixture
def live(browser, serve):
    pages, trouble = [], []

    def open_page(*arguments, viewport=DESKTOP, **options):
        server = serve(*arguments)
        pages.append(page := browser.new_page(viewport=viewport, **options))
        page.server = server
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((server.address, "data:", "blob:")) or trouble.append(request.url),
        )
        page.goto(server.address)
        if arguments:
            page.wait_for_selector("#command:not(:empty)")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def commands(page, words):
    expect(page.locator("#command")).to_contain_text(words)


def numbers(page, layer, matrix):
    texts = map_of(page, layer).locator("text:not(.padded)")
    expect(texts).to_have_text([f"{value:g}" for value in np.ravel(matrix)])


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_three_starts_are_offered(live):
    page = live()
    expect(page.locator(".starts b")).to_have_text(["The smiley", "The photo", "The digit network"])
    page.get_by_text("The smiley").click()
    numbers(page, 2, [1, 1, 0, 4, 2, 1, 0, 2, 1])
    button(page, "Samples").click()
    page.get_by_text("The photo").click()
    expect(page.get_by_role("slider")).to_be_visible()


def test_typing_weights_options_and_pixels(live):
    page, smiley = live("apply blur", SMILEY), np.loadtxt(SMILEY)
    page.get_by_label("Weight row 1 column 1").fill("10")
    commands(page, "imgconv apply '10 1 1; 1 1 1; 1 1 1' --divisor 9")
    page.get_by_label("divisor").fill("")
    page.get_by_label("border").select_option("wrap")
    page.get_by_label("stride").fill("2")
    page.get_by_label("Pixel row 7 column 7").fill("3")
    smiley[6, 6], kernel = 3, np.ones((3, 3))
    kernel[0, 0] = 10
    numbers(page, 1, ndimage.correlate(smiley, kernel, mode="wrap")[::2, ::2])
    page.get_by_label("Named kernels").select_option("sobel-y")
    expect(page.get_by_label("Weight row 3 column 2")).to_have_value("2")
    page.locator(".step").get_by_label("columns").fill("5")
    commands(page, "'0 -1 -2 -1 0; 0 0 0 0 0; 0 1 2 1 0'")


@pytest.mark.parametrize(
    "text",
    [
        "1\t0,5\r\n-2\t3\r\n",
        "np.array([[1, 0.5],\n [-2, 3]])",
        "1 .5; -2 3",
        "1;0,5\n-2;3",
        "[1 0.5; -2 3]",
        "1,0.5\n-2,3\n\n",
    ],
)
def test_a_kernel_is_pasted_as_people_copy_it(live, text):
    page = live(SMILEY)
    page.get_by_label("Weight row 2 column 2").evaluate(SEND, ["paste", None, None, text])
    commands(page, "apply '1 0.5; -2 3'")


def test_a_pasted_divisor_counts_and_the_matrix_takes_a_paste_too(live):
    page = live(SMILEY)
    page.get_by_label("Weight row 1 column 1").evaluate(SEND, ["paste", None, None, "[1 2 1] / 4"])
    page.get_by_label("Pixel row 1 column 1").evaluate(SEND, ["paste", None, None, "0\t8\t0\n"])
    numbers(page, 1, [2, 4, 2])
    page.get_by_label("Weight row 1 column 1").evaluate(SEND, ["paste", None, None, "1 2\n3\n"])
    expect(page.locator(".message")).to_contain_text("Fill the gap with 0")


def test_a_bad_value_gets_its_message_and_the_last_good_picture_stays(live):
    page = live("apply '0 2 0' | pool", SMILEY)
    cell, stride = page.get_by_label("Weight row 1 column 2"), page.get_by_label("stride").last
    for control, bad, good, words in [
        (cell, "-", "2", "'-' is not a number"),
        (stride, "0", "", "--stride: '0' is not"),
    ]:
        control.fill(bad)
        expect(page.locator(".step .message")).to_contain_text(words)
        expect(control).to_have_attribute("aria-invalid", "true")
        assert abs(page.locator(".message").bounding_box()["y"] - control.bounding_box()["y"]) < 90
        numbers(page, 1, 2 * np.loadtxt(SMILEY))
        control.fill(good)
        expect(page.locator(".message")).to_have_count(0)
    page.locator("textarea").fill("apply blurr")
    expect(page.locator(".as-text + .message")).to_contain_text("Did you mean blur?")


def test_steps_are_added_moved_removed_and_typed(live):
    page = live("apply -1", SMILEY)
    page.get_by_label("Add a step").select_option("relu")
    commands(page, "'apply -1 | relu'")
    button(page, "Move up").last.click()
    numbers(page, 2, 0 - np.loadtxt(SMILEY))
    button(page, "Remove").last.click()
    expect(page.locator("textarea")).to_have_value("relu")
    page.locator("textarea").fill("pool -m sum --size global | scale 2")
    numbers(page, 2, [16])
    expect(page.get_by_label("mode")).to_have_value("sum")


def test_a_photo_has_a_divider_and_zooms_to_its_arithmetic(live, rng):
    Image.fromarray(pixels := rng.integers(0, 100, (900, 1200, 3), np.uint8)).save("noise.png")
    page = live("apply 2", "noise.png")
    viewer = page.locator(".viewer .map")
    page.mouse.click(*centre(viewer, 900, 450))
    button(page, "Numbers").click()
    expect(viewer.locator("text").first).to_be_attached()
    left, top, width, height = (
        side / 40 for side in viewer.evaluate("map => ['x', 'y', 'width', 'height'].map((n) => map.viewBox.baseVal[n])")
    )
    x, y = int(left + width / 4), int(top + height / 2)

    def shows(colour):
        column, row = centre(viewer, x - 0.4, y - 0.4)
        for _ in range(50):
            if by_pillow(page.screenshot())[round(row), round(column), :3].tolist() == colour.tolist():
                return True
        return False

    assert shows(pixels[y, x])
    page.get_by_role("slider").hover()
    page.mouse.down()
    page.mouse.move(310, 300)
    page.mouse.up()
    assert shows(2 * pixels[y, x])
    page.mouse.click(*centre(viewer, x, y))
    page.get_by_label("Weight row 1 column 1").fill("1.5")
    expect(page.locator(".sentence")).to_contain_text(f"= {1.5 * pixels[y, x, 0]:g}")
    assert shows(np.rint(1.5 * pixels[y, x]).astype(int))


@pytest.mark.parametrize("way", ["drop", "paste", "choose"])
def test_a_picture_is_dropped_pasted_or_chosen_and_its_name_stays_text(live, here, way):
    page, name = live("scale 2", SMILEY), "<img src=x onerror=alert(1)> it's.png"
    Image.fromarray(np.array([[1, 2, 30]], np.uint8)).save(name)
    if way == "choose":
        page.locator("input[type=file]").set_input_files(name)
    else:
        page.locator("body").evaluate(SEND, [way, name, base64.b64encode((here / name).read_bytes()).decode(), None])
    numbers(page, 1, [2, 4, 60])
    assert page.locator("header h1").inner_text() == name and name in shlex.split(page.locator("#command").inner_text())


def test_the_command_is_copied_and_gives_the_download(live, here, photo):
    page = live(photo, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Named kernels").select_option("emboss")
    page.get_by_label("offset").fill("10%")
    commands(page, "--offset 10%")
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    subprocess.run([*COMMAND, *shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:]], check=True)
    name, content = downloaded(page, "Download result")
    assert content == (here / name).read_bytes()
    assert downloaded(page, "Download steps") == ("chain.steps", b"apply emboss --offset 10%\n")
    assert downloaded(page, "Download kernel")[1] == b"-2 -1 0\n-1 1 1\n0 1 2\noffset: 10%\n"


def strokes(page, digit):
    pad = page.locator(".pad canvas").bounding_box()
    return [np.array(path) * pad["width"] * 0.7 + (pad["x"] + 30, pad["y"] + 30) for path in PATHS[digit]]


def test_the_layers_and_guesses_follow_the_stroke(live):
    page = live(NETWORK)
    guess = page.locator(".guesses .first b")
    expect(page.locator(".guesses")).to_have_text("Draw a digit.")
    ((*bar_and_corner, foot),) = strokes(page, 7)
    page.mouse.move(*foot)
    page.mouse.down()
    page.mouse.move(*bar_and_corner[1], steps=5)
    expect(guess).to_have_text("1")  # while the button is still down
    page.mouse.move(*bar_and_corner[0], steps=5)
    page.mouse.up()
    expect(guess).to_have_text("7")
    assert page.locator(".guesses .second b").inner_text() != "7"
    assert all(in_view(page, section) for section in page.locator("section").all())
    point(page, 1, 14, 14)
    button(page, "Eraser").click()
    page.mouse.move(*bar_and_corner[0])
    page.mouse.down()
    page.mouse.move(*bar_and_corner[1], steps=5)
    page.mouse.up()
    expect(guess).to_have_text("1")
    button(page, "Clear").click()
    expect(page.locator(".guesses")).to_have_text("Draw a digit.")


@pytest.mark.parametrize("tool", ["finger", "pen"])
def test_a_finger_or_a_pen_draws_on_a_phone(live, tool):
    page = live(NETWORK, viewport=PHONE, has_touch=True, is_mobile=True)
    session = page.context.new_cdp_session(page)
    for path in strokes(page, 4):
        phases = ["Start", *["Move"] * (len(path) - 1), "End"]
        for phase, (x, y) in zip(phases, [*path.tolist(), path[-1].tolist()]):
            if tool == "finger":
                points = [] if phase == "End" else [{"x": x, "y": y}]
                session.send("Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points})
            else:
                kind = {"Start": "mousePressed", "Move": "mouseMoved", "End": "mouseReleased"}[phase]
                session.send(
                    "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"}
                )
    expect(page.locator(".guesses .first b")).to_have_text("4")
    assert page.evaluate("scrollY === 0 && document.body.scrollWidth <= 390")


@pytest.mark.parametrize("route", ["chain", "part"])
def test_a_slow_answer_never_replaces_a_newer_one(live, route):
    Image.new("RGB", (900, 600), (10, 10, 10)).save("flat.png")
    page, held = live("apply 1", "flat.png"), []
    page.route(
        f"**/{route}",
        lambda asked: held.append(asked) if '3"' in asked.request.post_data and not held else asked.continue_(),
    )
    cell = page.get_by_label("Weight row 1 column 1")
    with page.expect_request(lambda request: request.url.endswith(route) and '3"' in request.post_data):
        cell.fill("3")
    cell.fill("7")
    page.wait_for_timeout(300)
    held[0].continue_()
    commands(page, "apply 7")
    page.wait_for_timeout(500)
    x, y = centre(page.locator(".viewer .map"), 700, 300)
    assert by_pillow(page.screenshot())[round(y), round(x), 0] == 70 and cell.input_value() == "7"


def test_the_page_says_when_the_server_has_gone(live):
    page = live(SMILEY)
    expect(page.locator(".gone")).to_be_hidden()
    page.server.process.terminate()
    expect(page.locator(".gone")).to_be_visible(timeout=10000)
