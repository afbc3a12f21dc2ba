"""A tagger that gives each item of a sequence a few numbers in place of a tag.

Dimensions: T time steps, B sequences, F one-hot inputs an item, V numbers an item.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from musicrnn.nn.layers import Dropout
from musicrnn.nn.parameters import Array
from musicrnn.nn.tagger import Example, Tagger, pad

WINDOW = 128  # items that are read at once
_BATCH = 64


class Regressor(Tagger):
    """`size.tags` is V, and an example's targets are real numbers (T, V)."""

    def learn(self, examples: Sequence[Example], dropout: Dropout) -> float:
        """Return an item's mean pseudo-Huber loss, and fill in its gradient.

        The loss is sqrt(1 + error^2) - 1: a square up to errors of about 1, and a line beyond.
        """
        lengths = np.array([len(inputs) for inputs, _ in examples])
        outputs = self.forward(pad([inputs for inputs, _ in examples], 0), lengths, dropout)
        error = np.zeros_like(outputs)  # (T, B, V), and zero in the padding
        for b, (_, targets) in enumerate(examples):
            error[: len(targets), b] = outputs[: len(targets), b] - targets
        root, items = np.sqrt(1 + error**2), int(lengths.sum())
        self.backward((error / root / items).reshape(-1, self.size.tags))
        return float((root - 1).sum() / items)

    def predict(self, inputs: Array) -> Array:
        """Return (T, V) for inputs (T, F) of any length.

        Windows overlap by half, and each counts most at its middle, where it sees furthest.
        """
        size = min(WINDOW, len(inputs))
        starts = np.array([*range(0, len(inputs) - size, WINDOW // 2), len(inputs) - size])
        weights = np.bartlett(size + 2)[1:-1, None]
        total, weight = np.zeros((len(inputs), self.size.tags)), np.zeros((len(inputs), 1))
        for batch in np.split(starts, range(_BATCH, len(starts), _BATCH)):
            windows = inputs[np.arange(size)[:, None] + batch]  # (T, B, F)
            outputs = self.forward(windows, np.full(len(batch), size), Dropout())
            for b, start in enumerate(batch):
                total[start : start + size] += weights * outputs[:, b]
                weight[start : start + size] += weights
        return total / weight
