"""Compose some bars of a file anew, or vary it, and leave the rest of the file as it is."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import cast

import numpy as np

from musicrnn.analysis.tidy import Tidied, tidy
from musicrnn.composing.around import Stretch, plan_around, ranked_takes, spans_around
from musicrnn.composing.composer import settle_seed
from musicrnn.composing.controls import LIMITS, Options, read_controls
from musicrnn.composing.form import cut
from musicrnn.composing.plan import Keep, Plan
from musicrnn.composing.splicing import occupied_pitches, splice, stretch_of_bars
from musicrnn.encoding.interleaved.vocabulary import MELODY
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.formats.sources import Source, as_recording
from musicrnn.model import Model, ModelLike, as_model
from musicrnn.parsing.choices import check_number, choose
from musicrnn.piece import Note, Piece, Recording

TAKES = 24
_TAKE_BARS = 400  # in all the takes together
_JOIN_BARS = 2  # that are scored after the new ones
_DEFAULT_VARY = 0.3


def rework(
    music: Source,
    *,
    model: ModelLike | None = None,
    bars: str | int | tuple[int, int] | None = None,
    vary: float | None = None,
    keep: str | None = None,
    track: str | None = None,
    seed: int | None = None,
    temperature: float | None = None,
    rhythm_temperature: float | None = None,
    top_p: float | None = None,
    max_copy: int | None = None,
) -> Recording:
    """Return the music with `bars` composed anew, or with the share `vary` of its notes changed.

    Bars count from 1 at the start of the file, as in a sequencer. `keep` is "rhythm" or "pitches".
    """
    style = as_model(model)
    tidied = tidy(
        as_recording(music), texture=style.texture, track=track, keep_silences=True, most_parts=5
    )
    chance = Options(
        temperature=temperature,
        rhythm_temperature=rhythm_temperature,
        top_p=top_p,
        max_copy=max_copy,
    )
    return rework_tidied(style, tidied, bars, vary, keep, chance, settle_seed(seed))


def rework_tidied(
    model: Model,
    tidied: Tidied,
    bars: str | int | tuple[int, int] | None,
    vary: float | None,
    keep: str | None,
    chance: Options,
    seed: int,
    takes: int = TAKES,
) -> Recording:
    piece, rng = tidied.piece, np.random.default_rng(seed)
    kept = cast(
        Keep, choose(keep, ("rhythm", "pitches"), "--keep", "one of the two") if keep else "nothing"
    )
    if bars is None and vary is None and keep is None:
        raise OptionError("say what to rework: --bars 5-8 composes those anew, --vary 0.3 varies.")
    for text in tidied.warnings:
        warnings.warn(text, MusicWarning, stacklevel=3)
    whole = (0, piece.end_steps) if bars is None else stretch_of_bars(tidied, bars)
    if whole[1] > piece.end_steps:  # the melody rests while other tracks play on
        silent = Note(whole[1] - 1, 1, piece.notes[-1].pitch, len(piece.parts))
        piece = replace(piece, notes=(*piece.notes, silent))
    if vary is None and keep is None:
        stretches = [whole]
    else:
        vary = vary if vary is not None else _DEFAULT_VARY if bars is None else 1.0
        check_number("vary", vary, *LIMITS["vary"])
        stretches = _varied(piece, whole, vary, kept, rng)
    if vary == 0:
        return tidied.recording
    plan = plan_around(model, tidied.piece, read_controls(chance, model.texture), rng)
    plan = _with_spans(plan, piece, stretches, kept, is_variation=vary is not None)
    plan = replace(plan, occupied=occupied_pitches(tidied))
    spanned = bisect_right(plan.frame.bar_lines, plan.end) - bisect_right(
        plan.frame.bar_lines, stretches[0][0]
    )
    count = max(1, min(takes, _TAKE_BARS // max(spanned, 1) // len(plan.players)))
    take = ranked_takes(model, plan, count, rng)[0]
    result = splice(tidied, plan, plan.notes(take.cursor.sounds))
    if _sounds(result) == _sounds(tidied.recording):
        text = "nothing there could be changed. Try more bars, or no --keep."
        warnings.warn(text, MusicWarning, stacklevel=3)
    return result


def _sounds(recording: Recording) -> set[tuple[int, int]]:
    return {(note.start_tick, note.pitch) for track in recording.tracks for note in track.notes}


def _varied(
    piece: Piece, whole: Stretch, share: float, keep: Keep, rng: np.random.Generator
) -> list[Stretch]:
    """Draw half bars that together hold about `share` of the melody. The last note stays."""
    lines = [onset for onset, _ in piece.measures]

    def unit(note: Note) -> tuple[int, int]:
        bar = bisect_right(lines, note.onset_steps) - 1
        meter = piece.measures[bar][1]
        is_halved = keep != "pitches" and meter.bar_steps % (2 * meter.beat_steps) == 0
        return bar, is_halved and 2 * (note.onset_steps - lines[bar]) >= meter.bar_steps

    line = piece.top_line()
    chosen = [
        n for n in line[: -1 if len(line) > 1 else None] if whole[0] <= n.onset_steps < whole[1]
    ]
    if not chosen:
        raise OptionError("--bars: the melody has no notes there to vary or to keep.")
    following = {a.onset_steps: b.onset_steps for a, b in pairwise(line)}
    units = [list(notes) for _, notes in groupby(chosen, unit)]
    stretches: list[Stretch] = []
    left = share * len(chosen)
    for notes in (units[i] for i in rng.permutation(len(units))):
        is_fixed = keep == "pitches" and len(notes) == 1
        if share and not is_fixed and (left >= len(notes) / 2 or not stretches):
            last = notes[-1]
            end = min(last.end_steps, following.get(last.onset_steps, last.end_steps))
            stretches.append((notes[0].onset_steps, end))
            left -= len(notes)
    if share and not stretches:
        raise OptionError("--keep pitches: a bar with a single note has no other rhythm.")
    return sorted(stretches)


def _with_spans(
    plan: Plan, piece: Piece, stretches: Sequence[Stretch], keep: Keep, *, is_variation: bool
) -> Plan:
    frame = replace(plan.frame, measures=piece.measures)
    lines = frame.bar_lines
    end = lines[min(bisect_right(lines, stretches[-1][1] - 1) + _JOIN_BARS, len(lines) - 1)]
    closing_bar = lines[-2] if not is_variation and stretches[-1][1] == lines[-1] else None
    spans = {}
    for part, player in enumerate(plan.players):
        is_changed = player.role == MELODY or (player.is_pitched and keep != "pitches")
        own = spans_around(piece, player, part, stretches if is_changed else (), keep, end)
        spans[player.role] = tuple(cut(own, [closing_bar] if closing_bar else []))
    melody = plan.players[0]
    starts_on_a_note = any(note.onset_steps == stretches[0][0] for note in piece.top_line())
    return replace(
        plan, frame=frame, spans=spans, closing_bar=closing_bar,
        downbeat=stretches[0][0] if starts_on_a_note else None,
        has_pickup=piece.has_pickup and not is_variation and piece.notes[0].onset_steps < lines[1],
        original={note.onset_steps: melody.sound(note) for note in piece.top_line()},
        echo_limit=0 if is_variation else plan.echo_limit,
    )  # fmt: skip
