"""End each new note before whatever it would sound wrongly with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from musicrnn.analysis.style.plan import Breath, Role
from musicrnn.arrangement.arrangement import Job
from musicrnn.encoding.planned.context import clashing
from musicrnn.nn.parameters import Array
from musicrnn.piece import Note
from musicrnn.sampling.pitches import EIGHTH_STEPS, PartPitches

_BREATH_STEPS = 2 * EIGHTH_STEPS  # a note, and the rest after it


def trimmed(notes: Sequence[Note], pitches: PartPitches, is_new_meter: bool) -> list[Note]:
    """Return those of a part's notes that are new. In a new meter, none crosses a bar line."""
    arrangement, context, plan = pitches.arrangement, pitches.context, pitches.plan
    damps = pitches.options.biases.damps
    gives_way = damps and plan.role == Role.CHORDS and arrangement.job is not Job.COMPOSE
    clashes = _lasting_clashes(pitches) if gives_way else None
    result: list[Note] = []
    struck: dict[int, int] = {}  # the next onset of each pitch
    following = later = context.bars.lines[-1]
    for note in reversed(notes):
        step = note.onset_steps
        following, later = (later if step < later else following), step
        if span := arrangement.span_at(pitches.part, step):
            ends = [span.end, struck.get(note.pitch, span.end)]
            is_last = pitches.is_closing(step) and plan.role != Role.DRUMS
            is_final = span.keep == "nothing" and not pitches.options.allowed_lengths
            is_final = is_final and following >= context.bar_ends[step]
            is_untied = pitches.options.allowed_lengths and span.keep == "nothing"
            if is_last or is_new_meter or is_untied:  # a copy of the primer's bar may have a tie
                ends.append(int(context.bar_ends[step]))
            if not is_last or (
                arrangement.is_solo and not is_final
            ):  # the last holds to the bar line
                ends.append(max(note.end_steps, step + pitches.shortest_sung_steps))
            if span.keep != "rhythm" and not pitches.options.allowed_lengths:
                if plan.polyphony == 1 or span.keep == "pitches":
                    ends.append(following)
                # A note that rings on under later ones is damped, as by a change of pedal.
                if arrangement.is_held_to_chords or (damps and note.end_steps > following):
                    ends.append(_first_chord_without(note, pitches))
                ends += (bar.start for bar in pitches.closing if bar.start > step)
                if clashes is not None and not is_last:
                    ends.append(_first_clash(note, clashes, context.shift))
            result.append(Note(step, min(ends) - step, note.pitch, note.part, note.velocity))
        struck[note.pitch] = step
    return _with_breaths(result[::-1], pitches) if pitches.is_sung else result[::-1]


def _with_breaths(notes: list[Note], pitches: PartPitches) -> list[Note]:
    """Where the plan has a breath, the bar's longest note leaves an eighth's rest at least."""
    arrangement, result = pitches.arrangement, list[Note]()
    for number, group in groupby(notes, lambda note: arrangement.bars.at(note.onset_steps)):
        bar, line = list(group), arrangement.bars.lines[number + 1]
        if pitches.plan.bars[number].breath == Breath.REST and not pitches.is_closing(line - 1):
            while (
                max(gaps := np.diff([*(n.onset_steps for n in bar), line])) < _BREATH_STEPS
                and bar[1:]
            ):
                bar.pop()
            i = len(gaps) - 1 - int(gaps[::-1].argmax())
            room = int(gaps[i]) - EIGHTH_STEPS
            shortened = replace(bar[i], length_steps=min(bar[i].length_steps, room))
            bar[i : i + 1] = [shortened] * (room >= pitches.shortest_sung_steps)
        result += bar
    return result


def _first_chord_without(note: Note, pitches: PartPitches) -> int:
    """Return where a note would ring into a chord that lacks it, or else the piece's end."""
    context, step, end = pitches.context, note.onset_steps, pitches.context.bars.lines[-1]
    while step < note.end_steps:
        step += int(context.to_chord[step])
        if step >= end or not context.tones[step] >> (note.pitch + context.shift) % 12 & 1:
            return step
    return end


def _lasting_clashes(pitches: PartPitches) -> Array:
    """By step, the classes that lie a semitone from a note outside the chord for an eighth."""
    outside = pitches.others.sounding & ~np.array(pitches.context.tones)
    near = np.pad(clashing(outside), (0, EIGHTH_STEPS))
    lasting: Array = np.bitwise_and.reduce(sliding_window_view(near, EIGHTH_STEPS), axis=1)
    return lasting


def _first_clash(note: Note, clashes: Array, shift: int) -> int:
    """Return where a note meets a lasting clash after its first eighth, or else its end."""
    start = note.onset_steps + EIGHTH_STEPS
    found = np.flatnonzero(clashes[start : note.end_steps] >> (note.pitch + shift) % 12 & 1)
    return start + int(found[0]) if len(found) else note.end_steps
