"""The part that carries the tune, and the tune within a part."""

from __future__ import annotations

from collections.abc import Sequence

from musicrnn.piece import Note


def choose_part(notes: Sequence[Note], names: Sequence[str] = ()) -> int:
    """The part that most likely carries the melody."""
    pitches: dict[int, list[int]] = {}
    for note in notes:
        pitches.setdefault(note.part, []).append(note.pitch)
    return max(pitches, key=lambda part: sum(pitches[part]) / len(pitches[part]), default=0)


def melody_line(notes: Sequence[Note]) -> list[int]:
    """The indices of the notes of one part that make its melody, in time order."""
    order = sorted(range(len(notes)), key=lambda i: (notes[i].onset_steps, notes[i].pitch))
    return list({notes[i].onset_steps: i for i in order}.values())
