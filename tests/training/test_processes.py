"""Training in real processes that are interrupted, killed, or started by mpiexec."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from tunes import write_tunes

from musicrnn import load_model, train

pytestmark = pytest.mark.filterwarnings("ignore:only .* to learn from")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds child processes in /proc")
TINY = ["--from", "scratch", "--hidden", "16"]


def command(folder, *options):
    output = str(folder / "m.safetensors")
    return [sys.executable, "-m", "musicrnn", "train", str(folder), "-o", output, *TINY, *options]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


@on_linux
@pytest.mark.parametrize("how", ["ctrl-c", "kill the leader", "kill a worker"])
def test_a_stopped_run_leaves_a_checkpoint_and_no_process(tmp_path, how):
    write_tunes(tmp_path, range(10))
    checkpoint = tmp_path / "m.checkpoint.safetensors"
    call = command(tmp_path, "--epochs", "99999", "--workers", "2")
    with subprocess.Popen(
        call, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as leader:
        try:
            wait_for(checkpoint.exists)
            stats = {path.parent.name: path for path in Path("/proc").glob("[0-9]*/status")}
            [worker] = [int(pid) for pid, path in stats.items() if is_child(path, leader.pid)]
            victim = worker if how == "kill a worker" else leader.pid
            os.kill(victim, signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
            out, err = leader.communicate(timeout=120)
        finally:
            leader.kill()
    wait_for(lambda: has_ended(worker))
    assert leader.returncode == {"ctrl-c": 0, "kill the leader": -9, "kill a worker": 1}[how]
    assert "Traceback" not in err
    assert how == "kill the leader" or "--resume" in out + err
    assert not load_model(checkpoint).info["is_finished"]


def is_child(status, parent):
    try:
        return f"PPid:\t{parent}\n" in status.read_text()
    except OSError:
        return False


def test_workers_start_from_a_script_without_a_main_guard(tmp_path):
    write_tunes(tmp_path, range(3))
    script = tmp_path / "script.py"
    script.write_text(
        "import musicrnn\nprint(musicrnn.train('.', hidden=8, epochs=2, workers=2).info['pieces'])"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, timeout=120)
    assert done.stdout.split() == [b"3"]


def test_two_mpi_ranks_give_one_processs_weights_within_rounding(tmp_path):
    pytest.importorskip("mpi4py", reason="needs the mpi extra")
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent)
    if not mpiexec:
        pytest.skip("needs `pip install mpich`")
    write_tunes(tmp_path, range(10))
    call = [mpiexec, "-n", "2", *command(tmp_path, "--epochs", "6")]
    done = subprocess.run(call, capture_output=True, text=True, timeout=240, check=True)
    assert done.stdout.count("Saved") == 1
    alone = train(tmp_path, hidden=16, epochs=6, workers=1)
    ranks = load_model(tmp_path / "m.safetensors")
    ours, theirs = (model.network.parameters.weight_vector for model in (alone, ranks))
    np.testing.assert_allclose(ours, theirs, atol=5e-3)
