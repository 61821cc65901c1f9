import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import SAMPLES, run_cli
from hypothesis import HealthCheck, settings
from serving import Served

from imgconv.compute import correlate, strips
from imgconv.steps import plan

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here):
    return run_cli


@pytest.fixture
def photo(here):
    shutil.copy(SAMPLES / "photo.jpg", here)
    return "photo.jpg"


@pytest.fixture
def corpus():
    if not os.environ.get("IMGCONV_CORPUS"):
        pytest.skip("IMGCONV_CORPUS names no folder of public test images")
    return Path(os.environ["IMGCONV_CORPUS"])


@pytest.fixture
def engine(monkeypatch):
    """Return a function that forces a method, wherever it applies, and a tile size."""
    usual = correlate.METHODS

    def preferred(method):
        class Preferred(method):
            def __init__(self, *arguments):
                super().__init__(*arguments)
                self.cost = 0 if self.cost < float("inf") else self.cost

            total_cost = property(lambda self: self.cost)

        return Preferred

    def force(method=None, tile_bytes=strips.TILE_BYTES):
        monkeypatch.setattr(correlate, "METHODS", usual + ((preferred(method),) if method else ()))
        monkeypatch.setattr(strips, "TILE_BYTES", tile_bytes)
        plan.program.cache_clear()
        plan._stage.cache_clear()

    yield force
    force()


@pytest.fixture(scope="module")
def browser():
    from browsing import sync_api

    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture
def serve(here):
    """Return a function that starts `imgconv live`. Each server ends with the test."""
    servers = []

    def start(*arguments, **options):
        servers.append(Served(*arguments, "--no-browser", **options))
        return servers[-1]

    yield start
    for server in servers:
        server.end()
