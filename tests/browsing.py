"""Driving the explorer in Chromium."""

import shutil

import pytest

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 720}
CENTRE = """(map, [x, y]) => {
    const point = new DOMPoint((x + 0.5) * 40, (y + 0.5) * 40).matrixTransform(map.getScreenCTM());
    return [point.x, point.y];
}"""
OUTLINED = """(map, kind) => [...map.querySelectorAll(`.${kind} rect`)].map(
    (box) => ["x", "y", "width", "height"].map((name) => box.getAttribute(name) / 40))"""


def map_of(page, layer, index=0):
    return page.locator("section").nth(layer).locator(".map").nth(index)


def centre(map, x, y):
    map.scroll_into_view_if_needed()
    return map.evaluate(CENTRE, [x, y])


def point(page, layer, x, y, index=0, press=None):
    (press or page.mouse.move)(*centre(map_of(page, layer, index), x, y))
    expect(page.locator("#readout")).to_contain_text(f"at {x},{y} =")


def outlined(page, layer, kind="source", index=0):
    """Return the outlined blocks of a map as x, y, width and height in cells."""
    return map_of(page, layer, index).evaluate(OUTLINED, kind)


def tables(page):
    return [[row.split("\t") for row in text.splitlines()] for text in page.locator("aside table").all_inner_texts()]


def in_view(page, locator):
    """Say whether an element is whole on the screen, with nothing over it."""
    box, size = locator.bounding_box(), page.viewport_size
    inside = (
        box["x"] >= 0
        and box["y"] >= 0
        and box["x"] + box["width"] <= size["width"]
        and box["y"] + box["height"] <= size["height"]
    )
    hits = "(element, [x, y]) => element.contains(document.elementFromPoint(x, y))"
    corners = [[box["x"] + box["width"] / 2, box["y"] + offset] for offset in (2, box["height"] - 2)]
    return inside and all(locator.evaluate(hits, corner) for corner in corners)
