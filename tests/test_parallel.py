import os
import signal
from pathlib import Path

import joblib
import pytest
from processes import children, has_ended, on_linux, running, wait_for

from musicrnn import MusicError
from musicrnn.parallel import each

needs_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core starts no workers")
SLEEPER = """
import time
from musicrnn.parallel import each
for _ in each(time.sleep, [(0.2,)] * 9999, 99, workers=2):
    print(flush=True)
"""


@needs_cores
def test_workers_limits_the_processes():
    assert set(each(os.getpid, [()] * 20, 99, workers=1)) == {os.getpid()}
    pids = set(each(os.getpid, [()] * 20, 99, workers=2))
    assert len(pids) <= 2 and os.getpid() not in pids


@needs_cores
def test_a_lost_worker_is_an_error_in_words():
    with pytest.raises(MusicError, match="lack of memory"):
        list(each(os._exit, [(1,)] * 2, 99, workers=2))


@on_linux
@needs_cores
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_parent_leaves_no_process_and_no_shared_memory(name):
    with running(SLEEPER) as parent:
        parent.stdout.readline()
        started = children(parent.pid)
        parent.send_signal(getattr(signal, name))
        assert len(started) >= 2
        wait_for(lambda: all(map(has_ended, started)))
    assert list(Path("/dev/shm").glob(f"*[-_]{parent.pid}[-_]*")) == []
