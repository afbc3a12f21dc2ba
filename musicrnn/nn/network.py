"""A network that predicts the next token of a sequence.

    x      = the sum of the embeddings of F one-hot inputs
    h      = the cells, one layer on another
    scores = h W + bias: one for each token, one for each group of tokens, and K gates
    logits = a token's score + its group's score + the gates of the hints that point at either

A hint is a guess made outside the network, such as "the token that came next last time". The
network need not learn to copy each token from input to output: only when to trust each hint. A
set, such as the notes of a chord, is a hint that points at several groups through one gate.

Dimensions: T time steps, B sequences, N = T * B, F inputs, H units, V tokens, G groups, K hints,
S sets.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from musicrnn.nn.cells import CELLS
from musicrnn.nn.layers import Dropout, cross_entropy, embed, embed_backward, masked
from musicrnn.nn.parameters import Array, Parameters

FORBIDDEN = -1e4  # a logit whose probability is exactly zero
NO_DROPOUT = Dropout()


@dataclass(frozen=True)
class Size:
    """What a user may choose about a network."""

    cell: str = "lstm"
    hidden: int = 192
    layers: int = 1
    embedding: int = 96


class Window(NamedTuple):
    """What the network is given for T steps of B sequences."""

    inputs: Array  # (T, B, F) rows of the embedding table
    hints: Array  # (T, B, K) a token, V + a group, or V + G for nothing
    allowed: Array  # (T, B, V) which tokens can come next
    starts: Array  # (T, B) where a new sequence begins
    sets: Array | None = None  # (T, B, S, C) 1 for each of the first C groups that a set holds


class Network:
    def __init__(
        self,
        size: Size,
        rows: int,
        hints: int,
        groups: Array,
        dtype: DTypeLike = np.float32,
        vectors: Sequence[Array] = (),
        sets: int = 0,
    ) -> None:
        """`rows` is the total width of the one-hots; `groups` (G, V) marks each group's tokens."""
        self.size, self.groups = size, groups.astype(dtype)
        cell, outputs = CELLS[size.cell], sum(groups.shape) + 1 + hints + sets
        shapes: dict[str, tuple[int, ...]] = {"embedding": (rows, size.embedding)}
        for layer in range(size.layers):
            cell_shapes = cell.shapes(size.hidden if layer else size.embedding, size.hidden)
            shapes |= {f"layer{layer}.{name}": shape for name, shape in cell_shapes.items()}
        shapes |= {"output.W": (size.hidden, outputs), "output.bias": (outputs,)}
        self.parameters = Parameters(shapes, dtype, vectors)
        self.ones = np.ones(rows, dtype)  # to add rows up by a product, which is quickest
        self.cells = [cell(*self.parameters.of(f"layer{n}.")) for n in range(size.layers)]

    def zero_state(self, batch: int) -> Array:
        """Return the state (layers, S, B, H) before any token."""
        shape = self.size.layers, self.cells[0].STATES, batch, self.size.hidden
        return np.zeros(shape, self.groups.dtype)

    def step(self, inputs: Array, hints: Array, sets: Array, state: Array) -> Array:
        """Return the logits (V,) after one token, before the grammar rules any out.

        This is `forward` without the axes of time and batch, which would double its time.
        """
        weights, (G, V) = self.parameters.weights, self.groups.shape
        h = self.ones[: len(inputs)].dot(weights["embedding"].take(inputs, axis=0))  # (D,)
        for layer, cell in enumerate(self.cells):
            h = cell.step(h, state[layer, :, 0])
        scores = h.dot(weights["output.W"])  # (V + G + 1 + K + S,)
        scores += weights["output.bias"]
        first_set = V + G + 1 + len(hints)
        np.add.at(scores, hints, scores[V + G + 1 : first_set].copy())
        scores[V : V + sets.shape[1]] += scores[first_set:].dot(sets)
        logits: Array = scores[:V] + scores[V : V + G].dot(self.groups)
        return logits

    def forward(self, window: Window, state: Array, dropout: Dropout = NO_DROPOUT) -> Array:
        """Return the logits (N, V), and move `state` on to the window's end, in place."""
        weights, (G, V) = self.parameters.weights, self.groups.shape
        self.inputs, self.row_mask = window.inputs, dropout.row_mask(weights["embedding"])
        h = embed(masked(weights["embedding"], self.row_mask), window.inputs)  # (T, B, D)
        self.masks = [dropout.mask(0, h)]
        for layer, cell in enumerate(self.cells):
            Wh_mask = dropout.weight_mask(layer, cell.weights["Wh"])
            h = cell.forward(masked(h, self.masks[-1]), state[layer], window.starts, Wh_mask)
            self.masks.append(dropout.mask(layer + 1, h))
        self.h = masked(h, self.masks[-1]).reshape(-1, self.size.hidden)  # (N, H)

        scores = self.h @ weights["output.W"]  # (N, V + G + 1 + K + S)
        scores += weights["output.bias"]
        N, width = scores.shape
        self.hinted = (
            window.hints.reshape(N, window.hints.shape[2]) + np.arange(N)[:, None] * width
        )  # (N, K)
        first_set = V + G + 1 + self.hinted.shape[1]
        gates, set_gates = scores[:, V + G + 1 : first_set], scores[:, first_set:]
        np.add.at(scores.ravel(), self.hinted.ravel(), gates.flatten())
        self.sets = None if window.sets is None else window.sets.reshape(N, *window.sets.shape[2:])
        if self.sets is not None:
            scores[:, V : V + self.sets.shape[2]] += np.einsum("ns,nsc->nc", set_gates, self.sets)
        logits: Array = scores[:, V : V + G] @ self.groups  # (N, V)
        logits += scores[:, :V]
        np.putmask(logits, ~window.allowed, FORBIDDEN)
        self.scores = scores
        return logits

    def backward(self, dlogits: Array) -> None:
        """Fill in every gradient, given that of the last `forward`'s logits."""
        weights, grads, (G, V) = self.parameters.weights, self.parameters.grads, self.groups.shape
        dscores = self.scores
        dscores[:, :V] = dlogits
        dscores[:, V : V + G] = dlogits @ self.groups.T
        dscores[:, V + G] = 0
        first_set = V + G + 1 + self.hinted.shape[1]
        dgates, dset_gates = dscores[:, V + G + 1 : first_set], dscores[:, first_set:]
        dgates[...] = dscores.take(self.hinted)  # a gate's is that of what it raised
        if self.sets is not None:
            dgroups = dscores[:, V : V + self.sets.shape[2]]
            dset_gates[...] = np.einsum("nc,nsc->ns", dgroups, self.sets)
        np.matmul(self.h.T, dscores, out=grads["output.W"])
        np.add.reduce(dscores, out=grads["output.bias"])

        dh = (dscores @ weights["output.W"].T).reshape(*self.inputs.shape[:2], -1)  # (T, B, H)
        for cell, mask in zip(self.cells[::-1], self.masks[:0:-1], strict=True):
            dh = cell.backward(masked(dh, mask))
        embed_backward(grads["embedding"], self.inputs, masked(dh, self.masks[0]))
        if self.row_mask is not None:
            grads["embedding"] *= self.row_mask

    def learn(
        self, window: Window, targets: Array, weights: Array, state: Array, dropout: Dropout
    ) -> float:
        """Return the nats of `targets` summed under `weights`, both (T, B), and its gradient.

        This is one window of truncated backpropagation through time: `state` goes on to the next
        window, but no gradient comes back from there.
        """
        logits = self.forward(window, state, dropout)
        nats, dlogits = cross_entropy(logits, targets.ravel(), weights.ravel())
        self.backward(dlogits)
        return float(nats @ weights.ravel())

    def nats(self, window: Window, targets: Array, state: Array) -> Array:
        """Return how surprising each of `targets` (T, B) is."""
        logits = self.forward(window, state)
        nats, _ = cross_entropy(logits, targets.ravel(), np.zeros(len(logits), logits.dtype))
        return nats.reshape(targets.shape)
