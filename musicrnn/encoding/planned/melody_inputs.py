"""A melody's inputs: those of any part that bear on a single line, and some of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from musicrnn.encoding.echoes import BARS_AGO
from musicrnn.encoding.features import Feature, one_hot
from musicrnn.encoding.planned import chord_inputs, inputs, step_inputs
from musicrnn.encoding.planned.inputs import MATCHES, Place, bars_left
from musicrnn.encoding.planned.melody_form import LAGS, NEW_BAR, Form
from musicrnn.encoding.planned.melody_tracker import MelodyTracker
from musicrnn.encoding.planned.rows import Columns
from musicrnn.encoding.planned.tables import classes, graded, guess, pitch
from musicrnn.encoding.planned.vocabulary import LENGTH, NOTHING, POSITION

_OF_OTHER_PARTS = {
    "tempo", "role", "instrument", "thickness", "polyphony", "notes an onset", "kit", "kicks",
    "snares", "extra notes due", "kicks due", "snares due", "drums unplayed", "notes at onset",
    "notes ringing", "level", "same voice", "classes at onset",
}  # fmt: skip
# Counts borrowed from another tune, over other chords, make a melody repeat notes and skip.
_BORROWED_COUNTS = {"pitches", "pitches due", "non-chord notes", "non-chord notes due"}
_ECHOES = (*(f"echo {bars} ago" for bars in BARS_AGO), "best echo", "second echo")


def _for_a_line(group: Sequence[Feature[Any]], added: Sequence[Feature[Any]]) -> list[Feature[Any]]:
    dropped = _OF_OTHER_PARTS | _BORROWED_COUNTS | {feature.name for feature in added}
    return [*(feature for feature in group if feature.name not in dropped), *added]


def _tonic(p: Place) -> int:
    """The key hints at the register, where no plan gives it."""
    return 0 if p.context.plan.parts[0].bars else 1 + p.context.piece.key.tonic


def _positions_below(t: MelodyTracker) -> int:
    return 1 + len(t.form.names) if t.is_asking else t.steps * (t.position < 0 or bool(t.lengths))


def _bar_guess(name: str, value: Callable[[Form], int]) -> Feature[MelodyTracker]:
    return guess(name, lambda t: value(t.form) if t.is_asking else NOTHING)


def _lag_trust(lag: int) -> Feature[MelodyTracker]:
    """Say how long the melody has followed the bars so many back, and how worn the next one is."""

    def trust(t: MelodyTracker) -> int:
        form = t.form
        return (
            4 * min(form.runs[lag], 8) + min(form.hearings(form.ago(lag)), 3) if form.order else 0
        )

    return one_hot(f"{lag} bars ago trust", 36, trust)


def _followers(t: MelodyTracker) -> int:
    if not (t.is_asking and t.form.order):
        return 0
    first, last = t.form.follower(0), t.form.follower(-1)
    times = min(t.form.hearings(t.form.order[-1]), 5)
    return 4 * times + 2 * (first == last) + (last == t.form.ago(8))


def _into_strain(t: MelodyTracker) -> int:
    return min(t.bar - t.form.strains[-1], 19) if t.form.strains else 0


def _echo(i: int) -> Feature[MelodyTracker]:
    return guess(_ECHOES[i], lambda t: t.guesses[i])


def _agreement(i: int) -> Feature[MelodyTracker]:
    def trust(t: MelodyTracker) -> int:
        echo = t.guesses[len(BARS_AGO) + i]
        is_seconded = echo in t.guesses[: len(BARS_AGO)]
        return 0 if echo == NOTHING else 1 + 2 * int(9.99 * t.agreements[i]) + is_seconded

    return one_hot(f"{_ECHOES[len(BARS_AGO) + i]} trust", 21, trust)


def _matched_shape(t: MelodyTracker) -> int:
    """Return where the longest match of moves along the scale leads from here."""
    if not t.shape_match.length:
        return 0
    return 1 + t.scale[(t.degrees[t.anchor] + t.shape_match.guess) % 256 % len(t.scale)]


def _to_following(t: MelodyTracker) -> int:
    return 0 if t.following is None else 13 + max(-12, min(t.following - t.anchor, 12))


_PLACE: list[Feature[Place]] = [
    one_hot("tonic", 13, _tonic),
    one_hot("bar of sixteen", 16, lambda p: (p.bar - p.context.has_pickup) % 16),
    one_hot("bars to go", 18, lambda p: min(bars_left(p), 17)),
]
_TOKEN: list[Feature[Any]] = [
    # The grammar of one note at a time, with no loudness.
    Feature(
        "pitches below", POSITION + 1, lambda t: POSITION * (t.position >= 0 and not t.pitches)
    ),
    Feature("positions below", LENGTH - POSITION + 1, _positions_below),
    Feature("may be loud", 2, lambda t: 0),
    # Which bar comes.
    graded("asking", (1, 2, 3, 4, 5, 7, 8, 9), lambda t: t.is_asking * (1 + t.form.copies)),
    _bar_guess("first bar", lambda form: NEW_BAR + 2),
    _bar_guess("second bar", lambda form: NEW_BAR + 3),
    _bar_guess("16 bars ago", lambda form: form.ago(16)),
    _bar_guess("32 bars ago", lambda form: form.ago(32)),
    _bar_guess("first follower", lambda form: form.follower(0)),
    _bar_guess("last follower", lambda form: form.follower(-1)),
    _bar_guess("follower before last", lambda form: form.follower(-2)),
    _bar_guess("strain's first bar", lambda form: form.strain(0)),
    _bar_guess("strain's second bar", lambda form: form.strain(1)),
    *map(_lag_trust, LAGS),
    one_hot("followers trust", 24, _followers),
    one_hot("bars into strain", 20, _into_strain),
    *map(_echo, range(len(_ECHOES))),
    *map(_agreement, range(2)),
    pitch("matched shape", _matched_shape),
    graded("shape match trust", MATCHES, lambda t: t.shape_match.length),
    *map(inputs.by_scale_steps, (2, 3, 5)),
    # The compass so far, and the next bar's first note if that is settled.
    pitch("lowest", lambda t: (1 + t.lowest) % (POSITION + 1), range(-5, 1)),
    pitch("highest", lambda t: 1 + t.highest, range(6)),
    one_hot("above lowest", 26, lambda t: max(-1, min(t.anchor - t.lowest, 24)) + 1),
    one_hot("below highest", 26, lambda t: max(-1, min(t.highest - t.anchor, 24)) + 1),
    classes("classes used", lambda t: t.classes_used),
    pitch("following", lambda t: 0 if t.following is None else 1 + t.following, range(-7, 8)),
    one_hot("to following", 26, _to_following),
]  # fmt: skip

COLUMNS = Columns(
    MelodyTracker, _for_a_line(inputs.PLACE, _PLACE), _for_a_line(inputs.BAR, ()),
    _for_a_line(inputs.TOKEN, _TOKEN), (),
    [feature for feature in step_inputs.AHEAD if feature.name == "next change"],
    step_inputs.STEP, chord_inputs.CHORDS,
)  # fmt: skip
