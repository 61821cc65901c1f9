"""Make the pictures in the README and the manual: python docs/pictures.py"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs/images"
PHOTO, SMILEY, SEVEN = "samples/photo.jpg", "samples/smiley.txt", "samples/digits/7.png"
CHAIN, NETWORK = "apply samples/detector.txt --padding valid | pool", "@samples/digits/network.steps"
COMMAND = [sys.executable, "-m", "imgconv"]
CENTRE = """(map, [x, y]) => {
    const point = new DOMPoint((x + 0.5) * 40, (y + 0.5) * 40).matrixTransform(map.getScreenCTM());
    return [point.x, point.y];
}"""


def imgconv(*arguments):
    return subprocess.run([*COMMAND, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def on_terminal(*arguments):
    """Return what a command sends to a terminal with all colours."""
    ours, theirs = os.openpty()
    settings = os.environ | {"COLORTERM": "truecolor", "TERM": "xterm", "COLUMNS": "100"}
    subprocess.Popen([*COMMAND, *arguments], cwd=ROOT, stdout=theirs, env=settings)
    os.close(theirs)
    shown = b""
    try:
        while part := os.read(ours, 65536):
            shown += part
    except OSError:  # the command has ended
        return shown.decode().replace("\r\n", "\n")


def before_and_after():
    pictures = {"photo.jpg": Image.open(ROOT / PHOTO)}
    pictures["imgconv apply sharpen photo.jpg"] = Image.open(io.BytesIO(imgconv("apply", "sharpen", PHOTO, "-o", "-")))
    canvas = Image.new("RGB", (1212, 440), "white")
    for left, (label, picture) in zip((0, 612), pictures.items()):
        canvas.paste(picture, (left, 40))
        ImageDraw.Draw(canvas).text((left, 6), label, (30, 34, 48), ImageFont.load_default(24))
    canvas.save(IMAGES / "before-after.jpg", quality=90)


def tables(browser):
    console = Console(record=True, file=io.StringIO(), width=100, color_system="truecolor")
    shown = on_terminal("apply", "0 0 1; 1 0 0; 0 1 1", SMILEY, "--padding", "valid", "--pool", "2")
    console.print(Text.from_ansi(shown.rstrip()))
    style = "display:inline-block;margin:0;padding:20px;font:19px/1.17 'DejaVu Sans Mono',monospace"
    template = f'<pre style="{style};background:#262b38;color:{{foreground}}">{{code}}</pre>'
    page = browser.new_page()
    page.set_content(console.export_html(theme=MONOKAI, code_format=template, inline_styles=True))
    page.locator("pre").screenshot(path=IMAGES / "tables.png")


def explorer(browser, folder):
    imgconv("explain", NETWORK, SEVEN, "-o", f"{folder}/page.html")
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(f"file://{folder}/page.html")
    page.wait_for_selector("body[data-ready]")
    page.mouse.move(*page.locator("section").nth(6).locator(".map").nth(13).evaluate(CENTRE, [3, 2]))
    page.wait_for_selector(".sentence")
    page.screenshot(path=IMAGES / "explorer.png")


def network(browser, folder):
    imgconv("explain", "resnet/model.onnx", PHOTO, "-o", f"{folder}/network.html")
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(f"file://{folder}/network.html")
    page.locator("nav summary", has_text="stages.0").click()
    page.locator("nav button[title='stages.0.layers.2.layer.1.activation']").click()
    page.wait_for_selector("#readout b:has-text('stages.0')")
    page.screenshot(path=IMAGES / "network.png")


class Recording:
    """Frames of a page, with a pointer drawn in, since a screenshot has none."""

    def __init__(self, page):
        self.page, self.frames, self.milliseconds, self.pointer = page, [], [], (-50, -50)

    def shoot(self, milliseconds):
        self.page.wait_for_timeout(250)
        frame = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
        x, y = self.pointer
        ImageDraw.Draw(frame).polygon([(x, y), (x, y + 20), (x + 6, y + 15), (x + 14, y + 14)], "white", "black", 2)
        self.frames.append(frame)
        self.milliseconds.append(milliseconds)

    def move(self, x, y, milliseconds=0):
        self.page.mouse.move(x, y, steps=3)
        self.pointer = (x, y)
        if milliseconds:
            self.shoot(milliseconds)

    def type(self, label, text, milliseconds):
        box = self.page.get_by_label(label).bounding_box()
        self.move(box["x"] + box["width"] * 0.75, box["y"] + box["height"] * 0.6)
        self.page.get_by_label(label).fill(text)
        self.shoot(milliseconds)


def type_weights(page, recording):
    recording.shoot(900)
    for row, column, text in ((1, 1, "-2"), (3, 3, "2")):
        recording.type(f"Weight row {row} column {column}", text, 700)
    recording.move(*page.locator(".viewer .map").evaluate(CENTRE, [395, 250]), 1400)
    page.get_by_label("Named kernels").select_option("sobel-x")
    recording.shoot(1500)


def draw_a_digit(page, recording):
    pad = page.locator(".pad canvas").bounding_box()
    path = [
        (55, 45),
        (85, 28),
        (120, 34),
        (134, 58),
        (116, 84),
        (88, 94),
        (122, 104),
        (140, 130),
        (126, 160),
        (90, 170),
        (54, 154),
    ]
    recording.move(pad["x"] + path[0][0], pad["y"] + path[0][1], 600)
    page.mouse.down()
    for x, y in path[1:]:
        recording.move(pad["x"] + x, pad["y"] + y, 220)
    page.mouse.up()
    recording.move(*page.locator("section").nth(3).locator(".map").nth(5).evaluate(CENTRE, [10, 3]), 2600)


def live(browser):
    page = browser.new_page(viewport={"width": 1440, "height": 760})
    recording = Recording(page)
    for arguments, act in (([PHOTO], type_weights), ([NETWORK], draw_a_digit)):
        with subprocess.Popen(
            [*COMMAND, "live", *arguments, "--no-browser"], cwd=ROOT, stdout=subprocess.PIPE
        ) as server:
            page.goto(server.stdout.readline().decode())
            page.wait_for_selector("#command:not(:empty)")
            act(page, recording)
            server.terminate()
    first, *others = recording.frames
    first.save(IMAGES / "live.webp", save_all=True, append_images=others, duration=recording.milliseconds, quality=85)


def main():
    before_and_after()
    imgconv(
        "apply", "sharpen,blur,edge-enhance,edge-detect,emboss", PHOTO, "--quality", "85", "-o", IMAGES / "gallery.jpg"
    )
    imgconv("kernels", "samples/digits/network.safetensors#conv1", "-o", IMAGES / "digit-filters.png")
    imgconv("explain", CHAIN, SMILEY, "-o", IMAGES / "walk.gif")
    imgconv("explain", CHAIN, SMILEY, "-o", IMAGES / "figure.svg")
    imgconv("explain", "apply blur", SMILEY, "--at", "0,0", "-o", IMAGES / "still.png")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tables(browser)
        explorer(browser, folder)
        network(browser, folder)
        live(browser)


if __name__ == "__main__":
    main()
