"""Run the network forward, drawing each token from its prediction, for several takes at once."""

from __future__ import annotations

import math
from bisect import bisect_right

import numpy as np

from musicrnn.composing.plan import Plan
from musicrnn.composing.rules import likes, permits
from musicrnn.composing.take import Take
from musicrnn.encoding.interleaved.inputs import layout
from musicrnn.encoding.interleaved.vocabulary import (
    LENGTH,
    LENGTHS,
    LOUD,
    MELODY,
    RING,
    ROLES,
    TOKENS,
)
from musicrnn.model import Model
from musicrnn.nn.layers import softmax
from musicrnn.nn.network import FORBIDDEN
from musicrnn.nn.parameters import Array

_DENSITY_PULL = 3.0  # nats for each halving or doubling of a length towards the one wanted
_OUT_OF_RANGE = -100.0  # spares most redraws; the take's own rules are the guarantee
# A melody needs to be adventurous, and chords and lower voices only to be right. These multiply its
# temperature. Chords that are too cautious stay on one bass note for bars on end.
_VOICE_TEMPERATURE, _CHORDS_TEMPERATURE = 0.75, 0.9
_CHORD_TONE_NATS = 0.5  # the network learned most pieces without their chords, so heeds them little
_LEAD_IN_STEPS = 256


def sample_takes(model: Model, plan: Plan, count: int, rng: np.random.Generator) -> list[Take]:
    """Return the takes, of `count`, that reached the end with every rule kept."""
    network, inputs, chooser = model.network, layout(model.texture), _Chooser(plan, rng)
    first, state = _lead_in(model, plan)
    takes = [first, *(first.fork() for _ in range(count - 1))]
    live, state = takes, state.repeat(count, axis=2)  # (layers, S, B, H)
    while going := [i for i, take in enumerate(live) if not take.done]:
        if len(going) < len(live):
            live, state = [live[i] for i in going], state[:, :, going]
        rows = _stack([take.prepare()[0] for take in live])
        window = inputs.window(rows[None])
        logits = network.forward(window, state)  # (B, V)
        recalled = window.hints[0, :, 0].tolist()  # what followed the longest match; see `recall`
        for take, token in zip(live, chooser.choose(live, logits, recalled), strict=True):
            if token is None:
                take.failed = True
            else:
                take.advance(token)
    return [take for take in takes if not take.failed]


def _stack(rows: list[bytearray]) -> Array:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


def _lead_in(model: Model, plan: Plan) -> tuple[Take, Array]:
    """Play the opening that every take shares just once, and a window at a time."""
    take, state, rows = Take(plan, model.fingerprints), model.network.zero_state(1), []
    free = (s.start for spans in plan.spans.values() for s in spans if s.keep != "all")
    until = min(free, default=0)
    while take.cursor.now < until:
        row, token = take.prepare()
        rows.append(row)
        take.advance(token)
    for start in range(0, len(rows), _LEAD_IN_STEPS):
        window = _stack(rows[start : start + _LEAD_IN_STEPS])[:, None]
        model.network.forward(layout(model.texture).window(window), state)
    return take, state


class _Chooser:
    """Turns logits into tokens, by the temperatures, top-p and each take's rules."""

    def __init__(self, plan: Plan, rng: np.random.Generator) -> None:
        wishes, self.rng = plan.wishes, rng
        self.top_p, self.leanings, self.recall_nats = wishes.top_p, plan.leanings, plan.recall_nats
        rhythm = (
            wishes.temperature if wishes.rhythm_temperature is None else wishes.rhythm_temperature
        )
        self.sharpness = np.full(TOKENS, 1 / max(wishes.temperature, 1e-3), np.float32)
        self.sharpness[LENGTH:LOUD] = 1 / max(rhythm, 1e-3)
        self.caution = np.ones(ROLES)
        self.bias = np.zeros((ROLES, TOKENS), np.float32)
        for player in plan.players:
            self.bias[player.role, :LENGTH] = np.where(player.playable, 0, _OUT_OF_RANGE)
            if player.polyphony > 1:
                self.caution[player.role] /= _CHORDS_TEMPERATURE
            elif player.role != MELODY:
                self.caution[player.role] /= _VOICE_TEMPERATURE
        octaves = np.log2(np.array(LENGTHS) / plan.usual_length_steps)
        pull = np.abs(octaves) - np.abs(octaves + math.log2(wishes.density))
        self.bias[:, LENGTH:RING] = _DENSITY_PULL * pull

    def choose(self, takes: list[Take], logits: Array, recalled: list[int]) -> list[int | None]:
        """Return a token for each take, or None for one that has no way forward."""
        roles = [take.cursor.role for take in takes]
        biased = logits + self.bias[roles]
        for i, take in enumerate(takes):
            if roles[i] == MELODY:
                self._lean(take, biased[i], recalled[i])
        biased *= self.caution[roles, None]
        biased *= self.sharpness[biased.argmax(axis=1), None]  # by the kind of token that is due
        p = softmax(biased.copy())
        if self.top_p < 1:
            p *= _nucleus(p, self.top_p)
        totals = p.cumsum(axis=1)
        drawn = (totals <= self.rng.random((len(p), 1)) * totals[:, -1:]).sum(axis=1).tolist()
        tokens: list[int | None] = []
        for i, take in enumerate(takes):
            token = take.wanted if take.wanted >= 0 else drawn[i]
            if take.wanted < 0 and not (permits(take, token) and likes(take, token)):
                token = self._redraw(take, biased[i], logits[i] > FORBIDDEN, p[i] > 0)
            if token is not None and (take.span.is_join or (take.plan.home and take.is_closing())):
                take.join_nats -= math.log(softmax(logits[i].copy())[token] + 1e-12)
            tokens.append(token)
        return tokens

    def _lean(self, take: Take, logits: Array, recalled: int) -> None:
        if recalled < TOKENS and [recalled] != take.line[-1:]:  # a held pitch needs no help
            logits[recalled] += self.recall_nats
        if self.leanings is not None and take.line and not take.cursor.pitches:
            logits[:LENGTH] += self.leanings[take.line[-1]]
        if take.plan.frame.chords:
            logits[:LENGTH] += _CHORD_TONE_NATS * _is_chord_tone_on_a_beat(take)

    def _redraw(self, take: Take, logits: Array, is_allowed: Array, is_likely: Array) -> int | None:
        """Draw with the tokens that break a rule masked out.

        Sorting by logit plus Gumbel noise is drawing without replacement, so the first token that
        passes is a fair draw from those that do, and the rest need not be tested.
        """
        order = np.lexsort((-logits - self.rng.gumbel(size=TOKENS), ~is_likely))
        fallback = None
        for token in order[is_allowed[order]].tolist():
            if permits(take, token):
                if likes(take, token):
                    return int(token)
                fallback = token if fallback is None else fallback
        return fallback


def _is_chord_tone_on_a_beat(take: Take) -> Array:
    """Mark the pitch tokens of the chord in force, or none between beats."""
    frame, now = take.plan.frame, take.cursor.now
    bar_line, meter = frame.measures[take.cursor.bar]
    begun = bisect_right(take.tracker.chord_onsets, now)
    marks = np.zeros(12, bool)
    if begun and (now - bar_line) % meter.beat_steps == 0:
        marks[list(frame.chords[begun - 1][1].pitch_classes)] = True
    return marks[(np.arange(LENGTH) + frame.key.tonic) % 12]


def _nucleus(p: Array, top_p: float) -> Array:
    """Mark the likeliest tokens that together reach `top_p`."""
    ordered = -np.sort(-p, axis=1)
    last = (ordered.cumsum(axis=1)[:, :-1] < top_p).sum(axis=1)
    mask: Array = p >= ordered[np.arange(len(p)), last, None]
    return mask
