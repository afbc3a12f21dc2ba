"""What a planned style's pieces are like beside real ones, and what each of its biases earns.

python benchmarks/parts.py DATA/game [-m band] [--count 40] [--ablate]
"""

from __future__ import annotations

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import musicrnn
from musicrnn.analysis.style.plan import KICKS, SNARES, Change, Relation, Role
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.composing.biases import Biases
from musicrnn.composing.compose import compose_piece
from musicrnn.composing.controls import Controls
from musicrnn.parallel import each
from musicrnn.piece import Piece

BARS = 32
BIASES = (
    "part_temperature",
    "melody_temperature",
    "chord_temperature",
    "clash",
    "buried",
    "damps",
    "lone_kick",
    "lacking_plan_odds",
    "melody_lift",
)
NAMES = (
    "clashing",
    "off key",
    "melody",
    "on top",
    "loudest",
    "moving",
    "repeated",
    "backbeat",
    "on bass",
)


def describe(piece: Piece) -> list[float]:
    """Return NAMES, each as a share of the time, or of the notes, bars or strokes in question."""
    end = piece.bar_lines[min(BARS, len(piece.measures))]
    piece = replace(piece, notes=tuple(n for n in piece.notes if n.end_steps <= end), chords=())
    pitched = [note for note in piece.notes if not piece.parts[note.part].is_drum]
    classes, plan = np.zeros((end, 12), bool), read_plan(piece).plan
    top = np.zeros(end, int)  # of the parts other than the melody
    for note in pitched:
        classes[note.onset_steps : note.end_steps, note.pitch % 12] = True
        if note.part:
            sounding = top[note.onset_steps : note.end_steps]
            np.maximum(sounding, note.pitch, out=sounding)
    snares = [
        n.onset_steps for n in piece.notes if piece.parts[n.part].is_drum and n.pitch in SNARES
    ]
    kicks = {n.onset_steps for n in piece.notes if piece.parts[n.part].is_drum and n.pitch in KICKS}
    bass = {note.onset_steps for note in pitched if plan.parts[note.part].role == Role.BASS}
    played = [bar for part in plan.parts for bar in part.bars if bar.onsets]
    others = [part.velocity for part in plan.parts[1:] if part.density and part.role != Role.DRUMS]
    return [
        (classes & np.roll(classes, 1, axis=1)).any(axis=1).mean(),
        np.mean([note.pitch % 12 not in piece.key.scale for note in pitched]),
        np.mean([bar.onsets > 0 for bar in plan.parts[0].bars]),
        np.mean([note.pitch > top[note.onset_steps] for note in piece.top_line()] or [0]),
        plan.parts[0].velocity > max(others, default=0),
        2 * np.mean([change not in (Change.HOLD, Change.SAME_ROOT) for change in plan.changes]),
        np.mean([bar.relation == Relation.SAME for bar in played]),
        np.mean(np.array(snares) % 48 == 24) if snares and str(piece.meter) == "4/4" else np.nan,
        len(kicks & bass) / len(kicks) if kicks and bass else np.nan,
    ]


def composed(model: str, biases: Biases, seeds: range) -> list[list[float]]:
    style, controls = musicrnn.load_model(model), Controls(bars=BARS, biases=biases)
    return [describe(compose_piece(style, controls, seed)) for seed in seeds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-m", "--model", default="band")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--ablate", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore", musicrnn.MusicWarning)

    def show(name: str, rows: list[list[float]]) -> None:
        print(f"{name:28}", *(f"{value:9.3f}" for value in np.nanmean(rows, axis=0)), flush=True)

    print(" " * 28, *(f"{name:>9}" for name in NAMES))
    paths = sorted(args.folder.rglob("*.mid"))
    paths = paths[:: max(len(paths) // (2 * args.count), 1)]
    show("real", [describe(musicrnn.read(path, texture="full")[0]) for path in paths])
    settings = {f"without {name}": Biases().without(name) for name in BIASES if args.ablate}
    for name, biases in ({"composed": Biases()} | settings).items():
        jobs = [(args.model, biases, range(first, args.count, 2)) for first in (0, 1)]
        show(name, [row for rows in each(composed, jobs, args.count) for row in rows])


if __name__ == "__main__":
    main()
