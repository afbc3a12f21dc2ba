"""What each group of inputs for motifs earns, and how often motifs come back in composed tunes.

    python benchmarks/motifs.py DATA [--only inputs|returns] [-m STYLE]

`inputs` trains a small network from scratch on the Nottingham tunes, with each group and without.
It gives bits for a note of a first-heard bar: with no plan, as `evaluate` scores, and with the
plan, as a tune is composed. `returns` compares composed melodies with those of DATA/game.
"""

from __future__ import annotations

import argparse
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import musicrnn
from musicrnn.analysis.style.bars import Bars, contour, struck
from musicrnn.analysis.style.plan_reading import MOTIF_ONSETS
from musicrnn.analysis.survey import survey
from musicrnn.analysis.tidy import Reading
from musicrnn.encoding.encodings import PLANNED_MELODY, encoding_named
from musicrnn.encoding.features import FIRST_HEARD, TARGET
from musicrnn.formats.finding import find_files
from musicrnn.nn.network import Size
from musicrnn.training.corpus import read_corpus
from musicrnn.training.settings import Settings
from musicrnn.training.trainer import Run, Trainer
from musicrnn.training.workers import local_group

ALONG = [f"{name} along the scale" for name in ("named", "1 ago", "2 ago", "4 ago", "half ago")]
GROUPS = {
    "recall by scale steps": [
        *ALONG, "figure's pitch", "figure's onset", "figure match trust", "classes after anchor"
    ],
    "sequences in the plan": ["in sequence", "named move"],
    "phrasing and motion": ["phrasing", "height", "into phrase", "repeats", "steps", "syncopes"],
}  # fmt: skip


def inputs(data: Path, epochs: int) -> None:
    encoding, folder = encoding_named(PLANNED_MELODY), data / "nottingham" / "melody"
    train, valid = (
        [tune.example for tune in read_corpus([folder / name], PLANNED_MELODY).distinct]
        for name in ("train", "valid")
    )
    every = {name for group in GROUPS.values() for name in group}
    for label, added in {"none": (), **GROUPS, "all": every}.items():
        names = tuple(name for name in encoding.inputs if name not in every or name in added)
        settings = Settings(size=Size(hidden=128), epochs=epochs, dropout=0.15, inputs=names)
        run = Run.new(replace(settings, input_dropout=0.15))
        with local_group(2, len(run.weights)) as group:
            for _ in Trainer(run, train, [], group).steps():
                pass
        network = settings.layout.network(settings.size)
        network.parameters.weight_vector[...] = run.best_weights
        totals = np.zeros((2, 2))
        for example in valid:
            rows = example.rows
            window = settings.layout.window(rows[:, None])
            nats = network.nats(window, rows[:, None, TARGET], network.zero_state(1))[:, 0]
            planned = (np.arange(len(rows)) < example.unscored) & ~window.allowed[:, 0, -1]
            for total, marks in zip(totals, (rows[:, FIRST_HEARD] > 0, planned), strict=True):
                total += nats[marks].sum() / math.log(2), np.sum(rows[marks, TARGET] < 128)
        alone, with_plan = totals[:, 0] / totals[:, 1]
        print(f"{label:24} no plan {alone:.3f}, with the plan {with_plan:.3f}", flush=True)


def traits(*pieces: musicrnn.Piece) -> tuple[float, float]:
    """Return the shares of all first-heard bars whose contour, and of whose figures, come again."""
    again, totals = np.sum([count_returns(piece) for piece in pieces], axis=0)
    return tuple(again / np.maximum(totals, 1))


def count_returns(piece: musicrnn.Piece) -> tuple[list[int], list[int]]:
    bars = Bars.of(piece).sort(piece.top_line())[:32]
    first_heard = [bar for bar in {struck(bar): bar for bar in bars}.values() if bar]
    shapes = Counter(contour(bar) for bar in first_heard if len(bar) >= MOTIF_ONSETS)
    leaps = [np.diff([onset.pitches[0] for onset in bar]).tolist() for bar in first_heard]
    figures = Counter(tuple(bar[i : i + 3]) for bar in leaps for i in range(len(bar) - 2))
    again = [sum(n for n in counts.values() if n > 1) for counts in (shapes, figures)]
    return again, [len(first_heard), figures.total()]


def returns(data: Path, styles: Sequence[str], count: int) -> None:
    files = survey(find_files([data / "game"]), Reading("full"))
    sides = {"game": [tune.piece for tunes in files for tune in tunes if tune.piece]}
    for style in styles:
        model = musicrnn.load_model(style)
        sides[style] = [musicrnn.compose(model, bars=32, seed=seed) for seed in range(count)]
    for name, pieces in sides.items():
        contours, figures = traits(*pieces)
        print(f"{name:24} contours {contours:.3f}, figures {figures:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["inputs", "returns"])
    parser.add_argument("-m", "--model", action="append")
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--count", type=int, default=120)
    args = parser.parse_args()
    if args.only != "returns":
        inputs(args.data, args.epochs)
    if args.only != "inputs":
        returns(args.data, args.model or ["band"], args.count)


if __name__ == "__main__":
    main()
