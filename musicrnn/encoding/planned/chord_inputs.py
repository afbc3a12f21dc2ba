"""The inputs that the network is given while it writes the chords."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from musicrnn.analysis.style.plan import Change
from musicrnn.analysis.tonality.half_bars import PLAN_CHORDS
from musicrnn.encoding.features import NOWHERE, Feature, one_hot
from musicrnn.encoding.planned.chord_tracker import RECENT_CHORDS, ChordTracker
from musicrnn.encoding.planned.tables import (
    classes,
    graded,
)
from musicrnn.encoding.planned.vocabulary import (
    CHORD,
    TOKENS,
)

_NUMBERS = np.arange(-1, len(PLAN_CHORDS))


def chord(
    name: str, value: Callable[[Any], int | None], *, is_input: bool = False
) -> Feature[ChordTracker]:
    """Return a feature of a chord, which points at it and, as an input, at each root from it."""
    roots = [TOKENS + (_NUMBERS + up) % 12 for up in range(12 if is_input else 1)]
    hints = [np.where(_NUMBERS < 0, NOWHERE, table) for table in (CHORD + _NUMBERS, *roots)]
    inputs = [_NUMBERS + 1, np.where(_NUMBERS < 0, 12, _NUMBERS % 12)] * is_input

    def number(tracker: ChordTracker) -> int:
        found = value(tracker)
        return 0 if found is None else 1 + found

    return Feature(name, len(_NUMBERS), number, inputs, hints)


def _recent_chord(i: int) -> Feature[ChordTracker]:
    return chord(f"recent chord {i}", lambda c: (*c.recent[i:], None)[0], is_input=not i)


def earlier_chord(bars: int) -> Feature[ChordTracker]:
    return chord(f"chord {bars} ago", lambda c: c.ago(bars))


CHORDS: list[Feature[ChordTracker]] = [
    one_hot("change", 2 * Change.OPEN + 1, lambda c: 1 + 2 * c.changes[c.half] + c.half % 2),
    graded("halves", (1, 2, 3, 4, 5, 8, 16), lambda c: c.halves),
    graded("chords heard", (1, 2, 3, 4, 6, 9), lambda c: len(c.recent)),
    chord("following chord", lambda c: c.following, is_input=True),
    classes("roots heard", lambda c: c.roots),
    *map(_recent_chord, range(RECENT_CHORDS)),
    *map(earlier_chord, (2, 4, 8)),
]
