"""Compose around music that stays: the plan that `rework` and four-part harmony share."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from musicrnn.composing import casting
from musicrnn.composing.controls import Controls
from musicrnn.composing.plan import Keep, Plan, Player, Span
from musicrnn.composing.sampler import sample_takes
from musicrnn.composing.take import Take
from musicrnn.encoding.interleaved.grammar import Frame
from musicrnn.errors import MusicError
from musicrnn.model import Model
from musicrnn.piece import Piece

Stretch = tuple[int, int]  # a start and an end, in steps
_ATTEMPTS = 4


def plan_around(
    model: Model,
    piece: Piece,
    wishes: Controls,
    rng: np.random.Generator,
    *,
    add_parts: bool = False,
) -> Plan:
    """Return a plan, still without spans, in the piece's own key, bars, parts and register."""
    middle = float(np.mean([note.pitch for note in piece.top_line()]))
    known = piece.key.tonic, piece.key.mode, piece.meter, middle
    template = casting.draw_template(model, wishes, known, rng)
    parts = casting.cast_parts(template, wishes, piece) if add_parts else piece.parts
    players = casting.cast_players(model, template, wishes, piece.key, parts, piece)
    frame = Frame(template.key, piece.measures, model.texture)
    is_new_meter = str(piece.meter) not in model.info["meters"]
    return Plan(
        wishes, frame, players, {}, casting.circling_limits(model), is_new_meter=is_new_meter
    )


def spans_around(
    piece: Piece, player: Player, part: int, stretches: Sequence[Stretch], keep: Keep, end: int
) -> tuple[Span, ...]:
    """Return spans up to `end` that keep all of a part, but in `stretches` only `keep`."""
    sounds = [player.sound(note) for note in piece.notes if note.part == part]
    edges = [0, *(edge for stretch in stretches for edge in stretch), end]
    spans = []
    for i, (start, stop) in enumerate(zip(edges, edges[1:], strict=False)):
        own = tuple(sounds[bisect_left(sounds, (start,)) : bisect_left(sounds, (stop,))])
        if start < stop and i % 2:
            spans.append(Span(start, stop, keep, own))
        elif start < stop:
            spans.append(Span(start, stop, "all", own, is_supplied=True, is_join=start > 0))
    return tuple(spans)


def all_joins(spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple(replace(span, is_join=True) for span in spans)


def ranked_takes(model: Model, plan: Plan, count: int, rng: np.random.Generator) -> list[Take]:
    """Return takes, first the one after which the given notes are least surprising."""
    with threadpool_limits(1):
        for _ in range(_ATTEMPTS):
            if takes := sample_takes(model, plan, count, rng):
                return sorted(takes, key=lambda take: take.join_nats)
    raise MusicError("no take could keep every rule. Try other bars, or a higher --max-copy.")
