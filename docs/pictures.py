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
    page.mouse.move(*page.locator("section").nth(5).locator(".map").nth(13).evaluate(CENTRE, [3, 2]))
    page.wait_for_selector(".sentence")
    page.screenshot(path=IMAGES / "explorer.png")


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


if __name__ == "__main__":
    main()
