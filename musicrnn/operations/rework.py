"""Compose some bars of a file anew, vary it or go on from it, and leave the rest as it is."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, cast

import numpy as np

from musicrnn.analysis import selection
from musicrnn.analysis.parts.lines import Line, thickness
from musicrnn.analysis.parts.players import gather
from musicrnn.analysis.selection import Stretch
from musicrnn.analysis.style.profile import CHOIR
from musicrnn.analysis.tidy import Tidied
from musicrnn.arrangement.arrangement import Job
from musicrnn.arrangement.choosing import can_add_parts
from musicrnn.arrangement.planner import plan_arrangement
from musicrnn.arrangement.spans import Keep, Span
from musicrnn.editing.opening import (
    file_chart,
    open_music,
    open_parts,
    open_recording,
    suited_style,
)
from musicrnn.editing.setting_aside import with_lines, without_lines
from musicrnn.editing.splicing import append, splice
from musicrnn.errors import MusicWarning, OptionError, cure, warn
from musicrnn.formats.sources import Source
from musicrnn.harmony.harmoniser import find_chords
from musicrnn.model import DEFAULT_STYLE, Model, as_model
from musicrnn.operations.engine import write_notes
from musicrnn.options.given import keywords, read_options
from musicrnn.options.table import Options, seeds
from musicrnn.piece import Note, Piece, Recording

_DEFAULT_VARY = 0.3
_MOST_IN_A_VOICE = 1.5  # notes at once, on average


@keywords("rework")
def rework(music: Source, **given: Any) -> Recording:
    """Return the music with `bars` composed anew, the share `vary` changed, or `extend` more bars.

    Bars count from 1 at the start of the file, as in a sequencer. `keep` is "rhythm" or "pitches".
    """
    recording, options = open_recording(music, read_options("rework", given))
    return rework_file(*prepare(recording, options), options, seeds(options)[0])


def prepare(recording: Recording, options: Options) -> tuple[Model, Tidied, list[int]]:
    """Open the model and the music, and return the parts that were named, if any.

    Without a model, the style that suits the file changes only the melody.
    """
    is_change = (options.bar_range, options.vary, options.keep) != (None, None, None)
    if is_change == bool(options.extend):
        raise OptionError(
            "say one thing to rework.",
            cure("{} composes those anew", bars="5-8"),
            cure("{} varies", vary=0.3),
            cure("{} goes on", extend=8),
        )
    if recording.is_chart:
        raise OptionError(
            "a chord chart has no notes to rework.", cure("use {}", command="arrange")
        )
    only = options.only
    if not options.model and is_change:
        only = only or ("melody",)
    model = as_model(options.model or suited_style(recording, may_be_hymn=not only))
    return model, *open_parts(recording, model, options.track, only)


def rework_file(
    model: Model, tidied: Tidied, named: list[int], options: Options, seed: int
) -> Recording:
    """Return the file with the `named` parts written, or else those that the model writes."""
    rng = np.random.default_rng(seed)
    edit = _extend if options.extend else _change
    if not (aside := _lines_to_set_aside(model, tidied, options)):
        return edit(model, tidied, named, options, rng)
    with warnings.catch_warnings(action="ignore", category=MusicWarning):  # they have been given
        rest = open_music(without_lines(tidied.recording, aside), model, options.track)
    end = round(rest.step_at(tidied.tick_at(selection.whole_bars(tidied).end_steps)))
    rest = replace(
        rest, recording=replace(rest.recording, end_tick=rest.tick_at(end), from_score=True)
    )
    drums = [part for part, about in enumerate(rest.piece.parts) if about.is_drum]
    named = sorted({*(p for p in named if not tidied.piece.parts[p].is_drum), *drums})
    result = with_lines(edit(model, rest, named, options, rng), tidied.recording, aside)
    result = replace(result, from_score=tidied.recording.from_score)
    if options.extend and not options.only:
        return _with_other_parts(result, rest.tick_at(end), options, rng)
    return result


def _lines_to_set_aside(model: Model, tidied: Tidied, options: Options) -> list[Line]:
    """Return the drum tracks that were not named, or what a model of voices does not sing.

    It would take the first for part of one kit, and the second for more voices.
    """
    lines = gather(tidied.recording)
    if options.only:
        named = [line for name in options.only for line in selection.named_lines(tidied, name)]
        has_drums = any(line.part.is_drum for line in named)
        return [line for line in lines if has_drums and line.part.is_drum and line not in named]
    if model.texture == "melody" or can_add_parts(model) or model.corpus.knows_drums:
        return []
    is_choir = tuple(line.name for line in lines[: len(CHOIR)]) == CHOIR
    others = [x for x in lines if x.part.is_drum or thickness([x]) > _MOST_IN_A_VOICE]
    return lines[len(CHOIR) :] if is_choir else others * (len(lines) - len(others) > 1)


def _change(
    model: Model, tidied: Tidied, named: list[int], options: Options, rng: np.random.Generator
) -> Recording:
    piece, keep = selection.whole_bars(tidied), cast(Keep, options.keep or "nothing")
    whole = (0, piece.end_steps)
    if options.bar_range:
        whole = selection.stretch_of_bars(tidied, options.bar_range)
    piece = replace(piece, length_steps=max(whole[1], piece.end_steps))
    pitched = [i for i, part in enumerate(piece.parts) if not part.is_drum]
    parts = named or (pitched[:1] if keep == "pitches" else pitched) or [0]
    job, stretches = Job.REWORK, [whole]
    if options.vary is not None or options.keep:
        share = (
            (1 if options.bar_range else _DEFAULT_VARY) if options.vary is None else options.vary
        )
        playing = (
            n.part for n in piece.notes if n.part in parts and n.onset_steps in range(*whole)
        )
        parts = sorted(set(playing)) or parts
        job, stretches = Job.VARY, _varied(piece, parts[0], whole, share, keep, rng)
    if not stretches:
        return tidied.recording
    chart = file_chart(tidied, piece, stretches[0][0], options)
    spans = dict.fromkeys(parts, tuple(Span(*stretch, keep) for stretch in stretches))
    occupied = selection.occupied_pitches(tidied)
    arrangement = plan_arrangement(model, job, chart, spans, options, occupied=occupied)
    result = splice(tidied, arrangement, write_notes(model, arrangement, options, rng))
    if not selection.changed_parts(tidied.recording, result):
        warn("nothing there could be changed.", "try more bars", "another way to vary")
    return result


def _extend(
    model: Model, tidied: Tidied, named: list[int], options: Options, rng: np.random.Generator
) -> Recording:
    piece = selection.whole_bars(tidied)
    join = piece.end_steps
    # The bars that are asked for are the file's, which may not be those that are heard.
    file_bar = np.diff([tidied.step_at(t) for t in selection.file_bar_lines(tidied.recording)[-2:]])
    bar_steps = piece.measures[-1][1].bar_steps
    end = join + max(round((options.extend or 0) * file_bar[0] / bar_steps), 1) * bar_steps
    chart = file_chart(tidied, replace(piece, length_steps=end), join, options)
    spans = dict.fromkeys(named or range(len(piece.parts)), (Span(join, end),))
    arrangement = plan_arrangement(model, Job.EXTEND, chart, spans, options)
    piece = write_notes(model, arrangement, options, rng)
    if piece.chords and piece.chords[-1][0] < join:  # a lead sheet goes on as one
        piece = replace(piece, chords=find_chords(replace(piece, chords=())))
    longer = append(tidied, arrangement, piece)
    has_every_part = len(selection.changed_parts(tidied.recording, longer)) == len(gather(longer))
    if named or has_every_part:
        return longer
    return _with_other_parts(longer, tidied.tick_at(join), options, rng)


def _with_other_parts(
    recording: Recording, join_tick: int, options: Options, rng: np.random.Generator
) -> Recording:
    """Go on with the parts that the first model did not write, in the style that suits them."""
    if (style := suited_style(recording)) == DEFAULT_STYLE:
        return recording
    model, options = as_model(style), replace(options, range=None)
    tidied = open_music(recording, model, options.track)
    piece = selection.whole_bars(tidied)
    join = min(piece.bar_lines, key=lambda line: abs(line - tidied.step_at(join_tick)))
    silent = set(range(len(piece.parts))) - {n.part for n in piece.notes if n.onset_steps >= join}
    if not silent:
        return recording
    chart = file_chart(tidied, piece, join, options)
    spans = dict.fromkeys(sorted(silent), (Span(join, piece.end_steps),))
    arrangement = plan_arrangement(model, Job.EXTEND, chart, spans, options)
    return splice(tidied, arrangement, write_notes(model, arrangement, options, rng))


def _varied(
    piece: Piece, part: int, whole: Stretch, share: float, keep: Keep, rng: np.random.Generator
) -> list[Stretch]:
    """Draw half bars that together hold about `share` of a part. The last note stays."""
    lines = [onset for onset, _ in piece.measures]

    def unit(note: Note) -> tuple[int, int]:
        bar = bisect_right(lines, note.onset_steps) - 1
        meter = piece.measures[bar][1]
        is_halved = keep != "pitches" and meter.bar_steps % (2 * meter.beat_steps) == 0
        return bar, is_halved and 2 * (note.onset_steps - lines[bar]) >= meter.bar_steps

    line = piece.top_line(part)
    chosen = [
        n for n in line[: -1 if len(line) > 1 else None] if whole[0] <= n.onset_steps < whole[1]
    ]
    if not chosen:
        raise OptionError("the part has no notes there to vary or to keep.", bars=True)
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
        raise OptionError("a bar with a single note has no other rhythm.", keep="pitches")
    return sorted(stretches)
