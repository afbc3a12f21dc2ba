"""A guarantee for the part with the chords: each of the user's is played as it is written."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from musicrnn.piece import Chord, Note
from musicrnn.sampling.pitches import PartPitches


def with_colours(notes: Sequence[Note], pitches: PartPitches) -> list[Note]:
    """Return a part's notes, changed as little as it takes for each chord's colours to sound.

    Those are its third, its seventh and whatever else its symbol names.
    """
    arrangement, piece = pitches.arrangement, pitches.context.piece
    playable = (np.flatnonzero(pitches.playable) - pitches.context.shift).tolist()
    onsets, result = [note.onset_steps for note in notes], list[Note]()
    done = 0
    for (start, chord), (end, _) in pairwise([*piece.chords, (piece.end_steps, Chord(0))]):
        end = min([end, *(step for step in piece.no_chords if start < step)])
        first, last = (bisect_left(onsets, step) for step in (start, end))
        result += notes[done:first]
        under, done = list(notes[first:last]), last
        span = arrangement.span_at(pitches.part, start)
        if span and span.keep == "nothing" and notes:
            if not under and pitches.plan.bars[arrangement.bars.at(start)].onsets:
                under = _struck(
                    notes[max(first - 1, 0)], start, min(end, span.end), chord, playable
                )
            under = _coloured(under, chord, playable) if under else under
        result += under
    return sorted([*result, *notes[done:]])


def _nearest(pitch: int, classes: Sequence[int], playable: Sequence[int]) -> int | None:
    choices = (other for other in playable if other % 12 in classes)
    return min(choices, key=lambda other: abs(other - pitch), default=None)


def _struck(like: Note, start: int, end: int, chord: Chord, playable: Sequence[int]) -> list[Note]:
    """Return a note for a chord that the part passed over. The colours then join it."""
    pitch = _nearest(like.pitch, chord.pitch_classes, playable)
    return [Note(start, end - start, pitch, like.part, like.velocity)] if pitch else []


def _coloured(notes: list[Note], chord: Chord, playable: Sequence[int]) -> list[Note]:
    """Bend a spare pitch, wherever it comes, to each missing colour. With none, add the colour."""
    for colour in chord.colours:
        played = Counter(note.pitch for note in notes)
        classes = Counter(pitch % 12 for pitch in played)
        if colour in classes:
            continue
        spare = [p for p in played if classes[p % 12] > 1 or p % 12 not in chord.colours]
        spare = spare if len(played) >= min(len(chord.pitch_classes), 3) else []
        moves = {p: new for p in spare or played if (new := _nearest(p, [colour], playable))}
        if not moves:
            continue
        old = min(moves, key=lambda p: (classes[p % 12] == 1, abs(moves[p] - p)))
        bent = [replace(note, pitch=moves[old]) for note in notes if note.pitch == old]
        notes = [note for note in notes if note.pitch != old or not spare] + bent
    return notes
