"""A teacher's guarantees for a melody: how far it may leap, and which note values it may use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from musicrnn.composing.constraints import Rule
from musicrnn.composing.controls import Controls
from musicrnn.composing.task import Task
from musicrnn.errors import OptionError
from musicrnn.parsing.teaching import NOTE_VALUES
from musicrnn.piece import STEPS_PER_QUARTER, Meter, Piece

_SIXTEENTH = NOTE_VALUES["sixteenth"]
_STEP = 1.5  # semitones a note, along a scale, at the least


def note_values(controls: Controls) -> tuple[int, ...]:
    """Return the lengths that notes may have, from the shortest up, or nothing if any will do."""
    return controls.note_values or (() if controls.ties else tuple(sorted(NOTE_VALUES.values())))


@cache
def _groups(meter: Meter) -> tuple[int, list[int]]:
    """Return the beat by which notes are written, and where each group of beats starts."""
    beat, bar = meter.beat_steps, meter.bar_steps
    if beat > STEPS_PER_QUARTER and not meter.is_compound:
        return STEPS_PER_QUARTER, [*range(0, bar + 1, beat)]
    if (beats := bar // beat) <= 3:
        return beat, [0, bar]
    return beat, [*range(0, bar - 2 * beat, 2 * beat), bar] if beats % 2 else [0, bar // 2, bar]


def fitting(values: Sequence[int], position: int, room: int, meter: Meter) -> list[int]:
    """Return the values that can be written as one note at a place in the bar."""
    if position % math.gcd(*values):
        return []
    beat, edges = _groups(meter)
    if into := position % beat:
        unit = beat // (3 if meter.is_compound else 2)
        most = min(room, beat - into, _SIXTEENTH if into % unit else beat)
        return [value for value in values if value <= most]

    def is_one_note(end: int) -> bool:
        if any(position < edge < end for edge in edges):
            is_common_time = meter.bar_steps == 4 * beat == 4 * STEPS_PER_QUARTER
            is_whole = position in edges and end in edges
            return is_whole or (is_common_time and end % beat == 0)
        return end - position <= beat or end % beat == 0 or not meter.is_compound

    return [value for value in values if value <= room and is_one_note(position + value)]


def allows_pickup(controls: Controls, meter: Meter) -> bool:
    """Refuse note values that the meter has no room for, and say whether a pickup has."""
    values, bar = note_values(controls), meter.bar_steps
    if values and not fitting(values, 0, bar, meter):
        raise OptionError(f"--note-values and --meter clash: none of them fits a bar of {meter}.")
    has_room = not values or any(
        fitting(values, p, bar - p, meter) for p in range((bar + 1) // 2, bar)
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
