"""Lean a melody toward the habits of its template.

Left alone, the network mixes the habits of all its pieces, so every tune comes out average. A real
one keeps to its own: it runs by step or leaps about, within its compass, with accidentals or none.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.style.traits import (
    KIND_OF_MOVE,
    accidental_share,
    move_shares,
    repeated_share,
)
from musicrnn.encoding.interleaved.vocabulary import LENGTH, shift_to_c
from musicrnn.nn.parameters import Array
from musicrnn.piece import MODES

_PULL = 0.6  # less than 1, as the network takes up a habit once it has heard it
_RARE_MOVE, _RARE_ACCIDENTAL = 0.02, 0.001  # shares that count as almost none
_MOST_ODDS = 1.5  # for an accidental: those that the network finds unlikely are wrong notes
_COMPASS_LEEWAY, _BEYOND_COMPASS_NATS = 2, -3.0  # semitones, and what going further costs
_REPEAT_PULL = 3.0  # nats for each share of bars that the template repeats more than its corpus
_REPEAT_NATS = 0.6  # one slip ends a repeat, so drawn tunes repeat less than real ones without it
_TOKENS = np.arange(LENGTH)


def leanings(template: Profile, profiles: Sequence[Profile]) -> Array:
    """Return the nats to add to each pitch token (column), after each pitch token (row).

    They are the log of how much more often the template does a thing than its corpus does.
    """
    own, corpus = np.array([template.traits]), np.array([p.traits for p in profiles])
    moves = (move_shares(own) + _RARE_MOVE) / (move_shares(corpus) + _RARE_MOVE)
    moves[0] = min(moves[0], 1)  # one repeated note leads to more by itself
    accidentals = (accidental_share(own) + _RARE_ACCIDENTAL) / (
        accidental_share(corpus) + _RARE_ACCIDENTAL
    )
    odds = moves[KIND_OF_MOVE[np.abs(_TOKENS[:, None] - _TOKENS)]]
    odds[:, ~np.isin(_TOKENS % 12, MODES[template.key.mode])] *= min(accidentals, _MOST_ODDS)
    nats: Array = _PULL * np.log(odds, dtype=np.float32)
    voice, pitches = template.voices[0], _TOKENS - shift_to_c(template.key)
    beyond = np.maximum(voice.low - pitches, pitches - voice.high)
    nats[:, beyond > _COMPASS_LEEWAY] += _BEYOND_COMPASS_NATS
    return nats


def recall_nats(template: Profile, profiles: Sequence[Profile]) -> float:
    """Return the nats to add to the token that carries on a repeat, as the template repeats."""
    own, corpus = np.array([template.traits]), np.array([p.traits for p in profiles])
    return _REPEAT_PULL * (repeated_share(own) - repeated_share(corpus)) + _REPEAT_NATS
