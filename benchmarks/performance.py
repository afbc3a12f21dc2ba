"""Measure how near `--humanize 1` comes to the players that it imitates.

    python benchmarks/performance.py DATA

DATA holds the folders groove and game. Each 4/4 beat of groove/valid is put on sixteenths at one
velocity, keeping a drum's loudest stroke in each, and is then played by the code behind `render`.
Figures are means over files. Timing error is a share of that of leaving every note on the grid.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from musicrnn.formats.finding import find_files
from musicrnn.nn.parameters import Array
from musicrnn.performance.features import DRUM_OF, MAIN_KEYS, PartNotes
from musicrnn.performance.feel import with_feel
from musicrnn.performance.networks import Performer
from musicrnn.performance.training import accented_parts, loudest_strokes, read_parts
from musicrnn.piece import DRUM_CHANNEL, PlayedNote, Recording, Track

SIXTEENTH_TICKS = 120
Guess = Callable[[PartNotes], tuple[Array, Array]]  # velocities, and offsets in sixteenths


def humanized(part: PartNotes) -> tuple[Array, Array]:
    starts = part.sixteenths * SIXTEENTH_TICKS
    notes = tuple(
        PlayedNote(start, start + SIXTEENTH_TICKS // 2, key, 80, DRUM_CHANNEL)
        for start, key in zip(starts.tolist(), part.pitches.tolist(), strict=True)
    )
    tempo = round(60e6 / part.tempos_bpm[0])
    [track] = with_feel(Recording((Track("", notes),), tempos=((0, tempo),)), 1).tracks
    played = np.empty((len(notes), 2))
    by_key = sorted((note.pitch, note.start_tick, note.velocity) for note in track.notes)
    played[np.lexsort((starts, part.pitches))] = np.array(by_key)[:, 1:]
    return played[:, 1], (played[:, 0] - starts) / SIXTEENTH_TICKS


def table_of_means(parts: Sequence[PartNotes]) -> Guess:
    """The baseline: the mean by drum and place in the bar."""
    cells = np.concatenate([part.pitches * 16 + part.places for part in parts])
    counts = np.maximum(np.bincount(cells, minlength=2048), 1)
    velocities = np.bincount(cells, np.concatenate([p.velocities for p in parts]), 2048) / counts
    offsets = np.bincount(cells, np.concatenate([p.offsets for p in parts]), 2048) / counts
    return lambda p: (velocities[p.pitches * 16 + p.places], offsets[p.pitches * 16 + p.places])


def score(guess: Guess, parts: Sequence[PartNotes]) -> str:
    rows = []
    for part in parts:
        velocities, offsets = guess(part)
        error = offsets - part.offsets
        absolute = abs(error).mean() / abs(part.offsets).mean()
        squared = np.linalg.norm(error) / np.linalg.norm(part.offsets)
        rows.append((np.corrcoef(velocities, part.velocities)[0, 1], absolute, squared))
    text = "velocity correlation {:.3f}, timing error {:.3f} (absolute) and {:.3f} (RMS)"
    return text.format(*np.mean(rows, axis=0))


def drums(folder: Path) -> None:
    beats = [path for path in find_files([folder / "valid"]) if path.stem.endswith("beat_4-4")]
    train = list(read_parts(find_files([folder / "train"]), drums=True))
    valid = list(read_parts(beats, drums=True))
    kits = {"the kit's own keys": np.arange(128), "one key a drum": MAIN_KEYS[DRUM_OF]}
    for kit, keys in kits.items():
        learned, tested = (
            [loudest_strokes(replace(part, pitches=keys[part.pitches])) for part in parts]
            for parts in (train, valid)
        )
        print(f"{len(tested)} beats, {kit}")
        print("  table:    ", score(table_of_means(learned), tested))
        print("  humanized:", score(humanized, tested))


def pitched(folder: Path) -> None:
    performer, parts = Performer.load(), accented_parts(folder, held_out=True)
    pairs = ((performer.pitched(part), part.velocities / part.levels()) for part in parts)
    mean = np.mean([np.corrcoef(*pair)[0, 1] for pair in pairs])
    print(f"{len(parts)} held-out pitched parts: accents correlate at {mean:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure --humanize.")
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    drums(data / "groove")
    pitched(data / "game")


if __name__ == "__main__":
    main()
