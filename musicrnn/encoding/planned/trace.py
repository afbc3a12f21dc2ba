"""A tracker's state at every token of a part, as arrays, so that each input is worked out once.

Sampling gives an input the tracker itself, and training gives it a trace. So a token's inputs are
written in arithmetic and with the functions here, which suit a number and an array alike.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np

from musicrnn.encoding.planned.tracker import PartTracker


def where(condition: Any, value: Any, otherwise: Any) -> Any:
    return otherwise + condition * (value - otherwise)


def at_most(value: Any, limit: Any) -> Any:
    return value + (value > limit) * (limit - value)


def at_least(value: Any, limit: Any) -> Any:
    return value + (value < limit) * (limit - value)


def grade(edges: Sequence[float], value: Any) -> Any:
    """Say how many of `edges` a value has reached."""
    if isinstance(value, np.ndarray):
        return np.searchsorted(edges, value, "right")
    return bisect_right(edges, value)


class Trace:
    def __init__(self, tracker: type[PartTracker]) -> None:
        self.read, self.states = attrgetter(*tracker.CHANGING), list[tuple[Any, ...]]()

    def record(self, tracker: PartTracker) -> None:
        self.tracker = tracker
        self.states.append(self.read(tracker))

    def arrays(self) -> Any:
        """Return a stand-in for the tracker, whose numbers each have a last axis of tokens."""
        tracker, count = self.tracker, len(self.states)
        whole = SimpleNamespace(**{n: np.array(getattr(tracker, n)) for n in tracker.FIXED})
        for name, values in zip(tracker.CHANGING, zip(*self.states, strict=True), strict=True):
            if isinstance(values[0], Sequence):
                array = np.fromiter(chain.from_iterable(values), int).reshape(count, -1).T
            else:
                array = np.fromiter(values, int, count)
            owner, _, attribute = name.rpartition(".")
            place = vars(whole).setdefault(owner, SimpleNamespace()) if owner else whole
            setattr(place, attribute, array)
        return whole
