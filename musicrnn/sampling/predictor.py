"""Run the network over one sequence, and draw tokens from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from copy import copy

import numpy as np

from musicrnn.encoding.features import Layout
from musicrnn.encoding.planned.rows import GRAMMAR
from musicrnn.model import Model
from musicrnn.nn.network import Network
from musicrnn.nn.parameters import Array
from musicrnn.options.table import Options
from musicrnn.sampling.token_sampler import TokenSampler

_WINDOW_STEPS = 256

# The network's state for each part: where writing starts from, and afterwards where it ended.
States = dict[int, Array]


class DeadEnd(Exception):
    """No token keeps every guarantee, so this take is given up."""


class Predictor:
    def __init__(self, model: Model, options: Options, rng: np.random.Generator) -> None:
        self.model, self.options = model, options
        self.sampler = TokenSampler(options, model.encoding.kinds, rng)
        if model.texture == "melody":
            from musicrnn.encoding.planned.melody_inputs import COLUMNS
        else:
            from musicrnn.encoding.planned.examples import COLUMNS
        self.columns = COLUMNS
        self._use(model.layout, model.network)
        self.restart()

    def with_network(self, layout: Layout, network: Network) -> Predictor:
        """Return one that draws the same tokens from another network."""
        other = copy(self)
        other._use(layout, network)
        return other

    def _use(self, layout: Layout, network: Network) -> None:
        self.layout, self.network, columns = layout, network, layout.encoding.columns
        self.grammar = np.array([columns[name] for name in GRAMMAR if name in columns], np.intp)
        self.masks: dict[bytes, Array] = {}

    def _allowed(self, row: Array) -> Array:
        """Return the grammar's mask. A piece has few different ones, so they are kept."""
        if (key := row.take(self.grammar).tobytes()) not in self.masks:
            self.masks[key] = self.layout.encoding.allowed(row)
        return self.masks[key]

    @property
    def usual_source(self) -> int:
        """The network's input for the folder that most of its pieces came from."""
        return Counter(profile.source for profile in self.model.corpus.profiles).most_common()[0][0]

    def restart(self, state: Array | None = None) -> None:
        self.state = self.network.zero_state(1) if state is None else state.copy()

    def logits(self, rows: Array) -> Array:
        """Read on through rows (T, columns), and return the logits after the last."""
        for start in range(0, len(rows) - 1, _WINDOW_STEPS):
            some = rows[start : min(start + _WINDOW_STEPS, len(rows) - 1), None]
            self.network.forward(self.layout.window(some, resets=False), self.state)
        return self.network.step(*self.layout.unpack(rows[-1]), self.state)

    def draw(
        self,
        rows: Array,
        mask: Array,
        temperature: float,
        nats: Array | float = 0,
        permits: Callable[[int], bool] = lambda _: True,
        faults: Callable[[int], int] = lambda _: 0,
    ) -> int:
        """Read on through rows, and draw the token after the last from those that `mask` marks.

        It is one that `permits` allows, and of those one with the fewest `faults`.
        """
        logits = self.logits(rows)
        logits /= temperature
        logits += nats
        tokens = (mask & self._allowed(rows[-1])).nonzero()[0]
        token = self.sampler.draw(tokens, logits.take(tokens), permits, faults)
        if token is None:
            raise DeadEnd
        return token
