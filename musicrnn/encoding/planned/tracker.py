"""Follow one part token by token: its notes so far, and what earlier bars suggest comes next."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import ClassVar, NamedTuple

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
NO_PITCH = -1
LONGEST_RUN = 7  # of right guesses that is counted
# The bars that are recalled: the one that the plan names, some just before, the last one over the
# same chords, the bar's length that began half a bar earlier, and the partner's.
RECALLED = ("named", "1 ago", "2 ago", "4 ago", "same chords", "half ago", "partner")
_UNRECALLED = NOTHING, NOTHING
_DRUM_STEPS = 6
# A figure is matched as gaps and moves in turn. A gap is its steps; moves count from NO_MOVE.
LONGEST_GAP, NO_MOVE = 200, 228
_PHRASE_GAP = 36  # steps between two notes, from which the second opens a phrase


@cache
def _scale(mode: str) -> tuple[list[int], list[int]]:
    """Return the scale's pitches, and each pitch's place among them."""
    scale = [pitch for pitch in range(POSITION) if pitch % 12 in MODES[mode]]
    return scale, [bisect_right(scale, pitch) - 1 for pitch in range(POSITION)]


class Recalled(NamedTuple):
    """Another bar, which this one may go the same way as."""

    bar: Bar = ()
    positions: Sequence[int] = ()

    @classmethod
    def of(cls, bar: Bar) -> Recalled:
        return cls(bar, [onset.position for onset in bar])

    def look(self, tracker: PartTracker) -> tuple[int, int]:
        """Guess the next token and, if that is a pitch, its leap from the one before or above."""
        bar, positions = self
        after, count = bisect_right(positions, tracker.position), tracker.struck
        guess = POSITION + positions[after] if after < len(bar) else END
        if tracker.position < 0:
            return guess, NOTHING
        position, pitches, lengths, _ = bar[after and after - 1]
        has_more = count < len(pitches) and (not count or position == tracker.position)
        if tracker.is_drum:
            if not count or position == tracker.position:
                below = tracker.anchor if count else POSITION
                guess = next((pitch for pitch in pitches if pitch < below), guess)
        elif tracker.needs_length and not (has_more and lengths[count] == lengths[count - 1]):
            guess = length_token(lengths[min(count, len(lengths)) - 1])
        elif has_more:
            guess = pitches[count]
            if count or after > 1:
                return guess, guess - (pitches[count - 1] if count else bar[after - 2].pitches[0])
        return guess, NOTHING


class PartTracker:
    """For each bar call `skip`, or else `begin` and then `advance` with each token up to END.

    A token's inputs read only the FIXED and CHANGING attributes. `trace.py` records the latter.
    """

    FIXED: ClassVar[tuple[str, ...]] = ("is_drum", "register", "roots", "scale", "degrees")
    CHANGING: ClassVar[tuple[str, ...]] = (
        "previous", "line", "steps", "position", "now", "latest_position", "phrase_step", "gap",
        "length", "due", "pitches_due", "notes_due", "non_chord_notes_due", "kicks_due",
        "snares_due", "kit_due", "struck", "struck_before", "needs_length", "ringing", "level",
        "anchor", "leap", "same_voice", "recent", "tops", "classes", "classes_at_onset",
        "classes_after_anchor", "guesses", "leaps", "runs", "recalled_lines",
        "bar_plan.is_doubling", "bar_plan.snare_beats",
        "pitch_match.guess", "pitch_match.length", "leap_match.guess", "leap_match.length",
        "gap_match.guess", "gap_match.length", "figure_match.guess", "figure_match.length",
    )  # fmt: skip

    def __init__(self, context: PieceContext, part: int) -> None:
        self.context, self.part, self.plan = context, part, context.plan.parts[part]
        self.is_drum = self.plan.role == Role.DRUMS
        self.register = self.plan.register + context.shift * (not self.is_drum)
        self.bars: list[Bar] = []
        self.previous = NOTHING
        self.velocities = [max(1, min(self.plan.velocity + above, 127)) for above in LEVELS]
        self.levels: dict[int, int] = {}
        self.guesses: Sequence[int] = ()
        self.runs = [0] * len(RECALLED)  # of right guesses, by each recalled bar
        self.latest: dict[object, int] = {}  # the last bar with notes, by its chords
        self.pitch_match, self.leap_match = LongestMatch(), LongestMatch()
        self.gap_match, self.figure_match = LongestMatch(), LongestMatch()
        self.scale, self.degrees = _scale(context.piece.key.mode)
        self.followers: dict[int, int] = {}  # the pitch classes that have come after each top note
        self.phrase_step = 0  # where the latest phrase opened
        self.roots = context.roots
        self.tops: Sequence[int] = (NO_PITCH,) * 4  # of the last onsets, the latest first
        self.recent: Sequence[int] = (NO_PITCH,) * RECENT_PITCHES  # different ones, likewise
        self.last = Onset(0, (), (), ())  # the onset before this one
        self.last_step = self.gap = self.leap = self.length = 0
        self.ends: list[int] = []  # of the notes that may still sound
        self.classes_last = self.classes_before = 0  # in the last bar, and in the last two

    def skip(self, bar: Bar) -> None:
        """Pass over a bar that has no tokens."""
        line = self.context.bars.lines[len(self.bars)]
        for onset in bar[-RECENT_PITCHES:]:
            self._remember(onset, line + onset.position)
        self._close(bar)

    def begin(self, following: int = NO_PITCH) -> None:
        """`following` is the next bar's first pitch, if that is settled."""
        context, self.bar, self.following = self.context, len(self.bars), following
        planned = self.bar_plan = self._planned()
        self.line, self.steps = context.bars.lines[self.bar], context.bars.steps(self.bar)
        self.onsets: list[Onset] = []
        self.used: set[int] = set()  # pitches, in this bar
        self.classes = 0
        # What the bar's plan has, less what has been played.
        self.pitches_due, self.notes_due = planned.pitches, planned.notes
        self.non_chord_notes_due, self.kit_due = planned.non_chord_notes, planned.kit
        self.kicks_due, self.snares_due = planned.kicks, planned.snares
        self.half = self.steps // (2 if context.bars.beats(self.bar) % 3 else 3)
        early = self.steps - self.half
        last = [Onset(at - early, *notes) for at, *notes in (self.bars or [()])[-1] if at >= early]
        self.half_ago = tuple(onset for onset in last if onset.position < self.half)
        alike = self.latest.get(context.harmonies[self.bar], self.bar)
        lags = planned.lag, 1, 2, 4, self.bar - alike
        earlier = [self.bars[-lag] if 0 < lag <= self.bar else () for lag in lags]
        partner: Sequence[Bar] = context.parts.get(planned.partner - 1, ())
        bars = *earlier, self.half_ago, partner[self.bar] if partner else ()
        self.recalled = [*map(Recalled.of, bars)]
        self.recalled_lines = [context.bars.lines[max(self.bar - lag, 0)] for lag in (*lags, 0, 0)]
        self.runs = [*self.runs[:-1], 0]  # the partner may be another
        self._open(-1)
        self._look()

    def advance(self, token: int) -> None:
        self.previous = token
        if LOUD <= token < END:
            self.level = self.levels[self.anchor * self.is_drum] = token - LOUD
            return
        guessed = zip(self.guesses, self.runs)  # noqa: B905 (a keyword slows this call)
        self.runs = [run + (run < LONGEST_RUN) if guess == token else 0 for guess, run in guessed]
        if token < POSITION:
            self._strike(token)
        elif LENGTH <= token < LOUD:
            self.length = LENGTHS[token - LENGTH]
            self.lengths += [self.length] * (len(self.pitches) - len(self.lengths))
            self.needs_length = False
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

    def _strike(self, pitch: int) -> None:
        self.pitch_match.add(pitch)
        self.leap_match.add((pitch - self.anchor) % 128)
        if self.is_drum:
            family = DRUM_FAMILY[pitch]
            self.kit_due &= ~(1 << family)
            self.kicks_due -= family == 0
            self.snares_due -= family == 1
        else:
            self.non_chord_notes_due -= not self.context.tones[self.now] >> pitch % 12 & 1
            if not self.pitches:
                move = self.degrees[pitch] - self.degrees[self.anchor]
                self.figure_match.add(NO_MOVE + max(-27, min(move, 27)))
        self.pitches.append(pitch)
        self.pitches_due -= pitch not in self.used
        self.used.add(pitch)
        self.classes_at_onset |= 1 << pitch % 12
        self.classes |= self.classes_at_onset
        self.notes_due -= 1
        self.needs_length = not self.is_drum
        self._stand_on(pitch)

    def _stand_on(self, anchor: int) -> None:
        """The anchor is the note above in a chord, or else the last onset's top note."""
        self.anchor, self.struck, before = anchor, len(self.pitches), self.last.pitches
        self.same_voice = before[self.struck] if self.struck < len(before) else NO_PITCH
        self.classes_after_anchor = self.followers.get(anchor, 0)
        self.level = self.levels.get(anchor if self.is_drum and self.struck else 0, USUAL_LEVEL)

    def _planned(self) -> BarPlan:
        entry = self.plan.bars[self.bar]
        if entry.relation == Relation.SAME:  # over new chords, which may call for new pitches
            return entry._replace(relation=Relation.SAME_RHYTHM)
        return entry

    def _open(self, position: int) -> None:
        self.position, self.now = position, self.line + max(position, 0)
        self.latest_position = position if position >= 0 else self.last_step - self.line
        self.pitches: list[int] = []
        self.lengths: list[int] = []
        self.ends = [end for end in self.ends if end > self.now]
        if self.onsets and (later := self.onsets[-1].position + self.half) < self.steps:
            self.half_ago += (Onset(later, *self.onsets[-1][1:]),)
            self.recalled[-2] = Recalled.of(self.half_ago)
        self.ringing, self.struck_before = len(self.ends), len(self.last.pitches)
        self.classes_at_onset, self.needs_length = 0, False
        self._stand_on(self.register % 128 if self.tops[0] == NO_PITCH else self.tops[0])
        self.due = self.bar_plan.onsets - len(self.onsets) - (position >= 0)  # after this one

    def _look(self) -> None:
        looks = [bar.look(self) if bar.positions else _UNRECALLED for bar in self.recalled]
        self.guesses, self.leaps = zip(*looks)  # noqa: B905

    def _end_onset(self) -> None:
        if pitches := self.pitches:
            levels = [self.levels.get(pitch * self.is_drum, USUAL_LEVEL) for pitch in pitches]
            velocities = [self.velocities[level] for level in levels]
            lengths = self.lengths or [min(_DRUM_STEPS, self.steps - self.position)] * len(pitches)
            onset = Onset(self.position, tuple(pitches), tuple(lengths), tuple(velocities))
            self.onsets.append(onset)
            self._remember(onset, self.now)

    def _remember(self, onset: Onset, step: int) -> None:
        top, before = onset.pitches[0], self.tops[0]
        if before != NO_PITCH:
            self.leap = top - before
            self.followers[before] = self.followers.get(before, 0) | 1 << top % 12
        if step - self.last_step >= _PHRASE_GAP:
            self.phrase_step = step
        self.last, self.last_step = onset, step
        self.tops = top, *self.tops[:3]
        older = [pitch for pitch in self.recent if pitch not in onset.pitches]
        self.recent = (*dict.fromkeys(onset.pitches), *older)[:RECENT_PITCHES]
        self.ends += [step + length for length in onset.lengths]

    def _close(self, bar: Bar) -> None:
        if bar:
            self.latest[self.context.harmonies[len(self.bars)]] = len(self.bars)
        self.bars.append(bar)
        classes = class_set({pitch for onset in bar for pitch in onset.pitches})
        self.classes_before, self.classes_last = classes | self.classes_last, classes
