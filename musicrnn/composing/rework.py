"""Compose some bars of a file anew, vary it or go on from it, and leave the rest as it is."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Unpack, cast

import numpy as np

from musicrnn.analysis import selection
from musicrnn.analysis.selection import BarRange, Stretch
from musicrnn.analysis.style.bars import has_short_pickup
from musicrnn.analysis.tidy import Tidied
from musicrnn.composing import files
from musicrnn.composing.controls import Controls
from musicrnn.composing.fill import fill, settle_seed
from musicrnn.composing.options import EditOptions, read_edit_controls, read_number
from musicrnn.composing.spans import Keep, Span
from musicrnn.composing.splicing import append, splice
from musicrnn.composing.task import Task
from musicrnn.encoding.encodings import PLANNED
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.formats.sources import Source, as_recording
from musicrnn.harmony.harmoniser import find_chords
from musicrnn.model import DEFAULT_STYLE, Model, ModelLike, as_model
from musicrnn.parsing.choices import choose
from musicrnn.piece import Note, Piece, Recording

_DEFAULT_VARY = 0.3


@dataclass(frozen=True)
class Edit:
    """What is to change, as it was asked for."""

    bars: BarRange | None = None
    vary: float | None = None
    keep: str | None = None
    extend: int | None = None
    only: str | Sequence[str] | None = None
    track: str | None = None


def rework(
    music: Source,
    *,
    model: ModelLike | None = None,
    bars: BarRange | None = None,
    vary: float | None = None,
    keep: str | None = None,
    extend: int | None = None,
    only: str | Sequence[str] | None = None,
    track: str | None = None,
    keep_bars: bool = False,
    seed: int | None = None,
    **options: Unpack[EditOptions],
) -> Recording:
    """Return the music with `bars` composed anew, the share `vary` changed, or `extend` more bars.

    Bars count from 1 at the start of the file, as in a sequencer. `keep` is "rhythm" or "pitches".
    """
    recording = as_recording(music)
    recording = replace(recording, keep_bars=keep_bars or recording.keep_bars)
    style, edit = settle_style(model, recording, Edit(bars, vary, keep, extend, only, track))
    controls = read_edit_controls(options, style.encoding)
    tidied, parts = files.open_parts(recording, style, edit.track, edit.only)
    return apply_edit(style, tidied, parts, edit, controls, settle_seed(seed))


def settle_style(model: ModelLike | None, recording: Recording, edit: Edit) -> tuple[Model, Edit]:
    """Without a model, take the style that suits the file, and change only the melody."""
    if model:
        return as_model(model), edit
    only = edit.only or (None if edit.extend else "melody")
    style = as_model(files.suited_style(recording, may_be_hymn=not only))
    return style, replace(edit, only=only)


def apply_edit(
    model: Model, tidied: Tidied, parts: list[int], edit: Edit, controls: Controls, seed: int
) -> Recording:
    """Return the file with `parts` written, or if there are none, those that the model writes."""
    is_change = (edit.bars, edit.vary, edit.keep) != (None, None, None)
    if is_change == (edit.extend is not None):
        raise OptionError(
            "say one thing to rework: --bars 5-8 composes those anew, --vary 0.3 varies, and"
            " --extend 8 goes on."
        )
    rng = np.random.default_rng(seed)
    if is_change:
        return _change(model, tidied, parts, edit, controls, rng)
    task = _extension(tidied, parts, read_number("extend", edit.extend), controls)
    piece = fill(model, task, rng)
    if piece.chords and not (model.encoding.name == PLANNED or controls.chords):
        piece = replace(piece, chords=find_chords(replace(piece, chords=())))
    longer = append(tidied, task, piece)
    if model.encoding.name == PLANNED or edit.only:
        return longer
    return _with_other_parts(longer, edit.track, tidied.tick_at(task.start), controls, rng)


def _change(
    model: Model,
    tidied: Tidied,
    named: list[int],
    edit: Edit,
    controls: Controls,
    rng: np.random.Generator,
) -> Recording:
    piece, vary = selection.whole_bars(tidied), edit.vary
    keep: Keep = "nothing"
    if edit.keep is not None:
        keep = cast(Keep, choose(str(edit.keep), ("rhythm", "pitches"), "--keep", "one of the two"))
    whole = (
        (0, piece.end_steps) if edit.bars is None else selection.stretch_of_bars(tidied, edit.bars)
    )
    piece = replace(piece, length_steps=max(whole[1], piece.end_steps))
    pitched = [i for i, part in enumerate(piece.parts) if not part.is_drum]
    parts = named or (pitched[:1] if keep == "pitches" else pitched) or [0]
    stretches, is_variation = [whole], vary is not None or edit.keep is not None
    if is_variation:
        vary = read_number("vary", (1.0 if edit.bars else _DEFAULT_VARY) if vary is None else vary)
        if not (stretches := _varied(piece, parts[0], whole, vary, keep, rng)):
            return tidied.recording
    start = stretches[0][0]
    task = Task(
        files.piece_at(tidied, piece, start, controls),
        dict.fromkeys(parts, tuple(Span(*stretch, keep) for stretch in stretches)), controls,
        is_variation=is_variation,
        downbeat=start if any(n.onset_steps == start for n in piece.top_line(parts[0])) else None,
        has_pickup=has_short_pickup(piece) and not is_variation,
        occupied=selection.occupied_pitches(tidied),
    )  # fmt: skip
    result = splice(tidied, task, fill(model, task, rng))
    if not selection.changed_parts(tidied.recording, result):
        text = "nothing there could be changed. Try more bars, or no --keep."
        warnings.warn(text, MusicWarning, stacklevel=4)
    return result


def _extension(tidied: Tidied, named: list[int], bars: int, controls: Controls) -> Task:
    piece = selection.whole_bars(tidied)
    join, end = piece.end_steps, piece.end_steps + bars * piece.measures[-1][1].bar_steps
    piece = files.piece_at(tidied, replace(piece, length_steps=end), join, controls)
    spans = dict.fromkeys(named or range(len(piece.parts)), (Span(join, end),))
    return Task(piece, spans, controls, goes_on=True, downbeat=join)


def _with_other_parts(
    recording: Recording,
    track: str | None,
    join_tick: int,
    controls: Controls,
    rng: np.random.Generator,
) -> Recording:
    """Go on with the parts that the first model does not write, in the style that suits them."""
    if (style := files.suited_style(recording)) == DEFAULT_STYLE:
        return recording
    model = as_model(style)
    tidied = files.open_music(recording, model.encoding, track)
    piece = selection.whole_bars(tidied)
    join = min(piece.bar_lines, key=lambda line: abs(line - tidied.step_at(join_tick)))
    silent = set(range(len(piece.parts))) - {n.part for n in piece.notes if n.onset_steps >= join}
    if not silent:
        return recording
    spans = dict.fromkeys(sorted(silent), (Span(join, piece.end_steps),))
    task = Task(
        files.piece_at(tidied, piece, join, controls),
        spans,
        replace(controls, range=None),
        goes_on=True,
    )
    return splice(tidied, task, fill(model, task, rng))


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
        raise OptionError("--bars: the part has no notes there to vary or to keep.")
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
