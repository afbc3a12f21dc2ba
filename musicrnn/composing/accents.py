"""Stress notes by the meter, for the networks that do not learn loudness."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean

from musicrnn.analysis.style.bars import by_part
from musicrnn.composing.task import Task
from musicrnn.piece import Meter, Note

_MELODY_LIFT = 6  # in velocity


def accented(task: Task, notes: Iterable[Note]) -> Iterator[Note]:
    """Yield the new notes, each at the loudness of those that were around it."""
    lines = task.piece.bar_lines
    around = by_part(replace(task.piece, notes=()) if task.is_new_piece else task.piece)
    for note in notes:
        near = bisect_left(around[note.part], note.onset_steps, key=lambda n: n.onset_steps)
        velocities = [own.velocity for own in around[note.part][max(near - 5, 0) : near + 4]]
        level = fmean(velocities or [note.velocity + _MELODY_LIFT * (note.part == 0)])
        line, meter = task.piece.measures[bisect_right(lines, note.onset_steps) - 1]
        velocity = max(1, min(round(level + _stress(note.onset_steps - line, meter)), 127))
        yield Note(note.onset_steps, note.length_steps, note.pitch, note.part, velocity)


def _stress(position: int, meter: Meter) -> int:
    """Return the velocity that a player adds at a place in the bar."""
    beat, beats = meter.beat_steps, meter.bar_steps // meter.beat_steps
    if position % beat:
        return -7
    is_group_start = beats > 3 and position // beat == (beats + 1) // 2  # 2 + 2, 3 + 2, 4 + 3
    return 5 * is_group_start if position else 10
