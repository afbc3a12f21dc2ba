"""The guarantees that hold with any model. A Rule follows one part's top line, with its state."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence

import numpy as np

from musicrnn.analysis.similarity.fingerprints import Fingerprints, move
from musicrnn.analysis.style.profile import Profile
from musicrnn.composing.controls import Controls
from musicrnn.composing.task import Task
from musicrnn.errors import OptionError
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import Key, Piece

FEWEST_CLASSES = 5  # an accompanying passage of fewer pitch classes is anyone's: a drone, a vamp
_LONGEST_ECHO = 3  # notes in a row


class Rule:
    """Is told of every note of the line in turn, and asked before each that is free."""

    def allows(self, onset: int, pitch: int) -> bool:
        raise NotImplementedError

    def hear(self, onset: int, pitch: int) -> None:
        """Take note of the line's next note."""


class Originality(Rule):
    """No more than `most` notes in a row are a training piece's."""

    def __init__(self, fingerprints: Fingerprints, most: int, *, is_melody: bool) -> None:
        self.fingerprints, self.most, self.is_melody = fingerprints, most, is_melody
        self.moves, self.pitches, self.onset = bytearray(), list[int](), 0

    def allows(self, onset: int, pitch: int) -> bool:
        if len(self.pitches) < self.most:
            return True
        last = move(pitch - self.pitches[-1], onset - self.onset)
        if not self.fingerprints.ends_in_copy(self.moves, last, self.most):
            return True
        classes = {own % 12 for own in (*self.pitches[-self.most :], pitch)}
        return not self.is_melody and len(classes) < FEWEST_CLASSES

    def hear(self, onset: int, pitch: int) -> None:
        if self.pitches:
            self.moves += move(pitch - self.pitches[-1], onset - self.onset)
        self.pitches.append(pitch)
        self.onset = onset

    def allows_all(self, notes: Iterable[tuple[int, int]]) -> bool:
        """Say whether these onsets and pitches could come next, without hearing them."""
        trial = Originality(self.fingerprints, self.most, is_melody=self.is_melody)
        trial.moves, trial.pitches = self.moves[-4 * self.most :], self.pitches[-self.most :]
        trial.onset = self.onset
        for onset, pitch in notes:
            if not trial.allows(onset, pitch):
                return False
            trial.hear(onset, pitch)
        return True


class Departure(Rule):
    """New notes do not follow those that they replace, or an unlike section, for long."""

    def __init__(self, task: Task, part: int) -> None:
        self.task, self.part = task, part
        self.before = {note.onset_steps: note.pitch for note in task.piece.top_line(part)}
        self.line: dict[int, int] = {}
        self.echoes, self.most = 0, 0 if task.is_variation else _LONGEST_ECHO

    def _echoes(self, onset: int, pitch: int) -> bool:
        span = self.task.span_at(self.part, onset)
        earlier = (self.line.get(onset - lag) for lag in span.unlike) if span else ()
        return bool(span) and (pitch == self.before.get(onset) or pitch in earlier)

    def allows(self, onset: int, pitch: int) -> bool:
        return self.echoes < self.most or not self._echoes(onset, pitch)

    def hear(self, onset: int, pitch: int) -> None:
        self.echoes = self.echoes + 1 if self._echoes(onset, pitch) else 0
        self.line[onset] = pitch


class FreePitches(Rule):
    """No pitch is struck while a note that stays in the file holds it."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def allows(self, onset: int, pitch: int) -> bool:
        held = self.task.occupied.get(pitch, ())
        after = bisect_right(held, onset, key=lambda stretch: stretch[0])
        return not after or held[after - 1][1] <= onset


class Circling(Rule):
    """No note or figure is repeated for longer than 19 in 20 of the training melodies do."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        runs = np.sort([profile.circling for profile in profiles], axis=0)
        self.limits = np.maximum(runs[(len(runs) - 1) * 19 // 20], 3).tolist()
        self.runs, self.line = [0] * len(self.limits), list[int]()  # by the figure's length

    def allows(self, onset: int, pitch: int) -> bool:
        runs = zip(self.runs, self.limits, reversed(self.line), strict=False)
        return not any(run >= limit and pitch == before for run, limit, before in runs)

    def hear(self, onset: int, pitch: int) -> None:
        runs = zip(self.runs, reversed(self.line), strict=False)
        self.runs[: len(self.line)] = [(run + 1) * (pitch == before) for run, before in runs]
        self.line.append(pitch)


def playable(controls: Controls, key: Key, low: int, high: int) -> list[bool]:
    """Mark the MIDI pitches that lie within a range and the scale."""
    scale = scale_degrees(controls.scale_kept, key.mode)
    marks = [low <= pitch <= high and (pitch - key.tonic) % 12 in scale for pitch in range(128)]
    if not any(marks):
        raise OptionError(
            f"--range and {'--scale' if controls.scale else '--key'} clash: no note of"
            f" {key.spell(key.tonic)} {controls.scale or key.mode} lies in the range. Widen it."
        )
    return marks


def has_form(task: Task, piece: Piece) -> bool:
    """Say whether a new piece fills its bars, and its melody differs wherever the labels do."""
    line = piece.top_line()
    tunes = {
        label: tuple((n.onset_steps - start, n.pitch) for n in line if start <= n.onset_steps < end)
        for label, start, end in ((own.label, own.start, own.end) for own in task.sections)
    }
    is_full = max((note.end_steps for note in piece.notes), default=0) > piece.bar_lines[-2]
    return len(set(tunes.values())) == len(tunes) and (is_full or not task.is_new_piece)
