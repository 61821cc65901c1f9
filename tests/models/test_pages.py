"""A network in the explorer and in `live`, in Chromium."""

import json
import os
import re

import numpy as np
import pytest
from browsing import DESKTOP, PHONE, expect, in_view, needs_chromium, outlined, point
from exporting import Net, classifier, conv, export, nn, with_settings

import imgconv

pytestmark = needs_chromium


def deep():
    def stage(inputs, outputs):
        return nn.Sequential(conv(inputs, outputs, 3, stride=2, padding=1), *(nn.Tanh() for _ in range(5)))

    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(60, 5))
    return Net(lambda net, x: net.head(net.two(net.one(x))), one=stage(3, 8), two=stage(8, 60), head=head)


@pytest.fixture
def opened(browser):
    errors, pages = [], []

    def open_page(address, size=DESKTOP):
        pages.append(page := browser.new_page(viewport=size))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        expect(page.locator("#readout b")).to_be_visible()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors


def choose(page, layer):
    page.locator(f"nav button[title='{layer}']").click()
    expect(page.locator("#readout")).to_contain_text(f"{layer} [")


def shown_maps(page):
    return [int(text) for text in page.locator("section").nth(1).locator("figcaption").all_inner_texts()]


@pytest.mark.parametrize("where", ["page", "live"])
def test_any_layer_shows_its_strongest_maps_and_what_a_cell_sees(where, here, cli, serve, photo, opened):
    export(deep(), "net.onnx")
    with_settings(here)
    cli("explain", "net.onnx", photo, "-o", "page.html")
    page = opened((here / "page.html").as_uri() if where == "page" else serve("net.onnx", photo).address)
    assert page.locator("nav summary b").all_inner_texts() == ["one", "two", "head"]
    expect(page.locator("nav button[title='two.1']")).to_be_hidden()
    assert page.locator(".bar .name").all_inner_texts() == ["ant", "bee", "cat, house cat", "dog", "eel"]

    page.locator("nav summary").nth(1).click()
    choose(page, "two.1")
    maps = imgconv.run(photo, "net.onnx --until two.1").pixels
    order = np.argsort(-maps.std(axis=(0, 1))).tolist()
    assert shown_maps(page) == order[:24]
    point(page, 1, 5, 9, index=2)
    value = re.search(r"= (\S+),", page.locator("#readout").inner_text())[1]
    assert float(value) == pytest.approx(maps[9, 5, order[2]], rel=1e-4)
    assert outlined(page, 0) == [[17, 33, 7, 7]]  # two windows of 3 with a stride of 2, each padded by 1
    assert in_view(page, page.locator("aside canvas.cells")) and in_view(page, page.locator(".tiles .map").last)

    page.get_by_label("Weaker maps").click()
    expect(page.locator(".pager")).to_contain_text("25 to 48 of 60 maps")
    assert shown_maps(page) == order[24:48]
    page.locator("nav button[title='two.1']").press("ArrowUp")
    expect(page.locator("#readout")).to_contain_text("two.0 [")


def test_channels_of_a_concatenation_see_their_own_patches(here, cli, photo, opened):
    export(classifier(), "net.onnx")
    for channel, patch in ((0, [[24, 24, 17, 17]]), (7, [[16, 16, 33, 33]])):
        steps = "fit 64 --crop | model net.onnx --until concat"
        cli("explain", steps, photo, "--at", "8,8", "--channel", str(channel), "-o", "page.html")
        page = opened((here / "page.html").as_uri(), PHONE)
        expect(page.locator("#readout")).to_contain_text(f"concat [{channel}] at 8,8")
        assert outlined(page, 0) == patch


def test_a_large_network_keeps_its_page_under_20_mb(here, cli, rng, opened):
    export(nn.Sequential(conv(1, 8, 3, padding=1), *(nn.Tanh() for _ in range(14))), "net.onnx", (1, 1, 400, 400))
    np.save("noise.npy", rng.standard_normal((400, 400), np.float32))
    cli("explain", "model net.onnx", "noise.npy", "-o", "page.html")
    assert os.path.getsize("page.html") < 20_000_000
    page = opened((here / "page.html").as_uri())
    found = re.match(r"0 \[(\d+)\] at (\d+),(\d+) = (\S+),", page.locator("#readout").inner_text())
    channel, x, y = map(int, found.groups()[:3])
    maps = imgconv.run("noise.npy", "model net.onnx --until 0").pixels
    assert float(found[4]) == pytest.approx(maps[y, x, channel], rel=1e-4)
    assert outlined(page, 0) == [[x - 1, y - 1, 3, 3]]


def test_names_in_a_model_and_its_labels_stay_text(here, cli, photo, opened):
    export(classifier(), "net.onnx")
    evil = "</script><img src=x onerror=alert(1)>"
    with_settings(here, id2label=dict.fromkeys(range(5), evil))
    cli("explain", "net.onnx", photo, "-o", "page.html")
    assert opened((here / "page.html").as_uri()).locator(".bar .name").first.text_content() == evil


def test_live_edits_a_networks_steps_and_opens_no_other_model(here, serve, photo, opened):
    export(classifier(), "net.onnx")
    export(classifier(), "other.onnx")
    with_settings(here)
    server = serve("net.onnx")
    page = opened(server.address)
    expect(page.locator("#command")).to_contain_text("imgconv run net.onnx")
    expect(page.locator(".pad")).to_be_hidden()
    page.locator("textarea").fill("fit 64 --crop\nmodel net.onnx --until far")
    expect(page.locator("nav button").last).to_have_attribute("title", "far")
    page.locator("textarea").fill("apply blur")
    expect(page.locator("nav")).to_be_hidden()
    for steps in ("other.onnx", "model other.onnx", "apply other.onnx#stem", f"softmax --labels {photo}"):
        status, answer = server.request("chain", {"picture": 1, "steps": steps})
        assert status == 400 and "was not given on the command line" in json.loads(answer)["error"]


def test_live_reads_a_drawing_through_a_gray_network(here, serve, opened):
    export(nn.Sequential(conv(1, 4, 3), nn.AdaptiveMaxPool2d(1), nn.Flatten()), "net.onnx", (1, 1, 28, 28))
    (here / "labels.txt").write_text("north\neast\nsouth\nwest\n")
    page = opened(serve("ink 28 | scale 1/255 | model net.onnx | softmax", "--labels", "labels.txt").address)
    pad = page.locator(".pad canvas").bounding_box()
    page.mouse.move(pad["x"] + 50, pad["y"] + 50)
    page.mouse.down()
    page.mouse.move(pad["x"] + 120, pad["y"] + 140, steps=5)
    page.mouse.up()
    expect(page.locator(".guesses .first b")).to_have_text(re.compile("north|east|south|west"))
