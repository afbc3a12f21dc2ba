"""The layers around a cell, each with its derivative: one-hot inputs, dropout and softmax.

Dimensions: N positions, F one-hot inputs at each, R rows of the table, D its width, V classes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from musicrnn.nn.parameters import Array

_FEW_POSITIONS = 128


def embed(table: Array, indices: Array) -> Array:
    """Return one_hot(indices) @ table, summed over the F inputs: (..., F) to (..., D).

    A one-hot vector times a matrix is one row of that matrix, so the rows are looked up.
    """
    flat = indices.reshape(-1, indices.shape[-1])  # (N, F)
    x = np.empty((len(flat), table.shape[1]), table.dtype)
    for start in range(0, len(flat), _FEW_POSITIONS):  # a few at a time stay in the CPU's cache
        few = slice(start, start + _FEW_POSITIONS)
        np.add.reduce(table.take(flat[few].T, axis=0), out=x[few])
    return x.reshape(*indices.shape[:-1], -1)


def embed_backward(dtable: Array, indices: Array, dx: Array) -> None:
    """Set dtable (R, D) to one_hot(indices).T @ dx, leaving out the rows that nothing used."""
    flat = indices.reshape(-1, indices.shape[-1])  # (N, F)
    is_used = np.bincount(flat.ravel(), minlength=len(dtable)) > 0
    row = np.cumsum(is_used) - 1
    one_hots = np.zeros((len(flat), row[-1] + 1), dx.dtype)  # (N, used rows)
    places = row[flat] + np.arange(len(flat))[:, None] * one_hots.shape[1]
    np.add.at(one_hots.ravel(), places.ravel(), dx.dtype.type(1))
    dtable.fill(0)
    dtable[is_used] = one_hots.T @ dx.reshape(len(flat), -1)


@dataclass(frozen=True)
class Dropout:
    """The masks of one training step: 0 for a dropped value, and 1 / (1 - rate) for a kept one.

    A sequence's mask depends only on the seed and on its place in the whole batch, so a batch
    gives the same gradient however it is shared out among processes.
    """

    rate: float = 0.0
    recurrent_rate: float = 0.0
    seed: tuple[int, ...] = (0,)
    first_lane: int = 0
    input_rate: float = 0.0

    def mask(self, site: int, like: Array) -> Array | None:
        """Return a mask for activations (T, B, D). Each `site` in a network has its own."""
        if not self.rate:
            return None
        T, B, D = like.shape
        noise = self._noise((0, site), self.first_lane, B, T * D).reshape(B, T, D)
        return _keep(noise.swapaxes(0, 1), self.rate, like)

    def weight_mask(self, site: int, like: Array) -> Array | None:
        """Return a mask for recurrent weights, the same at every step (Merity et al., 2017)."""
        if not self.recurrent_rate:
            return None
        noise = self._noise((1, site), 0, 1, like.size).reshape(like.shape)
        return _keep(noise, self.recurrent_rate, like)

    def row_mask(self, table: Array) -> Array | None:
        """Return a mask (R, 1) for an embedding, which hides whole inputs from the whole batch."""
        if not self.input_rate:
            return None
        return _keep(self._noise((2, 0), 0, 1, len(table)).T, self.input_rate, table)

    def _noise(self, key: tuple[int, int], skip: int, rows: int, size: int) -> Array:
        """Return random bytes, which are eight times cheaper than random floats."""
        words = math.ceil(size / 8)
        source = np.random.PCG64([*self.seed, *key]).advance(skip * words)
        return source.random_raw((rows, words)).view(np.uint8)[:, :size]


def _keep(noise: Array, rate: float, like: Array) -> Array:
    dropped = round(rate * 256)
    mask: Array = (noise >= dropped).astype(like.dtype, order="C")
    mask *= 256 / (256 - dropped)
    return mask


def masked(values: Array, mask: Array | None) -> Array:
    """Apply dropout. It is its own derivative."""
    return values if mask is None else values * mask


def softmax(logits: Array) -> Array:
    """Turn logits (..., V) into probabilities, in place."""
    logits -= logits.max(axis=-1, keepdims=True)
    np.exp(logits, out=logits)
    logits *= 1 / (logits @ np.ones(logits.shape[-1], logits.dtype))[..., None]
    return logits


def cross_entropy(logits: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
    """Return each target's nats (N,), and the gradient (N, V) of their sum under `weights`.

    The gradient is written over `logits`.
    """
    p = softmax(logits)
    at_target = np.arange(len(p)), targets
    nats = -np.log(np.maximum(p[at_target], 1e-30))
    p[at_target] -= 1  # dlogits = p - one_hot(target)
    p *= weights[:, None]
    return nats, p
