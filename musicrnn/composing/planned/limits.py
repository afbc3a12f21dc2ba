"""What one part may play: the guarantees, as masks of tokens and as trims of its finished notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from musicrnn.analysis.style.bars import Bar
from musicrnn.analysis.style.plan import KICKS, Role
from musicrnn.composing.constraints import playable
from musicrnn.composing.planned.planning import Planner
from musicrnn.composing.teaching import note_values
from musicrnn.encoding.planned.scene import Others, Scene, clashing
from musicrnn.encoding.planned.vocabulary import POSITION, TOKENS
from musicrnn.nn.parameters import Array
from musicrnn.piece import Note

_EIGHTH_STEPS, _HELD_EIGHTHS = 12, 4
_KIT = range(35, 82)  # General MIDI's drums
_TOKENS = np.arange(TOKENS)
_IS_KICK = np.isin(_TOKENS, KICKS)


@cache
def _members(classes: int) -> Array:
    """Mark the pitch tokens of a set of pitch classes."""
    marks: Array = (classes >> _TOKENS % 12 & 1 > 0) & (_TOKENS < POSITION)
    return marks


class Limits:
    def __init__(self, planner: Planner, scene: Scene, part: int) -> None:
        task, self.is_alone = planner.task, planner.is_alone
        self.task, self.scene, self.part, self.plan = task, scene, part, scene.plan.parts[part]
        self.closing = [range(*scene.bars.lines[bar : bar + 2]) for bar in planner.closing]
        self.is_held = task.is_held_to_chords(part)
        self.others = Others(scene, scene.parts.keys() - {part})
        self.clashing = clashing(self.others.ahead(_EIGHTH_STEPS))
        self.is_added_chords = self.plan.role == Role.CHORDS and not task.is_new_piece
        self.has_bass = np.maximum.reduceat(self.others.bass_onsets, scene.bars.lines[:-1])
        programs = {part.program for part in scene.plan.parts if part.role != Role.DRUMS}
        self.shares_its_sound = (
            self.plan.role == Role.MELODY and len(programs) == 1 and self.plan.thickness < 12
        )
        self.playable = np.isin(_TOKENS, _KIT)
        if self.plan.role != Role.DRUMS:
            marks = playable(task.controls, scene.piece.key, self.plan.low, self.plan.high)
            self.playable[:POSITION] = np.roll(marks, scene.shift)

    def is_closing(self, step: int) -> bool:
        return any(step in bar for bar in self.closing)

    def goals(self, bar: int, following: int | None) -> tuple[list[int], int]:
        """Return the pitches that a melody must reach after a bar, and in how many notes."""
        for ahead, line in enumerate(self.scene.bars.lines[:-1][bar : bar + 2]):
            if self.is_closing(line):
                last = self.pitches(
                    line + self.scene.bars.steps(bar + ahead) - 1, 0, is_closing=True
                )
                goals = np.flatnonzero(last[0] if last[1] is None else last[1]).tolist()
                return goals, ahead * self.plan.bars[bar + ahead].onsets
        return [] if following is None else [following], 1

    def nats(self, step: int) -> Array | float:
        """Return the biases: against a clash, a buried melody, and a kick without the bass."""
        biases, others = self.task.controls.biases, self.others
        if self.plan.role == Role.DRUMS:
            is_alone = self.has_bass[self.scene.bar_of[step]] and not others.bass_onsets[step]
            return biases.lone_kick * _IS_KICK if is_alone else 0.0
        if self.is_added_chords:
            # Each eighth note for which a held note would clash counts.
            held = self.clashing[step : step + self.scene.to_chord[step] : _EIGHTH_STEPS]
            eighths: Array = sum(map(_members, held[:_HELD_EIGHTHS].tolist()), np.zeros(1))
            return biases.clash * eighths
        # A chord that the network was given may have a semitone of its own, as a major seventh has.
        classes = int(self.clashing[step]) & ~(self.scene.tones[step] * self.task.is_new_piece)
        nats = biases.clash * _members(classes) if classes else 0.0
        if self.shares_its_sound and (top := others.top[step]):
            buried: Array = biases.buried * (top > _TOKENS)
            return nats + buried
        return nats

    def lone_kicks(self, figure: Bar, bar: int) -> int:
        """Count the kicks of a bar of drums that would fall where the bass starts no note."""
        onsets = self.others.bass_onsets[self.scene.bars.lines[bar] :]
        kicks = (onset.position for onset in figure if _IS_KICK[list(onset.pitches)].any())
        return sum(not onsets[position] for position in kicks) * bool(self.has_bass[bar])

    def pitches(
        self, step: int, since: int, *, is_closing: bool = False
    ) -> tuple[Array, Array | None]:
        """Mark the pitches for an onset, and any among which its lowest must be.

        The last chord, and the user's chords, are held to where they begin and on every beat that
        is not the melody's. The part's last onset was at `since`.
        """
        scene, role = self.scene, self.plan.role
        if role == Role.DRUMS or not (self.is_held or is_closing):
            return self.playable, None
        chord = scene.chords[scene.chord_of[step]]
        is_first = is_closing or since < 0 or scene.chord_of[since] != scene.chord_of[step]
        is_on_a_beat = scene.positions[step] % scene.beat_steps[step] == 0
        tones = self.playable & _members(scene.tones[step])
        if not (tones.any() and (is_first or (is_on_a_beat and role != Role.MELODY))):
            return self.playable, None
        lowest = chord.root if chord.bass is None else chord.bass
        basses, is_lowest = self.playable & _members(1 << lowest), role == Role.BASS
        if is_closing:  # whichever part is lowest has the bass, and a lone tonic ends the melody
            heard = (
                roll.bottom[step]
                for part, roll in scene.rolls.items()
                if self._is_pitched_other(part)
            )
            above = tones & (min(filter(None, heard), default=POSITION) <= _TOKENS)
            is_tonic_line = role == Role.MELODY and self.plan.polyphony == 1 and not lowest
            is_lowest = is_lowest or is_tonic_line or not above.any()
            tones = tones if is_lowest else above
        if not (is_lowest and is_first and basses.any()):
            return tones, None
        return (tones | basses) & (basses.argmax() <= _TOKENS), basses

    def _is_pitched_other(self, part: int) -> bool:
        return part != self.part and self.scene.plan.parts[part].role != Role.DRUMS

    def required(self, bar: int) -> list[int]:
        """Return the steps of a bar at which the part must have an onset, if it is free there."""
        line, end = self.scene.bars.lines[bar : bar + 2]
        if self.plan.role == Role.BASS and self.is_held:
            return [onset for onset, _ in self.scene.piece.chords if line <= onset < end]
        return []

    def trimmed(self, notes: Sequence[Note], *, is_new_meter: bool) -> list[Note]:
        """Return the new notes, each ended before what it would sound wrongly with."""
        result: list[Note] = []
        struck: dict[int, int] = {}  # the next onset of each pitch
        classes: dict[int, int] = {}  # and of each pitch class
        following = later = self.scene.bars.lines[-1]
        gives_way = self.is_added_chords and self.task.controls.biases.damps
        for note in reversed(notes):
            step = note.onset_steps
            following, later = (later if step < later else following), step
            if span := self.task.span_at(self.part, step):
                ends = [span.end, struck.get(note.pitch, span.end)]
                is_last = self.is_closing(step) and self.plan.role != Role.DRUMS
                ends += [int(self.scene.bar_ends[step])] * (is_last or is_new_meter)
                ends += [note.end_steps] * (self.is_alone or not is_last)
                if span.keep != "rhythm" and not note_values(self.task.controls):
                    ends += [following] * (self.plan.polyphony == 1 or span.keep == "pitches")
                    # A note that rings on under later ones is damped, as by a change of pedal.
                    is_damped = self.task.controls.biases.damps and note.end_steps > following
                    ends.append(self._leaves_chords(note, is_damped=is_damped))
                    near = (classes.get((note.pitch + up) % 12, span.end) for up in (-1, 1))
                    ends += (onset for onset in near if is_damped and onset > step)
                    ends += self._first_clash(note) if gives_way and not is_last else []
                result.append(replace(note, length_steps=min(ends) - step))
            struck[note.pitch] = classes[note.pitch % 12] = step
        return result[::-1]

    def _first_clash(self, note: Note) -> list[int]:
        """Return the step, if any, at which a note meets a lasting clash after its first eighth."""
        start = note.onset_steps + _EIGHTH_STEPS
        classes = self._lasting_clashes[start : note.end_steps]
        clashes = np.flatnonzero(classes >> (note.pitch + self.scene.shift) % 12 & 1)
        return [start + int(step) for step in clashes[:1]]

    @cached_property
    def _lasting_clashes(self) -> Array:
        """By step, the classes that lie a semitone from a note outside the chord for an eighth."""
        strays = self.others.sounding & ~np.array(self.scene.tones)
        near = np.pad(clashing(strays), (0, _EIGHTH_STEPS))
        lasting: Array = np.bitwise_and.reduce(sliding_window_view(near, _EIGHTH_STEPS), axis=1)
        return lasting

    def _leaves_chords(self, note: Note, *, is_damped: bool) -> int:
        """Return where a note meets the last chord, or another that it may not ring into."""
        scene, step, end = self.scene, note.onset_steps, self.scene.bars.lines[-1]
        while (is_damped or self.is_held) and step < note.end_steps:
            step += int(scene.to_chord[step])
            if step >= end or not scene.tones[step] >> (note.pitch + scene.shift) % 12 & 1:
                end = step
                break
        return min((end, *(bar.start for bar in self.closing if bar.start > note.onset_steps)))
