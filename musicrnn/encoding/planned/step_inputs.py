"""The inputs that depend only on the time: the beat, the chords and the other parts.

Each is worked out for every step of a piece at once.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.tonality.half_bars import QUALITIES, nearest_quality
from musicrnn.encoding.features import Feature, one_hot
from musicrnn.encoding.planned.context import Others, PieceContext, clashing, class_set, next_marked
from musicrnn.encoding.planned.tables import (
    PITCH_CLASS,
    STEPS,
    classes,
    duration,
    guess,
    pitch,
)
from musicrnn.encoding.planned.vocabulary import (
    END,
    POSITION,
)
from musicrnn.nn.parameters import Array
from musicrnn.piece import Chord


def _by_chord(value: Callable[[Chord], int], later: int = 0) -> Callable[[PieceContext], Array]:
    """Give each step a value of the chord in force, or of the next."""

    def by_step(context: PieceContext) -> Array:
        values = [value(chord) for chord in context.chords[later:]]
        return np.array([*values, 0]).take(context.chord_of, mode="clip")

    return by_step


def _in_beat(context: PieceContext) -> Array:
    places: Array = context.positions % context.beat_steps % 48 + 48 * (context.beat_steps % 9 == 0)
    return places


STEP: list[Feature[PieceContext]] = [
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
    flags: Array = np.bitwise_or.reduce([np.sign(mark) << i for i, mark in enumerate(marks)])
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
        if not (marked := marks(o)).any():
            return np.full(len(marked), -1)
        step, context = next_marked(marked, nth), o.context
        return np.where(step < context.bar_ends, POSITION + step - context.bar_starts, END)

    return guess(name, token)


def _to_onset(name: str, marks: Callable[[Others], Array]) -> Feature[Others]:
    def steps(o: Others) -> Array:
        gaps: Array = next_marked(marks(o)) - o.context.steps + 1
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
    _next_onset("next change", lambda o: np.diff(o.context.chord_of, prepend=0)),
    _to_onset("to bass onset", lambda o: o.bass_onsets),
    _to_onset("to kick", lambda o: o.kicks),
]
