"""Where in one bar a part's onsets must come, and where they may."""

from __future__ import annotations

from collections import deque

import numpy as np

from musicrnn.analysis.style.bars import Bar, Onset
from musicrnn.analysis.style.plan import Role
from musicrnn.arrangement.spans import Keep, Span
from musicrnn.chart.untied_values import fitting
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import END, POSITION, TOKENS
from musicrnn.nn.parameters import Array
from musicrnn.sampling.pitches import PartPitches

_GRID_STEPS = 6  # of a study, and of pitches that get a new rhythm if they fit on it


class BarRhythm:
    """`old` is what the bar holds so far: what stays, and what is to change."""

    def __init__(
        self, pitches: PartPitches, tracker: PartTracker, old: Bar, downbeat: int | None
    ) -> None:
        arrangement, t = pitches.arrangement, tracker
        self.tracker, self.values = tracker, pitches.options.allowed_lengths
        self.meter = arrangement.bars.meters[t.bar]
        self.beat = self.meter.beat_steps
        self.is_free = np.zeros(t.steps, bool)  # the positions at which a new onset may come
        self.fixed: dict[int, tuple[Onset | None, Keep]] = {}  # and those at which one must
        self.finals: list[int] = []  # where the piece's last onset may come, if in this bar
        self.retimed: deque[Onset] = deque()  # whose pitches are kept, and are still to be placed
        spans = [
            s for s in arrangement.spans[t.part] if t.line < s.end and s.start < t.line + t.steps
        ]
        for span in (span for span in spans if span.keep in ("nothing", "pitches")):
            self.is_free[max(span.start - t.line, 0) : span.end - t.line] = bool(t.bar_plan.onsets)
        for onset in old:
            self._keep(onset, arrangement.span_at(t.part, t.line + onset.position))
        self.old_rhythm = [onset.position for onset in self.retimed]
        self.keeps_pitches = any(span.keep == "pitches" for span in spans)
        if self.keeps_pitches:
            grid = int(np.gcd.reduce([_GRID_STEPS, *self.old_rhythm]))
            is_even = self.is_free[::grid].sum() <= len(self.retimed)  # so only a finer one differs
            self.is_free &= np.arange(t.steps) % max(grid // (1 + is_even), 1) == 0
        else:
            self._limit_new_onsets(pitches, downbeat)

    def _keep(self, onset: Onset, span: Span | None) -> None:
        keep = span.keep if span else "all"
        if keep in ("all", "rhythm"):
            self.fixed[onset.position] = onset, keep
        elif keep == "pitches":
            self.retimed.append(onset)

    def _limit_new_onsets(self, pitches: PartPitches, downbeat: int | None) -> None:
        """Apply the guarantees: note values, a short pickup, the bass at each chord, the ending."""
        arrangement, t, positions = pitches.arrangement, self.tracker, np.arange(self.tracker.steps)
        if self.values:
            self.is_free &= [bool(self._fitting(position, t.steps)) for position in range(t.steps)]
        if pitches.is_sung:
            self.is_free &= positions % pitches.shortest_sung_steps == 0
        if arrangement.is_study:  # sixteenths, or triplet eighths
            self.is_free &= (positions % _GRID_STEPS == 0) | (positions % 8 == 0)
        if arrangement.writes_pickup and not t.bar:
            self.is_free[: (t.steps + 1) // 2] = False
        is_required = t.line + positions == downbeat
        if pitches.plan.role == Role.BASS and arrangement.is_held_to_chords:
            is_required |= pitches.context.is_new_chord[t.line : t.line + t.steps]
        if pitches.is_closing(t.line) and self.is_free.any():
            on_beats = self.is_free & (positions % self.beat == 0)
            self.finals = [int((on_beats if on_beats.any() else self.is_free).argmax())]
            if arrangement.is_solo:  # which may come home half way, if that leaves it two beats
                is_strong = (2 * positions % t.steps == 0) & (positions <= t.steps - 2 * self.beat)
                self.finals = positions[on_beats & is_strong].tolist() or self.finals
            else:  # one stroke of each chord
                changes = self.is_free & pitches.context.is_new_chord[t.line : t.line + t.steps]
                if arrangement.is_held_to_chords and changes.any() and not t.is_drum:
                    self.finals, is_required = [int(positions[changes][-1])], is_required | changes
                self.is_free &= is_required | (positions == self.finals[0])
            self.is_free[self.finals[-1] + 1 :] = False
        for position in positions[self.is_free & is_required].tolist():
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
            free = free[[bool(self._fitting(p, self._stop(p))) for p in free.tolist()]]
        if self.retimed:
            free = free[: max(len(free) - len(self.retimed) + 1, 1)]
            so_far = [onset.position for onset in t.onsets] + [t.position] * (t.position >= 0)
            if len(free) > 1 and so_far == self.old_rhythm[:-1]:
                free = free[free != self.old_rhythm[-1]]  # or nothing would have changed
        elif self.is_final:
            free = free[:0]
        elif self.finals:
            free = free if t.due > 1 else free[np.isin(free, self.finals)]
        elif self.keeps_pitches:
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
            return values[-1:]
        onsets = {*np.flatnonzero(self.mask()[POSITION : POSITION + t.steps]).tolist(), t.steps}
        return [value for value in values if t.position + value in onsets] or values[-1:]

    def _fitting(self, position: int, stop: int) -> list[int]:
        return fitting(self.values, position, stop - position, self.meter) if self.values else []

    def _stop(self, position: int) -> int:
        """Return where a note must have ended."""
        later = (p for p in (*self.fixed, *self.finals[-1:]) if p > position)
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
        mask = np.isin(np.arange(TOKENS), [POSITION + p for p in kept or onsets[:1]])
        mask[END] = may_end or not onsets
        return mask
