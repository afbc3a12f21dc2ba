"""Training speed against PyTorch and against the machine's limit, and how fast `compose` is.

python benchmarks/speed.py DATA/nottingham/melody [--only steps|compose] [--window 64]
python benchmarks/speed.py DATA/game --only band

Needs `pip install torch==2.13.0`. Run it on an idle machine, with no OPENBLAS_ variable set.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch_peer import Peer, in_torch_layout

from musicrnn import compose, load_model, write
from musicrnn.encoding.encodings import PLANNED_MELODY
from musicrnn.encoding.features import TARGET, Example
from musicrnn.nn.layers import Dropout
from musicrnn.nn.network import Network, Size
from musicrnn.nn.optimiser import AdamW, clip
from musicrnn.nn.parameters import Array
from musicrnn.options.table import Options
from musicrnn.training.batches import Lanes, sequences
from musicrnn.training.corpus import read_corpus
from musicrnn.training.settings import Settings
from musicrnn.training.sizing import fit_settings
from musicrnn.training.trainer import Run, Trainer
from musicrnn.training.workers import local_group

CORES = os.cpu_count() or 1
ROUNDS, STEPS = 11, 10


def lanes_of(settings: Settings, pieces: list[Example]) -> Lanes:
    encoding = settings.layout.encoding
    return Lanes(encoding, sequences(encoding, pieces), settings.batch, 0)


def new_network(settings: Settings) -> Network:
    network = settings.layout.network(settings.size)
    network.parameters.randomise(np.random.default_rng(0))
    return network


def check_agreement(settings: Settings, pieces: list[Example]) -> None:
    """Compare logits, loss and every gradient at each of ten optimiser steps, then the weights."""
    settings, lanes = replace(settings, dropout=0), lanes_of(settings, pieces)
    network, layers = new_network(settings), settings.size.layers
    peer, state = Peer(network, settings), network.zero_state(settings.batch)
    optimiser, worst = AdamW(network.parameters, settings.weight_decay), {}

    def compare(what: str, ours: Array, theirs: Array) -> None:
        error = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
        worst[what] = max(worst.get(what, 0), error)

    for _ in range(10):
        rows = lanes.next_window(settings.window)
        window = settings.layout.window(rows)
        window.starts[...] = False
        targets, before, allowed = rows[..., TARGET], peer.state, window.allowed.ravel()
        logits = network.forward(window, state.copy())
        compare("logits", logits.ravel()[allowed], peer(window).detach().numpy().ravel()[allowed])
        peer.state, weights = before, np.full(targets.shape, 1 / targets.size, np.float32)
        loss = network.learn(window, targets, weights, state, Dropout())
        compare("loss", np.array(loss), np.array(peer.learn(window, targets)))
        for name, grad in in_torch_layout(network.parameters.grads, layers).items():
            compare("gradients", grad, peer.get_parameter(name).grad.numpy())
        clip(network.parameters.grad_vector, settings.clip)
        optimiser.step(1e-3)
        peer.update(1e-3)
    for name, weight in in_torch_layout(network.parameters.weights, layers).items():
        compare("weights", weight, peer.get_parameter(name).detach().numpy())
    print("  relative difference:", ", ".join(f"{k} {v:.0e}" for k, v in worst.items()))
    assert max(worst.values()) < 1e-3


def seconds(work: Callable[[], object], times: int = 1) -> float:
    began = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - began) / times


def matmul_rate() -> float:
    """Return the floating-point operations a second that a large product reaches on all cores."""
    a, b, out = np.ones((3, 2048, 2048), np.float32)
    with threadpool_limits(CORES):
        return 2 * 2048**3 / min(seconds(lambda: np.matmul(a, b, out=out)) for _ in range(3))


def throughput(settings: Settings, pieces: list[Example]) -> None:
    """Time whole steps, from cutting the batch to the update, taking the contenders in turn."""
    network, lanes = new_network(settings), lanes_of(settings, pieces)
    peer, rates = Peer(network, settings), []

    def torch_step(threads: int) -> None:
        torch.set_num_threads(threads)
        rows = lanes.next_window(settings.window)
        peer.learn(settings.layout.window(rows), rows[..., TARGET])
        peer.update(1e-3)

    with ExitStack() as stack:
        steps = {}
        for n in sorted({1, CORES}):
            run = Run.new(settings)
            trainer = Trainer(
                run, pieces, [], stack.enter_context(local_group(n, len(run.weights)))
            )
            steps["musicrnn", n] = lambda trainer=trainer: trainer.step(1e-3)
            steps["PyTorch", n] = lambda n=n: torch_step(n)
        times = {name: [] for name in steps}
        for _ in range(ROUNDS):
            rates.append(matmul_rate())
            time.sleep(0.3)  # for BLAS's threads to stop spinning
            for name, step in steps.items():
                seconds(step, 3)
                times[name].append(seconds(step, STEPS))
    speeds = {k: settings.batch * settings.window / statistics.median(t) for k, t in times.items()}
    for (name, n), speed in speeds.items():
        print(f"  {name:9} on {n} core(s): {speed:7,.0f} tokens/s")
    ours, theirs = (max(speeds[name, n] for n in (1, CORES)) for name in ("musicrnn", "PyTorch"))
    multiplied = (w.size for name, w in network.parameters.weights.items() if ".W" in name)
    rate = statistics.median(rates)
    limit = rate / (6 * sum(multiplied))  # a multiply and an add, once forward and twice back
    print(f"  against PyTorch {ours / theirs:.2f}")
    print(f"  the limit, at {rate / 1e9:.0f} GFLOP/s: {limit:,.0f} tokens/s")
    print(f"  against the limit {ours / limit:.2f}")
    print(f"  {CORES} cores against one {speeds['musicrnn', CORES] / speeds['musicrnn', 1]:.2f}")


def composing(*commands: tuple[int, list[str]]) -> None:
    """Time commands, each with so many seeds, against importing NumPy."""
    with tempfile.TemporaryDirectory() as folder:

        def median(times: int, *words: str) -> float:
            call = [sys.executable, *words]
            return statistics.median(
                seconds(lambda: subprocess.run(call, cwd=folder, capture_output=True, check=True))
                for _ in range(times)
            )

        for rounds, words in commands:
            command = "-m", "musicrnn", *words
            pairs = [
                (median(5, "-c", "import numpy"), median(1, *command, "--seed", str(seed)))
                for seed in range(rounds)
            ]
            numpy_s, ours = np.median(pairs, axis=0)
            print(f"{' '.join(words)}: {ours:.2f} s, {ours / numpy_s:.1f} x import numpy")


def band(folder: Path) -> None:
    """Time the planned network's training on some of a folder's songs, and composing with it."""
    files = sorted(folder.rglob("*.mid"))[::10]
    pieces = [tune.example for tune in read_corpus(files, "planned").tunes]
    tuning = fit_settings(sum(map(len, pieces)), "planned", load_model("base"), Options())
    equal = replace(tuning, recurrent_dropout=0)
    check_agreement(equal, pieces)
    throughput(equal, pieces)
    with tempfile.TemporaryDirectory() as scratch:
        write(compose("folk", bars=32, meter="4/4", seed=0), tune := Path(scratch, "tune.mid"))
        composing(
            (41, ["compose", "-m", "band", "--bars", "32"]),
            (11, ["arrange", str(tune), "--add", "bass,drums"]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["steps", "compose", "band"])
    parser.add_argument("--window", type=int)
    args = parser.parse_args()
    if args.only == "band":
        return band(args.folder)
    tunes = read_corpus([args.folder / "train"], PLANNED_MELODY).tunes
    train = [tune.example for tune in tunes]
    options = Options(minutes=2, window=args.window)
    default = fit_settings(sum(map(len, train)), PLANNED_MELODY, None, options)
    # PyTorch's layers have no dropout on their weights, so neither side uses it.
    equal = replace(default, recurrent_dropout=0, input_dropout=0)
    for size in (default.size, Size(hidden=256, layers=2)) if args.only in (None, "steps") else ():
        print(f"{size.layers} x {size.hidden}, batch {equal.batch}, window {equal.window}")
        check_agreement(replace(equal, size=size), train)
        throughput(replace(equal, size=size), train)
    if args.only in (None, "compose"):
        composing((15, ["compose"]), (7, ["compose", "-n", "100"]))
    return None


if __name__ == "__main__":
    main()
