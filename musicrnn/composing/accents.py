"""The stress that a player gives to each place in the bar."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

from musicrnn.encoding.interleaved.grammar import Frame
from musicrnn.piece import Meter, Note

_MELODY_LIFT = 6


def accented(notes: Iterable[Note], frame: Frame) -> list[Note]:
    result = []
    for note in notes:
        onset, meter = frame.measures[bisect_right(frame.bar_lines, note.onset_steps) - 1]
        change = _stress(note.onset_steps - onset, meter) + _MELODY_LIFT * (note.part == 0)
        velocity = max(1, min(note.velocity + change, 127))
        result.append(Note(note.onset_steps, note.length_steps, note.pitch, note.part, velocity))
    return result


def _stress(position: int, meter: Meter) -> int:
    beat, beats = meter.beat_steps, meter.bar_steps // meter.beat_steps
    if position == 0:
        return 10
    if position % beat:
        return -7
    is_group_start = beats > 3 and position // beat == (beats + 1) // 2  # 2 + 2, 3 + 2, 4 + 3
    return 5 if is_group_start else 0
