"""Bits per note on held-out folk tunes: Markov, a plain LSTM, and the three cells with context.

python benchmarks/nottingham.py DATA/nottingham/melody [--minutes 2] [--snips DATA/snips]

The folder holds train/ and valid/. With --snips, the same cells are compared as taggers.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import musicrnn
from musicrnn.training.corpus import Reading, read_corpus
from musicrnn.training.saving import count_workers
from musicrnn.training.settings import Settings
from musicrnn.training.trainer import Run, Trainer
from musicrnn.training.workers import local_group


def plain_lstm(folder: Path, settings: Settings) -> float | None:
    """Train the same network on the previous token alone: no place, recall or hints."""
    train = [tune.example for tune in read_corpus([folder / "train"], Reading("melody")).distinct]
    valid = [tune.example for tune in read_corpus([folder / "valid"], Reading("melody")).tunes]
    run = Run.new(replace(settings, inputs=("previous",)))
    with local_group(count_workers(run, sum(map(len, train)), None), len(run.weights)) as group:
        for _ in Trainer(run, train, valid, group).steps():
            pass
    return run.best_bits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--snips", type=Path)
    args = parser.parse_args()
    train, valid = args.folder / "train", args.folder / "valid"
    for cell in ("elman", "jordan", "lstm"):
        model = musicrnn.train(train, valid=valid, base="scratch", cell=cell, minutes=args.minutes)
        result = musicrnn.evaluate(valid, model=model)
        epochs = model.info["curve"][-1][0]
        print(f"{cell:12}{result.bits_per_note:.3f}  ({epochs:.0f} epochs)", flush=True)
    print(f"{'Markov':12}{result.markov_bits_per_note:.3f}")
    plain = plain_lstm(args.folder, Settings.from_json(model.info["settings"], model.layout))
    print(f"{'plain LSTM':12}{plain:.3f}")
    if args.snips:
        subprocess.run(
            [sys.executable, Path(__file__).with_name("snips.py"), args.snips], check=True
        )


if __name__ == "__main__":
    main()
