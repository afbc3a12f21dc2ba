"""The key and mode of a piece, from its notes."""

from __future__ import annotations

from collections.abc import Sequence

from musicrnn.piece import Key, Note


def find_key(notes: Sequence[Note], hint: Key | None = None) -> Key:
    """The key whose scale and tonic triad hold the most of the notes' time."""
    time = [0] * 12
    for note in notes:
        time[note.pitch % 12] += note.length_steps
    keys = [Key(tonic, mode) for mode in ("major", "minor") for tonic in range(12)]
    return max(keys, key=lambda key: sum(time[p] for p in key.scale + key.scale[:5:2]))
