"""Answer a player's phrases in turn. The network reads each phrase once, and keeps its state."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from musicrnn.analysis.tidy import tidy
from musicrnn.analysis.tonality.key import find_key
from musicrnn.composing.controls import Controls
from musicrnn.composing.fill import fill
from musicrnn.composing.spans import Span
from musicrnn.composing.task import Task
from musicrnn.composing.templates import cast_parts, template_like
from musicrnn.model import Model
from musicrnn.nn.parameters import Array
from musicrnn.piece import Meter, Note, Part, Piece, Recording

_FEWEST_BARS, _MOST_BARS = 2, 8
_KEY_NOTES = 48  # the latest, by which the key is judged


@dataclass(frozen=True)
class Memory:
    """All that is carried from turn to turn, so it stays the same size."""

    states: dict[int, Array] = field(default_factory=dict)  # the network's
    notes: tuple[Note, ...] = ()  # the player's latest
    parts: tuple[Part, ...] = ()


def answer(
    model: Model, played: Recording, memory: Memory, controls: Controls, rng: np.random.Generator
) -> tuple[Piece, Memory]:
    """Return an answer about as long as the phrase, in its key and tempo, and the new memory."""
    heard = tidy(played).piece
    meter = controls.meter or Meter()
    notes = _from_downbeat(heard.notes, meter)
    latest = (*memory.notes, *notes)[-_KEY_NOTES:]
    key = controls.key or find_key(latest)
    join = -(-(notes[-1].onset_steps + 1) // meter.bar_steps) * meter.bar_steps
    end = join + max(join, _FEWEST_BARS * meter.bar_steps)
    piece = Piece(
        tuple(replace(n, length_steps=min(n.length_steps, join - n.onset_steps)) for n in notes),
        replace(key, mode=controls.mode or key.mode), meter, controls.tempo or heard.tempo_bpm,
        length_steps=end,
    )  # fmt: skip
    template = template_like(
        model, replace(controls, biases=controls.biases.without("lacking_plan_odds")), piece, rng
    )
    if model.is_planned:  # which answers with one line
        template = replace(template, voices=template.voices[:1])
    piece = replace(piece, parts=memory.parts or cast_parts(template, controls, None))
    task = Task(
        piece, dict.fromkeys(range(len(piece.parts)), (Span(join, end),)),
        replace(controls, biases=controls.biases.without("edit_takes")), template, goes_on=True,
        downbeat=join, states=dict(memory.states),
    )  # fmt: skip
    new = [note for note in fill(model, task, rng).notes if note.onset_steps >= join]
    moved = tuple(replace(note, onset_steps=note.onset_steps - join) for note in new)
    return replace(piece, notes=moved, chords=(), length_steps=0), Memory(
        task.states, latest, piece.parts
    )


def _from_downbeat(notes: Sequence[Note], meter: Meter) -> list[Note]:
    """Return the last bars of a phrase, whose first note is taken to be on a bar line."""
    first, last = notes[0].onset_steps, notes[-1].onset_steps
    start = first + max((last - first) // meter.bar_steps + 1 - _MOST_BARS, 0) * meter.bar_steps
    return [replace(n, onset_steps=n.onset_steps - start) for n in notes if n.onset_steps >= start]
