"""The inputs that come from the plan and stay the same through a bar.

The rest are in `token_inputs.py`, `step_inputs.py` and `chord_inputs.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from musicrnn.analysis.style.plan import Breath, Relation, Role
from musicrnn.encoding.features import NOWHERE, Feature, one_hot
from musicrnn.encoding.keys import METERS, meter_number
from musicrnn.encoding.planned.context import PieceContext, class_set
from musicrnn.encoding.planned.tables import (
    classes,
    graded,
)
from musicrnn.encoding.planned.tracker import (
    PartTracker,
)
from musicrnn.encoding.planned.vocabulary import (
    FIRST_FAMILY,
    TOKENS,
)
from musicrnn.piece import MODES

SOURCES = 16
COUNTS = (*range(1, 18), 20, 24, 32)
_PERCENTAGES = (1, 4, 8, 14, 22, 32, 45)


class Place(NamedTuple):
    context: PieceContext
    bar: int


def bars_left(place: Place) -> int:
    return 99 if place.context.piece.loop else len(place.context.bars.meters) - place.bar


PLACE: list[Feature[Place]] = [
    one_hot("source", SOURCES, lambda p: p.context.source),
    one_hot("meter", len(METERS) + 1, lambda p: meter_number(p.context.bars.meters[p.bar])),
    one_hot("mode", len(MODES), lambda p: list(MODES).index(p.context.piece.key.mode)),
    classes("scale", lambda p: class_set(MODES[p.context.piece.key.mode])),
    graded("tempo", (70, 90, 110, 130, 160, 200), lambda p: p.context.piece.tempo_bpm),
    one_hot("bar of eight", 8, lambda p: (p.bar - p.context.has_pickup) % 8),
    graded("bars left", (2, 3, 4, 5), bars_left),
    graded("chords off key", _PERCENTAGES, lambda p: p.context.plan.off_key),
]


def _neighbours(t: PartTracker) -> int:
    """Say whether the bar before was silent, and whether the next will be silent or a repeat."""
    following = t.plan.bars[(t.bar + 1) % len(t.plan.bars)].relation if t.plan.bars else None
    was_silent = not (t.bars and t.bars[-1])
    return 3 * was_silent + (following == Relation.SILENT) + 2 * (following == Relation.SAME)


def _notes_an_onset(t: PartTracker) -> float:
    return t.bar_plan.notes / max(t.bar_plan.onsets, 1)


def _non_chord_share(t: PartTracker) -> float:
    return t.bar_plan.non_chord_notes / max(t.bar_plan.notes, 1)


def drum_families(name: str, value: Callable[[PartTracker], int]) -> Feature[PartTracker]:
    """Return a feature with a bit for each family of drums, which points at those that are set."""
    kits = np.arange(256)
    hints = [np.where(kits >> i & 1, TOKENS + FIRST_FAMILY + i, NOWHERE) for i in range(8)]
    return Feature(name, len(kits), value, [kits & 15, kits >> 4], hints)


_PROGRAMS = np.arange(130)
_RELATIONS = np.array([Relation.SAME_RHYTHM if r == Relation.SEQUENCE else r for r in Relation])
BAR: list[Feature[PartTracker]] = [
    one_hot("role", len(Role) + 1, lambda t: 1 + t.plan.role),
    Feature(
        "instrument", len(_PROGRAMS), lambda t: 129 if t.is_drum else 1 + t.plan.program,
        [_PROGRAMS, (_PROGRAMS + 7) // 8],
    ),
    graded("register", range(30, 92, 2), lambda t: t.register),
    graded("compass", (5, 9, 13, 18, 25, 34), lambda t: t.plan.high - t.plan.low),
    graded("density", (2, 3, 4, 6, 8, 11, 15), lambda t: t.plan.density),
    graded("thickness", (11, 13, 16, 19, 22, 27, 33, 40), lambda t: t.plan.thickness),
    graded("polyphony", (2, 3, 4, 5, 7), lambda t: t.plan.polyphony),
    graded("legato", (4, 7, 10, 11, 20, 35), lambda t: t.plan.legato),
    graded("off chord", _PERCENTAGES, lambda t: t.plan.off_chord),
    graded("off key", _PERCENTAGES, lambda t: t.plan.off_key),
    graded("repeats", (0, 3, 8, 14, 22, 32, 45, 65), lambda t: t.plan.repeats),
    graded("steps", (0, 10, 22, 32, 42, 50, 58, 68), lambda t: t.plan.steps),
    graded("syncopes", (0, *_PERCENTAGES), lambda t: t.plan.syncopes),
    Feature("relation", len(Relation), lambda t: t.bar_plan.relation, [_RELATIONS]),
    one_hot("in sequence", 2, lambda t: t.bar_plan.relation == Relation.SEQUENCE),
    one_hot("phrasing", 2 * len(Breath), lambda t: 2 * t.bar_plan.breath + t.bar_plan.is_late),
    one_hot("height", 5, lambda t: 2 + t.bar_plan.height),
    graded("lag", (1, 2, 3, 4, 5, 8, 9), lambda t: t.bar_plan.lag),
    graded("onsets", COUNTS, lambda t: t.bar_plan.onsets),
    graded("pitches", (2, 3, 4, 5, 6, 8, 11), lambda t: t.bar_plan.pitches),
    graded("notes an onset", (1.01, 1.3, 1.7, 2.01, 2.6, 3.01, 4), _notes_an_onset),
    graded("non-chord notes", (0.01, 0.13, 0.26, 0.4, 0.6), _non_chord_share),
    drum_families("kit", lambda t: t.bar_plan.kit),
    graded("kicks", (1, 2, 3, 4, 5, 7, 12), lambda t: t.bar_plan.kicks),
    graded("snares", (1, 2, 3, 4, 5, 7, 12), lambda t: t.bar_plan.snares),
    one_hot("neighbours", 6, _neighbours),
    classes("classes before", lambda t: t.classes_before),
]  # fmt: skip
