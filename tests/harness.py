"""Running the real command, on pipes or on a terminal."""

import fcntl
import io
import os
import pty
import re
import struct
import subprocess
import sys
import termios
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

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
