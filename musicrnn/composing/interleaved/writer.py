"""Sample takes, keep the best, and see that it ends well."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from musicrnn.analysis.style.bars import by_part
from musicrnn.analysis.style.traits import closes
from musicrnn.composing import ranking
from musicrnn.composing.constraints import has_form
from musicrnn.composing.interleaved.habits import stress
from musicrnn.composing.interleaved.sampler import sample_takes
from musicrnn.composing.interleaved.score import Passage, Score
from musicrnn.composing.interleaved.take import Take
from musicrnn.composing.task import Task
from musicrnn.composing.templates import template_like
from musicrnn.encoding.interleaved.vocabulary import BASS, DRUMS
from musicrnn.model import Model
from musicrnn.piece import Note, Piece

_TAKE_BARS = 400  # in all the takes of one piece together, so a long piece has fewer takes
_ENDINGS = 6
_MELODY_LIFT = 6  # in velocity


def write(model: Model, task: Task, rng: np.random.Generator) -> Piece | None:
    """Return the filled piece, or None if no take kept every guarantee."""
    controls, lines = task.controls, task.piece.bar_lines
    template = task.template or template_like(model, controls, task.piece, rng)
    score = Score.of(model, task, template)
    bars = bisect_left(lines, min(score.end, lines[-1])) - bisect_right(lines, task.start) + 1
    if task.is_new_piece:
        count = min(controls.biases.takes, _TAKE_BARS // bars)
    else:
        count = min(controls.biases.edit_takes, _TAKE_BARS // bars // len(score.players))
    if not (takes := _sample(score, max(count, 1), rng)):
        return None
    pieces = [piece for _, piece in takes]
    if task.is_new_piece:
        take, piece = takes[
            int(ranking.costs(pieces, model.corpus.profiles, template, controls).argmin())
        ]
    else:  # the one after which the given notes are least surprising, of those that close
        is_ending = task.closing_bar is not None and not task.piece.loop
        take, piece = min(takes, key=lambda own: is_ending and not closes(own[1])[0])
    is_open = piece.loop or not ranking.has_cadence(piece)
    return (
        task.closing_bar is not None
        and 0 in task.spans
        and is_open
        and _close(score, take, piece, rng)
    ) or piece


def _sample(score: Score, count: int, rng: np.random.Generator) -> list[tuple[Take, Piece]]:
    """Return the takes that have their form, with the best join first."""
    takes = sorted(sample_takes(score, count, rng), key=lambda take: take.join_nats)
    pieces = (score.task.filled(_accented(score, take)) for take in takes)
    return [pair for pair in zip(takes, pieces, strict=True) if has_form(score.task, pair[1])]


def _accented(score: Score, take: Take) -> Iterator[Note]:
    """Stress the new notes by the meter, at the loudness of the notes that were around them."""
    task, lines = score.task, score.task.piece.bar_lines
    around = by_part(replace(task.piece, notes=()) if task.is_new_piece else task.piece)
    for note in score.new_notes(take.cursor.sounds):
        near = bisect_left(around[note.part], note.onset_steps, key=lambda n: n.onset_steps)
        velocities = [own.velocity for own in around[note.part][max(near - 5, 0) : near + 4]]
        level = fmean(velocities or [note.velocity + _MELODY_LIFT * (note.part == 0)])
        line, meter = task.piece.measures[bisect_right(lines, note.onset_steps) - 1]
        level += task.controls.biases.accent_share * stress(note.onset_steps - line, meter)
        velocity = max(1, min(round(level), 127))
        yield Note(note.onset_steps, note.length_steps, note.pitch, note.part, velocity)


def _close(score: Score, take: Take, piece: Piece, rng: np.random.Generator) -> Piece | None:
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
    chord = ranking.last_chord(replace(piece, chords=piece.chords if score.frame.chords else ()))
    is_tonic_line = len(score.players) == 1 and chord[0] == piece.key.tonic
    home = {
        role: frozenset(chord[:1] if is_tonic_line or role == BASS else chord)
        for role in passages.keys() - {DRUMS}
    }
    for attempt in ({}, home):
        for _, ending in _sample(replace(score, passages=passages, home=attempt), _ENDINGS, rng):
            if ranking.has_cadence(ending):
                return ending
    return None
