"""Follow one part token by token: its notes so far, and what earlier bars suggest comes next."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

from musicrnn.analysis.style.bars import Bar, Onset
from musicrnn.analysis.style.plan import DRUM_FAMILY, BarPlan, Relation, Role
from musicrnn.encoding.planned.context import PieceContext, class_set
from musicrnn.encoding.planned.vocabulary import (
    END,
    LENGTH,
    LENGTHS,
    LEVELS,
    LOUD,
    NOTHING,
    POSITION,
    USUAL_LEVEL,
    length_token,
)
from musicrnn.encoding.recall import LongestMatch
from musicrnn.piece import MODES

RECENT_PITCHES = 6
LONGEST_RUN = 7  # of right guesses that is counted
# The bars that are recalled: the one that the plan names, some just before, the last one over the
# same chords, the bar's length that began half a bar earlier, and the partner's.
RECALLED = ("named", "1 ago", "2 ago", "4 ago", "same chords", "half ago", "partner")
_DRUM_STEPS = 6
# A figure is matched as gaps and moves in turn. A gap is its steps; moves count from NO_MOVE.
LONGEST_GAP, NO_MOVE = 200, 228
_PHRASE_GAP = 36  # steps between two notes, from which the second opens a phrase


@cache
def _scale(mode: str) -> tuple[list[int], list[int]]:
    """Return the scale's pitches, and each pitch's place among them."""
    scale = [pitch for pitch in range(POSITION) if pitch % 12 in MODES[mode]]
    return scale, [bisect_right(scale, pitch) - 1 for pitch in range(POSITION)]


class Recall:
    """Another bar, and what would come next if this one went the same way."""

    def __init__(self, bar: Bar = (), line: int = 0, run: int = 0) -> None:
        self.bar, self.line, self.run = bar, line, run
        self.positions = [onset.position for onset in bar]
        self.guess = self.leap = NOTHING

    def look(self, tracker: PartTracker) -> None:
        """Set `guess` and, if that is a pitch, its `leap` from the pitch before or above it."""
        after, count = bisect_right(self.positions, tracker.position), len(tracker.pitches)
        self.guess = POSITION + self.positions[after] if after < len(self.bar) else END
        self.leap = NOTHING
        if tracker.position < 0:
            return
        position, pitches, lengths, _ = self.bar[max(after - 1, 0)]
        has_more = count < len(pitches) and (not count or position == tracker.position)
        if tracker.is_drum:
            if not count or position == tracker.position:
                below = tracker.pitches[-1] if count else POSITION
                self.guess = next((pitch for pitch in pitches if pitch < below), self.guess)
        elif count > len(tracker.lengths) and not (
            has_more and lengths[count] == lengths[count - 1]
        ):
            self.guess = length_token(lengths[min(count, len(lengths)) - 1])
        elif has_more:
            self.guess = pitches[count]
            if count or after > 1:
                before = pitches[count - 1] if count else self.bar[after - 2].pitches[0]
                self.leap = self.guess - before


class PartTracker:
    """For each bar call `skip`, or else `begin` and then `advance` with each token up to END."""

    def __init__(self, context: PieceContext, part: int) -> None:
        self.context, self.part, self.plan = context, part, context.plan.parts[part]
        self.is_drum = self.plan.role == Role.DRUMS
        self.register = self.plan.register + context.shift * (not self.is_drum)
        self.bars: list[Bar] = []
        self.previous = NOTHING
        self.levels: dict[int, int] = {}
        self.recalls = [Recall() for _ in RECALLED]
        self.latest: dict[object, int] = {}  # the last bar with notes, by its chords
        self.pitch_match, self.leap_match = LongestMatch(), LongestMatch()
        self.gap_match, self.figure_match = LongestMatch(), LongestMatch()
        self.scale, self.degrees = _scale(context.piece.key.mode)
        self.followers: dict[int, int] = {}  # the pitch classes that have come after each top note
        self.phrase_step = 0  # where the latest phrase opened
        self.tops: list[int] = []  # the highest pitch of each onset
        self.recent: list[int] = []  # different pitches, the latest first
        self.last = Onset(0, (), (), ())  # the onset before this one
        self.last_step = self.gap = self.leap = self.length = 0
        self.ends: list[int] = []  # of the notes that may still sound
        self.classes_before = 0  # in the last two bars

    def skip(self, bar: Bar) -> None:
        """Pass over a bar that has no tokens."""
        line = self.context.bars.lines[len(self.bars)]
        for onset in bar[-RECENT_PITCHES:]:
            self._remember(onset, line + onset.position)
        self._close(bar)

    def begin(self, following: int | None = None) -> None:
        """`following` is the next bar's first pitch, if that is settled."""
        context, self.bar, self.following = self.context, len(self.bars), following
        self.bar_plan = self._planned()
        self.line, self.steps = context.bars.lines[self.bar], context.bars.steps(self.bar)
        self.onsets: list[Onset] = []
        self.used: set[int] = set()  # pitches, in this bar
        self.classes = self.notes = self.non_chord_notes = 0
        self.strokes = [0] * 8  # of each family of drums
        self.half = self.steps // (2 if context.bars.beats(self.bar) % 3 else 3)
        before = (
            o._replace(position=o.position + self.half - self.steps)
            for o in (*self.bars[-1:], ())[0]
        )
        self.half_ago = tuple(onset for onset in before if 0 <= onset.position < self.half)
        self._open(-1)
        alike = self.latest.get(context.harmonies[self.bar], self.bar)
        lags = self.bar_plan.lag, 1, 2, 4, self.bar - alike
        for i, lag in enumerate(lags):
            earlier = self.bars[-lag] if 0 < lag <= self.bar else ()
            line = context.bars.lines[max(self.bar - lag, 0)]
            self.recalls[i] = Recall(earlier, line, self.recalls[i].run)
        partner: Sequence[Bar] = context.parts.get(self.bar_plan.partner - 1, ())
        self.recalls[-1] = Recall(partner[self.bar] if partner else (), self.line)
        self._look()

    def advance(self, token: int) -> None:
        self.previous = token
        if LOUD <= token < END:
            self.levels[self.pitches[-1] * self.is_drum] = token - LOUD
            return
        for recall in self.recalls:
            recall.run = min(recall.run + 1, LONGEST_RUN) if recall.guess == token else 0
        if token < POSITION:
            self.pitch_match.add(token)
            self.leap_match.add((token - self.anchor) % 128)
            if not (self.pitches or self.is_drum):
                move = self.degrees[token] - self.degrees[self.anchor]
                self.figure_match.add(NO_MOVE + max(-27, min(move, 27)))
            self.pitches.append(token)
            self.used.add(token)
            self.classes |= 1 << token % 12
            self.notes += 1
            if self.is_drum:
                self.strokes[DRUM_FAMILY[token]] += 1
            else:
                self.non_chord_notes += not self.context.tones[self.now] >> token % 12 & 1
        elif LENGTH <= token < LOUD:
            self.length = LENGTHS[token - LENGTH]
            self.lengths += [self.length] * (len(self.pitches) - len(self.lengths))
        else:
            self._end_onset()
            if token == END:
                self._close(tuple(self.onsets))
                return
            self._open(token - POSITION)
            self.gap = self.now - self.last_step
            self.gap_match.add(min(self.gap, LONGEST_GAP))
            if not self.is_drum:
                self.figure_match.add(min(self.gap, LONGEST_GAP))
        self._look()

    def along_scale(self, steps: int) -> int:
        """Return the pitch so many steps of the scale from the anchor."""
        return self.scale[(self.degrees[self.anchor] + steps) % len(self.scale)]

    @property
    def level(self) -> int:
        drum = self.pitches[-1] if self.is_drum and self.pitches else 0
        return self.levels.get(drum, USUAL_LEVEL)

    def _planned(self) -> BarPlan:
        entry = self.plan.bars[self.bar]
        if entry.relation == Relation.SAME:  # over new chords, which may call for new pitches
            return entry._replace(relation=Relation.SAME_RHYTHM)
        return entry

    def _open(self, position: int) -> None:
        self.position, self.now = position, self.line + max(position, 0)
        self.pitches: list[int] = []
        self.lengths: list[int] = []
        self.ends = [end for end in self.ends if end > self.now]
        if self.onsets and (later := self.onsets[-1].position + self.half) < self.steps:
            self.half_ago += (Onset(later, *self.onsets[-1][1:]),)
        self.recalls[-2] = Recall(self.half_ago, self.line, self.recalls[-2].run)
        self.due = self.bar_plan.onsets - len(self.onsets) - (position >= 0)  # after this one

    def _look(self) -> None:
        before = self.tops[-1] if self.tops else self.register
        self.anchor = self.pitches[-1] if self.pitches else before % 128
        for recall in self.recalls:
            if recall.bar:
                recall.look(self)

    def _end_onset(self) -> None:
        if self.pitches:
            levels = [self.levels.get(p * self.is_drum, USUAL_LEVEL) for p in self.pitches]
            velocities = (max(1, min(self.plan.velocity + LEVELS[level], 127)) for level in levels)
            lengths = self.lengths or [min(_DRUM_STEPS, self.steps - self.position)] * len(levels)
            onset = Onset(self.position, tuple(self.pitches), tuple(lengths), tuple(velocities))
            self.onsets.append(onset)
            self._remember(onset, self.now)

    def _remember(self, onset: Onset, step: int) -> None:
        self.leap = onset.pitches[0] - self.tops[-1] if self.tops else 0
        for before in self.tops[-1:]:
            self.followers[before] = self.followers.get(before, 0) | 1 << onset.pitches[0] % 12
        if step - self.last_step >= _PHRASE_GAP:
            self.phrase_step = step
        self.last, self.last_step = onset, step
        self.tops = [*self.tops[-3:], onset.pitches[0]]
        self.recent = list(dict.fromkeys((*onset.pitches, *self.recent)))[:RECENT_PITCHES]
        self.ends += [step + length for length in onset.lengths]

    def _close(self, bar: Bar) -> None:
        if bar:
            self.latest[self.context.harmonies[len(self.bars)]] = len(self.bars)
        self.bars.append(bar)
        self.classes_before = class_set(p for b in self.bars[-2:] for o in b for p in o.pitches)
