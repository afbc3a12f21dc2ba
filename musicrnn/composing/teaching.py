"""A teacher's guarantees for a melody: how far it may leap, and which note values it may use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from musicrnn.composing.constraints import Rule
from musicrnn.composing.controls import Controls
from musicrnn.composing.task import Task
from musicrnn.errors import OptionError
from musicrnn.parsing.teaching import NOTE_VALUES
from musicrnn.piece import Meter, Piece

_SIXTEENTH = NOTE_VALUES["sixteenth"]
_STEP = 1.5  # semitones a note, along a scale, at the least


def note_values(controls: Controls) -> tuple[int, ...]:
    """Return the lengths that notes may have, from the shortest up, or nothing if any will do."""
    return controls.note_values or (() if controls.ties else tuple(sorted(NOTE_VALUES.values())))


def fitting(values: Sequence[int], position: int, room: int, beat: int) -> list[int]:
    """Return the values that can be written as one note at a place in the bar."""
    if position % math.gcd(*values):
        return []
    into, unit = position % beat, beat // 3 if beat % 9 == 0 else beat // 2
    if not into:  # in compound time a note that lasts past the beat must fill its beats
        return [v for v in values if v <= room and (v <= beat or beat % 9 or v % beat == 0)]
    most = min(room, beat - into, _SIXTEENTH if into % unit else beat)
    return [value for value in values if value <= most]


def allows_pickup(controls: Controls, meter: Meter) -> bool:
    """Refuse note values that the meter has no room for, and say whether a pickup has."""
    values, bar, beat = note_values(controls), meter.bar_steps, meter.beat_steps
    if values and not fitting(values, 0, bar, beat):
        raise OptionError(f"--note-values and --meter clash: none of them fits a bar of {meter}.")
    has_room = not values or any(
        fitting(values, p, bar - p, beat) for p in range((bar + 1) // 2, bar)
    )
    if controls.pickup and not has_room:
        raise OptionError("--note-values and --pickup clash: none of them is short enough.")
    return has_room


class Leaps(Rule):
    """No note is more than `most` semitones from the one before."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.last: int | None = None

    def allows(self, onset: int, pitch: int) -> bool:
        return self.last is None or abs(pitch - self.last) <= self.most

    def hear(self, onset: int, pitch: int) -> None:
        self.last = pitch

    def reaches(self, pitch: int, goals: Sequence[int], notes: int) -> bool:
        """Say whether one of some pitches lies within so many more notes, at an easy pace."""
        reach = self.most + (notes - 1) * _STEP if notes else 0
        return not goals or min(abs(pitch - goal) for goal in goals) <= reach


def keeps_leaps(task: Task, piece: Piece) -> bool:
    """Check the joins that no single note was drawn for: into a repeat, and round a loop."""
    line, most = piece.top_line(), task.controls.max_leap or 127
    line += [note for note in line if piece.loop and note.onset_steps >= piece.loop_start_steps][:1]
    return all(
        abs(a.pitch - b.pitch) <= most or task.is_supplied(0, b.onset_steps)
        for a, b in pairwise(line)
    )
