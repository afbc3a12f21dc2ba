"""Put the groups of inputs together as rows, in the same way for training and for sampling."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from struct import Struct
from typing import Any, TypeVar

import numpy as np

from musicrnn.encoding.features import FIRST_HEARD, Feature
from musicrnn.encoding.planned.chord_tracker import ChordTracker
from musicrnn.encoding.planned.context import Others, PieceContext
from musicrnn.encoding.planned.inputs import Place
from musicrnn.encoding.planned.trace import Trace, at_most
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import CHORD, END, LENGTH, LOUD, POSITION, TOKENS
from musicrnn.nn.parameters import Array

_State = TypeVar("_State")
GRAMMAR = "pitches below", "position", "positions below", "needs length", "may be loud", "change"
_RANKS = np.arange(LENGTH - POSITION, dtype=np.uint16)


def _values(group: Iterable[Feature[_State]], state: _State) -> list[Any]:
    return [feature.value(state) for feature in group]


def _by_step(group: Sequence[Feature[_State]], state: _State, steps: int) -> Array:
    return np.array(_values(group, state), np.uint16).reshape(-1, steps).T.copy()  # (steps, group)


@dataclass(frozen=True, eq=False)
class Columns:
    """An encoding's features, by when they are worked out, and the tracker that they read."""

    tracker: type[PartTracker]
    place: Sequence[Feature[Place]]
    bar: Sequence[Feature[Any]]
    token: Sequence[Feature[Any]]
    others: Sequence[Feature[Others]]
    ahead: Sequence[Feature[Others]]
    step: Sequence[Feature[PieceContext]]
    chords: Sequence[Feature[ChordTracker]]

    @cached_property
    def features(self) -> list[Feature[Any]]:
        return [
            *self.place, *self.bar, *self.token, *self.others, *self.ahead, *self.step, *self.chords
        ]  # fmt: skip

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {feature.name: i for i, feature in enumerate(self.features, FIRST_HEARD + 1)}

    def span(self, group: Sequence[Feature[Any]]) -> slice:
        start = self.numbers[group[0].name] if group else 0
        return slice(start, start + len(group))

    def blank(self, rows: int) -> Array:
        return np.zeros((rows, FIRST_HEARD + 1 + len(self.features)), np.uint16)

    def step_table(self, context: PieceContext) -> Array:
        """Return the features that are the same for every part."""
        return _by_step(self.step, context, len(context.steps))

    def heard(self, others: Others, times: Array) -> Array:
        """Return the columns that tell of the other parts, for tokens at `times`."""
        groups = (self.others, times[:, 0]), (self.ahead, times[:, 1])
        columns = [feature.value(others).take(at) for group, at in groups for feature in group]
        return np.array(columns, np.uint16).T

    def chord_row(self, tracker: ChordTracker) -> Array:
        row: Array = self.blank(1)[0]
        row[self.span(self.place)] = _values(self.place, Place(tracker.context, tracker.half // 2))
        row[self.span(self.chords)] = _values(self.chords, tracker)
        row[self.numbers["previous"]] = tracker.previous
        return row

    def allowed(self, rows: Array) -> Array:
        """Return the grammar's mask (..., tokens)."""

        pitches, after, below, length, loud, change = (
            rows[..., self.numbers[name], None] for name in GRAMMAR
        )
        mask = np.empty((*rows.shape[:-1], TOKENS), bool)
        mask[..., :POSITION] = _RANKS[:POSITION] < pitches
        mask[..., POSITION:LENGTH] = (after <= _RANKS) & (below > _RANKS)
        mask[..., LENGTH:LOUD] = length
        mask[..., LOUD:END] = loud
        mask[..., END:CHORD] = np.minimum(after, below)
        mask[..., CHORD:] = change
        return mask


class _Rows:
    """Rows for a part that hears some of the others. `note` each token's state, then `take`."""

    def __init__(self, columns: Columns, others: Others, steps: Array) -> None:
        self.columns, self.others, self.steps = columns, others, steps
        self.by_token = [feature.value for feature in columns.token]

    def _opening(self, tracker: PartTracker) -> list[int]:
        """Return the columns that stay the same through a bar."""
        place = _values(self.columns.place, Place(self.others.context, tracker.bar))
        return [0, 0, *place, *_values(self.columns.bar, tracker)]


class PartRows(_Rows):
    """Works the inputs out at each token, which suits a few rows at a time."""

    def __init__(self, columns: Columns, others: Others, steps: Array) -> None:
        super().__init__(columns, others, steps)
        self.heard = _by_step(columns.others, others, len(steps))
        self.ahead = _by_step(columns.ahead, others, len(steps))
        self.no_chords = bytes(2 * len(columns.chords))
        self.pack = Struct(f"{columns.span(columns.token).stop}H").pack
        self.clear()

    def clear(self) -> None:
        self.noted: list[Any] = []

    def note(self, tracker: PartTracker) -> None:
        if tracker.position < 0:
            self.opening = self._opening(tracker)
        now, ahead = _times(tracker)
        start = self.pack(*self.opening, *[value(tracker) for value in self.by_token])
        self.noted += start, self.heard[now], self.ahead[ahead], self.steps[now], self.no_chords

    def take(self) -> Array:
        """Return the rows noted since the last call."""
        rows = np.frombuffer(bytearray().join(self.noted), np.uint16)
        self.clear()
        return rows.reshape(-1, FIRST_HEARD + 1 + len(self.columns.features))


class WholePartRows(_Rows):
    """Only records each token's state, and works each input out once, for all of them."""

    def __init__(self, columns: Columns, others: Others, steps: Array) -> None:
        super().__init__(columns, others, steps)
        self.openings: list[list[int]] = []

    def note(self, tracker: PartTracker) -> None:
        if tracker.position < 0:
            if not self.openings:
                self.trace = Trace(tracker)
            self.openings.append(self._opening(tracker))
        self.trace.record()

    def take(self) -> Array:
        """Return all the rows. Their times are left in `times`."""
        trace, columns = self.trace.arrays(), self.columns
        self.times = np.column_stack(_times(trace))
        return np.hstack([
            np.array(self.openings, np.uint16)[np.cumsum(trace.position < 0) - 1],
            np.array([value(trace) for value in self.by_token], np.uint16).T,
            columns.heard(self.others, self.times),
            self.steps[self.times[:, 0]],
            np.zeros((len(self.times), len(columns.chords)), np.uint16),
        ])  # fmt: skip


def _times(t: PartTracker) -> tuple[int, int]:
    """Return the steps at which the other parts are heard, and from which their onsets are."""
    return t.now, t.line + at_most(t.position + 1, t.steps - 1)
