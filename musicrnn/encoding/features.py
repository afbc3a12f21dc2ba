"""What a network is told before each token, and how it takes it.

A Feature is one input, defined once: its name, its range, how it is worked out, and the tables
that turn its value into one-hot inputs and hints. A piece is a row of values for each token. A
model lists the features that it was trained with, and its Layout reads only those columns, so a
new feature leaves older models as they are.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from musicrnn.nn.network import Network, Size, Window
from musicrnn.nn.parameters import Array
from musicrnn.piece import Chord, Texture

NOWHERE = -1  # in a hint's table: this value points at no token
CLASS_SETS = 2**12  # a set of pitch classes has a bit for each
_MEMBERS = (np.arange(CLASS_SETS)[:, None] >> np.arange(12) & 1).astype(np.float32)
# Two columns of bookkeeping open every row. No network is given them.
TARGET, FIRST_HEARD = 0, 1

_State = TypeVar("_State")


@dataclass(frozen=True, eq=False)
class Feature(Generic[_State]):
    """One column of a row. Each table has an entry for each of its `size` values."""

    name: str
    size: int
    value: Callable[[_State], Any]
    inputs: Sequence[Array] = ()  # tables of which unit of a one-hot input is on
    hints: Sequence[Array] = ()  # tables of the token, or the group of tokens, that is pointed at
    is_class_set: bool = False  # its pitch classes are pointed at together, through one gate


def one_hot(
    name: str, size: int, value: Callable[[_State], Any], hints: Sequence[Array] = ()
) -> Feature[_State]:
    """Return a feature that the network takes as it is."""
    return Feature(name, size, value, [np.arange(size)], hints)


@dataclass(frozen=True, eq=False)
class Example:
    """A piece as a network learns it, or is measured on it."""

    rows: Array  # (tokens, columns)
    variant: Array  # (tokens, variant columns): opted into by training alone; see Encoding
    copied_notes: int = 0  # in repeated bars that have no tokens
    form_nats: float = 0.0  # the cost of saying which bars those are
    plan_nats: float = 0.0  # the cost of all else that was read from the whole piece
    unscored: int = 0  # so many rows come first that are told more than is paid for

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def scored(self) -> Example:
        first = self.unscored
        return replace(self, rows=self.rows[first:], variant=self.variant[first:], unscored=0)

    @property
    def notes(self) -> int:
        return int(np.count_nonzero(self.scored.rows[:, TARGET] < 128)) + self.copied_notes

    def opening(self, tokens: int) -> Example:
        """Return the first scored tokens, with their share of what has none."""
        whole = self.scored
        share = min(tokens / len(whole), 1)
        return Example(
            whole.rows[:tokens], whole.variant[:tokens], round(self.copied_notes * share),
            self.form_nats * share, self.plan_nats * share,
        )  # fmt: skip


class Encoded(NamedTuple):
    example: Example
    plan: str = ""  # for the piece's Profile
    chords: tuple[tuple[int, Chord], ...] = ()  # that were learned, and so need fingerprints


@dataclass(frozen=True, eq=False)
class Encoding:
    """A way to turn a piece into tokens and features. In each, tokens 0 to 127 are notes."""

    name: str
    texture: Texture
    most_parts: int  # pitched ones
    kinds: Sequence[str]  # for each token, the heading under which `evaluate` counts it
    groups: Array  # (groups, tokens): the twelve pitch classes, then any others
    features: Sequence[Feature[Any]]
    encode: Callable[..., Encoded]  # of a piece; a planned one also takes `is_detailed`
    allowed: Callable[[Array], Array]  # rows (..., columns) to the grammar's mask (..., tokens)
    # In `variant_share` of its passes over a piece, training takes these features' values from
    # `Example.variant`. Nothing else reads that, so what is in it cannot leak into a score.
    variant_features: Sequence[str] = ()
    variant_share: float = 0
    hint_order: Sequence[str] = ()  # if not that of `features`
    most_heard_parts: int = 0  # of a file that it works on, if more than `most_parts`
    _layouts: dict[tuple[str, ...], Layout] = field(default_factory=dict, repr=False)

    @property
    def tokens(self) -> int:
        return len(self.kinds)

    @property
    def width(self) -> int:
        return FIRST_HEARD + 1 + len(self.features)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {feature.name: i for i, feature in enumerate(self.features, FIRST_HEARD + 1)}

    @cached_property
    def variant_columns(self) -> list[int]:
        return [self.columns[name] for name in self.variant_features]

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.min_scalar_type(max(feature.size for feature in self.features) - 1)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the features that a new network is given."""
        return tuple(f.name for f in self.features if f.inputs or f.hints or f.is_class_set)

    def starts(self, rows: Array) -> Array:
        """Mark the rows at which a sequence begins: those with no previous token."""
        marks: Array = rows[..., self.columns["previous"]] == self.tokens
        return marks

    def layout(self, inputs: Sequence[str] = ()) -> Layout:
        inputs = tuple(inputs) or self.inputs
        if inputs not in self._layouts:
            self._layouts[inputs] = Layout(self, inputs)
        return self._layouts[inputs]


class _Tables:
    """Many lookups, each in one column, done in one step."""

    def __init__(self, lookups: Sequence[tuple[int, Array]]) -> None:
        self.columns = np.array([column for column, _ in lookups], np.intp)
        self.entries = np.concatenate([np.zeros(0, np.intp), *(table for _, table in lookups)])
        self.offsets = np.cumsum([0, *(len(table) for _, table in lookups)])[:-1]

    def __call__(self, rows: Array) -> Array:
        found: Array = self.entries.take(rows.take(self.columns, axis=-1) + self.offsets)
        return found


class Layout:
    """Unpacks rows for a network that takes the named features of an encoding."""

    def __init__(self, encoding: Encoding, inputs: Sequence[str]) -> None:
        self.encoding, self.inputs, columns = encoding, tuple(inputs), encoding.columns
        known = {feature.name: feature for feature in encoding.features}
        features = [known[name] for name in inputs]
        one_hots, self._row_owners = [], list[str]()  # the feature of each row of the embedding
        for feature in features:
            for table in feature.inputs:
                one_hots.append((columns[feature.name], table + len(self._row_owners)))
                self._row_owners += [feature.name] * (int(table.max()) + 1)
        self.rows = len(self._row_owners)
        nowhere = sum(encoding.groups.shape)
        hints = [
            (columns[name], np.where(table == NOWHERE, nowhere, table))
            for name in encoding.hint_order or inputs
            if name in inputs
            for table in known[name].hints
        ]
        self._one_hots, self._hints, self.hints = _Tables(one_hots), _Tables(hints), len(hints)
        self._sets = np.array([columns[f.name] for f in features if f.is_class_set], np.intp)
        names = {column: name for name, column in columns.items()}
        gates = [names[column] for column in (*self._hints.columns, *self._sets)]
        self._output_owners = [""] * (nowhere + 1) + gates

    def adopt(self, network: Network, layout: Layout) -> Network:
        """Return a network with the weights of one that has other inputs. New ones start at 0."""

        def moved(weights: Array, theirs: list[str], ours: list[str]) -> Array:
            result = np.zeros((len(ours), *weights.shape[1:]), weights.dtype)
            for name in set(theirs) & set(ours):
                result[np.equal(ours, name)] = weights[np.equal(theirs, name)]
            return result

        old, outputs = network.parameters.weights, (layout._output_owners, self._output_owners)
        new = {
            "embedding": moved(old["embedding"], layout._row_owners, self._row_owners),
            "output.W": moved(old["output.W"].T, *outputs).T,
            "output.bias": moved(old["output.bias"], *outputs),
        }
        adopted = self.network(network.size)
        adopted.parameters.assign(old | new)
        return adopted

    def network(self, size: Size, vectors: Sequence[Array] = ()) -> Network:
        groups, sets = self.encoding.groups, len(self._sets)
        return Network(size, self.rows, self.hints, groups, vectors=vectors, sets=sets)

    def unpack(self, rows: Array) -> tuple[Array, Array, Array]:
        """Return the inputs, hints and sets of rows (..., columns)."""
        sets = _MEMBERS.take(rows.take(self._sets, axis=-1), axis=0)
        return self._one_hots(rows), self._hints(rows), sets

    def window(self, rows: Array, *, resets: bool = True) -> Window:
        """Unpack rows (T, B, columns). Without `resets`, a new sequence keeps the state."""
        inputs, hints, sets = self.unpack(rows)
        allowed, starts = self.encoding.allowed(rows), self.encoding.starts(rows) & resets
        return Window(inputs, hints, allowed, starts, sets if len(self._sets) else None)
