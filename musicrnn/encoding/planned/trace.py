"""A tracker's state at every token of a part, as arrays, so that each input is worked out once.

Sampling gives an input the tracker itself, and training gives it a trace. So a token's inputs are
written in arithmetic and with the functions here, which suit a number and an array alike.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from struct import Struct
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
        return np.array(edges).searchsorted(value, "right")
    return bisect_right(edges, value)


class Trace:
    """Keeps the numbers packed, as NumPy is slow to take them one by one."""

    def __init__(self, tracker: PartTracker) -> None:
        """`tracker` has begun a bar, and so has every attribute."""
        values = {name: attrgetter(name)(tracker) for name in tracker.CHANGING}
        self.sizes = {name: len(v) for name, v in values.items() if isinstance(v, Sequence)}
        self.singles = [name for name in values if name not in self.sizes]
        self.read_singles, self.read_sequences = attrgetter(*self.singles), attrgetter(*self.sizes)
        self.pack = Struct(f"{len(self.singles) + sum(self.sizes.values())}i").pack
        self.tracker, self.states = tracker, list[bytes]()

    def record(self) -> None:
        numbers = [*self.read_singles(self.tracker)]
        for sequence in self.read_sequences(self.tracker):
            numbers += sequence
        self.states.append(self.pack(*numbers))

    def arrays(self) -> Any:
        """Return a stand-in for the tracker, whose numbers each have a last axis of tokens."""
        table = np.frombuffer(b"".join(self.states), np.intc).reshape(len(self.states), -1)
        columns = table.T.astype(np.intp, order="C")
        arrays, start = dict(zip(self.singles, columns, strict=False)), len(self.singles)
        for name, size in self.sizes.items():
            arrays[name], start = columns[start : start + size], start + size
        arrays |= {name: np.array(getattr(self.tracker, name)) for name in self.tracker.FIXED}
        whole = SimpleNamespace()
        for name, array in arrays.items():
            owner, _, attribute = name.rpartition(".")
            place = vars(whole).setdefault(owner, SimpleNamespace()) if owner else whole
            setattr(place, attribute, array)
        return whole
