"""How long the live page takes to answer, in Chromium: from an input event to the frame that shows its result."""

import shutil
import statistics
import subprocess
from contextlib import contextmanager

import numpy as np
from measure import IMGCONV, WORK, heading, large, machine, row, small, wanted
from playwright.sync_api import sync_playwright

from imgconv.language.catalog import shipped

# The page says "shown" once all that it fetched is decoded and in place. The next frame then has it.
STOPWATCH = """() => {
    window.times = [];
    let start;
    for (const type of ["keydown", "pointermove"]) addEventListener(type, (event) => (start = event.timeStamp), true);
    addEventListener("shown", () => requestAnimationFrame(() => times.push(performance.now() - start)));
}"""
ROUNDS = 40


@contextmanager
def opened(browser, *arguments):
    with subprocess.Popen([IMGCONV, "live", *arguments, "--no-browser"], cwd=WORK, stdout=subprocess.PIPE) as server:
        try:
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.goto(server.stdout.readline().decode())
            page.wait_for_selector("#command:not(:empty)")
            yield page
            page.close()
        finally:
            server.terminate()


def timed(page, act):
    page.wait_for_timeout(2000)
    page.evaluate(STOPWATCH)
    for count in range(ROUNDS):
        act(count)
        page.wait_for_function("count => times.length > count", arg=count, polling=100)
    return page.evaluate("times")


def typing(browser, steps, photo, zoom):
    with opened(browser, steps, photo) as page:
        page.get_by_role("button", name=zoom).click()
        cell = page.get_by_label("Weight row 1 column 1")

        def press(count):
            # No kernel comes again while the server remembers it.
            cell.evaluate("(cell, text) => { cell.focus(); cell.value = text; }", f"0.0{count}")
            page.keyboard.press("1")

        return timed(page, press)


def drawing(browser):
    with opened(browser, f"@{shipped('samples')}/digits/network.steps") as page:
        pad = page.locator(".pad canvas").bounding_box()
        turns = np.linspace(0, 2 * np.pi, ROUNDS + 1)
        points = np.stack([pad["x"] + 100 + 45 * np.sin(2 * turns), pad["y"] + 100 - 70 * np.cos(turns)], axis=1)
        page.mouse.move(*points[0])
        page.mouse.down()
        return timed(page, lambda count: page.mouse.move(*points[count + 1]))


def main():
    print(machine())
    jobs = {
        "A weight of sharpen, 20 MP at full scale": (typing, "apply sharpen", large(), "100%"),
        "A weight of edge-detect, 20 MP at full scale": (typing, "apply edge-detect", large(), "100%"),
        "A weight of sharpen, 20 MP as a whole": (typing, "apply sharpen", large(), "Whole"),
        "A weight of sharpen, 0.6 MP as a whole": (typing, "apply sharpen", small(), "Whole"),
        "A stroke, through the digit network": (drawing,),
    }
    heading("From", "Median, ms", "Nine in ten, ms")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (job, *arguments) in jobs.items():
            if wanted(name):
                times = job(browser, *arguments)
                row(name, statistics.median(times), float(np.percentile(times, 90)))


if __name__ == "__main__":
    main()
