"""Take turns with a player: hear a phrase, answer it, and keep the whole exchange."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from musicrnn.formats.midi import DEFAULT_TEMPO, program_change
from musicrnn.formats.performing import TICKS_PER_QUARTER
from musicrnn.live.receiving import Receiver, TimedNote
from musicrnn.model import Model
from musicrnn.operations.jam import Memory, answer
from musicrnn.options.table import Options
from musicrnn.piece import STEPS_PER_QUARTER, Piece, PlayedNote, Recording, Track

_TICKS_PER_S = TICKS_PER_QUARTER * 1e6 / DEFAULT_TEMPO
_THINKING_SHARE = 0.6  # of the pause that ends a turn: the answer is composed while it runs out
_LONGEST_PHRASE = 200  # notes that are listened to, counted from the end


def _played(
    notes: Sequence[TimedNote], start_s: float, ticks_per_s: float
) -> tuple[PlayedNote, ...]:
    def tick(time_s: float) -> int:
        return round((time_s - start_s) * ticks_per_s)

    played = (PlayedNote(tick(n.start_s), tick(n.end_s) + 1, n.pitch, n.velocity) for n in notes)
    return tuple(sorted(played))


class Jam:
    """Call `listen` and play what it returns, for as many turns as there are."""

    def __init__(self, model: Model, options: Options, seed: int) -> None:
        self.model, self.options, self.pause_s = model, options, options.pause
        self.rng, self.memory = np.random.default_rng(seed), Memory()
        self.heard: list[TimedNote] = []
        self.answers: list[tuple[float, Piece]] = []  # each with the time at which it began

    def listen(self, receiver: Receiver, perform: Callable[[Piece], Recording]) -> Recording:
        """Wait until the player has paused for long enough, and return the answer, performed."""
        first = len(self.heard)
        while True:
            self.heard += receiver.phrase((1 - _THINKING_SHARE) * self.pause_s)
            phrase = self.heard[first:][-_LONGEST_PHRASE:]
            piece, memory = answer(
                self.model, self._as_recording(phrase), self.memory, self.options, self.rng
            )
            performed = perform(piece)
            if receiver.stays_silent(max(note.end_s for note in phrase) + self.pause_s):
                self.memory = memory
                self.answers.append((time.perf_counter(), piece))
                return performed

    def _as_recording(self, phrase: Sequence[TimedNote]) -> Recording:
        """Without a tempo, the ticks are only a clock, and tidying finds the beat among them."""
        tempo = round(60e6 / self.options.tempo) if self.options.tempo else DEFAULT_TEMPO
        notes = _played(phrase, phrase[0].start_s, TICKS_PER_QUARTER * 1e6 / tempo)
        return Recording(
            (Track("", notes),), tempos=((0, tempo),), keep_bars=bool(self.options.tempo)
        )

    def exchange(self) -> Recording:
        """Return all that was played, as it fell in time: the player's track, then the answers'."""
        start_s = min(note.start_s for note in self.heard)
        tracks = [Track("Player", _played(self.heard, start_s, _TICKS_PER_S))]
        for index, part in enumerate(self.memory.parts):
            notes = [
                replace(note, channel=1 + index, program=part.program)
                for began_s, piece in self.answers
                for note in _played(_timed(piece, index, began_s), start_s, _TICKS_PER_S)
            ]
            tracks.append(
                Track(part.name, tuple(notes), (program_change(0, 1 + index, part.program),))
            )
        return Recording(tuple(tracks), TICKS_PER_QUARTER, ((0, DEFAULT_TEMPO),), title="Jam")


def _timed(piece: Piece, part: int, began_s: float) -> list[TimedNote]:
    step_s = 60 / piece.tempo_bpm / STEPS_PER_QUARTER
    return [
        TimedNote(
            began_s + n.onset_steps * step_s,
            began_s + n.end_steps * step_s - 0.005,
            n.pitch,
            n.velocity,
            0,
        )
        for n in piece.notes
        if n.part == part
    ]
