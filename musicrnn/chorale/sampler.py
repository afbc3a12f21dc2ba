"""Run the network forward, drawing each token from its prediction, for several takes at once."""

from __future__ import annotations

import math

import numpy as np

from musicrnn.analysis.style.traits import DENSITY
from musicrnn.chorale.encoding.vocabulary import LENGTH, LENGTHS, MELODY, RING, ROLES, TOKENS
from musicrnn.chorale.passages import Score
from musicrnn.chorale.take import Take
from musicrnn.nn.layers import softmax
from musicrnn.nn.network import FORBIDDEN
from musicrnn.nn.parameters import Array
from musicrnn.piece import STEPS_PER_QUARTER
from musicrnn.sampling.token_sampler import TokenSampler

_OUT_OF_RANGE = -100.0  # spares most redraws; the take's rules are the guarantee
_LEAD_IN_STEPS = 256


def sample_takes(score: Score, count: int, rng: np.random.Generator) -> list[Take]:
    """Return the takes, of `count`, that reached the end with every rule kept."""
    model, chooser = score.model, _Chooser(score, rng)
    first, state = _lead_in(score)
    takes = [first, *(first.fork() for _ in range(count - 1))]
    live, state = takes, state.repeat(count, axis=2)  # (layers, S, B, H)
    while going := [i for i, take in enumerate(live) if not take.done]:
        if len(going) < len(live):
            live, state = [live[i] for i in going], state[:, :, going]
        rows = _stack([take.prepare() for take in live])
        logits = model.network.forward(
            model.layout.window(rows[None], resets=False), state
        )  # (B, V)
        for i, (take, token) in enumerate(zip(live, chooser.choose(live, logits), strict=True)):
            if token is None:
                take.failed = True
            else:
                take.advance(token)
            if take.done:
                take.state = state[:, :, i : i + 1].copy()
    return [take for take in takes if not take.failed]


def _stack(rows: list[bytes]) -> Array:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


def _lead_in(score: Score) -> tuple[Take, Array]:
    """Play the opening that every take shares just once, and a window at a time."""
    model, take, rows = score.model, Take(score), []
    state = score.state.copy()
    until = min(
        (p.start for passages in score.passages.values() for p in passages if p.keep != "all"),
        default=0,
    )
    while take.cursor.now < until:
        rows.append(take.prepare())
        take.advance(take.rules.wanted)
    for start in range(0, len(rows), _LEAD_IN_STEPS):
        window = _stack(rows[start : start + _LEAD_IN_STEPS])[:, None]
        model.network.forward(model.layout.window(window, resets=False), state)
    return take, state


class _Chooser:
    """Turns logits into tokens, by the biases, chance and each take's rules."""

    def __init__(self, score: Score, rng: np.random.Generator) -> None:
        options, biases = score.options, score.options.biases
        self.score, self.sampler = score, TokenSampler(options, score.model.encoding.kinds, rng)
        self.caution = np.ones(ROLES, np.float32)
        self.bias = np.zeros((ROLES, TOKENS), np.float32)
        # How many octaves each length is from the profile's usual one, and from the one wanted.
        usual = np.log2(np.array(LENGTHS) / STEPS_PER_QUARTER) + score.profile.traits[DENSITY]
        wanted = usual + math.log2(options.density)
        self.bias[:, LENGTH:RING] = biases.density_pull * (np.abs(usual) - np.abs(wanted))
        for singer in score.singers:
            self.bias[singer.role, :LENGTH] = np.where(singer.playable, 0, _OUT_OF_RANGE)
            if singer.role != MELODY and singer.polyphony == 1:
                self.caution[singer.role] /= biases.part_temperature

    def choose(self, takes: list[Take], logits: Array) -> list[int | None]:
        """Return a token for each take, or None for one that has no way forward."""
        roles = [take.cursor.role for take in takes]
        biased = (logits + self.bias[roles]) * self.caution[roles, None]
        tokens: list[int | None] = []
        for i, take in enumerate(takes):
            rules, allowed = take.rules, np.flatnonzero(logits[i] > FORBIDDEN)
            token: int | None = rules.wanted
            if rules.wanted < 0:
                token = self.sampler.draw(allowed, biased[i, allowed], rules.permits, rules.faults)
                take.faults += 0 if token is None else rules.faults(token)
            is_scored = rules.passage.is_join or (self.score.home and rules.is_closing())
            if token is not None and is_scored:
                take.join_nats -= math.log(softmax(logits[i].copy())[token] + 1e-12)
            tokens.append(token)
        return tokens
