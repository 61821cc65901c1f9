"""Small chains on a terminal, and the keys of `--play`."""

import os
import pty
import re
import select
import signal
import subprocess
import termios
import time

import pytest
from harness import COMMAND, SAMPLES, on_terminal

SMILEY = SAMPLES / "smiley.txt"


def test_each_map_of_a_small_chain_shows_and_the_border_is_named():
    shown = on_terminal("run", "apply '1 1 1' | relu | pool", stdin=b"1 2 -9 4", size=(120, 40))
    titles, numbers = shown.splitlines()[:2]
    assert re.split(r"  +", titles) == ["input 4x1", "kernel", "step 1: 4x1", "step 2: 4x1", "result 2x1"]
    assert numbers.split() == ["1", "2", "-9", "4", "1", "1", "1", "4", "-6", "-3", "-1", "4", "0", "0", "0", "4", "0"]
    assert "border extend: the edge pixels are repeated" in shown
    assert "border zero" in on_terminal("apply", "blur", SMILEY, "--padding", "1")
    assert "border" not in on_terminal("apply", "blur", SMILEY, "--padding", "valid")


class Playing:
    def __init__(self, piped):
        self.ours, self.theirs = pty.openpty()
        termios.tcsetwinsize(self.theirs, (40, 100))
        self.settings = termios.tcgetattr(self.theirs)
        command = [*COMMAND, "explain", "apply blur --padding valid", "--play", *([] if piped else [SMILEY])]
        with open(SMILEY) as image:
            streams = {"stdin": image if piped else self.theirs, "stdout": self.theirs}
            self.process = subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams)

    def shown(self, until=None, seconds=20):
        text, end = "", time.monotonic() + seconds
        while (
            not (until and re.search(until, text))
            and select.select([self.ours], [], [], max(end - time.monotonic(), 0))[0]
        ):
            text += os.read(self.ours, 65536).decode(errors="replace")
        assert not until or re.search(until, text), text
        return text

    def press(self, keys, until):
        os.write(self.ours, keys)
        return int(re.findall(r"(\d+)/25", self.shown(until))[-1])


@pytest.mark.parametrize("piped", [False, True])
def test_space_pauses_and_the_arrows_step(piped):
    playing = Playing(piped)
    playing.shown("1/25")
    place = playing.press(b" ", "paused")
    assert "/25" not in playing.shown(seconds=1.2)
    assert playing.press(b"\x1b[C\x1b[C", f"{place + 2}/25") == place + 2
    assert playing.press(b"\x1b[D", f"{place + 1}/25  paused") == place + 1
    playing.press(b" ", f"{place + 2}/25  Space pauses")
    os.write(playing.ours, b"q")
    playing.shown("\x1b\\[\\?25h")  # the cursor comes back
    assert playing.process.wait(20) == 0
    assert termios.tcgetattr(playing.theirs) == playing.settings


def test_an_interrupt_leaves_the_terminal_as_it_was():
    playing = Playing(piped=False)
    playing.shown("1/25")
    playing.process.send_signal(signal.SIGINT)
    assert playing.process.wait(20) == -signal.SIGINT
    assert termios.tcgetattr(playing.theirs) == playing.settings
