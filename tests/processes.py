"""Wait for other processes, and look at them through /proc."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc or /dev")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def children(parent):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            found += [int(status.parent.name)] * (f"PPid:\t{parent}\n" in status.read_text())
    return found


def has_ended(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


@contextmanager
def running(script, *arguments):
    """Yield a Python process with pipes, which is killed at the end."""
    call = [sys.executable, "-c", script, *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(call, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
