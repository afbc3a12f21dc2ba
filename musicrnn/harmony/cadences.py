"""Where a hymn tune's phrases end, and by which chords a phrase may close.

Dimensions: S triads.
"""

from __future__ import annotations

from bisect import bisect_left

import numpy as np

from musicrnn.harmony.features import TRIADS
from musicrnn.nn.parameters import Array
from musicrnn.piece import Chord, Piece

_LINE_BEATS = 8  # as in long metre


def phrase_ends(piece: Piece) -> list[int]:
    """Return the onset of the last note of each phrase but the final one.

    A phrase ends every four bars, less the pickup. It ends after two if the melody dwells there,
    or if it dwells nowhere and those hold a whole line.
    """
    line, bars, beat = piece.top_line(), piece.bar_lines[piece.has_pickup :], piece.meter.beat_steps
    onsets = [note.onset_steps for note in line]
    pickup = bars[0] - onsets[0] if piece.has_pickup else 0
    lasts = [bisect_left(onsets, bar - pickup) - 1 for bar in bars[2:-1:2]]
    lasts = [min(max(last, 0), len(line) - 2) for last in lasts if len(line) > 1]
    dwells = [onsets[last + 1] - onsets[last] >= 2 * beat for last in lasts]
    has_short_lines = not any(dwells) and 2 * piece.meter.bar_steps >= _LINE_BEATS * beat
    return [
        onsets[last]
        for i, (last, dwell) in enumerate(zip(lasts, dwells, strict=True))
        if (i % 2 or dwell or has_short_lines) and onsets[last] % beat == 0
    ]


def cadences(*, is_minor: bool) -> Array:
    """Mark (S, S) the perfect, plagal, interrupted and half cadences, and one in the relative."""
    third, dominant = "m" * is_minor, Chord(7)
    pairs = [(dominant, Chord(0, third)), (Chord(5, third), Chord(0, third))]
    pairs += [(dominant, Chord(8) if is_minor else Chord(9, "m"))]
    pairs += [(Chord(10), Chord(3)) if is_minor else (Chord(4), Chord(9, "m"))]
    pairs += [(chord, dominant) for chord in TRIADS if chord.root != dominant.root]
    return np.array([[(a, b) in pairs for b in TRIADS] for a in TRIADS])
