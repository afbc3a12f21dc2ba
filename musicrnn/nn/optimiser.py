"""AdamW (Loshchilov and Hutter, 2019), gradient clipping and the learning-rate schedule."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from musicrnn.nn.parameters import Array, Parameters, aligned

BETA_1, BETA_2, EPSILON = 0.9, 0.99, 1e-8
WARM_UP = 0.03  # of the whole run
_CHUNK = 32_768  # values updated together, few enough to stay in the CPU's cache
_FLOOR = 1e-15  # keeps the moments of unused weights from becoming subnormal, which is slow


def clip(gradient: Array, limit: float, total: Callable[[float], float] = float) -> float:
    """Shorten the whole gradient to `limit` if it is longer, and return the length that it had.

    Where processes each hold a part of the gradient, `total` adds up a number over them.
    """
    norm = math.sqrt(total(float(gradient @ gradient)))
    if norm > limit:
        gradient *= limit / norm
    return norm


def schedule(progress: float) -> float:
    """Return the share of the peak learning rate at `progress` (0 to 1): up, then down to zero."""
    return max(0.0, min(0.1 + progress / WARM_UP, (1 - progress) / (1 - WARM_UP)))


class AdamW:
    """Steps each weight by its gradient's running mean over its running root mean square."""

    def __init__(self, parameters: Parameters, weight_decay: float) -> None:
        self.parameters, self.weight_decay = parameters, weight_decay
        self.moments = aligned((2, *parameters.weight_vector.shape), parameters.weight_vector.dtype)
        self.steps = 0

    def step(self, learning_rate: float, part: slice = slice(None)) -> None:
        """Update the weights, or a part of their vector. The gradient is used up as scratch."""
        self.steps += 1
        weights, gradient = self.parameters.weight_vector, self.parameters.grad_vector
        first, end, _ = part.indices(len(weights))
        weights[first : min(end, self.parameters.decayed)] *= 1 - learning_rate * self.weight_decay
        # The moments are kept as decaying sums. These totals of their weights make them means.
        total_1 = (1 - BETA_1**self.steps) / (1 - BETA_1)
        root_total_2 = math.sqrt((1 - BETA_2**self.steps) / (1 - BETA_2))
        for start in range(first, end, _CHUNK):
            chunk = slice(start, min(start + _CHUNK, end))
            g, (m, v) = gradient[chunk], self.moments[:, chunk]
            g += _FLOOR
            m *= BETA_1
            m += g
            v *= BETA_2
            v += np.square(g, out=g)
            step = np.sqrt(v, out=g)
            step += EPSILON * root_total_2
            np.divide(m, step, out=step)
            step *= learning_rate * root_total_2 / total_1
            weights[chunk] -= step
