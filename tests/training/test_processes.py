"""Training in real processes that are interrupted, killed, or started by mpiexec."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import children, has_ended, on_linux, wait_for
from tunes import write_tunes

from musicrnn import MusicError, MusicWarning, load_model, train
from musicrnn.training import saving
from musicrnn.training.watcher import Watcher

pytestmark = pytest.mark.filterwarnings("ignore:only .* to learn from")
TINY = ["--from", "scratch", "--hidden", "16"]


def command(folder, *options):
    output = str(folder / "m.safetensors")
    return [sys.executable, "-m", "musicrnn", "train", str(folder), "-o", output, *TINY, *options]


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
            [worker] = children(leader.pid)
            assert b"VECLIB_MAXIMUM_THREADS=1" in Path(f"/proc/{worker}/environ").read_bytes()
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


def test_a_log_that_nobody_reads_does_not_cost_the_model(tmp_path):
    write_tunes(tmp_path, range(3))
    call = command(tmp_path, "--epochs", "2")
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        run.stdout.close()
    assert run.returncode == 0 and load_model(tmp_path / "m.safetensors").info["is_finished"]


def test_a_checkpoint_that_cannot_be_saved_does_not_end_training(tmp_path, monkeypatch):
    class Patient(Watcher):
        def training(self, progress, curve):
            self.should_stop = len(refused) == 2

    def refuse(path, *_):
        refused.append(path)
        raise MusicError(f"{path}: cannot be written.")

    refused, output = [], tmp_path / "m.safetensors"
    write_tunes(tmp_path, range(3))
    monkeypatch.setattr(saving, "save_checkpoint", refuse)
    monkeypatch.setattr(saving, "CHECKPOINT_EVERY_S", 0)
    with pytest.warns(MusicWarning, match="checkpoint was missed"):
        train(tmp_path, output=output, hidden=8, epochs=99999, workers=1, watcher=Patient())
    assert len(refused) == 3 and load_model(output).info["curve"]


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
