"""Rows of context as the network takes them: one-hot inputs, hints, and the grammar's mask.

Each input and each hint is a function of one column, so it is a table of 256 entries.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from musicrnn.encoding.interleaved.context import (
    CHORD_COLUMNS,
    COLUMNS,
    GUESSES,
    LIMIT_COLUMNS,
    MAX_BARS_LEFT,
    MAX_LEAP,
    METERS,
    PITCHED_ROLES,
    QUALITIES,
)
from musicrnn.encoding.interleaved.vocabulary import (
    KIND_STARTS,
    LENGTH,
    LENGTH_TOKENS,
    LENGTHS,
    NOTHING,
    RING,
    ROLES,
    TOKENS,
)
from musicrnn.nn.network import Network, Size, Window
from musicrnn.nn.parameters import Array
from musicrnn.piece import MODES, Texture

Lookup = tuple[str, Array]  # a column, and what each of its 256 values stands for

_BYTE = np.arange(256)
_IS_PITCH = _BYTE < LENGTH
_NOWHERE = TOKENS + 12  # a hint may point at a token, at one of 12 pitch classes, or nowhere
_PITCH_CLASSES = (np.arange(TOKENS) % 12 == np.arange(12)[:, None]) & _IS_PITCH[:TOKENS]
_KIND_SIZES = np.diff([*KIND_STARTS, TOKENS])
_RANK_IN_KIND = (np.arange(TOKENS) - np.repeat(KIND_STARTS, _KIND_SIZES)).astype(np.uint8)
_CHORDS: list[list[int]] = [[]]
_CHORDS += [
    [(root + interval) % 12 for interval in intervals]
    for intervals in QUALITIES
    for root in range(12)
]


def _table(function: Callable[[int], int]) -> Array:
    return np.array([function(value) for value in range(256)])


def _one_hot(column: str, values: int) -> Lookup:
    return column, np.minimum(_BYTE, values - 1)


def _pitch_class(column: str) -> Lookup:
    return column, np.where(_IS_PITCH, _BYTE % 12, 12)


def _pitch(column: str) -> Lookup:
    return column, np.where(_IS_PITCH, np.clip(_BYTE, 28, 96) - 27, 0)


def _triad(number: int) -> int:
    """Number a chord by its root and by whether its third is minor; 0 is no chord."""
    tones = _CHORDS[number % len(_CHORDS)]
    return 1 + tones[0] + 12 * ((tones[1] - tones[0]) % 12 == 3) if tones else 0


def _inputs(texture: Texture) -> list[Lookup]:
    inputs = [
        _one_hot("previous", NOTHING + 1),
        _pitch("pitch"),
        _pitch_class("pitch"),
        _one_hot("leap", 2 * MAX_LEAP + 1),
        ("length", np.clip(_BYTE - LENGTH, 0, len(LENGTHS))),
        _one_hot("above lowest", 25),
        _one_hot("below highest", 25),
        _one_hot("position", 192),
        ("to bar line", np.minimum(_BYTE // 3, 33)),
        _one_hot("in beat", 96),
        _one_hot("bar", 17),
        _one_hot("bars left", MAX_BARS_LEFT + 1),
        _one_hot("meter", len(METERS) + 1),
        _one_hot("mode", len(MODES)),
        _one_hot("tonic", 12),
        ("chord", _table(_triad)),
        ("next chord", _table(_triad)),
        _one_hot("to chord", 10),
        _one_hot("match", NOTHING + 1),
        *(_one_hot(f"{guess} trust", 21) for guess in GUESSES),
    ]
    if texture == "full":
        inputs += [_one_hot("role", ROLES * 8), _one_hot("loudness", 8)]
        inputs += [_one_hot(f"sounding {i}", 16) for i in range(3)]
        for role in PITCHED_ROLES:
            holds = np.minimum((_BYTE + 4) // 6 + (_BYTE > 0), 18)  # in sixteenth notes
            inputs += [_pitch(f"voice {role}"), (f"holds {role}", holds)]
    return inputs


def _token(column: str) -> Lookup:
    return column, np.where(_BYTE < TOKENS, _BYTE, _NOWHERE)


def _interval(column: str, semitones: int) -> Lookup:
    pitch = _BYTE + semitones
    return column, np.where(_IS_PITCH & (pitch >= 0) & (pitch < LENGTH), pitch, _NOWHERE)


def _interval_class(column: str, semitones: int) -> Lookup:
    return column, np.where(_IS_PITCH, TOKENS + (_BYTE + semitones) % 12, _NOWHERE)


def _classes(name: str) -> list[Lookup]:
    """Point at each pitch class whose bit is set in three columns of four bits."""
    return [
        (f"{name} {c // 4}", np.where(_BYTE >> c % 4 & 1, TOKENS + c, _NOWHERE)) for c in range(12)
    ]


def _length(column: str, offset: int = 0) -> Lookup:
    return column, _table(lambda steps: LENGTH_TOKENS.get(steps + offset, _NOWHERE))


def _chord_tone(tone: int) -> Lookup:
    classes = [TOKENS + tones[tone] if tone < len(tones) else _NOWHERE for tones in _CHORDS]
    return "chord", np.resize(classes, 256)


def _hints(texture: Texture) -> list[Lookup]:
    hints = [_token(column) for column in (*GUESSES, "length", "to beat")]
    hints += [_length("to bar line"), *(_chord_tone(tone) for tone in range(4))]
    hints += [_interval("pitch", leap) for leap in range(-MAX_LEAP, MAX_LEAP + 1)]
    hints += [_interval("lowest", -leap) for leap in range(6)]
    hints += [_interval("highest", leap) for leap in range(6)]
    hints += _classes("used")
    if texture == "full":
        hints += [("ring", np.where(_BYTE < RING, _BYTE - LENGTH + RING, _NOWHERE)), _token("ring")]
        hints += [_interval("top", leap) for leap in range(-2, 3)]
        hints += [_interval("above", leap) for leap in range(-12, 4)]
        hints += _classes("sounding")
        for role in PITCHED_ROLES:
            hints += [_length(f"holds {role}", -1), _interval_class(f"parallel {role}", 0)]
            hints += [_interval_class(f"voice {role}", leap) for leap in range(12)]
    return hints


class _Tables:
    """Many lookups, done in one step."""

    def __init__(self, lookups: Sequence[Lookup], columns: Sequence[str]) -> None:
        self.columns = np.array([columns.index(column) for column, _ in lookups])
        self.entries = np.concatenate([table for _, table in lookups])
        self.offsets = np.arange(len(lookups)) * 256

    def __call__(self, rows: Array) -> Array:
        return self.entries.take(rows.take(self.columns, axis=-1) + self.offsets)


class Layout:
    """The inputs and hints of one texture. A `plain` one has the previous token and no more."""

    def __init__(self, texture: Texture, *, plain: bool = False) -> None:
        columns = COLUMNS[texture]
        inputs = _inputs(texture)[:1] if plain else _inputs(texture)
        hints = [("target", np.full(256, _NOWHERE))] if plain else _hints(texture)
        firsts = np.cumsum([0, *(table.max() + 1 for _, table in inputs)])
        self.rows, self.hints = int(firsts[-1]), len(hints)
        stacked = [
            (name, table + first) for (name, table), first in zip(inputs, firsts, strict=False)
        ]
        self._inputs, self._hints = _Tables(stacked, columns), _Tables(hints, columns)
        self._previous = columns.index("previous")

    def network(self, size: Size, vectors: Sequence[Array] = ()) -> Network:
        return Network(size, self.rows, self.hints, _PITCH_CLASSES, vectors=vectors)

    def window(self, rows: Array) -> Window:
        """Unpack rows (T, B, columns)."""
        starts = rows[..., self._previous] == NOTHING
        return Window(self._inputs(rows), self._hints(rows), allowed(rows[..., LIMITS]), starts)


@cache
def layout(texture: Texture, plain: bool = False) -> Layout:
    return Layout(texture, plain=plain)


def allowed(limits: Array) -> Array:
    """Turn the grammar's limits (..., kinds) into a mask (..., tokens)."""
    mask: Array = np.repeat(limits, _KIND_SIZES, axis=-1) > _RANK_IN_KIND
    return mask


def _span(names: Sequence[str]) -> slice:
    first = COLUMNS["melody"].index(names[0])
    return slice(first, first + len(names))


TARGET, LIMITS, CHORDS = 0, _span(LIMIT_COLUMNS), _span(CHORD_COLUMNS)
