"""Every input of the planned encoding, in groups by what each is worked out from."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from musicrnn.analysis.style.bars import LONGEST_BAR_STEPS
from musicrnn.analysis.style.plan import Change, Relation, Role
from musicrnn.analysis.tonality.half_bars import PLAN_CHORDS, QUALITIES, nearest_quality
from musicrnn.encoding.features import NOWHERE, Feature, one_hot
from musicrnn.encoding.keys import METERS, meter_number
from musicrnn.encoding.planned.chord_tracker import RECENT_CHORDS, ChordTracker
from musicrnn.encoding.planned.scene import Others, Scene, clashing, class_set
from musicrnn.encoding.planned.tables import (
    PITCH_CLASS,
    STEPS,
    classes,
    duration,
    graded,
    guess,
    pitch,
)
from musicrnn.encoding.planned.tracker import LONGEST_RUN, RECALLED, RECENT_PITCHES, PartTracker
from musicrnn.encoding.planned.vocabulary import (
    CHORD,
    END,
    FIRST_FAMILY,
    LENGTH,
    LEVELS,
    NOTHING,
    POSITION,
    TOKENS,
)
from musicrnn.nn.parameters import Array
from musicrnn.piece import MODES, Chord

SOURCES = 16
_COUNTS = (*range(1, 18), 20, 24, 32)
_PERCENTAGES = (1, 4, 8, 14, 22, 32, 45)
_MATCHES = (1, 3, 4, 6, 9, 14, 24)
_GAPS = (2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 36, 48)


class Place(NamedTuple):
    scene: Scene
    bar: int


def _bars_left(place: Place) -> int:
    return 99 if place.scene.piece.loop else len(place.scene.bars.meters) - place.bar


PLACE: list[Feature[Place]] = [
    one_hot("source", SOURCES, lambda p: p.scene.source),
    one_hot("meter", len(METERS) + 1, lambda p: meter_number(p.scene.bars.meters[p.bar])),
    one_hot("mode", len(MODES), lambda p: list(MODES).index(p.scene.piece.key.mode)),
    classes("scale", lambda p: class_set(MODES[p.scene.piece.key.mode])),
    graded("tempo", (70, 90, 110, 130, 160, 200), lambda p: p.scene.piece.tempo_bpm),
    one_hot("bar of eight", 8, lambda p: (p.bar - p.scene.has_pickup) % 8),
    graded("bars left", (2, 3, 4, 5), _bars_left),
    graded("chords off key", _PERCENTAGES, lambda p: p.scene.plan.off_key),
]


def _neighbours(t: PartTracker) -> int:
    """Say whether the bar before was silent, and whether the next will be silent or a repeat."""
    following = t.plan.bars[(t.bar + 1) % len(t.plan.bars)].relation
    was_silent = not (t.bars and t.bars[-1])
    return 3 * was_silent + (following == Relation.SILENT) + 2 * (following == Relation.SAME)


def _notes_an_onset(t: PartTracker) -> float:
    return t.entry.notes / max(t.entry.onsets, 1)


def _share_of_strays(t: PartTracker) -> float:
    return t.entry.strays / max(t.entry.notes, 1)


def _families(name: str, value: Callable[[PartTracker], int]) -> Feature[PartTracker]:
    """Return a feature with a bit for each family of drums, which points at those that are set."""
    kits = np.arange(256)
    hints = [np.where(kits >> i & 1, TOKENS + FIRST_FAMILY + i, NOWHERE) for i in range(8)]
    return Feature(name, len(kits), value, [kits & 15, kits >> 4], hints)


_PROGRAMS = np.arange(130)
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
    one_hot("relation", len(Relation), lambda t: t.entry.relation),
    graded("lag", (1, 2, 3, 4, 5, 8, 9), lambda t: t.entry.lag),
    graded("onsets", _COUNTS, lambda t: t.entry.onsets),
    graded("pitches", (2, 3, 4, 5, 6, 8, 11), lambda t: t.entry.pitches),
    graded("notes an onset", (1.01, 1.3, 1.7, 2.01, 2.6, 3.01, 4), _notes_an_onset),
    graded("strays", (0.01, 0.13, 0.26, 0.4, 0.6), _share_of_strays),
    _families("kit", lambda t: t.entry.kit),
    graded("kicks", (1, 2, 3, 4, 5, 7, 12), lambda t: t.entry.kicks),
    graded("snares", (1, 2, 3, 4, 5, 7, 12), lambda t: t.entry.snares),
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
    return t.entry.kit and t.entry.kit & sum(1 << i for i, n in enumerate(t.strokes) if not n)


def _same_voice(t: PartTracker) -> int:
    pitches, count = t.last.pitches, len(t.pitches)
    return 1 + pitches[count] if count < len(pitches) else 0


def _recalled(index: int, *, is_followed: bool = False) -> list[Feature[PartTracker]]:
    """Return a recalled bar's guess, its record, and the guess moved along with the chords."""

    def moved(t: PartTracker) -> int:
        recall = t.recalls[index]
        if recall.guess >= POSITION:
            return 0
        then = t.scene.roots[min(recall.line + t.position, t.now)]
        return 1 + (recall.guess + (t.scene.roots[t.now] - then + 6) % 12 - 6) % 128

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


def _nth(values: list[int], index: int) -> int:
    return 1 + values[index] if -len(values) <= index < len(values) else 0


def _recent_pitch(index: int) -> Feature[PartTracker]:
    return pitch(f"recent pitch {index}", lambda t: _nth(t.recent, index))


def _earlier_top(onsets: int) -> Feature[PartTracker]:
    return pitch(f"top {onsets} ago", lambda t: _nth(t.tops, -onsets))


def _over_root(t: PartTracker, token: int) -> int:
    return 1 + (token - t.scene.roots[t.now]) % 12 if token < POSITION and not t.is_drum else 0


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
    graded("gap match trust", _MATCHES, lambda t: t.gap_match.length),
    # Progress through the plan.
    graded("onsets due", (0, *_COUNTS), lambda t: t.due),
    graded("pitches due", (0, 1, 2, 3, 4, 6), lambda t: t.entry.pitches - len(t.used)),
    graded("extra notes due", (0, 1, 2, 3, 5, 8), lambda t: t.entry.notes - t.notes - t.due),
    graded("strays due", (0, 1, 2, 3, 5), lambda t: t.entry.strays - t.strays),
    graded("kicks due", (1, 2, 3, 5), lambda t: t.entry.kicks - t.strokes[0]),
    graded("snares due", (1, 2, 3, 5), lambda t: t.entry.snares - t.strokes[1]),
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
    graded("pitch match trust", _MATCHES, lambda t: t.pitch_match.length),
    graded("leap match trust", _MATCHES, lambda t: t.leap_match.length),
    *(feature for i in range(len(RECALLED) - 1) for feature in _recalled(i, is_followed=i < 2)),
]
PARTNER: list[Feature[PartTracker]] = [
    one_hot("doubling", 3, lambda t: bool(t.recalls[-1].bar) * (1 + t.entry.is_doubling)),
    *_recalled(len(RECALLED) - 1, is_followed=True),
]


def _by_chord(value: Callable[[Chord], int], later: int = 0) -> Callable[[Scene], Array]:
    """Give each step a value of the chord in force, or of the next."""

    def by_step(scene: Scene) -> Array:
        values = [value(chord) for chord in scene.chords[later:]]
        return np.array([*values, 0]).take(scene.chord_of, mode="clip")

    return by_step


def _in_beat(scene: Scene) -> Array:
    places: Array = scene.positions % scene.beat_steps % 48 + 48 * (scene.beat_steps % 9 == 0)
    return places


STEP: list[Feature[Scene]] = [
    one_hot("in beat", 96, _in_beat),
    duration("to beat", lambda s: s.to_beat),
    duration("to bar line", lambda s: s.bar_ends - s.steps, is_input=True),
    duration("to chord", lambda s: np.minimum(s.to_chord, STEPS - 1), is_input=True),
    pitch("root", _by_chord(lambda c: 1 + c.root), (), range(12), [PITCH_CLASS]),
    one_hot("quality", len(QUALITIES) + 1, _by_chord(lambda c: 1 + nearest_quality(c.quality))),
    classes("chord", _by_chord(lambda c: class_set(c.pitch_classes))),
    pitch(
        "chord's bass", _by_chord(lambda c: 1 + (c.root if c.bass is None else c.bass)), (), (0,)
    ),
    pitch("next root", _by_chord(lambda c: 1 + c.root, 1), (), (-1, 0), [PITCH_CLASS]),
    classes("next chord", _by_chord(lambda c: class_set(c.pitch_classes), 1)),
]


def _striking(o: Others) -> Array:
    marks = o.struck, o.bass_onsets, o.melody_onsets, o.kicks, o.snares
    flags: Array = sum((mark > 0) << i for i, mark in enumerate(marks)) + np.zeros(1, int)
    return flags


OTHERS: list[Feature[Others]] = [
    one_hot("roles heard", 2 ** len(Role), lambda o: np.full(len(o.sounding), o.roles)),
    one_hot("who strikes", 32, _striking),
    classes("sounding", lambda o: o.sounding, is_input=True),
    classes("struck", lambda o: o.struck),
    classes("clashing", lambda o: clashing(o.sounding)),
    classes("sounding in a beat", lambda o: o.ahead(24)),
    classes("clashing in a beat", lambda o: clashing(o.ahead(24))),
    classes("sounding in a bar", lambda o: o.ahead(96)),
    classes("in this bar", lambda o: o.in_bar()),
    pitch("bass", lambda o: o.bass, (), (0, 7), [PITCH_CLASS]),
    pitch("melody", lambda o: o.melody, (0, -3, -4, -12), (0,)),
    pitch("top", lambda o: o.top, (0,), (0,)),
]


def _next_onset(name: str, marks: Callable[[Others], Array], nth: int = 0) -> Feature[Others]:
    def token(o: Others) -> Array:
        step, scene = o.next_onset(marks(o), nth), o.scene
        tokens = np.where(step < scene.bar_ends, POSITION + step - scene.bar_starts, END)
        return tokens if marks(o).any() else np.full(len(step), -1)

    return guess(name, token)


def _to_onset(name: str, marks: Callable[[Others], Array]) -> Feature[Others]:
    def steps(o: Others) -> Array:
        gaps: Array = o.next_onset(marks(o)) - o.scene.steps + 1
        return np.where(gaps < 97, gaps, 0)

    return duration(name, steps, is_input=True)


# These are looked up one step after the latest onset, or at the bar line before the first.
AHEAD: list[Feature[Others]] = [
    _next_onset("next onset", lambda o: o.struck),
    _next_onset("second onset", lambda o: o.struck, 1),
    _next_onset("next bass onset", lambda o: o.bass_onsets),
    _next_onset("second bass onset", lambda o: o.bass_onsets, 1),
    _next_onset("next melody onset", lambda o: o.melody_onsets),
    _next_onset("next kick", lambda o: o.kicks),
    _next_onset("next snare", lambda o: o.snares),
    _next_onset("next change", lambda o: np.diff(o.scene.chord_of, prepend=0)),
    _to_onset("to bass onset", lambda o: o.bass_onsets),
    _to_onset("to kick", lambda o: o.kicks),
]

_NUMBERS = np.arange(-1, len(PLAN_CHORDS))


def _chord(
    name: str, value: Callable[[ChordTracker], int | None], *, is_input: bool = False
) -> Feature[ChordTracker]:
    """Return a feature of a chord, which points at it and, as an input, at each root from it."""
    roots = [TOKENS + (_NUMBERS + up) % 12 for up in range(12 if is_input else 1)]
    hints = [np.where(_NUMBERS < 0, NOWHERE, table) for table in (CHORD + _NUMBERS, *roots)]
    inputs = [_NUMBERS + 1, np.where(_NUMBERS < 0, 12, _NUMBERS % 12)] * is_input

    def number(tracker: ChordTracker) -> int:
        chord = value(tracker)
        return 0 if chord is None else 1 + chord

    return Feature(name, len(_NUMBERS), number, inputs, hints)


def _recent_chord(i: int) -> Feature[ChordTracker]:
    return _chord(f"recent chord {i}", lambda c: (*c.recent[i:], None)[0], is_input=not i)


def _earlier_chord(bars: int) -> Feature[ChordTracker]:
    return _chord(f"chord {bars} ago", lambda c: c.ago(bars))


CHORDS: list[Feature[ChordTracker]] = [
    one_hot("change", 2 * len(Change) + 1, lambda c: 1 + 2 * c.changes[c.half] + c.half % 2),
    graded("halves", (1, 2, 3, 4, 5, 8, 16), lambda c: c.halves),
    graded("chords heard", (1, 2, 3, 4, 6, 9), lambda c: len(c.recent)),
    _chord("following chord", lambda c: c.following, is_input=True),
    classes("roots heard", lambda c: c.roots),
    *map(_recent_chord, range(RECENT_CHORDS)),
    *map(_earlier_chord, (2, 4, 8)),
]
