"""Where in one bar a part's onsets must come, and where they may."""

from __future__ import annotations

from collections import deque

import numpy as np

from musicrnn.analysis.style.bars import Bar, Onset
from musicrnn.analysis.style.plan import Relation
from musicrnn.composing.planned.limits import Limits
from musicrnn.composing.spans import Keep
from musicrnn.composing.teaching import fitting, note_values
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import END, POSITION, TOKENS
from musicrnn.nn.parameters import Array
from musicrnn.piece import STEPS_PER_QUARTER

_GRID_STEPS = 6  # between the onsets of pitches that get a new rhythm, if they fit on it


class Openings:
    """`old` is what the bar holds so far: what stays, and what is to change."""

    def __init__(
        self, limits: Limits, tracker: PartTracker, old: Bar, downbeat: int | None
    ) -> None:
        t, task, steps = tracker, limits.task, np.arange(tracker.steps)
        self.tracker, self.is_free = tracker, np.zeros(t.steps, bool)
        self.values, self.beat = note_values(task.controls), int(limits.scene.beat_steps[t.line])
        self.meter = limits.scene.bars.meters[t.bar]
        spans = [s for s in task.spans[t.part] if t.line < s.end and s.start < t.line + t.steps]
        for span in (span for span in spans if span.keep in ("nothing", "pitches")):
            self.is_free[max(span.start - t.line, 0) : span.end - t.line] = bool(t.entry.onsets)
        self.fixed: dict[int, tuple[Onset | None, Keep]] = {}
        self.finals: list[int] = []  # where the piece's last onset may come, if in this bar
        self.retimed: deque[Onset] = deque()  # whose pitches are kept, and are still to be placed
        for onset in old:
            own = task.span_at(t.part, t.line + onset.position)
            if not own or own.keep in ("all", "rhythm"):
                self.fixed[onset.position] = onset, own.keep if own else "all"
            elif own.keep == "pitches":
                self.retimed.append(onset)
        self.old_rhythm = [onset.position for onset in self.retimed]
        self.keeps_pitches = any(span.keep == "pitches" for span in spans)
        if self.keeps_pitches:
            grid = int(np.gcd.reduce([_GRID_STEPS, *self.old_rhythm]))
            is_even = self.is_free[::grid].sum() <= len(self.retimed)  # so only a finer one differs
            self.is_free &= steps % max(grid // (1 + is_even), 1) == 0
            return
        if self.values:
            self.is_free &= [bool(self._fitting(position, t.steps)) for position in range(t.steps)]
        if task.has_pickup and not t.bar:
            self.is_free[: (t.steps + 1) // 2] = False
        required = [
            step - t.line for step in (*limits.required(t.bar), downbeat) if step is not None
        ]
        if limits.is_closing(t.line) and self.is_free.any():
            on_beats = self.is_free & (steps % self.beat == 0)
            self.finals = [int((on_beats if on_beats.any() else self.is_free).argmax())]
            if limits.is_alone:  # which may come home on a later beat, if that leaves it time
                later = steps[on_beats & (steps <= t.steps - STEPS_PER_QUARTER)].tolist()
                self.finals = later or self.finals
            else:  # one chord
                self.is_free &= np.isin(steps, [*required, *self.finals])
            self.is_free[self.finals[-1] + 1 :] = False
        elif t.entry.relation >= Relation.SAME_RHYTHM and (named := t.recalls[0].positions):
            required += named
            self.is_free &= np.isin(steps, required) | (named[0] >= t.steps)
        for position in steps[self.is_free & np.isin(steps, required)].tolist():
            self.fixed.setdefault(position, (None, "nothing"))

    @property
    def is_final(self) -> bool:
        """Whether the onset at the tracker's position is the one that closes the piece."""
        t = self.tracker
        return t.position in self.finals and (t.due <= 0 or t.position == self.finals[-1])

    def take(self) -> tuple[Onset | None, Keep]:
        """Return any old onset that belongs at the tracker's position, and what it keeps."""
        if self.tracker.position in self.fixed:
            return self.fixed.pop(self.tracker.position)
        return (self.retimed.popleft(), "pitches") if self.retimed else (None, "nothing")

    def mask(self) -> Array:
        """Mark the positions that may come next, and END if the bar may end."""
        t, mask = self.tracker, np.zeros(TOKENS, bool)
        stop = min(self.fixed, default=t.steps)
        free = t.position + 1 + np.flatnonzero(self.is_free[t.position + 1 : stop])
        if self.values:
            free = free[[bool(self._fitting(own, self._stop(own))) for own in free.tolist()]]
        if self.retimed:
            free = free[: max(len(free) - len(self.retimed) + 1, 1)]
            so_far = [onset.position for onset in t.onsets] + [t.position] * (t.position >= 0)
            if len(free) > 1 and so_far == self.old_rhythm[:-1]:
                free = free[free != self.old_rhythm[-1]]  # or nothing would have changed
        elif self.is_final:
            free = free[:0]
        elif self.finals:
            free = free if t.due > 1 else free[np.isin(free, self.finals)]
        elif self.keeps_pitches or t.due < -max(t.entry.onsets, 2):  # twice what was planned
            free = free[:0]
        mask[POSITION + free] = True
        if not ((self.retimed or self.finals) and len(free)):
            mask[POSITION + stop if self.fixed else END] = True
        return self._without_short_rests(mask) if self.values else mask

    def lengths(self) -> list[int]:
        """Return the lengths for the note at the tracker's position, or nothing if any will do."""
        t = self.tracker
        values = self._fitting(t.position, self._stop(t.position))
        if self.is_final:
            return [value for value in values if value >= min(values[-1], STEPS_PER_QUARTER)]
        onsets = {*np.flatnonzero(self.mask()[POSITION : POSITION + t.steps]).tolist(), t.steps}
        return [value for value in values if t.position + value in onsets] or values[-1:]

    def _fitting(self, position: int, stop: int) -> list[int]:
        return fitting(self.values, position, stop - position, self.meter) if self.values else []

    def _stop(self, position: int) -> int:
        """Return where a note must have ended."""
        later = (own for own in (*self.fixed, *self.finals[-1:]) if own > position)
        is_final = position == self.tracker.position and self.is_final
        return self.tracker.steps if is_final else min(later, default=self.tracker.steps)

    def _without_short_rests(self, mask: Array) -> Array:
        """Each note is followed at once if it can be. Rests are whole beats, at a bar's ends."""
        t = self.tracker
        if t.position >= 0 and not t.lengths:
            return mask
        end = t.position + t.lengths[-1] if t.lengths else 0
        onsets = [
            p for p in np.flatnonzero(mask[POSITION : POSITION + t.steps]).tolist() if p >= end
        ]
        is_pickup = not (t.lengths or self.is_free[0])
        kept = [
            p for p in onsets if is_pickup or p == end or (not t.lengths and p % self.beat == 0)
        ]
        may_end = mask[END] and (not onsets or (t.due <= 0 and end % self.beat == 0))
        mask = np.isin(np.arange(TOKENS), [POSITION + own for own in kept or onsets[:1]])
        mask[END] = may_end or not onsets
        return mask
