"""Whether melodies stick, sprawl or break off; songs' chords; and sung lines beside real ones.

python benchmarks/tunes.py DATA [--only styles|chords|vocal]
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from motifs import traits

import musicrnn
from musicrnn.analysis.survey import survey
from musicrnn.analysis.tidy import Reading
from musicrnn.formats.finding import find_files
from musicrnn.piece import STEPS_PER_QUARTER, Piece

TAKES = 20


def is_varied(piece: Piece) -> bool:
    counts = Counter(note.pitch for note in piece.top_line())
    return len(counts) >= 5 and max(counts.values()) <= 0.45 * counts.total()


def holds_its_end(piece: Piece) -> bool:
    last, meter = piece.top_line()[-1], piece.meter
    is_strong = 2 * (last.onset_steps - piece.bar_lines[-2]) % meter.bar_steps == 0
    return is_strong and last.length_steps >= min(2 * meter.beat_steps, meter.bar_steps)


def styles() -> None:
    for style in ("folk", "song", "pop", "band", "piano"):
        model = musicrnn.load_model(style)
        pieces = [musicrnn.compose(model, seed=seed) for seed in range(TAKES)]
        widest = max(np.ptp([note.pitch for note in piece.top_line()]) for piece in pieces)
        tempos = sorted(round(piece.tempo_bpm) for piece in pieces)
        print(
            f"{style:6} varied {sum(map(is_varied, pieces))}, held end"
            f" {sum(map(holds_its_end, pieces))} of {TAKES}; widest {widest} semitones; most"
            f" sharps or flats {max(abs(piece.key.sharps) for piece in pieces)};"
            f" {tempos[0]}-{tempos[-1]} bpm; {' '.join(sorted({str(p.meter) for p in pieces}))}",
            flush=True,
        )


def in_key(piece: Piece) -> float:
    notes = [note for note in piece.notes if not piece.parts[note.part].is_drum]
    inside = [note.pitch % 12 in piece.key.scale for note in notes]
    return float(np.average(inside, weights=[note.length_steps for note in notes]))


def chords_outside(piece: Piece) -> float:
    steps, chords = zip(*piece.chords, strict=True)
    outside = [not set(chord.pitch_classes) <= set(piece.key.scale) for chord in chords]
    return float(np.average(outside, weights=np.diff([*steps, piece.end_steps])))


def long_clashes(piece: Piece) -> list[bool]:
    """For each melody note of a beat or more: is another part a semitone away for half of it?"""
    roll = np.zeros((piece.end_steps, 12), bool)
    for note in (n for n in piece.notes if n.part and not piece.parts[n.part].is_drum):
        roll[note.onset_steps : note.end_steps, note.pitch % 12] = True
    near = np.roll(roll, 1, axis=1) | np.roll(roll, -1, axis=1)
    long = (note for note in piece.top_line() if note.length_steps >= STEPS_PER_QUARTER)
    return [near[n.onset_steps : n.end_steps, n.pitch % 12].mean() >= 0.5 for n in long]


def has_two_five_one(piece: Piece) -> bool:
    roots = [root for root, _ in groupby((c.root - piece.key.tonic) % 12 for _, c in piece.chords)]
    return (2, 7, 0) in zip(roots, roots[1:], roots[2:], strict=False)


def chords() -> None:
    songs = [musicrnn.compose(genre="pop", form="song", key="C major", seed=s) for s in range(30)]
    clashes = [clash for song in songs for clash in long_clashes(song)]
    inside, outside = sum(in_key(s) >= 0.95 for s in songs), np.mean([*map(chords_outside, songs)])
    print(
        f"pop songs with 95% of their notes' time in the key: {inside} of {len(songs)};"
        f" time on chords outside it {outside:.1%};"
        f" long melody notes a semitone from another part {np.mean(clashes):.1%}"
    )
    tunes = [musicrnn.compose(genre="jazz", bars=32, seed=seed) for seed in range(TAKES)]
    print(f"jazz with a ii-V-I: {sum(map(has_two_five_one, tunes))} of {TAKES}")


def describe_singing(name: str, pieces: Sequence[Piece]) -> None:
    rows = []
    for piece in pieces:
        line, bar = piece.top_line(), piece.meter.bar_steps
        pitches, pairs = np.array([note.pitch for note in line]), list(pairwise(line))
        leaps = np.abs(np.diff(pitches))
        entries = [b for a, b in pairs if b.onset_steps - a.end_steps >= STEPS_PER_QUARTER // 2]
        late = np.mean([note.onset_steps not in piece.bar_lines for note in entries] or [0])
        bars = (line[-1].end_steps - line[0].onset_steps) / bar
        rows.append((
            np.ptp(pitches), leaps.mean(), np.mean(leaps == 0), np.mean((leaps > 0) & (leaps < 3)),
            len(line) / bars, bars / (len(entries) + 1), late, traits(piece)[0],
        ))  # fmt: skip
    names = (
        "compass",
        "leap",
        "repeats",
        "steps",
        "notes a bar",
        "bars a breath",
        "late",
        "contours",
    )
    medians = zip(names, np.median(rows, axis=0), strict=True)
    print(f"{name:10}", ", ".join(f"{trait} {value:.2f}" for trait, value in medians), flush=True)


def vocal(data: Path) -> None:
    for folder in "hymns", "anthology/folk-carol", "openewld", "pop909":
        files = survey(find_files([data / folder]), Reading())
        describe_singing(folder[:10], [t.piece for tunes in files for t in tunes if t.piece])
    ours = []
    for seed in range(TAKES):
        backing = musicrnn.compose(genre="pop", melody=False, bars=32, seed=seed)
        sung = musicrnn.arrange(backing, add="vocal", genre="pop", seed=seed)
        ours.append(Reading(track="Vocal").tidy(sung).piece)
    describe_singing("vocal", ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["styles", "chords", "vocal"])
    args = parser.parse_args()
    for name, part in {
        "styles": styles,
        "chords": chords,
        "vocal": lambda: vocal(args.data),
    }.items():
        if args.only in (None, name):
            part()


if __name__ == "__main__":
    main()
