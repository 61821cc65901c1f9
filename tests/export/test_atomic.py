"""Safe writing."""

import os
from pathlib import Path

import pytest

from imgconv.core.errors import ExistsError
from imgconv.export import atomic


def test_a_pipe_behind_a_missing_folder_stays_a_pipe(here):
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    with atomic.replacing(atomic.Destination.of("missing/../fifo")) as out:
        out.write(b"pixels")
    assert (os.read(reader, 99), Path("fifo").is_fifo()) == (b"pixels", True)
    os.close(reader)


def test_a_file_system_without_links_is_as_careful(here, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "no links here")

    monkeypatch.delattr(os, "O_TMPFILE")
    monkeypatch.setattr(os, "link", refuse)
    destination = atomic.Destination.of("out")._replace(replace=False)
    for _ in range(2):  # the same bytes again are no conflict
        with atomic.replacing(destination) as out:
            out.write(b"first")
    with pytest.raises(ExistsError), atomic.replacing(destination) as out:
        out.write(b"second")
    assert (os.listdir(), Path("out").read_bytes()) == (["out"], b"first")
