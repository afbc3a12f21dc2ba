"""How well a model predicts pieces, in bits a note, beside the Markov baseline."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from musicrnn.encoding.interleaved.inputs import TARGET, Layout, layout
from musicrnn.encoding.interleaved.vocabulary import LENGTH, TOKENS, kind
from musicrnn.model import Model
from musicrnn.nn.network import Network
from musicrnn.nn.parameters import Array
from musicrnn.training.batches import side_by_side
from musicrnn.training.markov import markov_nats

_LANES, _STEPS = 32, 32


@dataclass(frozen=True)
class Evaluation:
    pieces: int
    notes: int
    nats: float
    bits_per_note: float
    bits_by_kind: dict[str, float]
    markov_bits_per_note: float


def count_notes(pieces: Sequence[Array]) -> int:
    return sum(int(np.count_nonzero(rows[:, TARGET] < LENGTH)) for rows in pieces)


def bits_per_note(nats: float, notes: int) -> float:
    return nats / math.log(2) / notes


def nats_by_token(network: Network, inputs: Layout, pieces: Sequence[Array]) -> Array:
    """Return the nats spent on each token of the vocabulary over all the pieces."""
    totals, pieces = np.zeros(TOKENS), sorted(pieces, key=len, reverse=True)
    for first in range(0, len(pieces), _LANES):
        batch = pieces[first : first + _LANES]
        state, left = network.zero_state(len(batch)), np.array([len(rows) for rows in batch])
        for rows in side_by_side(batch, _STEPS):
            T, B, _ = rows.shape
            nats = network.nats(inputs.window(rows), rows[..., TARGET], state[:, :, :B])
            is_real = np.arange(T)[:, None] < left[:B]
            totals += np.bincount(rows[..., TARGET][is_real], nats[is_real], TOKENS)
            left -= T
    return totals


def evaluate_rows(model: Model, pieces: Sequence[Array]) -> Evaluation:
    nats, notes = nats_by_token(model.network, layout(model.texture), pieces), count_notes(pieces)
    by_kind: dict[str, float] = {}
    for token in np.flatnonzero(nats).tolist():
        by_kind[kind(token)] = by_kind.get(kind(token), 0) + bits_per_note(
            float(nats[token]), notes
        )
    total = float(nats.sum())
    markov = bits_per_note(markov_nats(model.counts, pieces), notes)
    return Evaluation(len(pieces), notes, total, bits_per_note(total, notes), by_kind, markov)


def verdict(bits: float, markov_bits: float) -> str:
    gain = 1 - bits / markov_bits
    if gain > 0.02:
        judgement = f"beats the Markov baseline ({markov_bits:.2f}) by {gain:.0%}"
    else:
        judgement = f"does not beat the Markov baseline ({markov_bits:.2f})"
    return f"{bits:.2f} bits per note, which {judgement}"
