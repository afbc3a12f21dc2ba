"""Take some of a file's parts out while the others are edited, and put them back as they were."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from musicrnn.analysis.parts.lines import Line
from musicrnn.piece import Recording


def without_lines(recording: Recording, lines: Iterable[Line]) -> Recording:
    """Every track stays, with its events."""
    origins = {origin for line in lines for note in line.notes for origin in note.origins}
    tracks = (
        replace(track, notes=tuple(n for i, n in enumerate(track.notes) if (t, i) not in origins))
        for t, track in enumerate(recording.tracks)
    )
    return replace(recording, tracks=tuple(tracks))


def with_lines(edited: Recording, original: Recording, lines: Iterable[Line]) -> Recording:
    notes = [list(track.notes) for track in edited.tracks]
    for t, i in (origin for line in lines for note in line.notes for origin in note.origins):
        notes[t].append(original.tracks[t].notes[i])
    pairs = zip(edited.tracks, notes, strict=True)
    return replace(edited, tracks=tuple(replace(t, notes=tuple(sorted(n))) for t, n in pairs))
