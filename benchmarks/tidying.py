"""Measure how well tidying finds rhythm, bar lines, keys and melodies.

    python benchmarks/tidying.py DATA [rhythm] [bars] [key] [melody] [speed]

DATA holds `nottingham/{melody,with-chords}`, `jsb`, `hymns` and `pop909`. Each file is spoiled in
a known way and tidied as a user's would be.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from musicrnn.analysis.parts.melody import choose_part, melody_line
from musicrnn.analysis.tidy import tidy
from musicrnn.analysis.timing.barlines import find_bars
from musicrnn.analysis.timing.grid import fit_grid
from musicrnn.analysis.tonality.key import find_key
from musicrnn.formats.midi import read_midi
from musicrnn.piece import MODES, STEPS_PER_QUARTER, Key, Note, PlayedNote, Recording, Track

DRIFT, JITTER_S = 0.03, 0.015


@cache
def recordings(folder: Path) -> dict[str, Recording]:
    paths = sorted(folder.rglob("*.mid"))
    if not paths:
        raise SystemExit(f"{folder}: no MIDI files")
    return {str(path.relative_to(folder)): read_midi(path.read_bytes()) for path in paths}


def report(what: str, scores: Iterable[float]) -> None:
    scores = list(scores)
    print(f"| {what} | {len(scores)} | {np.mean(scores):.3f} |", flush=True)


def tracks_of(recording: Recording) -> list[Track]:
    return [track for track in recording.tracks if track.notes]


def written(recording: Recording) -> list[Note]:
    """The notes of a file that is on the grid."""
    scale = STEPS_PER_QUARTER / recording.ticks_per_quarter
    return sorted(
        Note(onset := round(n.start_tick * scale), round(n.end_tick * scale) - onset, n.pitch, part)
        for part, track in enumerate(tracks_of(recording))
        for n in track.notes
    )


def retimed(notes: Sequence[Note], rng: np.random.Generator) -> Recording:
    """Play at 70 to 160 bpm, swaying, into a file that says 120."""
    steps = np.arange(max(note.end_steps for note in notes) + 1)
    sway = np.sin(2 * np.pi * (steps / STEPS_PER_QUARTER / rng.uniform(16, 64) + rng.random()))
    times_s = rng.uniform(0.1, 2) + np.cumsum(2.5 / rng.uniform(70, 160) * (1 + DRIFT * sway))
    played = []
    for note in notes:
        span_s = times_s[[note.onset_steps, note.end_steps]] + rng.normal(0, JITTER_S, 2)
        start, end = np.rint(960 * span_s).astype(int).tolist()
        played.append(PlayedNote(start, max(end, start + 1), note.pitch))
    return Recording((Track(notes=tuple(played)),))


def lengths_recovered(notes: Sequence[Note], rng: np.random.Generator) -> float:
    tidied = tidy(retimed(notes, rng))
    pairs = zip(tidied.piece.notes, tidied.played, strict=True)
    ratios = [note.length_steps / notes[origins[0][1]].length_steps for note, origins in pairs]
    return max(ratios.count(factor) for factor in (0.5, 1, 2)) / len(notes)


def is_kept_exactly(recording: Recording) -> bool:
    tracks = tracks_of(recording)
    played = [[(note.start_tick, note.end_tick) for note in track.notes] for track in tracks]
    grid = fit_grid(recording, [span for spans in played for span in spans])
    snapped = sorted(span for spans in played for span in grid.snap(spans))
    return snapped == [(note.onset_steps, note.length_steps) for note in written(recording)]


def rhythm(data: Path) -> None:
    rng = np.random.default_rng(0)
    tunes = recordings(data / "nottingham/melody/valid").values()
    report("re-timed tunes: lengths recovered", (lengths_recovered(written(r), rng) for r in tunes))
    for name in ("nottingham/melody", "jsb"):
        report(f"{name}: kept exactly", map(is_kept_exactly, recordings(data / name).values()))


def from_zero(recording: Recording) -> Recording:
    first = min(track.notes[0].start_tick for track in tracks_of(recording))

    def moved(note: PlayedNote) -> PlayedNote:
        return replace(note, start_tick=note.start_tick - first, end_tick=note.end_tick - first)

    return replace(
        recording,
        tracks=tuple(Track(notes=tuple(map(moved, t.notes))) for t in recording.tracks),
        meters=tuple((max(0, tick - first), meter) for tick, meter in recording.meters),
        end_tick=recording.end_tick - first,
    )


def has_bar_lines_of(spoiled: Recording, right: Recording) -> bool:
    piece = tidy(spoiled, texture="full").piece
    bar_steps = right.meters[0][1].bar_steps if right.meters else piece.meter.bar_steps
    return piece.notes[0].onset_steps == written(right)[0].onset_steps % bar_steps


def bars(data: Path) -> None:
    tunes = list(recordings(data / "nottingham/melody").values())
    report("moved to zero: true bar line", (has_bar_lines_of(from_zero(r), r) for r in tunes))
    report("right already: untouched", (has_bar_lines_of(r, r) for r in tunes))
    report("jsb: untouched", (has_bar_lines_of(r, r) for r in recordings(data / "jsb").values()))
    heard = [(tidy(replace(from_zero(r), meters=())).piece.meter, r.meters[0][1]) for r in tunes]
    report(
        "meter hidden: found, taking 2/4 and 2/2 for 4/4",
        (found == true or (found.numerator, true.numerator) == (4, 2) for found, true in heard),
    )


def key(data: Path) -> None:
    """Only the files with chords say whether their signature is a major or a minor key's."""
    tunes, arranged = (recordings(data / "nottingham" / n) for n in ("melody", "with-chords"))
    keys = {name: r.keys[0][1] for name, r in arranged.items() if len(r.keys) == 1}

    def found(files: dict[str, Recording], **hidden: Any) -> Iterator[bool]:
        for name, true in keys.items():
            heard = tidy(replace(files[name], **hidden)).piece.key
            yield heard.tonic == true.tonic and MODES[heard.mode][2] == MODES[true.mode][2]

    report("tonic and third: melody, no signature", found(tunes, keys=()))
    report("tonic and third: melody, signature says C", found(tunes, keys=((0, Key()),)))
    report("tonic and third: melody, its own signature", found(tunes))
    report("tonic and third: with chords, no signature", found(arranged, keys=()))


def melody_f1(recording: Recording, rng: np.random.Generator, *, merge: bool) -> float:
    """The first track is the melody. Names, velocities and order are hidden."""
    tracks = [
        [PlayedNote(n.start_tick, n.end_tick, n.pitch) for n in track.notes]
        for track in tracks_of(recording)
    ]
    true = {(note.start_tick, note.pitch) for note in tracks[0]}
    tracks = (
        [sorted(sum(tracks, []))] if merge else [tracks[i] for i in rng.permutation(len(tracks))]
    )
    played = tidy(replace(recording, tracks=tuple(Track(notes=tuple(t)) for t in tracks))).played
    sources = [[tracks[track][index] for track, index in origins] for origins in played]
    hits = sum(any((n.start_tick, n.pitch) in true for n in notes) for notes in sources)
    return 2 * hits / (len(sources) + len(true))


def melody(data: Path) -> None:
    rng = np.random.default_rng(0)
    songs = list(recordings(data / "pop909").values())
    sets = {"pop909, odd (developed on)": songs[::2], "pop909, even (held out)": songs[1::2]}
    sets["hymns"] = list(recordings(data / "hymns").values())
    for name, files in sets.items():
        for how, merge in (("apart", False), ("merged", True)):
            report(f"melody F1: {name}, {how}", (melody_f1(r, rng, merge=merge) for r in files))


def speed(data: Path) -> None:
    def milliseconds(recording: Recording) -> float:
        played = [(note.start_tick, note.end_tick) for note in tracks_of(recording)[0].notes]
        notes = written(recording)
        start_s = time.process_time()
        fit_grid(recording, played).snap(played)
        find_bars(notes, [(0, recording.meters[0][1])], trusted=False)
        find_key(notes)
        choose_part(notes)
        melody_line(notes)
        return 1000 * (time.process_time() - start_s)

    tunes = recordings(data / "nottingham/melody").values()
    report("CPU ms a tune for grid, bar lines, key and melody", map(milliseconds, tunes))


def main() -> None:
    measures = {measure.__name__: measure for measure in (rhythm, bars, key, melody, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("only", nargs="*", help=f"any of: {', '.join(measures)}")
    args = parser.parse_args()
    print("| measure | files | mean |\n| --- | --- | --- |")
    for name in args.only or measures:
        measures[name](args.data)


if __name__ == "__main__":
    main()
