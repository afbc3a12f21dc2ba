"""The pitches that one part may play at each step, and the biases among them."""

from __future__ import annotations

from functools import cache

import numpy as np

from musicrnn.analysis.style.plan import KICKS, Role
from musicrnn.arrangement.arrangement import Arrangement, Job
from musicrnn.arrangement.tunes import is_keyboard
from musicrnn.encoding.planned.context import Others, PieceContext, clashing
from musicrnn.encoding.planned.tracker import NO_PITCH
from musicrnn.encoding.planned.vocabulary import POSITION, TOKENS
from musicrnn.nn.parameters import Array
from musicrnn.options.table import Options
from musicrnn.piece import STEPS_PER_QUARTER
from musicrnn.sampling.guarantees import playable, widest_leap

EIGHTH_STEPS = STEPS_PER_QUARTER // 2
_KIT = range(35, 82)  # General MIDI's drums
_TOKENS = np.arange(TOKENS)
_IS_KICK = np.isin(_TOKENS, KICKS)


@cache
def _members(classes: int) -> Array:
    """Mark the pitch tokens of a set of pitch classes."""
    marks: Array = (classes >> _TOKENS % 12 & 1 > 0) & (_TOKENS < POSITION)
    return marks


@cache
def _pushed(classes: int, nats: float) -> Array:
    """Return a bias on a set of pitch classes, in the network's own type of number."""
    return (nats * _members(classes)).astype(np.float32)


class PartPitches:
    """Pitches here are tokens, so the tonic is C. A mask has an entry for every token."""

    def __init__(
        self, arrangement: Arrangement, options: Options, context: PieceContext, part: int
    ) -> None:
        self.arrangement, self.options, self.context = arrangement, options, context
        self.part, self.plan = part, context.plan.parts[part]
        self.is_sung = arrangement.is_sung and part == arrangement.lead
        # A singer's shortest note is a sixteenth, or an eighth if swing is going to shorten it.
        is_swung = any(groove.swung_pair for groove in options.groove)
        self.shortest_sung_steps = (EIGHTH_STEPS if is_swung else EIGHTH_STEPS // 2) * self.is_sung
        self.max_leap = widest_leap(arrangement, options) if part == arrangement.lead else None
        lines = context.bars.lines
        self.closing = [range(*lines[bar : bar + 2]) for bar in arrangement.closing_bars]
        self.others = Others(context, context.parts.keys() - {part})
        # By step, the pitch classes a semitone from what soon sounds, unless the chord has both.
        soon, tones = self.others.ahead(EIGHTH_STEPS), np.array(context.tones)
        self.clashing = clashing(soon) & ~(tones & ~clashing(soon & ~tones))
        self.has_bass = np.maximum.reduceat(self.others.bass_onsets, lines[:-1])
        programs = {other.program for other in context.plan.parts if other.role != Role.DRUMS}
        is_tune = self.plan.role == Role.MELODY and self.plan.thickness < 12  # in tenths of a note
        self.can_be_buried = is_tune and len(programs) == 1
        self.is_hand = is_keyboard(context.plan) and arrangement.job is not Job.ADD
        self.playable = np.isin(_TOKENS, _KIT)
        if self.plan.role != Role.DRUMS:
            marks = playable(options, context.piece.key, self.plan.low, self.plan.high)
            self.playable[:POSITION] = np.roll(marks, context.shift)

    def is_closing(self, step: int) -> bool:
        return any(step in bar for bar in self.closing)

    def leads_into_kept(self, bar: int) -> bool:
        """Say whether a reworked melody goes on into notes that stay."""
        is_reworked = self.arrangement.job is Job.REWORK and self.plan.role == Role.MELODY
        return is_reworked and not self.arrangement.span_at(
            self.part, self.context.bars.lines[bar + 1]
        )

    def nats(self, step: int) -> Array | float:
        """Return the biases: against a clash, a buried melody, and a kick without the bass."""
        biases, others = self.options.biases, self.others
        if self.plan.role == Role.DRUMS:
            is_alone = self.has_bass[self.context.bar_of[step]] and not others.bass_onsets[step]
            return biases.lone_kick * _IS_KICK if is_alone else 0.0
        classes = int(self.clashing[step])
        nats = _pushed(classes, biases.clash) if classes else 0.0
        if self.can_be_buried and (top := others.top[step]):
            buried: Array = biases.buried * (top > _TOKENS)
            return nats + buried
        return nats

    def against_chord(self, step: int) -> Array:
        """Return the bias against a clash with a chord that nobody plays yet."""
        near = int(clashing(np.array(self.context.tones[step])))
        return _pushed(near, self.options.biases.chord_clash)

    def allowed(
        self, step: int, since: int, *, is_closing: bool = False
    ) -> tuple[Array, Array | None]:
        """Mark the pitches for an onset, and any among which its lowest must be.

        The last chord, and the user's chords, are held to where they begin and on every beat that
        is not the melody's. The part's last onset was at `since`.
        """
        context, role, playable = self.context, self.plan.role, self._on_its_side(step)
        if role == Role.DRUMS or not (self.arrangement.is_held_to_chords or is_closing):
            return playable, None
        chord = context.chords[context.chord_of[step]]
        is_first = is_closing or since < 0 or context.chord_of[since] != context.chord_of[step]
        is_on_a_beat = context.positions[step] % context.beat_steps[step] == 0
        tones = playable & _members(context.tones[step])
        if not (tones.any() and (is_first or (is_on_a_beat and role != Role.MELODY))):
            return playable, None
        lowest = chord.lowest
        basses, is_lowest = playable & _members(1 << lowest), role == Role.BASS
        if is_closing:  # whichever part is lowest has the bass, and a lone tonic ends the melody
            above = tones & (self._lowest_other(step) <= _TOKENS)
            is_tonic_line = role == Role.MELODY and self.plan.polyphony == 1 and not lowest
            is_lowest = is_lowest or is_tonic_line or not above.any()
            tones = tones if is_lowest else above
        if not (is_lowest and is_first and basses.any()):
            return tones, None
        return (tones | basses) & (basses.argmax() <= _TOKENS), basses

    def _on_its_side(self, step: int) -> Array:
        """Mark the playable pitches that do not cross the other hand, unless all of them would."""
        if not (
            self.is_hand and (other := self.context.rolls.get(1 - self.part)) and other.top[step]
        ):
            return self.playable
        apart = other.bottom[step] - 1 > _TOKENS if self.part else other.top[step] <= _TOKENS
        marks: Array = self.playable & apart
        return marks if marks.any() else self.playable

    def _lowest_other(self, step: int) -> int:
        """Return one more than the lowest pitch that another part sounds."""
        rolls, plans = self.context.rolls, self.context.plan.parts
        others = (part for part in rolls if part != self.part and plans[part].role != Role.DRUMS)
        return int(
            min(filter(None, (rolls[part].bottom[step] for part in others)), default=POSITION)
        )

    def goals(self, bar: int, following: int) -> tuple[list[int], int]:
        """Return the pitches that a melody must reach after a bar, and in how many notes."""
        bars = self.context.bars
        for ahead, line in enumerate(bars.lines[:-1][bar : bar + 2]):
            if self.is_closing(line):
                tones, basses = self.allowed(line + bars.steps(bar + ahead) - 1, 0, is_closing=True)
                goals = np.flatnonzero(tones if basses is None else basses).tolist()
                return goals, ahead * self.plan.bars[bar + ahead].onsets
        return [] if following == NO_PITCH else [following], 1
