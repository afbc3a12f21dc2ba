"""Lay pieces end to end in parallel lanes, and cut the lanes into windows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from musicrnn.encoding.features import Encoding, Example
from musicrnn.nn.parameters import Array


def sequences(encoding: Encoding, examples: Sequence[Example]) -> list[Example]:
    """Cut pieces where the network's state starts afresh: at each part, if it has them in turn."""
    cut: list[Example] = []
    for example in examples:
        starts = np.flatnonzero(encoding.starts(example.rows))[1:]
        cut += map(Example, np.split(example.rows, starts), np.split(example.variant, starts))
    return cut


class Lanes:
    """Each lane reads on through one piece, then takes the next of an endless shuffled queue.

    `places` holds each lane's number in that queue and its offset in the piece. It is all the
    state there is, so a run resumes from it.
    """

    def __init__(
        self, encoding: Encoding, pieces: Sequence[Example], lanes: int, seed: int
    ) -> None:
        self.encoding, self.pieces, self.seed = encoding, pieces, seed
        self._epochs: dict[int, tuple[Array, Array]] = {}
        # Lanes start anywhere in their first piece, or with few pieces they would move in step.
        shares = np.random.default_rng(seed).random(lanes)
        self.places = [[n, int(share * len(self._draw(n)[0]))] for n, share in enumerate(shares)]

    def _draw(self, number: int) -> tuple[Example, bool]:
        epoch, index = divmod(number, len(self.pieces))
        if epoch not in self._epochs:
            rng = np.random.default_rng([self.seed, epoch])
            is_varied = rng.random(len(self.pieces)) < self.encoding.variant_share
            self._epochs[epoch] = rng.permutation(len(self.pieces)), is_varied
        order, is_varied = self._epochs[epoch]
        return self.pieces[order[index]], is_varied[index]

    def next_window(self, steps: int) -> Array:
        """Return the next rows (T, B, columns)."""
        window = np.empty(
            (steps, len(self.places), self.pieces[0].rows.shape[1]), self.encoding.dtype
        )
        for lane, place in enumerate(self.places):
            filled = 0
            while filled < steps:
                piece, is_varied = self._draw(place[0])
                taken = slice(place[1], place[1] + steps - filled)
                rows = piece.rows[taken]
                target = window[filled : filled + len(rows), lane]
                target[...] = rows
                if is_varied:
                    target[:, self.encoding.variant_columns] = piece.variant[taken]
                filled += len(rows)
                place[1] += len(rows)
                if place[1] == len(piece):
                    place[:] = max(self.places)[0] + 1, 0
        return window


def side_by_side(pieces: Sequence[Array], steps: int) -> Iterator[Array]:
    """Yield windows over pieces sorted longest first. Ended pieces drop out."""
    for start in range(0, len(pieces[0]), steps):
        parts = [piece[start : start + steps] for piece in pieces if len(piece) > start]
        window = np.zeros((len(parts[0]), len(parts), parts[0].shape[1]), parts[0].dtype)
        for lane, rows in enumerate(parts):
            window[: len(rows), lane] = rows
        yield window
