"""music21's keys, meters and chord symbols as ours."""

from __future__ import annotations

from typing import Any

from musicrnn.formats.performing import TICKS_PER_QUARTER
from musicrnn.piece import CHORD_QUALITIES, MODE_SHARPS, Chord, Key, Meter


def ticks_of(quarters: Any) -> int:
    return round(float(quarters) * TICKS_PER_QUARTER)


def key_of(sharps: int, mode: str | None) -> Key:
    mode = "minor" if mode == "aeolian" else mode if mode in MODE_SHARPS else "major"
    return Key((sharps - MODE_SHARPS[mode]) * 7 % 12, mode, flats=sharps < 0)


def meter_of(signature: Any) -> Meter | None:
    """Return None for a time signature that MIDI could not hold."""
    is_usable = signature and signature.denominator in (1, 2, 4, 8, 16, 32)
    if is_usable and 0 < signature.numerator < 256:
        return Meter(int(signature.numerator), int(signature.denominator))
    return None


def chord_of(symbol: Any) -> Chord | None:
    """Return the nearest of our chords: a ninth becomes a seventh. None stands for no chord."""
    if not symbol.pitches:
        return None
    root, bass = symbol.root().pitchClass, symbol.bass().pitchClass
    intervals = {(pitch.pitchClass - root) % 12 for pitch in symbol.pitches}
    if bass != root and len(intervals) > 3 + ("seventh" in symbol.chordKind):
        intervals -= {(bass - root) % 12}  # a passing bass does not change the chord
    quality = min(CHORD_QUALITIES, key=lambda name: len(intervals ^ set(CHORD_QUALITIES[name])))
    return Chord(root, quality, None if bass == root else bass)
