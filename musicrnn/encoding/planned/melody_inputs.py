"""A melody's inputs: those of any part that bear on a single line, and some of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from musicrnn.encoding.echoes import BARS_AGO
from musicrnn.encoding.features import Feature, one_hot
from musicrnn.encoding.planned import chord_inputs, inputs, step_inputs, token_inputs
from musicrnn.encoding.planned.inputs import Place, bars_left
from musicrnn.encoding.planned.melody_form import BAR_GUESSES, LAGS
from musicrnn.encoding.planned.melody_tracker import MelodyTracker
from musicrnn.encoding.planned.rows import Columns
from musicrnn.encoding.planned.tables import classes, graded, guess, pitch
from musicrnn.encoding.planned.token_inputs import MATCHES
from musicrnn.encoding.planned.trace import grade, where
from musicrnn.encoding.planned.tracker import NO_PITCH
from musicrnn.encoding.planned.vocabulary import LENGTH, NOTHING, POSITION

_OF_OTHER_PARTS = {
    "tempo", "role", "instrument", "thickness", "polyphony", "notes an onset", "kit", "kicks",
    "snares", "extra notes due", "kicks due", "snares due", "drums unplayed", "notes at onset",
    "notes ringing", "level", "same voice", "classes at onset", "snare here", "next snare beat",
    "spare snares",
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


def _positions_below(t: MelodyTracker) -> Any:
    return where(t.asking > 0, 1 + t.bar_names, token_inputs.positions_below(t))


def _bar_guess(i: int) -> Feature[MelodyTracker]:
    return guess(BAR_GUESSES[i], lambda t: t.bar_guesses[i])


def _lag_trust(i: int) -> Feature[MelodyTracker]:
    return one_hot(f"{LAGS[i]} bars ago trust", 36, lambda t: t.lag_trusts[i])


def _echo(i: int) -> Feature[MelodyTracker]:
    return guess(_ECHOES[i], lambda t: t.echoed[i])


def _agreement(i: int) -> Feature[MelodyTracker]:
    def trust(t: MelodyTracker) -> int:
        echo = t.echoed[len(BARS_AGO) + i]
        is_seconded = sum(echo == other for other in t.echoed[: len(BARS_AGO)]) > 0
        return (echo != NOTHING) * (1 + 2 * t.agreements[i] + is_seconded)

    return one_hot(f"{_ECHOES[len(BARS_AGO) + i]} trust", 21, trust)


def _matched_shape(t: MelodyTracker) -> int:
    """Return where the longest match of moves along the scale leads from here."""
    steps = (t.shape_match.guess + 128) % 256 - 128  # a byte, with its sign
    return (t.shape_match.length > 0) * (1 + token_inputs.along_scale(t, steps))


def _to_following(t: MelodyTracker) -> Any:
    return (t.following != NO_PITCH) * (1 + grade(range(-11, 13), t.following - t.anchor))


_PLACE: list[Feature[Place]] = [
    one_hot("tonic", 13, _tonic),
    one_hot("bar of sixteen", 16, lambda p: (p.bar - p.context.has_pickup) % 16),
    one_hot("bars to go", 18, lambda p: min(bars_left(p), 17)),
]
_TOKEN: list[Feature[Any]] = [
    # The grammar of one note at a time, with no loudness.
    Feature(
        "pitches below", POSITION + 1, lambda t: POSITION * (t.position >= 0) * (t.struck == 0)
    ),
    Feature("positions below", LENGTH - POSITION + 1, _positions_below),
    Feature("may be loud", 2, lambda t: 0 * t.struck),
    # Which bar comes.
    graded("asking", (1, 2, 3, 4, 5, 7, 8, 9), lambda t: t.asking),
    *map(_bar_guess, range(len(BAR_GUESSES))),
    *map(_lag_trust, range(len(LAGS))),
    one_hot("followers trust", 24, lambda t: t.followers_trust),
    graded("bars into strain", range(1, 20), lambda t: t.into_strain),
    *map(_echo, range(len(_ECHOES))),
    *map(_agreement, range(2)),
    pitch("matched shape", _matched_shape),
    graded("shape match trust", MATCHES, lambda t: t.shape_match.length),
    *map(token_inputs.by_scale_steps, (2, 3, 5)),
    # The compass so far, and the next bar's first note if that is settled.
    pitch("lowest", lambda t: (1 + t.lowest) % (POSITION + 1), range(-5, 1)),
    pitch("highest", lambda t: 1 + t.highest, range(6)),
    graded("above lowest", range(25), lambda t: t.anchor - t.lowest),
    graded("below highest", range(25), lambda t: t.highest - t.anchor),
    classes("classes used", lambda t: t.classes_used),
    pitch("following", lambda t: 1 + t.following, range(-7, 8)),
    one_hot("to following", 26, _to_following),
]  # fmt: skip

COLUMNS = Columns(
    MelodyTracker, _for_a_line(inputs.PLACE, _PLACE), _for_a_line(inputs.BAR, ()),
    _for_a_line(token_inputs.TOKEN, _TOKEN), (),
    [feature for feature in step_inputs.AHEAD if feature.name == "next change"],
    step_inputs.STEP, chord_inputs.CHORDS,
)  # fmt: skip
