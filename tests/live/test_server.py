"""The server of `imgconv live`: what it answers, and what it refuses."""

import base64
import http.client
import io
import json
import os
import re
import shlex
import signal
import socket
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import COMMAND, SAMPLES, by_pillow
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from serving import Served

SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])


def start_of(server):
    page = server.request("")[1].decode()
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def chain(server, steps, picture=None, status=200):
    picture = start_of(server)["first"]["picture"]["number"] if picture is None else picture
    return server.ask("chain", {"picture": picture, "steps": steps}, status)


def fetched(server, route, answer, **details):
    status, content = server.request(route, {"picture": answer["picture"], "text": answer["text"], **details})
    assert status == 200, content
    return content


def shell(command):
    subprocess.run(["bash", "-ec", f'imgconv() {{ {shlex.join(COMMAND)} "$@"; }}; {command}'], check=True)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A server for tests that only ask. Its folder has a kernel that was given, and files that were not."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "own").mkdir()
    for name in ("given.txt", "secret.txt", "secret", "own/hidden.txt"):
        (folder / name).write_text("1 2\n3 4321\n")
    (folder / "secret.steps").write_text("scale 4321\n")
    environment = os.environ | {"IMGCONV_KERNELS": str(folder / "own")}
    server = Served("apply given.txt", SAMPLES / "photo.jpg", "--no-browser", cwd=folder, env=environment)
    server.folder = folder
    yield server
    server.end()


def test_it_prints_its_address_opens_the_browser_and_ends_on_ctrl_c(here, photo):
    (here / "browser").write_text('#!/bin/sh\necho "$1" > opened.part && mv opened.part opened\n')
    (here / "browser").chmod(0o755)
    server = Served(photo, env=os.environ | {"BROWSER": str(here / "browser")})
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", server.address)
    assert start_of(server)["first"]["steps"] == "apply identity"
    deadline = time.monotonic() + 20
    while not (here / "opened").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    server.process.send_signal(signal.SIGINT)
    assert server.process.communicate(timeout=20) == (b"", b"") and server.process.returncode == 0
    assert (here / "opened").read_text().strip() == server.address


def test_a_bad_start_is_an_error_on_the_terminal(cli, shared):
    assert "--port" in cli("live", "--port", str(shared.url.port), "--no-browser", status=1).errors
    assert "gone.jpg" in cli("live", "gone.jpg", "--no-browser", status=1).errors
    assert "outside" in cli("live", "apply blur --region 1x1+99+0", SAMPLES / "smiley.txt", status=2).errors


def test_no_other_command_loads_the_server(here, photo):
    imports = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True).stderr
    assert b"imgconv.cli" in imports and b"starlette" not in imports and b"uvicorn" not in imports


def test_a_part_is_the_true_result_at_full_scale_and_scaled_down(serve, rng):
    Image.fromarray(pixels := rng.integers(0, 256, (400, 600, 3), np.uint8)).save("noise.png")
    server = serve("noise.png")
    answer = chain(server, "apply sharpen")
    expected = ndimage.correlate(pixels.astype(float), SHARPEN[:, :, None], mode="nearest")
    box = {"left": 550, "top": 7, "width": 50, "height": 30}
    part = by_pillow(fetched(server, "part", answer, number=1, index=0, box=box, zoom=3))
    assert_array_equal(part, expected[7:37, 550:].clip(0, 255))
    box = {"left": 0, "top": 0, "width": 600, "height": 400}
    whole = by_pillow(fetched(server, "part", answer, number=1, index=0, box=box, zoom=0.25))
    scaled = Image.fromarray(expected[:, :, 1].clip(0, 255).astype(np.float32)).resize((150, 100), Image.LANCZOS)
    assert_allclose(whole[:, :, 1], scaled, atol=0.51)
    cells = fetched(server, "cells", answer, plane="values-1", rows=[399, -1, 0], columns=[5, 300])
    assert_array_equal(
        np.frombuffer(cells).reshape(3, 2, 3), expected[[399, 0, 0]][:, [5, 300]] * [[[1]], [[0]], [[1]]]
    )


@pytest.mark.parametrize(
    ("steps", "name", "options"),
    [
        ("apply '-1 0 1' --offset 50%", "it's a $photo `x`.jpg", []),
        ("fit 99 | apply blur,sobel-x", "-dash.png", ["--gray"]),
        ("pool -m mean --size 3x2", "deep.tif", ["--nodata", "0"]),
        (f"@{SAMPLES}/digits/network.steps", "seven.png", []),
    ],
)
def test_the_download_has_the_bytes_that_the_command_gives(serve, here, steps, name, options):
    Image.open(SAMPLES / "photo.jpg").save(name)
    server = serve(steps, f"./{name}", *options)
    for picture in (
        None,
        server.upload((here / name).read_bytes(), "".join(f"%{b:02x}" for b in name.encode()))["number"],
    ):
        answer = chain(server, steps, picture)
        before = set(os.listdir())
        content = fetched(server, "result", answer)
        assert set(os.listdir()) == before  # the server writes no file
        shell(answer["command"])
        assert content == (here / answer["resultName"]).read_bytes()


def test_an_edited_matrix_goes_into_the_command(shared, here):
    picture = shared.ask("matrix", {"cells": [["1", "0,5"], ["-1/4", "nan"]]})["number"]
    answer = chain(shared, "scale 4", picture)
    values = np.frombuffer(base64.b64decode(answer["description"]["layers"][1]["values"]))
    assert_array_equal(values, [4, 2, -1, np.nan])
    shell(answer["command"])
    assert fetched(shared, "result", answer) == (here / "result.txt").read_bytes() == b"4 2\n-1 nan\n"
    assert "row 1, column 2" in shared.ask("matrix", {"cells": [["1", "2 3"]]}, 400)["error"]


def test_the_kernel_file_and_the_steps_file_do_the_same(shared, cli, here, photo):
    options = {"--normalize": True, "--border": ["wrap"], "--channels": ["rg"]}
    answer = chain(
        shared, [{"verb": "apply", "arguments": [], "options": options, "cells": [["1", "-3"], ["1/2", "0"]]}]
    )
    (here / "kernel.txt").write_bytes(fetched(shared, "kernel", answer, step=0))
    (here / "chain.steps").write_text(answer["text"])
    result = fetched(shared, "result", answer)
    assert cli("apply", "kernel.txt", photo, "-f", "jpg").output == result
    assert cli("run", "@chain.steps", photo, "-f", "jpg").output == result


def test_a_step_file_is_spelled_out_with_its_paths(serve, here):
    (here / "job").mkdir()
    (here / "job/k.txt").write_text("3\n")
    (here / "job/s.steps").write_text("apply k.txt,blur\nrelu\n")
    answer = chain(serve("@job/s.steps", SAMPLES / "smiley.txt"), "@job/s.steps | abs")
    assert answer["text"] == "apply job/k.txt,blur\nrelu\nabs"


def test_only_its_own_page_is_answered(shared):
    own = f"http://127.0.0.1:{shared.url.port}"
    assert shared.request("alive", {}, Origin=own)[0] == 200
    wrong_key = shared.url.path[:-2] + ("a/" if shared.url.path[-2] != "a" else "b/")
    for path in ("/", "/chain", wrong_key, f"/x{shared.url.path}", "/%ff/"):
        status, body = shared.request(path)
        assert status == 403 and shared.url.path.strip("/").encode() not in body
    for host in ("example.invalid", f"example.invalid:{shared.url.port}", "127.0.0.1"):
        assert shared.request("", Host=host)[0] == 403
    for origin in ("http://example.invalid", "null", "http://127.0.0.1", own + "0", own.replace("http", "https")):
        assert shared.request("alive", {}, Origin=origin)[0] == 403
    assert shared.request("../../pyproject.toml")[0] == 404


def test_it_listens_on_loopback_alone(shared):
    if sys.platform != "linux":
        pytest.skip("it reads the list of sockets in /proc")
    listeners = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    ours = {
        local for _, local, _, state, *_ in listeners if state == "0A" and local.endswith(f":{shared.url.port:04X}")
    }
    assert ours == {f"{struct.unpack('=I', socket.inet_aton('127.0.0.1'))[0]:08X}:{shared.url.port:04X}"}


@pytest.mark.parametrize(
    "steps",
    [
        "apply NAME.txt",
        "apply ./NAME",
        "apply NAME",
        "apply blur,NAME.txt",
        "apply FOLDER/NAME.txt",
        "apply given.txt/../NAME.txt",
        "apply NAME.txt#part",
        "apply blur --mask NAME.txt",
        "pool --mask=NAME.txt",
        "dense NAME.txt",
        "@NAME.steps",
        "relu | @NAME.steps",
        "NAME.steps",
    ],
)
def test_text_from_the_page_can_name_no_other_file_nor_learn_that_it_exists(shared, steps):
    steps = steps.replace("FOLDER", str(shared.folder))
    there, absent = (chain(shared, steps.replace("NAME", name), status=400)["error"] for name in ("secret", "secrez"))
    assert there.replace("secret", "secrez") == absent and "4321" not in there


def test_given_and_built_in_files_may_be_named(shared):
    for steps in ("apply given.txt", "apply ./given.txt,sobel-x", f"apply '{SAMPLES}/detector.txt'"):
        assert chain(shared, steps)["description"]["layers"][1]["width"] == 600
    assert "was not given" in chain(shared, f"apply '{SAMPLES}/digits/train.py'", status=400)["error"]
    assert "no kernel" in chain(shared, "apply hidden", status=400)["error"]


@pytest.mark.parametrize(
    "steps",
    [
        "apply gaussian:100",
        "apply random:4000",
        "apply " + ",".join(["random:400"] * 200),
        "apply box:99 --dilation 9",
        "apply median:99",
        "pool --size 500 -s 1 --padding same",
        "fit 60000 --crop",
        "apply blur --padding 20000",
        " | ".join(["apply blur,sharpen"] * 12),
        " | ".join(["relu"] * 65),
    ],
    ids=lambda steps: steps[:24],
)
def test_steps_past_a_limit_are_refused(shared, steps):
    assert "limit" in chain(shared, steps, status=400)["error"]


def test_uploads_and_requests_past_a_limit_are_refused(shared):
    connection = http.client.HTTPConnection("127.0.0.1", shared.url.port, timeout=30)
    connection.request(
        "POST", shared.url.path + "upload", headers={"Content-Length": str(2**30)}
    )  # and no body follows
    assert connection.getresponse().status == 413
    connection.close()
    assert shared.request("chain", iter([b" " * 2**17] * 3))[0] == 413  # in chunks, with no length in advance
    assert "MB" in shared.upload(b"1 " * 2**22, status=413)["error"]
    Image.new("L", (1, 1)).save(out := io.BytesIO(), "png")
    header = b"IHDR" + struct.pack(">II", 9000, 9000) + out.getvalue()[24:29]
    bomb = out.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + out.getvalue()[33:]
    assert "pixels" in shared.upload(bomb, status=413)["error"]
    answer = chain(shared, "relu")
    asked = {
        "picture": answer["picture"],
        "text": "relu",
        "plane": "values-1",
        "rows": [0] * 3000,
        "columns": [0] * 3000,
    }
    shared.ask("cells", asked, 413)


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("chain", b"{"),
        ("chain", {"picture": 999, "steps": "relu"}),
        ("chain", {"picture": 0, "steps": [{"verb": 1, "arguments": [], "options": {}}]}),
        ("chain", {"picture": 0, "steps": []}),
        ("cells", {"picture": 0, "text": "relu", "plane": "values-1", "rows": [7], "columns": [0]}),
        ("cells", {"picture": 0, "text": "relu", "plane": "weights-1", "rows": [0], "columns": [0]}),
        ("part", {"picture": 0, "text": "relu", "number": 1, "index": 0, "zoom": 1, "box": {"left": 0}}),
        ("kernel", {"picture": 0, "text": "relu", "step": 0}),
        ("upload", b"\x89PNG\r\n\x1a\n"),
        ("kernel", {"picture": 0, "text": "apply sobel --offset 9", "step": 0}),
        ("upload", b""),
    ],
)
def test_a_bad_request_gets_a_message(shared, route, body):
    assert shared.ask(route, body, 400)["error"].endswith(".")
