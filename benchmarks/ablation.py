"""What each hand-set bias earns: the same seeds with it and without it.

python benchmarks/ablation.py [--count 60] [--only clash damps]

The last column is the standard error of the difference. A bias that earns less than twice that,
at a large count, should go.
"""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from likeness import MELODY_TRAITS, PART_TRAITS, describe_melody, describe_parts
from motifs import traits
from tunes import long_clashes

import musicrnn
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.arrangement.bar_plans import has_beat
from musicrnn.biases import Biases
from musicrnn.chart.progressions import chord_at
from musicrnn.formats.performing import perform
from musicrnn.operations import arrange, compose, rework
from musicrnn.options.given import read_options
from musicrnn.piece import Note, Piece

THEME = "C4 E4 G4:2 A4:1/2 G4:1/2 E4 D4:2"
Trial = Callable[[Biases, int], Piece]
opened = cache(musicrnn.load_model)


def composing(style: str, **given: Any) -> Trial:
    @cache
    def trial(biases: Biases, seed: int) -> Piece:
        model, options = compose.prepare(given | {"model": opened(style)})
        return compose.compose_piece(model, replace(options, biases=biases), seed)

    return trial


def adding_chords(biases: Biases, seed: int) -> Piece:
    tune = musicrnn.compose(opened("folk"), bars=8, seed=seed)
    options = replace(read_options("arrange", {"add": "chords"}), biases=biases)
    return arrange.add_parts_to_piece(opened("band"), tune, options, np.random.default_rng(seed))


def leap_at_a_join(biases: Biases, seed: int, style: str = "hymn") -> float:
    piece = musicrnn.compose(opened(style), bars=8, pickup=False, seed=seed)
    options = read_options("rework", {"bars": "3-4", "model": opened(style)})
    options = replace(options, biases=biases)
    new = rework.rework_file(*rework.prepare(perform(piece), options), options, seed)
    tick, leaps = piece.bar_lines[4] * new.ticks_per_quarter / 24, []
    for notes in (track.notes for track in new.tracks if track.notes):
        after = sum(note.start_tick < tick for note in notes)
        leaps += [abs(b.pitch - a.pitch) for a, b in pairwise(notes[after - 1 : after + 1])]
    return float(np.mean(leaps))


def trait(name: str) -> Callable[[Piece], float]:
    return lambda piece: (
        describe_parts(piece)[PART_TRAITS.index(name)]
        if len(piece.parts) > 1 or name not in MELODY_TRAITS
        else describe_melody(piece)[MELODY_TRAITS.index(name)]
    )


def in_chord(piece: Piece, notes: list[Note]) -> float:
    chords = (chord_at(piece.chords, note.onset_steps) for note in notes)
    tones = (chord.pitch_classes if chord else () for chord in chords)
    return float(np.mean([n.pitch % 12 in t for n, t in zip(notes, tones, strict=True)]))


def notes_in_chord(piece: Piece) -> float:
    return in_chord(piece, [note for note in piece.notes if not piece.parts[note.part].is_drum])


def theme_in_chord(piece: Piece) -> float:
    return in_chord(piece, piece.top_line()[:7])


def chord_thickness(piece: Piece) -> float:
    onsets = [note.onset_steps for note in piece.notes if note.part == 1]
    return len(onsets) / len(set(onsets))


def sections_on_one_root(piece: Piece) -> float:
    starts = [step for step, _ in piece.sections] + [piece.end_steps]
    roots = ({chord_at(piece.chords, s).root for s in range(*span)} for span in pairwise(starts))
    return float(np.mean([len(found) == 1 for found in roots]))


def with_a_beat(piece: Piece) -> float:
    drums = read_plan(piece).plan.parts[-1]
    return float(np.mean([has_beat(bar) for bar in drums.bars]))


def long_notes_clashing(piece: Piece) -> float:
    return float(np.mean(long_clashes(piece) or np.nan))


def compass(piece: Piece) -> float:
    return float(np.ptp([note.pitch for note in piece.top_line()]))


def onsets(piece: Piece) -> float:
    return len(piece.notes) / piece.bars


def of(trial: Trial, measure: Callable[[Piece], float]) -> Callable[[Biases, int], float]:
    return lambda biases, seed: float(measure(trial(biases, seed)))


BAND, PIANO = composing("band", bars=16), composing("piano", bars=16)
SONG, THEMED = composing("band", form="verse chorus"), composing("band", theme=THEME, bars=8)
POP = composing("band", genre="pop", bars=16)
ONE_SOUND = composing("band", instrument="piano", drums=False, bars=8)
MOODY = composing("band", mood="battle", bars=8)
OVER_CHORDS = composing("band", chords="Am F C G", bars=8)
TUNE, BUSY_HYMN = composing("folk", bars=32), composing("hymn", bars=8, density=2)
TRIALS = {
    "lacking_plan_odds": ("band's bars with a kick and a snare", of(BAND, with_a_beat)),
    "length_ratio": ("repeated bars of a 32-bar tune", of(TUNE, trait("repeated"))),
    "steady_parts": ("notes at an onset of added chords", of(adding_chords, chord_thickness)),
    "most_off_key": ("notes off the key, with a mood", of(MOODY, trait("off key"))),
    "follows_chords": ("notes in the chords that were typed", of(OVER_CHORDS, notes_in_chord)),
    "moving_sections": ("sections that stay on one root", of(SONG, sections_on_one_root)),
    "range_leeway": ("compass of band's melody", of(BAND, compass)),
    "clearance": ("band's melody on top", of(BAND, trait("on top"))),
    "velocity_span": ("band's melody the loudest", of(BAND, trait("loudest"))),
    "melody_lift": ("band's melody the loudest", of(BAND, trait("loudest"))),
    "melody_temperature": ("song's notes off the key", of(composing("song"), trait("off key"))),
    "part_temperature": ("snare on the backbeat", of(BAND, trait("backbeat"))),
    "clash": ("time with clashing semitones", of(BAND, trait("clashing"))),
    "chord_clash": ("a pop song's long notes that clash", of(POP, long_notes_clashing)),
    "lone_kick": ("kicks that fall with the bass", of(BAND, trait("on bass"))),
    "buried": ("melody on top, all on one piano", of(ONE_SOUND, trait("on top"))),
    "off_contour": ("band's contours that come again", of(BAND, lambda piece: traits(piece)[0])),
    "join": ("a tune's leap at a reworked join", partial(leap_at_a_join, style="folk")),
    "damps": ("time with clashing semitones", of(PIANO, trait("clashing"))),
    "theme_fit": ("a theme's notes in the chord", of(THEMED, theme_in_chord)),
    "density_pull": ("hymn's notes a bar at --density 2", of(BUSY_HYMN, onsets)),
    "edit_takes": ("a hymn voice's leap at a reworked join", leap_at_a_join),
}


def main() -> None:
    names = [field.name for field in fields(Biases)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    args = parser.parse_args()
    warnings.simplefilter("ignore", musicrnn.MusicWarning)
    for name in args.only:
        about, measure = TRIALS[name]
        settings = Biases(), Biases().without(name)
        pairs = np.array([[measure(b, seed) for b in settings] for seed in range(args.count)])
        pairs = pairs[~np.isnan(pairs).any(axis=1)]
        (on, off), error = pairs.mean(axis=0), np.diff(pairs).std() / len(pairs) ** 0.5
        print(f"| `{name}` | {about} | {on:.3f} | {off:.3f} | {error:.3f} |", flush=True)


if __name__ == "__main__":
    main()
