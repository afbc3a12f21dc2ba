"""Draw a token from logits, by the temperatures and top-p."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from musicrnn.nn.parameters import Array
from musicrnn.options.table import Options


class TokenSampler:
    """`kinds` names each token's kind. Those of "time" take the rhythm's temperature."""

    def __init__(self, options: Options, kinds: Sequence[str], rng: np.random.Generator) -> None:
        rhythm, pitch = options.rhythm_temperature, options.temperature
        temperatures = (rhythm if k == "time" and rhythm is not None else pitch for k in kinds)
        self.sharpness = [1 / max(temperature, 1e-3) for temperature in temperatures]
        self.top_p, self.rng = options.top_p, rng

    def draw(
        self,
        tokens: Array,
        logits: Array,
        permits: Callable[[int], bool],
        faults: Callable[[int], int],
    ) -> int | None:
        """Draw among those of some tokens that are permitted, and have the fewest faults."""
        if not len(tokens):
            return None
        best = logits.argmax()
        logits = (logits - logits[best]) * self.sharpness[tokens[best]]  # by the kind that is due
        odds = np.exp(logits)
        if self.top_p < 1:
            ordered = -np.sort(-odds)
            odds *= odds >= ordered[np.sum(ordered.cumsum()[:-1] < self.top_p * odds.sum())]
        totals = np.add.accumulate(odds).tolist()
        token = int(tokens[bisect_left(totals, self.rng.random() * totals[-1])])
        if permits(token) and not faults(token):
            return token
        # Sorting by logit plus Gumbel noise is drawing without replacement, so the first token
        # that passes is a fair draw from those that do, and the rest need not be tested.
        noise = self.rng.gumbel(size=len(self.sharpness))[tokens]
        firsts: dict[int, int] = {}
        for token in filter(permits, tokens[np.lexsort((-logits - noise, odds == 0))].tolist()):
            firsts.setdefault(faults(token), token)
            if 0 in firsts:
                break
        return firsts[min(firsts)] if firsts else None
