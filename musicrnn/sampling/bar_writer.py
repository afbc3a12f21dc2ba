"""Write one bar of one part, token by token, around whatever of it stays."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from musicrnn.analysis.style.bars import Bar, Onset
from musicrnn.analysis.style.plan import Relation, Role
from musicrnn.arrangement.spans import Keep
from musicrnn.encoding.planned.rows import PartRows
from musicrnn.encoding.planned.tracker import NO_PITCH
from musicrnn.encoding.planned.vocabulary import (
    END,
    LENGTH,
    LOUD,
    NOTHING,
    POSITION,
    TOKENS,
    bar_tokens,
    length_token,
)
from musicrnn.nn.parameters import Array
from musicrnn.piece import STEPS_PER_QUARTER
from musicrnn.sampling.bar_rhythm import BarRhythm
from musicrnn.sampling.guarantees import Leaps, Rule
from musicrnn.sampling.hands import FINGERS, REACH
from musicrnn.sampling.pitches import PartPitches
from musicrnn.sampling.predictor import Predictor

_TOKENS = np.arange(TOKENS)
_IS_LENGTH = (_TOKENS >= LENGTH) & (_TOKENS < LOUD)


class BarWriter:
    """The rules follow the part's top line. The `soft` ones give way if no pitch keeps them."""

    def __init__(
        self,
        pitches: PartPitches,
        rows: PartRows,
        predictor: Predictor,
        firm: list[Rule],
        soft: list[Rule],
    ) -> None:
        self.pitches, self.rows, self.predictor, self.soft = pitches, rows, predictor, soft
        self.firm = firm
        self.leaps = next((rule for rule in firm if isinstance(rule, Leaps)), None)
        self.tracker = rows.columns.tracker(pitches.context, pitches.part)
        self.shift = pitches.context.shift
        biases, is_melody = pitches.options.biases, pitches.plan.role == Role.MELODY
        self.temperature = biases.melody_temperature if is_melody else biases.part_temperature
        self.since = -1  # the step of the last onset

    def skip(self, bar: Bar) -> None:
        line = self.pitches.context.bars.lines[len(self.tracker.bars)]
        for onset in bar:
            self._hear(line + onset.position, onset.pitches[0])
        self.tracker.skip(bar)

    def write(self, old: Bar, downbeat: int | None, following: int) -> Bar:
        """Return the next bar. `old` is what it holds so far; `following`, the next one's pitch."""
        self.tracker.begin(following)
        self.rhythm = BarRhythm(self.pitches, self.tracker, old, downbeat)
        written, token = [], self._draw(self.rhythm.mask())
        while token != END:
            kept, keep = self.rhythm.take()
            token = self._kept_notes(kept, keep) if kept else self._free_notes()
            new = self.tracker.onsets[-1]
            if kept and keep != "pitches":  # tokens only come near a length or a velocity
                count = len(new.pitches)
                new = Onset(
                    new.position, new.pitches, kept.lengths[:count], kept.velocities[:count]
                )
            written.append(new)
        return tuple(written)

    def _hear(self, step: int, top: int) -> None:
        self.since = step
        for rule in (*self.firm, *self.soft):
            rule.hear(step, (top - self.shift) % 128)

    def _force(self, token: int) -> None:
        self.rows.note(self.tracker)
        self.tracker.advance(token)

    def _draw(self, mask: Array, *rules: Callable[[int], bool]) -> int:
        self.rows.note(self.tracker)
        if np.count_nonzero(mask) == 1 and not rules:
            token = int(mask.argmax())
        else:
            nats = self.pitches.nats(self.tracker.now)
            if self.tracker.position >= 0 and not self.tracker.pitches:
                nats = nats + self._line_nats()
            token = self.predictor.draw(self.rows.take(), mask, self.temperature, nats, *rules)
        self.tracker.advance(token)
        return token

    def _line_nats(self) -> Array | float:
        """Return the biases on a top note: for a contour, a join, and a long note's chord."""
        t, biases = self.tracker, self.pitches.options.biases
        nats: Array | float = 0.0
        if self._has_shape_to_keep() and (leap := t.leaps[0]) != NOTHING:
            nats += biases.off_contour * (np.sign(_TOKENS - t.anchor) != np.sign(leap))
        if t.due <= 0 and t.following != NO_PITCH and self.pitches.leads_into_kept(t.bar):
            nats += biases.join * np.maximum(np.abs(_TOKENS - t.following) - 2, 0)
        is_long = t.steps - t.position >= STEPS_PER_QUARTER * (max(t.due, 0) + 1)
        if is_long and self.pitches.options.is_backed_later:
            nats += self.pitches.against_chord(t.now)
        return nats

    def _has_shape_to_keep(self) -> bool:
        """Say whether the bar is a sequence, or the melody's repeat of a bar over other chords."""
        plan = self.pitches.plan
        relation = plan.bars[self.tracker.bar].relation
        is_repeat = plan.role == Role.MELODY and relation == Relation.SAME
        return is_repeat or relation == Relation.SEQUENCE

    def _draw_top(self, allowed: Array) -> None:
        now, t = self.tracker.now, self.tracker
        if self.leaps:
            goals, notes = self.pitches.goals(t.bar, t.following)
            notes += max(t.due, bool(self.rhythm.finals) and not self.rhythm.is_final, 0)
            near = allowed & [self.leaps.reaches(token, goals, notes) for token in range(TOKENS)]
            is_possible = any(
                self.leaps.allows(now, p - self.shift) for p in np.flatnonzero(near).tolist()
            )
            allowed = near if is_possible else allowed

        def keeps(rules: list[Rule], token: int) -> bool:
            return all(rule.allows(now, (token - self.shift) % 128) for rule in rules)

        permits = partial(keeps, self.firm)
        self._hear(now, self._draw(allowed, permits, lambda token: not keeps(self.soft, token)))

    def _free_notes(self) -> int:
        """Draw an onset's notes, and return the token that follows them."""
        t, most = self.tracker, 12 if self.tracker.is_drum else self.tracker.plan.polyphony
        is_final = self.rhythm.is_final
        allowed, basses = self.pitches.allowed(t.now, self.since, is_closing=is_final)
        self._draw_top(basses if basses is not None and most == 1 else allowed)
        if self.pitches.is_hand:
            most, near = min(most, FINGERS), t.pitches[0] - REACH <= _TOKENS
            allowed, basses = allowed & near, None if basses is None else basses & near
        if self.rhythm.values:
            self._draw(np.isin(_TOKENS, [length_token(steps) for steps in self.rhythm.lengths()]))
        elif is_final and self.pitches.arrangement.is_solo:
            self._draw(np.equal(_TOKENS, length_token(t.steps - t.position)))
        onsets = self.rhythm.mask()
        while True:
            is_owed = basses is not None and not basses[t.pitches[-1]]
            mask = allowed & (most - len(t.pitches) > is_owed)
            mask |= basses if is_owed and basses is not None else onsets
            mask[LENGTH:END] = True
            token = self._draw(mask)
            if POSITION <= token < LENGTH or token == END:
                return token

    def _kept_notes(self, kept: Onset, keep: Keep) -> int:
        """Play an onset that stays, or that keeps its rhythm or its pitches."""
        t = self.tracker
        if keep == "rhythm":
            self._repitch(kept)
            return self._draw(self.rhythm.mask())
        self._hear(t.now, kept.pitches[0])
        for token in bar_tokens((kept,), t.plan.velocity, t.levels.copy(), is_drum=t.is_drum)[1:-1]:
            if keep == "pitches" and _IS_LENGTH[token]:
                self._draw(_IS_LENGTH)
            else:
                self._force(token)
        return self._draw(self.rhythm.mask())

    def _repitch(self, kept: Onset) -> None:
        t = self.tracker
        allowed = self.pitches.allowed(t.now, self.since)[0]
        choices = np.flatnonzero(
            allowed if allowed.sum() >= len(kept.pitches) else self.pitches.playable
        )
        lengths = kept.lengths[: len(choices)]
        for i, length in enumerate(lengths):
            mask = np.isin(_TOKENS, choices[len(lengths) - i - 1 :])  # leaves room for the rest
            if i:
                self._draw(mask & (t.pitches[-1] > _TOKENS))
            else:
                self._draw_top(mask)
            if not t.is_drum and lengths[i + 1 : i + 2] != (length,):
                self._force(length_token(length))
