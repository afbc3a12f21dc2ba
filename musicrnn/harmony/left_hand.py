"""A left hand for sight-reading, which grows with the grade from held notes to broken chords."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, pairwise

import numpy as np

from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.analysis.style.profile import HANDS
from musicrnn.analysis.tonality.half_bars import chords_at
from musicrnn.formats.signs import VELOCITIES
from musicrnn.piece import STEPS_PER_QUARTER, Chord, Meter, Note, Part, Piece

_HIGHEST_TONIC = 54  # above it, the hand would be on ledger lines
_DYNAMICS = ("f", "p"), ("p", "f"), ("mf", "p"), ("mp", "f"), ("mf", "f", "p", "mf")  # by phrase
_EIGHTH = STEPS_PER_QUARTER // 2
_SOFTER = 12  # in velocity, than the right hand


def with_left_hand(piece: Piece, grade: int, rng: np.random.Generator) -> Piece:
    """Add the left hand under a melody that has chords, and give each phrase a dynamic."""
    lowest = min(note.pitch for note in piece.notes)
    highest = lowest - (8 if grade < 3 else 11)  # that leaves the hand's position under the melody
    tonic = highest - (highest - piece.key.tonic) % 12
    tonic -= 12 * (tonic > _HIGHEST_TONIC)
    first, changes = piece.bar_lines[piece.has_pickup], [step for step, _ in piece.chords]
    notes = [  # with no rest too short to read
        replace(a, length_steps=b - a.onset_steps) if 0 < b - a.end_steps < _EIGHTH else a
        for a, b in zip(piece.notes, [n.onset_steps for n in piece.notes[1:]] + [0], strict=True)
    ]
    for line, meter in (bar for bar in piece.measures if bar[0] >= first):
        end = line + meter.bar_steps
        edges = [line, *(step for step in changes if line < step < end), end]
        is_last = end == piece.end_steps and not piece.loop
        for (start, stop), chord in zip(
            pairwise(edges), chords_at(piece.chords, edges), strict=False
        ):
            keys = _position(chord, tonic, grade)
            pulse = stop - start if is_last else _pulse(grade, meter, stop - start)
            figure = _figure(keys, grade, (stop - start) // pulse, meter)
            for step, pitches in zip(range(start, stop, pulse), figure, strict=False):
                notes += (Note(step, min(pulse, stop - step), pitch, 1) for pitch in pitches)
    marks = _DYNAMICS[rng.integers(len(_DYNAMICS))]

    def played(note: Note) -> Note:
        phrase = max(note.onset_steps - first, 0) // (PHRASE_BARS * piece.meter.bar_steps)
        return replace(note, velocity=VELOCITIES[marks[phrase % len(marks)]] - _SOFTER * note.part)

    parts = tuple(Part(name, piece.parts[0].program) for name in HANDS)
    return replace(piece, notes=tuple(map(played, notes)), parts=parts)


def _position(chord: Chord, tonic: int, grade: int) -> list[int]:
    """Return the chord's keys under a hand that stays on the tonic: at first only five of them."""
    low, high = (tonic, tonic + 7) if grade < 3 else (tonic - 1, tonic + 10)
    keys = [
        p for tone in dict.fromkeys(chord.triad) for p in range(low, high + 1) if p % 12 == tone
    ]
    return sorted(keys[: grade if grade < 3 else 3]) or [tonic]


def _pulse(grade: int, meter: Meter, steps: int) -> int:
    """Return the steps between strokes: a whole chord, half a bar, a beat, or an eighth."""
    if grade < 3 or (grade == 3 and steps % (4 * STEPS_PER_QUARTER)):
        return steps
    return min((steps // 2, meter.beat_steps, _EIGHTH)[grade - 3], steps)


def _figure(keys: Sequence[int], grade: int, strokes: int, meter: Meter) -> Iterator[Sequence[int]]:
    if grade < 4 or strokes == 1:
        return cycle([keys])
    low, middle, high = keys[:1], keys[len(keys) // 2 :][:1], keys[-1:]
    if grade == 4:
        return cycle((low, keys[1:] or low) if strokes == 2 else (low, middle, high, middle))
    return cycle((low, middle, high) if meter.is_compound else (low, high, middle, high))
