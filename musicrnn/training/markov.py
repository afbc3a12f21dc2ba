"""The baseline that a network must beat: a Markov model that also learns within each piece.

A token's probability starts out even over the tokens that the grammar allows. It is then refined
by ever longer contexts, first as counted in the corpus and then as counted earlier in the piece:

    p = (times this token followed + strength * p) / (times the context came + strength)
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from musicrnn.encoding.interleaved.inputs import LIMITS, TARGET
from musicrnn.encoding.interleaved.vocabulary import NOTHING
from musicrnn.nn.parameters import Array

CORPUS_ORDERS = (1, 2, 3, 4)
PIECE_ORDERS = (2, 4, 6, 8, 12, 16, 20)
CORPUS_STRENGTH, PIECE_STRENGTH, LONG_STRENGTH = 12.0, 12.0, 1.5
MOST_KEPT = 12_000  # n-grams of each order, so that a model file stays small


def _contexts(tokens: Array, order: int) -> Array:
    """Return one number for the `order` tokens before each: exact up to 7, a hash beyond."""
    padded = np.r_[np.full(order, NOTHING), tokens].astype(np.uint64)
    base = np.uint64(256 if order < 8 else 0x9E3779B97F4A7C15)
    contexts = np.zeros(len(tokens), np.uint64)
    for back in range(order):
        contexts = contexts * base + padded[back : back + len(tokens)]
    return contexts


def count_ngrams(pieces: Iterable[Array]) -> dict[str, Array]:
    """Return the commonest n-grams of each order, sorted, and how often each came."""
    streams = [np.r_[np.full(CORPUS_ORDERS[-1], NOTHING), rows[:, TARGET]] for rows in pieces]
    tokens = np.concatenate(streams).astype(np.uint8)
    tables = {}
    for order in CORPUS_ORDERS:
        grams = (_contexts(tokens, order) * 256 + tokens)[tokens != NOTHING]
        grams, counts = np.unique(grams, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_KEPT])
        tables[f"{order}.grams"] = grams[kept].astype(np.min_scalar_type(256 ** (order + 1) - 1))
        tables[f"{order}.counts"] = counts[kept].astype(np.uint32)
    return tables


def markov_nats(tables: dict[str, Array], pieces: Iterable[Array]) -> float:
    corpus = [
        (
            tables[f"{n}.grams"].astype(np.uint64),
            np.r_[0, np.cumsum(tables[f"{n}.counts"], dtype=int)],
        )
        for n in CORPUS_ORDERS
    ]
    return sum(float(-np.log(_probabilities(corpus, rows)).sum()) for rows in pieces)


def _probabilities(corpus: list[tuple[Array, Array]], rows: Array) -> Array:
    tokens = rows[:, TARGET]
    p: Array = 1 / rows[:, LIMITS].sum(axis=1)
    for order, (grams, totals) in zip(CORPUS_ORDERS, corpus, strict=True):
        first = _contexts(tokens, order) * 256
        edges = totals[
            np.searchsorted(grams, [first, first + tokens, first + tokens + 1, first + 256])
        ]
        p = (edges[2] - edges[1] + CORPUS_STRENGTH * p) / (edges[3] - edges[0] + CORPUS_STRENGTH)
    for order in PIECE_ORDERS:
        contexts = _contexts(tokens, order)
        strength = max(PIECE_STRENGTH * (2 / order) ** 1.5, LONG_STRENGTH)
        followed = _times_before(contexts * 257 + tokens)
        p = (followed + strength * p) / (_times_before(contexts) + strength)
    return p


def _times_before(values: Array) -> Array:
    """Return how often each value has come earlier in the array."""
    order = np.argsort(values, kind="stable")
    times = np.empty(len(values), int)
    times[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return times
