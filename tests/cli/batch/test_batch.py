import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from harness import COMMAND, SAMPLES, by_pillow
from PIL import Image
from scipy import ndimage

from imgconv.cli.batch.memory import Budget

ON_THREADS, IN_PROCESSES = 80, 103  # files in a batch
on_linux = pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="workers are forked only on Linux")


def make(*names):
    for name in names:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        Image.fromarray(np.arange(48, dtype=np.uint8).reshape(6, 8)).save(name, "png")


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def photos(count):
    os.mkdir("in")
    for index in range(count):
        shutil.copy(SAMPLES / "photo.jpg", f"in/{index}.jpg")


def wait_for_output(process):
    while not (os.path.isdir("out") and len(os.listdir("out")) >= 3):
        assert process.poll() is None
        time.sleep(0.002)


def test_folders_are_mirrored(cli):
    odd = ["a b.png", "scan[red].PNG", "写真.png", os.fsdecode(b"caf\xe9.png"), "-5.png"]
    make(*(f"in/{name}" for name in odd), "in/deep/er/x.png", "in/.hidden.png", "in/.git/y.png", "in/notes.txt")
    os.symlink("..", "in/deep/loop")
    assert "-d" in cli("pool", "in", status=2).errors
    cli("pool", "in", "-d", "flat")
    assert listing("flat") == sorted(odd)
    for counts in ("6 written, 0 skipped", "0 written, 6 skipped"):
        assert counts in cli("pool", "in", "-r", "-d", "in/out", "--skip-existing").errors
    assert listing("in/out") == sorted([*odd, "deep/er/x.png"])
    assert by_pillow("in/out/deep/er/x.png")[0].tolist() == [9, 11, 13, 15]


def test_several_files_go_beside_their_inputs(cli):
    make("a.png", "b/c.png")
    assert cli("apply", "blur,emboss", "a.png", "b/c.png", "--split").output == b""
    assert listing(".") == ["a-blur.png", "a-emboss.png", "a.png", "b/c-blur.png", "b/c-emboss.png", "b/c.png"]


def test_clashing_names_are_refused_before_any_work(cli):
    make("a/x.png", "b/x.png", "b/first.png")
    assert "would both be written" in cli("pool", "b/first.png", "a/x.png", "b/x.png", "-d", "out", status=2).errors
    assert not os.path.exists("out")


def test_failures_are_named_and_the_rest_go_on(cli):
    make("in/good.png")
    shutil.copy(SAMPLES / "photo.jpg", "in/large.jpg")
    Path("in/bad\x1b[31m.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    os.symlink("nowhere", "in/gone.png")

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    errors = cli("pool", "in", "-d", "out", status=1, preexec_fn=cap).errors
    for words in (
        r"bad\x1b[31m.png: this PNG file is cut short",
        "gone.png: cannot be read",
        "large.jpg: cannot be written",
        "1 written, 0 skipped, 3 failed",
    ):
        assert words in errors
    assert listing("out") == ["good.png"]


@pytest.mark.parametrize("count", [ON_THREADS, IN_PROCESSES])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_batch_leaves_whole_files_and_can_be_finished(cli, number, count):
    photos(count)
    arguments = ["apply", "gaussian:5", "in", "-d", "out", "-j", "2"]
    process = subprocess.Popen(
        [*COMMAND, *arguments], stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for_output(process)
    process.send_signal(number)
    assert (process.wait(), process.stderr.read()) == (-number, b"")  # the pipe ends only when no worker is left
    assert len(os.listdir("out")) < count
    cli(*arguments, "--skip-existing")
    assert listing("out") == listing("in")
    assert len({Path("out", name).read_bytes() for name in listing("out")}) == 1


def test_a_long_batch_gives_the_same_files_and_report_on_any_number_of_cores(cli, rng):
    os.mkdir("in")
    for index in range(IN_PROCESSES):
        Image.fromarray(rng.integers(0, 256, (6 + index % 5, 8), np.uint8)).save(f"in/{index}.png")
    Path("in/50.png").write_bytes(Path("in/50.png").read_bytes()[:60])
    reports = []
    for jobs in ("1", "3"):
        errors = cli("apply", "1 1 1", "in", "-d", "out", "-j", jobs, status=1).errors
        reports.append(errors.rpartition(", in ")[0])
        os.rename("out", jobs)
    assert reports[0] == reports[1]
    assert all(words in reports[1] for words in ("in 102 files, much was clipped", "50.png: this PNG", "102 written"))
    for name in set(listing("in")) - {"50.png"}:
        sums = ndimage.correlate1d(by_pillow(f"in/{name}").astype(int), [1, 1, 1], mode="nearest")
        assert np.array_equal(by_pillow(f"3/{name}"), sums.clip(0, 255))


@on_linux
def test_a_killed_worker_ends_the_batch_with_a_message(here):
    photos(IN_PROCESSES)
    process = subprocess.Popen([*COMMAND, "apply", "gaussian:5", "in", "-d", "out", "-j", "2"], stderr=subprocess.PIPE)
    wait_for_output(process)
    workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    assert len(workers) == 2
    os.kill(int(workers[0]), signal.SIGKILL)
    errors = process.stderr.read().decode()
    assert (process.wait(), errors.count("\n")) == (1, 1)
    assert "a worker was killed" in errors


@on_linux
def test_forked_workers_share_the_memory():
    program = """
import time
from imgconv.cli.batch import forking, memory

def work(places):
    with memory.budget().holding(memory.budget().size):
        start = time.monotonic()
        time.sleep(0.05)
        return [start, time.monotonic()]

with forking.forked(work, 3) as start:
    print(*sum(sorted(future.result() for future in [start(slice(0)) for _ in range(3)]), []))
"""
    times = [float(word) for word in subprocess.check_output([sys.executable, "-c", program]).split()]
    assert len(times) == 6
    assert times == sorted(times)  # each began after the one before had ended


def test_files_wait_for_memory():
    budget, order = Budget(10), []

    def second():
        with budget.holding(6):
            order.append("second")

    with budget.holding(99):
        waiter = threading.Thread(target=second)
        waiter.start()
        waiter.join(0.05)
        order.append("first")
    waiter.join()
    assert order == ["first", "second"]


def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(cli):
    distributed = pytest.importorskip("distributed")
    photos(80)
    arguments = ["run", "apply gaussian:5 | pool", "in", "-f", "png", "-d"]
    cli(*arguments, "local")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, silence_logs=50) as cluster:
        address = cluster.scheduler_address
        worker = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
        ]
        workers = [
            subprocess.Popen([*worker, "--no-nanny", "--no-dashboard"], cwd="/", stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            cluster.wait_for_workers(2, timeout=60)
            process = subprocess.Popen([*COMMAND, *arguments, "out", "--cluster", address])
            wait_for_output(process)
            workers[0].kill()
            assert process.wait(120) == 0
        finally:
            for each in workers:
                each.kill()
                each.wait()
    assert listing("out") == listing("local")
    assert all(Path("out", name).read_bytes() == Path("local", name).read_bytes() for name in listing("out"))


def test_a_scheduler_that_does_not_answer(cli):
    pytest.importorskip("distributed")
    make("a.png")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert "no Dask scheduler answers" in cli("pool", "a.png", "-d", "out", "--cluster", address, status=1).errors


def test_a_missing_extra(cli):
    make("a.png")
    Path("distributed.py").write_text("raise ImportError")  # found first, since `python -m` searches the working folder
    assert "[cluster]" in cli("pool", "a.png", "-d", "out", "--cluster", "tcp://127.0.0.1:1", status=2).errors


def test_a_networks_scores_are_written_as_text(cli):
    cli("run", f"@{SAMPLES}/digits/network.steps", SAMPLES / "digits", "-d", "scores")
    assert [np.loadtxt(f"scores/{digit}.txt").argmax() for digit in range(10)] == list(range(10))


def test_existing_outputs_do_not_bury_other_failures(cli):
    make(*(f"in/{number}.png" for number in range(40)))
    cli("pool", "in", "-d", "out")
    Path("in/z.png").write_bytes(b"\x89PNG")
    lines = cli("pool", "in", "-d", "out", status=1).errors.splitlines()
    assert len(lines) == 13 and "z.png" in lines[0] and "30 more outputs" in lines[-2] and "41 failed" in lines[-1]
