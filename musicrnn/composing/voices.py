"""Write the other parts under a melody, with a model of the full texture."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.traits import closes
from musicrnn.analysis.tonality.chords import label_chords
from musicrnn.composing.accents import accented
from musicrnn.composing.around import all_joins, plan_around, ranked_takes, spans_around
from musicrnn.composing.controls import Controls
from musicrnn.composing.form import cut
from musicrnn.composing.plan import Span
from musicrnn.encoding.interleaved.vocabulary import MELODY
from musicrnn.errors import OptionError
from musicrnn.harmony.harmoniser import find_chords
from musicrnn.model import Model
from musicrnn.piece import Piece

_TAKES, _TAKE_BARS = 8, 300


def add_voices(model: Model, melody: Piece, seed: int) -> Piece:
    """Return the melody with the model's other parts, and the chords that they make.

    The network cannot see the melody's next note, so it is told the harmoniser's chords, which
    can. Of several takes, the one in which the melody is least surprising is kept.
    """
    if model.texture != "full":
        raise OptionError(
            f"-m {model.name}: writes melodies only. Use -m hymn, a model trained with"
            " --texture full, or a harmoniser."
        )
    rng = np.random.default_rng(seed)
    plan = plan_around(model, melody, Controls(), rng, add_parts=True)
    lines, first = plan.frame.bar_lines, melody.notes[0].onset_steps
    move = plan.frame.key.tonic - melody.key.tonic
    chords = melody.chords or find_chords(melody, rng=rng if seed else None)
    frame = replace(
        plan.frame, chords=tuple((t, replace(c, root=(c.root + move) % 12)) for t, c in chords)
    )
    silence = [Span(0, first, "all")] if first else []
    spans = {p.role: (*silence, *cut([Span(first, lines[-1])], lines[-2:-1])) for p in plan.players}
    spans[MELODY] = all_joins(spans_around(melody, plan.players[0], 0, (), "all", lines[-1]))
    plan = replace(plan, frame=frame, spans=spans, closing_bar=lines[-2])
    pieces = []
    for take in ranked_takes(model, plan, max(1, min(_TAKES, _TAKE_BARS // len(lines))), rng):
        lower = accented((note for note in plan.notes(take.cursor.sounds) if note.part), frame)
        parts = tuple(player.part for player in plan.players)
        pieces.append(
            replace(melody, notes=(*melody.notes, *lower), parts=parts, chords=(), seed=seed)
        )
    best = max(pieces, key=lambda piece: closes(piece)[0])
    return replace(best, chords=label_chords(best))
