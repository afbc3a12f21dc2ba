"""The inputs that come from a part's notes so far, and so change with every token.

`t` is a tracker or its trace, so there is no `if` here: see `trace.py`. A condition times a value
is that value or else 0, which stands for nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from musicrnn.analysis.style.bars import LONGEST_BAR_STEPS
from musicrnn.encoding.features import NOWHERE, Feature, one_hot
from musicrnn.encoding.planned.inputs import COUNTS, drum_families
from musicrnn.encoding.planned.tables import (
    PITCH_CLASS,
    STEPS,
    classes,
    duration,
    graded,
    guess,
    pitch,
)
from musicrnn.encoding.planned.trace import at_least, at_most, grade, where
from musicrnn.encoding.planned.tracker import (
    LONGEST_GAP,
    LONGEST_RUN,
    NO_MOVE,
    RECALLED,
    RECENT_PITCHES,
    PartTracker,
)
from musicrnn.encoding.planned.vocabulary import END, LENGTH, LEVELS, NOTHING, POSITION, TOKENS
from musicrnn.piece import STEPS_PER_QUARTER

MATCHES = (1, 3, 4, 6, 9, 14, 24)
_GAPS = (2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 36, 48)
_BEAT_BITS = 1, 2, 4, 8, 16, 32


def _position(t: PartTracker, steps: int) -> Any:
    """Return the token of the onset so many steps after the latest, or END past the bar line."""
    position = t.latest_position + steps
    return where(position < 0, NOTHING, where(position < t.steps, POSITION + position, END))


def _even_gap(t: PartTracker) -> Any:
    """Return the gap that would spread the onsets still due over the rest of the bar."""
    return (t.steps - (t.now - t.line)) // (at_least(t.due, 0) + 1)


def _for_drums(value: Callable[[PartTracker], Any], other: int) -> Callable[[PartTracker], Any]:
    """Spare the pitched parts the work. `is_drum` is one number for a whole trace too."""
    return lambda t: value(t) if t.is_drum else other + 0 * t.position


def _snare_here(t: PartTracker) -> Any:
    """On a quarter note, return 2 if the plan has a snare there, and otherwise 1."""
    beat, offset = divmod(t.position, STEPS_PER_QUARTER)
    return (offset == 0) * (1 + (t.bar_plan.snare_beats >> at_least(beat, 0) & 1))


def _later_snare_beats(t: PartTracker) -> Any:
    passed = t.position // STEPS_PER_QUARTER + 1
    return t.bar_plan.snare_beats >> passed << passed


def _next_snare_beat(t: PartTracker) -> Any:
    later = _later_snare_beats(t)
    position = STEPS_PER_QUARTER * grade(_BEAT_BITS[1:], later & -later)  # of the lowest bit
    return where((later > 0) & (position < t.steps), POSITION + position, NOTHING)


def _spare_snares(t: PartTracker) -> Any:
    """Count the snares that are due, beyond those for the later beats."""
    later = _later_snare_beats(t)
    return t.snares_due - sum(later & bit > 0 for bit in _BEAT_BITS)


def positions_below(t: PartTracker) -> int:
    return t.steps * (((t.struck > 0) & (t.needs_length == 0)) | (t.position < 0))


def along_scale(t: PartTracker, steps: int) -> int:
    """Return the pitch so many steps of the scale from the anchor."""
    return t.scale[(t.degrees[t.anchor] + steps) % len(t.scale)]


def _recalled(i: int, *, is_followed: bool = False) -> list[Feature[PartTracker]]:
    """Return a recalled bar's guess, its record, and the guess moved along with the chords."""

    def moved(t: PartTracker) -> Any:
        then = t.roots[at_most(t.recalled_lines[i] + t.now - t.line, t.now)]
        up = (t.roots[t.now] - then + 6) % 12 - 6
        return (t.guesses[i] < POSITION) * (1 + (t.guesses[i] + up) % 128)

    def by_leap(t: PartTracker) -> Any:
        return (t.leaps[i] != NOTHING) * (1 + (t.anchor + t.leaps[i]) % 128)

    def trust(t: PartTracker) -> Any:
        record = 1 + 2 * t.runs[i] + (t.guesses[i] == t.guesses[0])
        return (t.guesses[i] != NOTHING) * record

    name = RECALLED[i]
    features = [
        guess(name, lambda t: t.guesses[i], is_input=not i),
        one_hot(f"{name} trust", 2 * LONGEST_RUN + 3, trust),
    ]
    if is_followed:
        features += [
            pitch(f"{name} moved", moved, (-1, 0, 1), classes=(0,)),
            pitch(f"{name} leap", by_leap, (-1, 0, 1)),
        ]
    return features


def by_scale_steps(i: int) -> Feature[PartTracker]:
    """Return the pitch that makes a recalled bar's next move, counted in steps of the scale."""

    def moved(t: PartTracker) -> Any:
        steps = t.degrees[t.guesses[i] % 128] - t.degrees[(t.guesses[i] - t.leaps[i]) % 128]
        return (t.leaps[i] != NOTHING) * (1 + along_scale(t, steps))

    return pitch(f"{RECALLED[i]} along the scale", moved)


def _named_move(t: PartTracker) -> Any:
    return (t.leaps[0] != NOTHING) * (1 + grade((-4, -2, 0, 1, 3, 5), t.leaps[0]))


def _figure_pitch(t: PartTracker) -> int:
    move = t.figure_match.guess
    return (move > LONGEST_GAP) * (1 + along_scale(t, move - NO_MOVE))


def _figure_onset(t: PartTracker) -> Any:
    gap = t.figure_match.guess
    return where((gap >= 0) & (gap <= LONGEST_GAP), _position(t, gap), NOTHING)


def _after_matched_gap(t: PartTracker) -> Any:
    return where(t.gap_match.length > 0, _position(t, t.gap_match.guess), NOTHING)


def _recent_pitch(i: int) -> Feature[PartTracker]:
    return pitch(f"recent pitch {i}", lambda t: 1 + t.recent[i])


def _earlier_top(onsets: int) -> Feature[PartTracker]:
    return pitch(f"top {onsets} ago", lambda t: 1 + t.tops[onsets - 1])


def _over_root(t: PartTracker, token: int) -> int:
    return (not t.is_drum) * (token < POSITION) * (1 + (token - t.roots[t.now]) % 12)


def _matched(guessed: int, length: int) -> int:
    return (length > 0) * (1 + guessed % 128)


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
        "pitches below", POSITION + 1,
        lambda t: where(t.struck > 0, t.anchor, POSITION * (t.position >= 0)),
    ),
    Feature("positions below", len(_POSITIONS), positions_below),
    Feature("needs length", 2, lambda t: t.needs_length),
    Feature("may be loud", 2, lambda t: (t.previous < POSITION) & (t.is_drum | (t.struck == 1))),
    # Time.
    one_hot("position", len(_POSITIONS), lambda t: 1 + t.position, _LATER),
    duration("gap", lambda t: at_most(t.gap, STEPS - 1), is_input=True),
    duration("length", lambda t: t.length, is_input=True),
    duration("even gap", _even_gap, is_input=True),
    guess("after gap", lambda t: _position(t, t.gap)),
    guess("after length", lambda t: _position(t, t.length)),
    guess("after even gap", lambda t: _position(t, _even_gap(t))),
    guess("after matched gap", _after_matched_gap),
    duration("matched gap", lambda t: t.gap_match.guess * (t.gap_match.length > 0)),
    graded("gap match trust", MATCHES, lambda t: t.gap_match.length),
    # Progress through the plan.
    graded("onsets due", (0, *COUNTS), lambda t: t.due),
    graded("pitches due", (0, 1, 2, 3, 4, 6), lambda t: t.pitches_due),
    graded("extra notes due", (0, 1, 2, 3, 5, 8), lambda t: t.notes_due - t.due),
    graded("non-chord notes due", (0, 1, 2, 3, 5), lambda t: t.non_chord_notes_due),
    graded("kicks due", (1, 2, 3, 5), lambda t: t.kicks_due),
    graded("snares due", (1, 2, 3, 5), lambda t: t.snares_due),
    graded("spare snares", (1, 2, 3), _for_drums(_spare_snares, 0)),
    one_hot("snare here", 3, _for_drums(_snare_here, 0)),
    guess("next snare beat", _for_drums(_next_snare_beat, NOTHING)),
    drum_families("drums unplayed", lambda t: t.kit_due),
    graded("from register", range(-15, 17, 2), lambda t: t.anchor - t.register),
    one_hot("notes at onset", 36, lambda t: 6 * at_most(t.struck, 5) + at_most(t.struck_before, 5)),
    graded("notes ringing", (1, 2, 3, 4), lambda t: t.ringing),
    one_hot("level", len(LEVELS), lambda t: t.level),
    # Pitch.
    pitch("anchor", lambda t: 1 + t.anchor, range(-12, 13), (0,), [_ANCHORS, PITCH_CLASS]),
    one_hot("anchor over root", 13, lambda t: _over_root(t, t.anchor)),
    one_hot("named over root", 13, lambda t: _over_root(t, t.guesses[0])),
    graded("leap", range(-11, 13), lambda t: t.leap),
    pitch("same voice", lambda t: 1 + t.same_voice, range(-2, 3)),
    *map(_recent_pitch, range(RECENT_PITCHES)),
    *map(_earlier_top, (2, 3, 4)),
    classes("classes in bar", lambda t: t.classes),
    classes("classes at onset", lambda t: t.classes_at_onset),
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
    classes("classes after anchor", lambda t: t.classes_after_anchor),
    graded("into phrase", (24, 48, 96, 144, 192, 288, 384), lambda t: t.now - t.phrase_step),
    *(feature for i in range(len(RECALLED) - 1) for feature in _recalled(i, is_followed=i < 2)),
]  # fmt: skip
PARTNER: list[Feature[PartTracker]] = [
    one_hot("doubling", 3, lambda t: (t.guesses[-1] != NOTHING) * (1 + t.bar_plan.is_doubling)),
    *_recalled(len(RECALLED) - 1, is_followed=True),
]
