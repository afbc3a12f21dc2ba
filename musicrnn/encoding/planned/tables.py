"""Kinds of feature that the planned encoding has many of. In each, the value 0 means nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from musicrnn.encoding.features import CLASS_SETS, NOWHERE, Feature, one_hot
from musicrnn.encoding.planned.trace import grade
from musicrnn.encoding.planned.vocabulary import LENGTH, LENGTHS, POSITION, TOKENS
from musicrnn.nn.parameters import Array

_State = TypeVar("_State")
_PITCHES = np.arange(-1, POSITION)  # by the value of a feature that is 1 + a pitch
PITCH_CLASS = np.where(_PITCHES < 0, 12, _PITCHES % 12)
STEPS = 400  # a number of steps is given up to one less than this


def graded(name: str, edges: Sequence[float], value: Callable[[_State], float]) -> Feature[_State]:
    """Return a feature that says how many of `edges` a number has reached."""
    return one_hot(name, len(edges) + 1, lambda state: grade(edges, value(state)))


def guess(name: str, value: Callable[[_State], Any], *, is_input: bool = False) -> Feature[_State]:
    """Return a feature that points at a token, and with TOKENS at none."""
    table = np.r_[NOWHERE, np.arange(TOKENS), NOWHERE]
    return Feature(name, len(table), lambda s: 1 + value(s), [table + 1] * is_input, [table])


def pitch(
    name: str,
    value: Callable[[_State], Any],
    leaps: Iterable[int] = (0,),
    classes: Iterable[int] = (),
    inputs: Sequence[Array] = (),
) -> Feature[_State]:
    """Return a feature of 1 + a pitch, which points so many semitones from it or its class."""
    hints = [
        np.where((_PITCHES >= 0) & (moved >= 0) & (moved < POSITION), moved, NOWHERE)
        for moved in (_PITCHES + leap for leap in leaps)
    ]
    hints += [np.where(_PITCHES >= 0, TOKENS + (_PITCHES + up) % 12, NOWHERE) for up in classes]
    return Feature(name, len(_PITCHES), value, inputs, hints)


def duration(
    name: str, value: Callable[[_State], Any], *, is_input: bool = False, is_hint: bool = True
) -> Feature[_State]:
    """Return a feature of so many steps, which points at that length if there is such a token."""
    table = np.full(STEPS, NOWHERE)
    table[list(LENGTHS)] = LENGTH + np.arange(len(LENGTHS))
    grades = np.searchsorted(LENGTHS, np.arange(STEPS), "right")
    return Feature(name, STEPS, value, [grades] * is_input, [table] * is_hint)


def classes(
    name: str, value: Callable[[_State], Any], *, is_input: bool = False
) -> Feature[_State]:
    """Return a feature of a set of pitch classes. As an input it is three one-hots of four bits."""
    nibbles = [np.arange(CLASS_SETS) >> shift & 15 for shift in (0, 4, 8)]
    return Feature(name, CLASS_SETS, value, nibbles * is_input, is_class_set=True)
