"""What two hands can strike and hold: five keys and a tenth each, the left below the right."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from musicrnn.piece import Note

FINGERS, REACH = 5, 16  # the reach is a major tenth, in semitones


def within_reach(notes: Iterable[Note]) -> list[Note]:
    """Let go of each held key once a hand has moved away from it. Part 0 is the right hand.

    The masks in `pitches.py` keep what is struck within reach, but for a bar that is copied beside
    a new one. There the left hand leaves out what it would cross.
    """
    done, held = list[Note](), list[Note]()
    in_order = sorted(notes, key=lambda note: (note.onset_steps, note.part, -note.pitch))
    for step, together in groupby(in_order, lambda note: note.onset_steps):
        down: list[Note] = []
        for note in (*together, *held):
            if note.end_steps > step and _fits(note, down):
                down.append(note)
            elif note.onset_steps < step:
                length = min(note.end_steps, step) - note.onset_steps
                done.append(replace(note, length_steps=length))
        held = down
    return done + held


def _fits(note: Note, down: list[Note]) -> bool:
    same = [other.pitch for other in down if other.part == note.part]
    others = (other.pitch for other in down if other.part != note.part)
    is_apart = all(note.pitch < p if note.part else note.pitch > p for p in others)
    return is_apart and len(same) < FINGERS and all(abs(note.pitch - p) <= REACH for p in same)
