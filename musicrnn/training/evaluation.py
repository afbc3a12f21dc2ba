"""How well a model predicts pieces, in bits a note, beside the Markov baseline."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from musicrnn.encoding.features import FIRST_HEARD, TARGET, Example, Layout
from musicrnn.encoding.markov import Markov
from musicrnn.errors import counted
from musicrnn.model import BASE, STYLES, Model
from musicrnn.nn.network import Network
from musicrnn.nn.parameters import Array
from musicrnn.training.batches import sequences, side_by_side

_LANES, _STEPS = 32, 32
_MORE = "More pieces in one manner help most."
# For a new network and a tuned one: the least gain, with what it means and what to do.
_OUTCOMES = (
    (
        (0.25, ("It has learned your style well.", "Compose several takes, and keep the best.")),
        (0.02, ("It has learned some of your style.", _MORE)),
        (
            -math.inf,
            ("It has learned little.", "Give it more minutes, or start from a bundled model."),
        ),
    ),
    (
        (0.08, ("It has learned your style well.", "Compose several takes, and keep the best.")),
        (0.02, ("It has learned some of your style.", _MORE)),
        (-math.inf, ("Its notes are much as a bundled style's, in your pieces' layouts.", _MORE)),
    ),
)
_FIRST_HEARD_FIELDS = ("first_heard_bits_per_note", "markov_first_heard_bits_per_note")


@dataclass(frozen=True)
class Evaluation:
    """A first-heard bar is one that its part has not played before. These bear the plan's cost."""

    pieces: int
    notes: int
    nats: float
    bits_per_note: float
    bits_by_kind: dict[str, float]
    markov_bits_per_note: float
    first_heard_notes: int = 0
    first_heard_bits_per_note: float = 0.0
    markov_first_heard_bits_per_note: float = 0.0


def count_notes(pieces: Sequence[Example]) -> int:
    return sum(piece.notes for piece in pieces)


def plan_nats(pieces: Sequence[Example]) -> float:
    return sum(piece.form_nats + piece.plan_nats for piece in pieces)


def bits_per_note(nats: float, notes: int) -> float:
    return nats / math.log(2) / max(notes, 1)


def network_nats(network: Network, layout: Layout, pieces: Sequence[Array]) -> Array:
    """Return (2, tokens): the nats spent on each token in repeated bars, and in first-heard."""
    V, pieces = layout.encoding.tokens, sorted(pieces, key=len, reverse=True)
    totals = np.zeros(2 * V)
    for first in range(0, len(pieces), _LANES):
        batch = pieces[first : first + _LANES]
        state, left = network.zero_state(len(batch)), np.array([len(rows) for rows in batch])
        for rows in side_by_side(batch, _STEPS):
            T, B, _ = rows.shape
            nats = network.nats(layout.window(rows), rows[..., TARGET], state[:, :, :B])
            is_real = np.arange(T)[:, None] < left[:B]
            places = rows[..., TARGET] + V * rows[..., FIRST_HEARD].astype(int)
            totals += np.bincount(places[is_real], nats[is_real], 2 * V)
            left -= T
    return totals.reshape(2, V)


def markov_nats(baseline: Markov, pieces: Sequence[Example]) -> tuple[float, float]:
    """Return the nats in all, and in first-heard bars. It pays for a plan's form, and no chords."""
    is_chord = np.array(baseline.encoding.kinds) == "chords"
    total = first_heard = sum(piece.form_nats for piece in pieces)
    for piece in pieces:
        nats = baseline.nats(piece.rows) * ~is_chord[piece.rows[:, TARGET]]
        total += float(nats.sum())
        first_heard += float(nats @ piece.rows[:, FIRST_HEARD])
    return total, first_heard


def evaluate_examples(model: Model, pieces: Sequence[Example]) -> Evaluation:
    pieces = [piece.scored for piece in pieces]
    cut = [sequence.rows for sequence in sequences(model.encoding, pieces)]
    nats, plan = network_nats(model.network, model.layout, cut), plan_nats(pieces)
    notes, by_kind = count_notes(pieces), dict[str, float]()
    for kind, kind_nats in (
        *zip(model.encoding.kinds, nats.sum(axis=0), strict=True),
        ("plan", plan),
    ):
        if kind_nats:
            by_kind[kind] = by_kind.get(kind, 0) + bits_per_note(float(kind_nats), notes)
    total, markov = float(nats.sum()) + plan, markov_nats(model.baseline, pieces)
    new = sum(int(rows[:, FIRST_HEARD][rows[:, TARGET] < 128].sum()) for rows in cut)
    return Evaluation(
        len(pieces), notes, total, bits_per_note(total, notes), by_kind,
        bits_per_note(markov[0], notes), new, bits_per_note(float(nats[1].sum()) + plan, new),
        bits_per_note(markov[1], new),
    )  # fmt: skip


def first_heard_info(model: Model, held_out: Sequence[Example]) -> dict[str, float | None]:
    result = evaluate_examples(model, held_out) if held_out else None
    return {name: getattr(result, name, None) for name in _FIRST_HEARD_FIELDS}


def verdict(bits: float, markov_bits: float) -> str:
    gain = 1 - bits / markov_bits
    if gain > 0.02:
        judgement = f"beats the Markov baseline ({markov_bits:.2f}) by {gain:.0%}"
    else:
        judgement = f"does not beat the Markov baseline ({markov_bits:.2f})"
    return f"{bits:.2f} bits per note, which {judgement}"


def verdicts(info: Mapping[str, Any]) -> list[str]:
    """Say how well a training run went and what to do next, given its model's `info`."""
    if (bits := info["bits_per_note"]) is None:
        return ["There were too few pieces to test it on any. Eight or more give a verdict."]
    before = info["curve"][0][2] if info["base"] else info["markov_bits_per_note"]
    gain, tested = 1 - bits / before, counted(info["held_out_pieces"], "piece")
    rival = "the bundled model that it started from" if info["base"] else "counting note patterns"
    if info["base"] and info["base"] not in (*STYLES, BASE, "melody"):
        rival = f"{info['base']}, which it started from"
    outcome = next((text for least, text in _OUTCOMES[bool(info["base"])] if gain >= least))
    how = f"{gain:.0%} better than" if gain >= 0.005 else "no better than"
    test = f"On {tested} that it never saw, it guesses the next note {how} {rival}"
    return [outcome[0], f"{test} ({bits:.2f} bits a note against {before:.2f}).", outcome[1]]
