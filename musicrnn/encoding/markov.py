"""The baseline that a network must beat: a Markov model that also learns within each piece.

A token's probability starts out even over the tokens that the grammar allows. It is then refined
by ever longer contexts, first as counted in the corpus and then as counted earlier in the piece:

    p = (times this token followed + strength * p) / (times the context came + strength)
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from musicrnn.encoding.features import TARGET, Encoding
from musicrnn.nn.parameters import Array

CORPUS_ORDERS = (1, 2, 3, 4)
PIECE_ORDERS = (2, 4, 6, 8, 12, 16, 20)
CORPUS_STRENGTH, PIECE_STRENGTH, LONG_STRENGTH = 12.0, 12.0, 1.5
MOST_KEPT = 12_000  # n-grams of each order, so that a model file stays small


@dataclass(frozen=True)
class Markov:
    encoding: Encoding
    tables: dict[str, Array]  # the commonest n-grams of each order, sorted, and how often each came

    @classmethod
    def fit(cls, encoding: Encoding, pieces: Iterable[Array]) -> Markov:
        markov, gap = cls(encoding, {}), np.full(CORPUS_ORDERS[-1], encoding.tokens)
        tokens = np.concatenate([np.r_[gap, rows[:, TARGET]] for rows in pieces]).astype(np.uint16)
        for order in CORPUS_ORDERS:
            grams = markov._contexts(tokens, order) * markov.base + tokens
            grams, counts = np.unique(grams[tokens != encoding.tokens], return_counts=True)
            kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_KEPT])
            dtype = np.min_scalar_type(markov.base ** (order + 1) - 1)
            markov.tables[f"{order}.grams"] = grams[kept].astype(dtype)
            markov.tables[f"{order}.counts"] = counts[kept].astype(np.uint32)
        return markov

    @property
    def base(self) -> int:
        """An n-gram is one number, whose digits in this base are its tokens."""
        return 1 << self.encoding.tokens.bit_length()

    @cached_property
    def _running_totals(self) -> list[tuple[Array, Array]]:
        return [
            (
                self.tables[f"{n}.grams"].astype(np.uint64),
                np.r_[0, np.cumsum(self.tables[f"{n}.counts"], dtype=int)],
            )
            for n in CORPUS_ORDERS
        ]

    def _contexts(self, tokens: Array, order: int) -> Array:
        """Return one number for the `order` tokens before each: exact up to 6, a hash beyond."""
        padded = np.r_[np.full(order, self.encoding.tokens), tokens].astype(np.uint64)
        base = np.uint64(self.base if order < 8 else 0x9E3779B97F4A7C15)
        contexts = np.zeros(len(tokens), np.uint64)
        for back in range(order):
            contexts = contexts * base + padded[back : back + len(tokens)]
        return contexts

    def nats(self, rows: Array) -> Array:
        """Return how surprising each token of a piece is."""
        tokens, blocks = rows[:, TARGET], np.array_split(rows, 1 + len(rows) // 4096)
        p = 1 / np.concatenate([self.encoding.allowed(block).sum(axis=1) for block in blocks])
        for order, (grams, totals) in zip(CORPUS_ORDERS, self._running_totals, strict=True):
            first = self._contexts(tokens, order) * self.base
            bounds = [first, first + tokens, first + tokens + 1, first + self.base]
            edges = totals[np.searchsorted(grams, bounds)]
            p = (edges[2] - edges[1] + CORPUS_STRENGTH * p) / (
                edges[3] - edges[0] + CORPUS_STRENGTH
            )
        for order in PIECE_ORDERS:
            contexts = self._contexts(tokens, order)
            strength = max(PIECE_STRENGTH * (2 / order) ** 1.5, LONG_STRENGTH)
            followed = _times_before(contexts * (self.base + 1) + tokens)
            p = (followed + strength * p) / (_times_before(contexts) + strength)
        nats: Array = -np.log(p)
        return nats


def _times_before(values: Array) -> Array:
    """Return how often each value has come earlier in the array."""
    order = np.argsort(values, kind="stable")
    times = np.empty(len(values), int)
    times[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return times
