"""Put the groups of inputs together as rows, in the same way for training and for sampling."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from musicrnn.encoding.features import FIRST_HEARD, Feature
from musicrnn.encoding.planned import chord_inputs, inputs, step_inputs
from musicrnn.encoding.planned.chord_tracker import ChordTracker
from musicrnn.encoding.planned.inputs import Place
from musicrnn.encoding.planned.scene import Others, Scene
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import CHORD, END, LENGTH, LOUD, NOTHING, POSITION, TOKENS
from musicrnn.nn.parameters import Array

_State = TypeVar("_State")

FEATURES: list[Feature[Any]] = [
    *inputs.PLACE, *inputs.BAR, *inputs.TOKEN, *inputs.PARTNER,
    *step_inputs.OTHERS, *step_inputs.AHEAD, *step_inputs.STEP, *chord_inputs.CHORDS,
]  # fmt: skip
_COLUMNS = {feature.name: i for i, feature in enumerate(FEATURES, FIRST_HEARD + 1)}
WIDTH = FIRST_HEARD + 1 + len(FEATURES)
_BY_TOKEN = [feature.value for feature in (*inputs.TOKEN, *inputs.PARTNER)]
_RANKS = np.arange(LENGTH - POSITION, dtype=np.uint16)


def _span(group: Sequence[Feature[Any]]) -> slice:
    return slice(_COLUMNS[group[0].name], _COLUMNS[group[-1].name] + 1)


_OTHERS, _AHEAD, _STEP = (
    _span(step_inputs.OTHERS),
    _span(step_inputs.AHEAD),
    _span(step_inputs.STEP),
)


def _values(group: Iterable[Feature[_State]], state: _State) -> list[Any]:
    return [feature.value(state) for feature in group]


def _by_step(group: Iterable[Feature[_State]], state: _State) -> Array:
    return np.array(_values(group, state), np.uint16).T.copy()  # (steps, features)


def step_table(scene: Scene) -> Array:
    """Return the features that are the same for every part."""
    return _by_step(step_inputs.STEP, scene)


class PartRows:
    """Rows for a part that hears some of the others. `note` each token's state, then `take`."""

    def __init__(self, others: Others, steps: Array) -> None:
        self.scene, self.steps = others.scene, steps
        self.others, self.ahead = (
            _by_step(step_inputs.OTHERS, others),
            _by_step(step_inputs.AHEAD, others),
        )
        self.clear()

    def clear(self) -> None:
        self.noted: list[list[int]] = []
        self.times: list[tuple[int, int]] = []

    def note(self, tracker: PartTracker) -> None:
        if tracker.position < 0:
            place = _values(inputs.PLACE, Place(self.scene, tracker.bar))
            self.opening = [0, 0, *place, *_values(inputs.BAR, tracker)]
        self.noted.append(self.opening + [value(tracker) for value in _BY_TOKEN])
        ahead = tracker.line + min(tracker.position + 1, tracker.steps - 1)
        self.times.append((tracker.now, ahead))

    def take(self) -> Array:
        """Return the rows noted since the last call."""
        rows, times = np.zeros((len(self.noted), WIDTH), np.uint16), np.array(self.times)
        rows[:, : _OTHERS.start], rows[:, _STEP] = self.noted, self.steps[times[:, 0]]
        self.hear(rows, times)
        self.clear()
        return rows

    def hear(self, rows: Array, times: Array) -> None:
        """Fill in what is heard of the other parts at `times`."""
        rows[:, _OTHERS], rows[:, _AHEAD] = self.others[times[:, 0]], self.ahead[times[:, 1]]


def chord_row(tracker: ChordTracker) -> Array:
    row = np.zeros(WIDTH, np.uint16)
    row[_span(inputs.PLACE)] = _values(inputs.PLACE, Place(tracker.scene, tracker.half // 2))
    row[_span(chord_inputs.CHORDS)] = _values(chord_inputs.CHORDS, tracker)
    row[_COLUMNS["previous"]] = NOTHING if tracker.is_first else CHORD + tracker.chords[-1]
    return row


def allowed(rows: Array) -> Array:
    """Return the grammar's mask (..., tokens)."""

    def column(name: str) -> Array:
        return rows[..., _COLUMNS[name], None]

    mask = np.empty((*rows.shape[:-1], TOKENS), bool)
    after, below = column("position"), column("positions below")
    mask[..., :POSITION] = _RANKS[:POSITION] < column("pitches below")
    mask[..., POSITION:LENGTH] = (after <= _RANKS) & (below > _RANKS)
    mask[..., LENGTH:LOUD] = column("needs length")
    mask[..., LOUD:END] = column("may be loud")
    mask[..., END:CHORD] = np.minimum(after, below)
    mask[..., CHORD:] = column("change")
    return mask
