"""Running the real command, on pipes or on a terminal."""

import fcntl
import io
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import sys
import termios
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

import imgconv

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
COMMAND = [sys.executable, "-m", "imgconv"]


class Done(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def text(self):
        return self.output.decode()


def run_cli(*arguments, stdin=b"", status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run([*COMMAND, *map(os.fspath, arguments)], input=data, **options)
    errors = (done.stderr or b"").decode()
    assert "Traceback" not in errors, errors
    assert done.returncode == status, errors
    return Done(done.returncode, done.stdout or b"", errors)


def on_terminal(*arguments, **options):
    return _shown([*COMMAND, *map(os.fspath, arguments)], **options)[0]


def shell_on_terminal(line):
    shown, status = _shown(["bash", "-c", line], NO_COLOR="1")
    assert status == 0, f"{line}: {shown}"
    return shown


def _shown(command, stdin=None, size=(100, 40), colour=False, **environment):
    """Return what a terminal is sent, without its escape sequences unless `colour`; and the exit status."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
    inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
    process = subprocess.Popen(
        command,
        stdin=theirs if stdin is None else subprocess.PIPE,
        stdout=theirs,
        stderr=theirs,
        env=inherited | {"TERM": "xterm-256color"} | environment,
    )
    os.close(theirs)
    if stdin is not None:
        process.stdin.write(stdin)
        process.stdin.close()
    shown = b""
    try:
        while part := os.read(ours, 65536):
            shown += part
    except OSError:  # how Linux says that the other end has closed
        pass
    os.close(ours)
    process.wait()
    text = shown.decode().replace("\r\n", "\n")
    assert "Traceback" not in text, text
    return text if colour else re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text), process.returncode


def by_pillow(source):
    """Decode a path or bytes with Pillow, as an independent reader."""
    return np.asarray(Image.open(io.BytesIO(source) if isinstance(source, bytes) else source))


def convert(source, target, steps="apply identity", **options):
    """Filter one file into another through the library, and return the notes."""
    return imgconv.save(imgconv.run(imgconv.load(source), steps), target, **options)


def program(*command, stdin=None):
    """Return the output of another program, as an independent reader or writer; skip the test where it is missing."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, input=stdin, capture_output=True, check=True, timeout=60).stdout


def by_exiftool(path):
    """Return every tag that ExifTool finds, as GROUP:NAME."""
    return json.loads(program("exiftool", "-j", "-G0", "-n", "-u", "-charset", "iptc=utf8", path))[0]
