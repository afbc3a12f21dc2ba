"""Where in one bar a part's onsets must come, and where they may."""

from __future__ import annotations

from collections import deque

import numpy as np

from musicrnn.analysis.style.bars import Bar, Onset
from musicrnn.analysis.style.plan import Relation
from musicrnn.composing.planned.limits import Limits
from musicrnn.composing.spans import Keep
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import END, POSITION, TOKENS
from musicrnn.nn.parameters import Array

_GRID_STEPS = 6  # between the onsets of pitches that get a new rhythm, if they fit on it


class Openings:
    """`old` is what the bar holds so far: what stays, and what is to change."""

    def __init__(
        self, limits: Limits, tracker: PartTracker, old: Bar, downbeat: int | None
    ) -> None:
        t, task, steps = tracker, limits.task, np.arange(tracker.steps)
        self.tracker, self.is_free = tracker, np.zeros(t.steps, bool)
        spans = [s for s in task.spans[t.part] if t.line < s.end and s.start < t.line + t.steps]
        for span in (span for span in spans if span.keep in ("nothing", "pitches")):
            self.is_free[max(span.start - t.line, 0) : span.end - t.line] = bool(t.entry.onsets)
        self.fixed: dict[int, tuple[Onset | None, Keep]] = {}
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
        if task.has_pickup and not t.bar:
            self.is_free[: (t.steps + 1) // 2] = False
        required = [
            step - t.line for step in (*limits.required(t.bar), downbeat) if step is not None
        ]
        if limits.is_closing(t.line):  # one chord, on the first beat that is free
            on_beats = self.is_free & (steps % limits.scene.beat_steps[t.line] == 0)
            required.append(int((on_beats if on_beats.any() else self.is_free).argmax()))
            self.is_free &= np.isin(steps, required)
        elif t.entry.relation >= Relation.SAME_RHYTHM and (named := t.recalls[0].positions):
            required += named
            self.is_free &= np.isin(steps, required) | (named[0] >= t.steps)
        for position in steps[self.is_free & np.isin(steps, required)].tolist():
            self.fixed.setdefault(position, (None, "nothing"))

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
        if self.retimed:
            free = free[: max(len(free) - len(self.retimed) + 1, 1)]
            so_far = [onset.position for onset in t.onsets] + [t.position] * (t.position >= 0)
            if len(free) > 1 and so_far == self.old_rhythm[:-1]:
                free = free[free != self.old_rhythm[-1]]  # or nothing would have changed
        elif self.keeps_pitches or t.due < -max(t.entry.onsets, 2):  # twice what was planned
            free = free[:0]
        mask[POSITION + free] = True
        if not (self.retimed and len(free)):
            mask[POSITION + stop if self.fixed else END] = True
        return mask
