"""Lay pieces end to end in parallel lanes, and cut the lanes into windows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from musicrnn.encoding.interleaved.inputs import CHORDS
from musicrnn.nn.parameters import Array

# The chords were found from the very notes being predicted, so most pieces are seen without them.
SHARE_WITH_CHORDS = 0.2


class Lanes:
    """Each lane reads on through one piece, then takes the next of an endless shuffled queue.

    `places` holds each lane's number in that queue and its offset in the piece. It is all the
    state there is, so a run resumes from it.
    """

    def __init__(self, pieces: Sequence[Array], lanes: int, seed: int) -> None:
        self.pieces, self.seed = pieces, seed
        self._epochs: dict[int, tuple[Array, Array]] = {}
        # Lanes start anywhere in their first piece, or with few pieces they would move in step.
        shares = np.random.default_rng(seed).random(lanes)
        self.places = [[n, int(share * len(self._draw(n)[0]))] for n, share in enumerate(shares)]

    def _draw(self, number: int) -> tuple[Array, bool]:
        epoch, index = divmod(number, len(self.pieces))
        if epoch not in self._epochs:
            rng = np.random.default_rng([self.seed, epoch])
            with_chords = rng.random(len(self.pieces)) < SHARE_WITH_CHORDS
            self._epochs[epoch] = rng.permutation(len(self.pieces)), with_chords
        order, with_chords = self._epochs[epoch]
        return self.pieces[order[index]], with_chords[index]

    def next_window(self, steps: int) -> Array:
        """Return the next rows (T, B, columns)."""
        window = np.empty((steps, len(self.places), self.pieces[0].shape[1]), np.uint8)
        for lane, place in enumerate(self.places):
            filled = 0
            while filled < steps:
                piece, with_chords = self._draw(place[0])
                rows = piece[place[1] : place[1] + steps - filled]
                target = window[filled : filled + len(rows), lane]
                target[...] = rows
                if not with_chords:
                    target[:, CHORDS] = 0
                filled += len(rows)
                place[1] += len(rows)
                if place[1] == len(piece):
                    place[:] = max(self.places)[0] + 1, 0
        return window


def side_by_side(pieces: Sequence[Array], steps: int) -> Iterator[Array]:
    """Yield windows over pieces sorted longest first, without chords. Ended pieces drop out."""
    for start in range(0, len(pieces[0]), steps):
        parts = [piece[start : start + steps] for piece in pieces if len(piece) > start]
        window = np.zeros((len(parts[0]), len(parts), parts[0].shape[1]), np.uint8)
        for lane, rows in enumerate(parts):
            window[: len(rows), lane] = rows
        window[..., CHORDS] = 0
        yield window
