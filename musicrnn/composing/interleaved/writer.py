"""Sample takes, keep the one that joins best, and see that it ends well."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.traits import closes
from musicrnn.composing.accents import accented
from musicrnn.composing.constraints import has_form
from musicrnn.composing.interleaved.sampler import sample_takes
from musicrnn.composing.interleaved.score import Passage, Score
from musicrnn.composing.interleaved.take import Take
from musicrnn.composing.task import Task
from musicrnn.composing.templates import template_like
from musicrnn.encoding.interleaved.vocabulary import BASS, DRUMS
from musicrnn.model import Model
from musicrnn.piece import Piece

_TAKE_BARS = 400  # in all the takes of one piece together, so a long piece has fewer takes
_ENDINGS = 6


def write(model: Model, task: Task, rng: np.random.Generator) -> Piece | None:
    """Return the filled piece, or None if no take kept every guarantee."""
    controls, lines = task.controls, task.piece.bar_lines
    template = task.template or template_like(model, controls, task.piece, rng)
    score = Score.of(model, task, template)
    bars = bisect_left(lines, min(score.end, lines[-1])) - bisect_right(lines, task.start) + 1
    count = min(controls.biases.edit_takes, _TAKE_BARS // bars // len(score.players))
    if not (takes := _sample(score, 1 if task.is_new_piece else max(count, 1), rng)):
        return None
    # The one after which the given notes are least surprising, of those that close.
    is_ending = task.closing_bar is not None and not task.piece.loop
    take, piece = min(takes, key=lambda own: is_ending and not closes(own[1])[0])
    is_open = piece.loop or not has_cadence(piece)
    if task.closing_bar is not None and 0 in task.spans and is_open:
        take, piece = _close(score, take, piece, rng)
    task.states[0] = take.state
    return piece


def _sample(score: Score, count: int, rng: np.random.Generator) -> list[tuple[Take, Piece]]:
    """Return the takes that have their form, with the fewest faults and the best join first."""
    takes = sorted(sample_takes(score, count, rng), key=lambda take: take.faults + take.join_nats)
    task = score.task
    pieces = (task.filled(accented(task, score.new_notes(own.cursor.sounds))) for own in takes)
    return [pair for pair in zip(takes, pieces, strict=True) if has_form(task, pair[1])]


def _last_chord(piece: Piece) -> tuple[int, ...]:
    """Return the pitch classes that a piece should end on, root first."""
    return piece.chords[-1][1].triad if piece.chords else piece.key.scale[0:5:2]


def has_cadence(piece: Piece) -> bool:
    is_at_home, is_long = closes(piece)
    if _last_chord(piece)[0] != piece.key.tonic:
        is_at_home = piece.top_line()[-1].pitch % 12 in _last_chord(piece)
    return piece.loop or (is_at_home and is_long)


def _close(score: Score, take: Take, piece: Piece, rng: np.random.Generator) -> tuple[Take, Piece]:
    """Compose the last two bars again, until they lead to a cadence or back to the start.

    An ending that the network finds by itself comes first. Failing that, the last bar is held to
    the home chord, and the approach after which that is least surprising is kept.
    """
    last = bisect_right(piece.bar_lines, score.task.closing_bar or 0)
    opening, closing = piece.bar_lines[max(last - 2, 0)], piece.bar_lines[last]
    passages = {}
    for role, own in score.passages.items():
        sounds = [sound for sound in take.cursor.sounds if sound.role == role]
        fixed: list[Passage] = []
        for passage in own:
            if passage.keep == "all" or opening <= passage.start < closing:
                fixed.append(passage)
                continue
            end = opening if passage.start < opening < passage.end else passage.end
            played = tuple(s for s in sounds if passage.start <= s.onset < end)
            fixed.append(replace(passage, end=end, keep="all", sounds=played))
            fixed += [replace(passage, start=end)] * (end < passage.end)
        passages[role] = tuple(fixed)
    chord = _last_chord(replace(piece, chords=piece.chords if score.frame.chords else ()))
    is_tonic_line = len(score.players) == 1 and chord[0] == piece.key.tonic
    home = {
        role: frozenset(chord[:1] if is_tonic_line or role == BASS else chord)
        for role in passages.keys() - {DRUMS}
    }
    for attempt in ({}, home):
        for ending in _sample(replace(score, passages=passages, home=attempt), _ENDINGS, rng):
            if has_cadence(ending[1]):
                return ending
    return take, piece
