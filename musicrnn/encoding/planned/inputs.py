"""The inputs that come from the plan and from a part's own notes, grouped by how often they change.

The rest are in `step_inputs.py` and `chord_inputs.py`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from musicrnn.analysis.style.bars import LONGEST_BAR_STEPS
from musicrnn.analysis.style.plan import Breath, Relation, Role
from musicrnn.encoding.features import NOWHERE, Feature, one_hot
from musicrnn.encoding.keys import METERS, meter_number
from musicrnn.encoding.planned.context import PieceContext, class_set
from musicrnn.encoding.planned.tables import (
    PITCH_CLASS,
    STEPS,
    classes,
    duration,
    graded,
    guess,
    pitch,
)
from musicrnn.encoding.planned.tracker import (
    LONGEST_GAP,
    LONGEST_RUN,
    NO_MOVE,
    RECALLED,
    RECENT_PITCHES,
    PartTracker,
)
from musicrnn.encoding.planned.vocabulary import (
    END,
    FIRST_FAMILY,
    LENGTH,
    LEVELS,
    NOTHING,
    POSITION,
    TOKENS,
)
from musicrnn.piece import MODES

SOURCES = 16
_COUNTS = (*range(1, 18), 20, 24, 32)
_PERCENTAGES = (1, 4, 8, 14, 22, 32, 45)
MATCHES = (1, 3, 4, 6, 9, 14, 24)
_GAPS = (2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 36, 48)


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


def _families(name: str, value: Callable[[PartTracker], int]) -> Feature[PartTracker]:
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
    graded("onsets", _COUNTS, lambda t: t.bar_plan.onsets),
    graded("pitches", (2, 3, 4, 5, 6, 8, 11), lambda t: t.bar_plan.pitches),
    graded("notes an onset", (1.01, 1.3, 1.7, 2.01, 2.6, 3.01, 4), _notes_an_onset),
    graded("non-chord notes", (0.01, 0.13, 0.26, 0.4, 0.6), _non_chord_share),
    _families("kit", lambda t: t.bar_plan.kit),
    graded("kicks", (1, 2, 3, 4, 5, 7, 12), lambda t: t.bar_plan.kicks),
    graded("snares", (1, 2, 3, 4, 5, 7, 12), lambda t: t.bar_plan.snares),
    one_hot("neighbours", 6, _neighbours),
    classes("classes before", lambda t: t.classes_before),
]  # fmt: skip


def _position(t: PartTracker, steps: int) -> int:
    """Return the token of the onset so many steps after the latest, or END past the bar line."""
    position = (t.position if t.position >= 0 else t.last_step - t.line) + steps
    return NOTHING if position < 0 else POSITION + position if position < t.steps else END


def _even_gap(t: PartTracker) -> int:
    """Return the gap that would spread the onsets still due over the rest of the bar."""
    return (t.steps - max(t.position, 0)) // (max(t.due, 0) + 1)


def _drums_unplayed(t: PartTracker) -> int:
    return t.bar_plan.kit and t.bar_plan.kit & sum(1 << i for i, n in enumerate(t.strokes) if not n)


def _same_voice(t: PartTracker) -> int:
    pitches, count = t.last.pitches, len(t.pitches)
    return 1 + pitches[count] if count < len(pitches) else 0


def _recalled(index: int, *, is_followed: bool = False) -> list[Feature[PartTracker]]:
    """Return a recalled bar's guess, its record, and the guess moved along with the chords."""

    def moved(t: PartTracker) -> int:
        recall = t.recalls[index]
        if recall.guess >= POSITION:
            return 0
        then = t.context.roots[min(recall.line + t.position, t.now)]
        return 1 + (recall.guess + (t.context.roots[t.now] - then + 6) % 12 - 6) % 128

    def by_leap(t: PartTracker) -> int:
        leap = t.recalls[index].leap
        return 0 if leap == NOTHING else 1 + (t.anchor + leap) % 128

    def trust(t: PartTracker) -> int:
        recall = t.recalls[index]
        return 1 + 2 * recall.run + (recall.guess == t.recalls[0].guess) if recall.bar else 0

    name = RECALLED[index]
    features = [
        guess(name, lambda t: t.recalls[index].guess, is_input=not index),
        one_hot(f"{name} trust", 2 * LONGEST_RUN + 3, trust),
    ]
    if is_followed:
        features += [
            pitch(f"{name} moved", moved, (-1, 0, 1), classes=(0,)),
            pitch(f"{name} leap", by_leap, (-1, 0, 1)),
        ]
    return features


def by_scale_steps(index: int) -> Feature[PartTracker]:
    """Return the pitch that makes a recalled bar's next move, counted in steps of the scale."""

    def moved(t: PartTracker) -> int:
        recall = t.recalls[index]
        if recall.leap == NOTHING:
            return 0
        return 1 + t.along_scale(t.degrees[recall.guess] - t.degrees[recall.guess - recall.leap])

    return pitch(f"{RECALLED[index]} along the scale", moved)


def _named_move(t: PartTracker) -> int:
    leap = t.recalls[0].leap
    return 0 if leap == NOTHING else 1 + bisect_right((-4, -2, 0, 1, 3, 5), leap)


def _figure_pitch(t: PartTracker) -> int:
    move = t.figure_match.guess
    return 1 + t.along_scale(move - NO_MOVE) if move > LONGEST_GAP else 0


def _figure_onset(t: PartTracker) -> int:
    gap = t.figure_match.guess
    return _position(t, gap) if 0 <= gap <= LONGEST_GAP else NOTHING


def _nth(values: list[int], index: int) -> int:
    return 1 + values[index] if -len(values) <= index < len(values) else 0


def _recent_pitch(index: int) -> Feature[PartTracker]:
    return pitch(f"recent pitch {index}", lambda t: _nth(t.recent, index))


def _earlier_top(onsets: int) -> Feature[PartTracker]:
    return pitch(f"top {onsets} ago", lambda t: _nth(t.tops, -onsets))


def _over_root(t: PartTracker, token: int) -> int:
    return 1 + (token - t.context.roots[t.now]) % 12 if token < POSITION and not t.is_drum else 0


def _matched(guessed: int, length: int) -> int:
    return 1 + guessed % 128 if length else 0


_POSITIONS = np.arange(-1, LONGEST_BAR_STEPS)
_LATER = [
    np.where((_POSITIONS >= 0) & (later < LENGTH), later, NOWHERE)
    for later in (POSITION + _POSITIONS + gap for gap in _GAPS)
]
_ANCHORS = np.clip(np.arange(POSITION + 1), 28, 97) - 28
TOKEN: list[Feature[PartTracker]] = [
    one_hot("previous", TOKENS + 1, lambda t: t.previous),
    # The grammar: what may come next.
    Feature(
        "pitches below",
        POSITION + 1,
        lambda t: t.pitches[-1] if t.pitches else POSITION * (t.position >= 0),
    ),
    Feature(
        "positions below",
        len(_POSITIONS),
        lambda t: (
            t.steps
            * (
                len(t.lengths) == len(t.pitches) > 0
                or t.position < 0
                or (t.is_drum and bool(t.pitches))
            )
        ),
    ),
    Feature("needs length", 2, lambda t: len(t.lengths) < len(t.pitches) and not t.is_drum),
    Feature(
        "may be loud", 2, lambda t: t.previous < POSITION and (t.is_drum or len(t.pitches) == 1)
    ),
    # Time.
    one_hot("position", len(_POSITIONS), lambda t: 1 + t.position, _LATER),
    duration("gap", lambda t: min(t.gap, STEPS - 1), is_input=True),
    duration("length", lambda t: t.length, is_input=True),
    duration("even gap", _even_gap, is_input=True),
    guess("after gap", lambda t: _position(t, t.gap)),
    guess("after length", lambda t: _position(t, t.length)),
    guess("after even gap", lambda t: _position(t, _even_gap(t))),
    guess(
        "after matched gap",
        lambda t: _position(t, t.gap_match.guess) if t.gap_match.length else NOTHING,
    ),
    duration("matched gap", lambda t: t.gap_match.guess * bool(t.gap_match.length)),
    graded("gap match trust", MATCHES, lambda t: t.gap_match.length),
    # Progress through the plan.
    graded("onsets due", (0, *_COUNTS), lambda t: t.due),
    graded("pitches due", (0, 1, 2, 3, 4, 6), lambda t: t.bar_plan.pitches - len(t.used)),
    graded("extra notes due", (0, 1, 2, 3, 5, 8), lambda t: t.bar_plan.notes - t.notes - t.due),
    graded(
        "non-chord notes due",
        (0, 1, 2, 3, 5),
        lambda t: t.bar_plan.non_chord_notes - t.non_chord_notes,
    ),
    graded("kicks due", (1, 2, 3, 5), lambda t: t.bar_plan.kicks - t.strokes[0]),
    graded("snares due", (1, 2, 3, 5), lambda t: t.bar_plan.snares - t.strokes[1]),
    _families("drums unplayed", _drums_unplayed),
    graded("from register", range(-15, 17, 2), lambda t: t.anchor - t.register),
    one_hot(
        "notes at onset", 36, lambda t: 6 * min(len(t.pitches), 5) + min(len(t.last.pitches), 5)
    ),
    one_hot("notes ringing", 5, lambda t: min(len(t.ends), 4)),
    one_hot("level", len(LEVELS), lambda t: t.level),
    # Pitch. The anchor is the note above in a chord, or else the last onset's top note.
    pitch("anchor", lambda t: 1 + t.anchor, range(-12, 13), (0,), [_ANCHORS, PITCH_CLASS]),
    one_hot("anchor over root", 13, lambda t: _over_root(t, t.anchor)),
    one_hot("named over root", 13, lambda t: _over_root(t, t.recalls[0].guess)),
    one_hot("leap", 25, lambda t: 12 + max(-12, min(t.leap, 12))),
    pitch("same voice", _same_voice, range(-2, 3)),
    *map(_recent_pitch, range(RECENT_PITCHES)),
    *map(_earlier_top, (2, 3, 4)),
    classes("classes in bar", lambda t: t.classes),
    classes("classes at onset", lambda t: class_set(t.pitches)),
    pitch("matched pitch", lambda t: _matched(t.pitch_match.guess, t.pitch_match.length)),
    pitch("matched leap", lambda t: _matched(t.anchor + t.leap_match.guess, t.leap_match.length)),
    graded("pitch match trust", MATCHES, lambda t: t.pitch_match.length),
    graded("leap match trust", MATCHES, lambda t: t.leap_match.length),
    # Motifs: the same rhythm and moves, anywhere along the scale.
    *map(by_scale_steps, (0, 1)),
    one_hot("named move", 8, _named_move),
    pitch("figure's pitch", _figure_pitch),
    guess("figure's onset", _figure_onset),
    graded("figure match trust", (2, 4, 5, 6, 8, 10, 14, 24), lambda t: t.figure_match.length),
    classes("classes after anchor", lambda t: t.followers.get(t.anchor, 0)),
    graded("into phrase", (24, 48, 96, 144, 192, 288, 384), lambda t: t.now - t.phrase_step),
    *(feature for i in range(len(RECALLED) - 1) for feature in _recalled(i, is_followed=i < 2)),
]
PARTNER: list[Feature[PartTracker]] = [
    one_hot("doubling", 3, lambda t: bool(t.recalls[-1].bar) * (1 + t.bar_plan.is_doubling)),
    *_recalled(len(RECALLED) - 1, is_followed=True),
]
