"""The seam between training and the processes that share it.

Every member of a team holds a whole copy of the network and a share of each batch. They add up
their gradients, so all take the same step and the copies stay equal. The leader gives the orders.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from musicrnn.encoding.inputs import TARGET, layout
from musicrnn.nn.layers import Dropout
from musicrnn.nn.optimiser import AdamW, clip
from musicrnn.nn.parameters import Array
from musicrnn.training.evaluation import nats_by_token
from musicrnn.training.settings import Settings

Order = tuple[str, tuple[Any, ...]]  # a method of Learner, and its arguments


class Team:
    """A team of one. `workers.py` and `mpi.py` have larger ones."""

    size = 1

    def __init__(self) -> None:
        self.learner = Learner(self)

    def run(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Call a method of every member's Learner, each with its own arguments."""
        return [self.obey((method, arguments[0]))]

    def add_up(self, gradient: Array) -> None:
        """Replace each member's gradient by the sum of them all."""

    def obey(self, order: Order) -> Any:
        return getattr(self.learner, order[0])(*order[1])


class Learner:
    """One member's copy of the network and the optimiser, and the state of its lanes."""

    def __init__(self, team: Team) -> None:
        self.team = team

    def begin(
        self,
        settings: Settings,
        steps: int,
        weights: Array,
        moments: Array,
        state: Array,
        lane: int,
    ) -> None:
        """Take up a run after so many steps, with the lanes from `lane` on."""
        self.settings, self.state, self.first_lane = settings, state.copy(), lane
        self.layout = layout(settings.texture, settings.plain)
        self.network = self.layout.network(settings.size)
        self.network.parameters.weight_vector[...] = weights
        self.optimiser = AdamW(self.network.parameters, settings.weight_decay)
        self.optimiser.steps, self.optimiser.moments[...] = steps, moments

    def step(self, rows: Array, learning_rate: float) -> tuple[float, float]:
        """Learn from a window. Return our part of its mean nats, and the gradient's length."""
        settings, gradient = self.settings, self.network.parameters.grad_vector
        seed = settings.seed, self.optimiser.steps
        dropout = Dropout(settings.dropout, settings.recurrent_dropout, seed, self.first_lane)
        weights = np.full(rows.shape[:2], 1 / (len(rows) * settings.batch), np.float32)
        with np.errstate(all="ignore"):  # the leader is told of a NaN by the length
            window = self.layout.window(rows)
            nats = self.network.learn(window, rows[..., TARGET], weights, self.state, dropout)
            self.team.add_up(gradient)
            length = clip(gradient, settings.clip)
            self.optimiser.step(learning_rate)
        return nats, length

    def score(self, pieces: Sequence[Array]) -> float:
        return float(nats_by_token(self.network, self.layout, pieces).sum())

    def lane_state(self) -> Array:
        return self.state
