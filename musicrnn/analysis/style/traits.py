"""A few numbers that say what a piece is like, whatever its key, and none of its notes."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from musicrnn.nn.parameters import Array
from musicrnn.piece import STEPS_PER_QUARTER, Note, Piece

COMPARED_BARS = 32  # how much a piece repeats depends on its length, so only so many count
LONGEST_FIGURE = 16  # notes
DENSITY = 8  # its place in `traits`: log2 of the notes in a quarter note
_STEP, _LEAP = 2, 7  # the widest of each, in semitones
_FIGURE_NOTES = 4
_DISSONANCES = (1, 2, 6, 10, 11)


def traits(piece: Piece) -> tuple[float, ...]:
    """Describe the melody and, if there are several parts, how they sound together."""
    end = piece.measures[COMPARED_BARS][0] if len(piece.measures) > COMPARED_BARS else None
    if end is not None and piece.top_line()[:1] and piece.top_line()[0].onset_steps < end:
        piece = replace(piece, notes=tuple(n for n in piece.notes if n.onset_steps < end))
    line = piece.top_line() or list(piece.notes)
    values = _contour(piece, line) + _rhythm(piece, line) + _ensemble(piece)
    return tuple(round(float(value), 3) for value in values)


def _contour(piece: Piece, line: list[Note]) -> list[Any]:
    pitches = np.array([note.pitch for note in line])
    moves = np.abs(np.diff(pitches, append=pitches[-1]))
    figures = list(zip(*(pitches[i:].tolist() for i in range(_FIGURE_NOTES)), strict=False))
    return [
        np.ptp(pitches),
        pitches.std(),
        np.mean(moves == 0),
        np.mean(moves > _STEP),
        np.mean(moves > _LEAP),
        np.mean(~np.isin(pitches % 12, piece.key.scale)) ** 0.5,
        _entropy(pitches.tolist()),
        len(set(figures)) / max(len(figures), 1),
    ]


def _rhythm(piece: Piece, line: list[Note]) -> list[float]:
    lines = [onset for onset, _ in piece.measures]
    bars = [
        tuple((note.onset_steps - lines[number - 1], note.pitch) for note in notes)
        for number, notes in groupby(line, lambda note: bisect_right(lines, note.onset_steps))
    ]
    span = line[-1].end_steps - line[0].onset_steps
    return [
        np.log2(len(line) * STEPS_PER_QUARTER / span),
        _entropy([note.length_steps for note in line]),
        _entropy([tuple(position for position, _ in bar) for bar in bars]),
        len(set(bars)) / len(bars),
        max(0, 1 - sum(note.length_steps for note in line) / span) ** 0.5,
        sum(bar[0][0] > 0 for bar in bars[1:]) / len(bars),
    ]


def _ensemble(piece: Piece) -> list[float]:
    """Return how many notes sound on a beat, and how often two of them clash."""
    beat = piece.meter.beat_steps
    sounding = np.zeros((piece.end_steps // beat + 1, 12))
    for note in piece.notes if len(piece.notes) > len(piece.top_line()) else ():
        if not piece.parts[note.part].is_drum:
            sounding[
                -(-note.onset_steps // beat) : -(-note.end_steps // beat), note.pitch % 12
            ] += 1
    pairs = [(sounding * np.roll(sounding, up, axis=1)).sum() for up in range(12)]
    return [sounding.sum(axis=1).mean(), sum(pairs[up] for up in _DISSONANCES) / max(sum(pairs), 1)]


def _entropy(items: list[int] | list[tuple[int, ...]]) -> float:
    shares = np.array(list(Counter(items).values())) / len(items)
    return float(-shares @ np.log2(shares))


def circling(line: list[Note]) -> tuple[int, ...]:
    """For each figure length, return the most notes in a row that repeat the figure before."""
    pitches: Array = np.array([note.pitch for note in line])
    longest = []
    for period in range(1, LONGEST_FIGURE + 1):
        changes = np.flatnonzero(np.r_[True, pitches[period:] != pitches[:-period], True])
        longest.append(int(np.diff(changes).max()) - 1)
    return tuple(longest)


def closes(piece: Piece) -> tuple[bool, bool]:
    """Say whether a piece ends at home, and whether on a beat and for a quarter note or more.

    One line is at home on the tonic. Several are when the tonic is in the bass, under its triad.
    """
    line = piece.top_line()
    if not line:
        return False, False
    last, (bar_line, meter) = line[-1], piece.measures[-1]
    pitched = [note for note in piece.notes if not piece.parts[note.part].is_drum]
    final = pitched[-1].onset_steps
    sounding = sorted(n.pitch for n in pitched if n.end_steps > final or n is last)
    degrees = [(pitch - piece.key.tonic) % 12 for pitch in sounding]
    is_on_a_beat = (last.onset_steps - bar_line) % meter.beat_steps == 0
    return (
        degrees[0] == 0 and set(degrees) in _TRIADS,
        is_on_a_beat and last.length_steps >= min(meter.bar_steps, STEPS_PER_QUARTER),
    )


_TRIADS = ({0}, {0, 7}, {0, 3}, {0, 4}, {0, 3, 7}, {0, 4, 7})
