"""Run the network over one sequence, and draw tokens from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from copy import copy

import numpy as np

from musicrnn.encoding.features import Layout
from musicrnn.encoding.planned import examples, melody_inputs
from musicrnn.model import Model
from musicrnn.nn.network import FORBIDDEN, Network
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
        self.columns = (melody_inputs if model.texture == "melody" else examples).COLUMNS
        self.layout, self.network = model.layout, model.network
        self.restart()

    def with_network(self, layout: Layout, network: Network) -> Predictor:
        """Return one that draws the same tokens from another network."""
        other = copy(self)
        other.layout, other.network = layout, network
        return other

    @property
    def usual_source(self) -> int:
        """The network's input for the folder that most of its pieces came from."""
        return Counter(profile.source for profile in self.model.corpus.profiles).most_common()[0][0]

    def restart(self, state: Array | None = None) -> None:
        self.state = self.network.zero_state(1) if state is None else state.copy()

    def logits(self, rows: Array) -> Array:
        """Read on through rows (T, columns), and return the logits of the last ones."""
        for start in range(-(-len(rows) % _WINDOW_STEPS), len(rows), _WINDOW_STEPS):
            window = self.layout.window(
                rows[max(start, 0) : start + _WINDOW_STEPS, None], resets=False
            )
            logits = self.network.forward(window, self.state)
        return logits

    def draw(
        self,
        rows: Array,
        mask: Array,
        temperature: float,
        nats: Array | float = 0,
        permits: Callable[[int], bool] = lambda _: True,
        likes: Callable[[int], bool] = lambda _: True,
    ) -> int:
        """Read on through rows, and draw the token after the last from those that `mask` marks.

        It is one that `permits` allows and, if any such is, one that `likes` allows too.
        """
        logits = self.logits(rows)[-1:]
        mask = mask & (logits[0] > FORBIDDEN)
        token: int | None = self.sampler.draw(
            np.where(mask, logits / temperature + nats, 10 * FORBIDDEN)
        )[0]
        if token is not None and not (mask[token] and permits(token) and likes(token)):
            token = self.sampler.redraw(0, mask, permits, lambda other: not likes(other))
        if token is None:
            raise DeadEnd
        return token
