"""What the manual promises of a melody. A Rule follows one part's top line, note by note."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from musicrnn.analysis.similarity.fingerprints import Fingerprints, move
from musicrnn.analysis.style.profile import Profile
from musicrnn.arrangement.arrangement import Arrangement, Job
from musicrnn.errors import OptionError
from musicrnn.options.table import Options
from musicrnn.parsing.theory import scale_degrees
from musicrnn.piece import Key, Piece

FEWEST_CLASSES = 5  # an accompanying passage of fewer pitch classes is anyone's: a drone, a vamp
_LONGEST_ECHO = 3  # notes in a row
_STEP = 1.5  # semitones a note, along a scale, at the least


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
        classes = {p % 12 for p in (*self.pitches[-self.most :], pitch)}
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

    def __init__(self, arrangement: Arrangement, part: int) -> None:
        self.arrangement, self.part = arrangement, part
        self.before = {note.onset_steps: note.pitch for note in arrangement.piece.top_line(part)}
        self.line: dict[int, int] = {}
        self.echoes, self.most = 0, 0 if arrangement.job is Job.VARY else _LONGEST_ECHO

    def _echoes(self, onset: int, pitch: int) -> bool:
        span = self.arrangement.span_at(self.part, onset)
        earlier = (self.line.get(onset - lag) for lag in span.unlike) if span else ()
        return bool(span) and (pitch == self.before.get(onset) or pitch in earlier)

    def allows(self, onset: int, pitch: int) -> bool:
        return self.echoes < self.most or not self._echoes(onset, pitch)

    def hear(self, onset: int, pitch: int) -> None:
        self.echoes = self.echoes + 1 if self._echoes(onset, pitch) else 0
        self.line[onset] = pitch


class FreePitches(Rule):
    """No pitch is struck while a note that stays in the file holds it."""

    def __init__(self, occupied: Mapping[int, list[tuple[int, int]]]) -> None:
        self.occupied = occupied

    def allows(self, onset: int, pitch: int) -> bool:
        held = self.occupied.get(pitch, ())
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


class Leaps(Rule):
    """No note is more than `most` semitones from the one before."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.last: int | None = None

    def allows(self, onset: int, pitch: int) -> bool:
        return self.last is None or abs(pitch - self.last) <= self.most

    def hear(self, onset: int, pitch: int) -> None:
        self.last = pitch

    def reaches(self, pitch: int, goals: Sequence[int], notes: int) -> bool:
        """Say whether one of some pitches lies within so many more notes, at an easy pace."""
        reach = self.most + (notes - 1) * _STEP if notes else 0
        return not goals or min(abs(pitch - goal) for goal in goals) <= reach


def widest_leap(arrangement: Arrangement, options: Options) -> int | None:
    """Return the most semitones by which the melody may move."""
    return min(options.max_leap or 12, 12) if arrangement.is_sung else options.max_leap


def keeps_leaps(arrangement: Arrangement, options: Options, piece: Piece) -> bool:
    """Check the joins that no single note was drawn for: into a repeat, and round a loop."""
    line, most = piece.top_line(arrangement.lead), widest_leap(arrangement, options) or 127
    line += [note for note in line if piece.loop and note.onset_steps >= piece.loop_start_steps][:1]
    return all(
        abs(a.pitch - b.pitch) <= most or arrangement.is_supplied(arrangement.lead, b.onset_steps)
        for a, b in pairwise(line)
    )


def is_stuck(pitches: Sequence[int]) -> bool:
    """Say whether a melody of some length has under five pitches, or nearly half on one."""
    counts = Counter(pitches)
    return len(pitches) > 20 and (len(counts) < 5 or max(counts.values()) > 0.45 * len(pitches))


def playable(options: Options, key: Key, low: int, high: int) -> list[bool]:
    """Mark the MIDI pitches that lie within a range and the scale."""
    scale = scale_degrees(options.allowed_scale, key.mode)
    marks = [low <= pitch <= high and (pitch - key.tonic) % 12 in scale for pitch in range(128)]
    if not any(marks):
        name = f"{key.spell(key.tonic)} {options.scale or key.mode}"
        other = {"scale" if options.scale else "key": True}
        raise OptionError(f"no note of {name} lies in the range. Widen it.", range=True, **other)
    return marks


def has_form(arrangement: Arrangement, piece: Piece) -> bool:
    """Say whether a new piece fills its bars, and its melody differs wherever the labels do."""
    if arrangement.job is not Job.COMPOSE:
        return True
    line, sections = piece.top_line(), arrangement.chart.sections
    given = {section.label for section in sections if section.heading.source}
    tunes = {
        s.label: tuple(
            (n.onset_steps - s.start, n.pitch) for n in line if s.start <= n.onset_steps < s.end
        )
        for s in sections
        if s.label not in given
    }
    is_full = max((note.end_steps for note in piece.notes), default=0) > piece.bar_lines[-2]
    is_full |= any(section.label in given for section in sections[-1:])
    return is_full and len(set(tunes.values())) == len(tunes)
