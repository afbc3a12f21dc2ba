"""Write one part from start to end: copy the bars that the plan repeats, and sample the others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from musicrnn.analysis.style.bars import Bar, struck
from musicrnn.analysis.style.plan import Relation, Role, first_hearings
from musicrnn.composing.constraints import Circling, Departure, FreePitches, Originality, Rule
from musicrnn.composing.planned.bar_writer import BarWriter
from musicrnn.composing.planned.limits import Limits
from musicrnn.composing.planned.planning import Planner
from musicrnn.composing.planned.predictor import DeadEnd, Predictor
from musicrnn.composing.planned.statements import stated_bars
from musicrnn.composing.teaching import Leaps
from musicrnn.encoding.planned.rows import PartRows
from musicrnn.nn.parameters import Array

_LEAD_IN_BARS = 4  # that the network reads before a new one; the features recall any bar
_ATTEMPTS = 3
_COMPARED_HEARINGS = 8
_LEEWAY = 0.15  # the further share of a figure that may be wrong where it is copied to


class PartWriter:
    """`old` has the part's bars as they were."""

    def __init__(
        self,
        planner: Planner,
        limits: Limits,
        predictor: Predictor,
        steps: Array,
        old: Sequence[Bar],
    ) -> None:
        self.task, self.scene = limits.task, limits.scene
        self.part, self.plan = limits.part, limits.plan
        self.limits, self.predictor, self.old = limits, predictor, old
        self.is_drum, self.repeats = self.plan.role == Role.DRUMS, planner.repeats
        self.open = set(planner.open_bars(self.part))
        self.read = {bar - back for bar in self.open for back in range(_LEAD_IN_BARS + 1)}
        self.stated: dict[int, Bar] = {}
        if (theme := self.task.controls.theme) and self.part == self.task.lead:
            self.stated = stated_bars(
                theme, planner.statements, self.scene, self.part, limits.playable
            )
        self.rows = PartRows(predictor.columns, limits.others, steps)
        self.firsts = first_hearings(
            [e.lag * (e.relation == Relation.SAME) for e in self.plan.bars]
        )

    def best_take(self, downbeat: int | None) -> list[Bar] | None:
        """Return a take that keeps the guarantees and, if it can, differs from what was there."""
        best = None
        for _ in range(_ATTEMPTS):
            try:
                best = self._take(downbeat, departs=best is not None)
            except DeadEnd:
                continue
            if not any(self.old) or list(map(struck, best)) != list(map(struck, self.old)):
                break
        return best

    def _take(self, downbeat: int | None, *, departs: bool) -> list[Bar]:
        task, fingerprints = self.task, self.predictor.model.corpus.fingerprints
        is_melody = self.plan.role == Role.MELODY or not self.part
        self.originality = Originality(fingerprints, task.controls.max_copy, is_melody=is_melody)
        self.leaps = Leaps(task.controls.max_leap or 127)
        guarantees, rules = list[Rule](), list[Rule]()
        departs |= self.part == task.lead and (is_melody or task.is_variation)
        if not self.is_drum:
            guarantees += [self.originality] + [self.leaps] * bool(task.controls.max_leap)
            rules += [Departure(task, self.part)] * departs + [FreePitches(task)] * (not self.part)
        if self.limits.is_alone:
            rules.append(Circling(self.predictor.model.corpus.profiles))
        self.predictor.restart(task.states.get(self.part))
        self.rows.clear()
        writer = BarWriter(self.limits, self.rows, self.predictor, guarantees, rules)
        self.bars: list[Bar] = []
        self.hearings: dict[int, list[int]] = {}  # the bars so far, by their first hearing
        for number, old in enumerate(self.old):
            bar = self._settled(number, downbeat)
            if bar is None:
                bar = writer.write(old, downbeat, self._following(number))
            else:
                writer.skip(bar)
            self.bars.append(bar)
            self.hearings.setdefault(self.firsts[number], []).append(number)
        return self.bars

    def _following(self, number: int) -> int | None:
        """Return the first pitch after a bar, if the next one stays or is a copy."""
        later, bar = number + 1, Bar()
        if later == len(self.old):
            again = self.scene.bars.at(self.task.piece.loop_start_steps)
            bar = self.bars[again] if self.task.piece.loop and again < number else ()
        elif later in self.stated and later not in self.repeats:
            bar = self.stated[later]
        elif later not in self.open:
            bar = self.old[later]
        elif self.firsts[later] < number:
            bar = self.bars[self.firsts[later]]
        return bar[0].pitches[0] if bar else None

    def _settled(self, number: int, downbeat: int | None) -> Bar | None:
        """Return a bar that needs no tokens: it stays, or is silent, or is a copy."""
        task, old, entry = self.task, self.old[number], self.plan.bars[number]
        line, end = self.scene.bars.lines[number : number + 2]
        if number not in self.open:
            is_read = number in self.read and old and not self.scene.is_copy(self.part, number)
            return None if is_read else old
        if number in self.repeats:
            copy = self.bars[number - self.repeats[number]]
            if not (task.is_supplied(self.part, line) or self._is_original(copy, line)):
                raise DeadEnd
            if not self._joins(copy, number):
                raise DeadEnd
            return copy
        if number in self.stated:
            return self.stated[number]
        span = task.span_at(self.part, line)
        if not (span and span.end >= end and span.keep == "nothing"):
            spans = (task.span_at(self.part, line + onset.position) for onset in old)
            keeps_some = any(not own or own.keep != "nothing" for own in spans)
            return None if entry.onsets or keeps_some else ()
        if entry.relation != Relation.SAME:
            return None if entry.onsets else ()
        copies = (bar for bar in self._copies(number) if line != downbeat or not bar[0].position)
        copies = (bar for bar in copies if self._joins(bar, number, is_before=True))
        return next((bar for bar in copies if self._is_original(bar, line)), None)

    def _joins(self, copy: Bar, number: int, *, is_before: bool = False) -> bool:
        """Say whether a copy keeps to `--max-leap` from the bar before, and maybe the next."""
        if not (copy and self.task.controls.max_leap):
            return True
        goals, notes = self.limits.goals(number, self._following(number))
        leads_on = not is_before or self.leaps.reaches(copy[-1].pitches[0], goals, notes)
        return leads_on and self.leaps.allows(0, copy[0].pitches[0] - self.scene.shift)

    def _copies(self, number: int) -> Iterator[Bar]:
        """Yield a bar's earlier hearings that can be played here, first those over its chords."""
        scene, size = self.scene, self.scene.bars.steps
        earlier = self.hearings.get(self.firsts[number], [])[: -_COMPARED_HEARINGS - 1 : -1]
        earlier = [bar for bar in earlier if self.bars[bar] and size(bar) == size(number)]
        if self.is_drum:
            for bar in earlier:
                now, then = (self.limits.lone_kicks(self.bars[bar], own) for own in (number, bar))
                if self.task.is_new_piece or now <= then + 1:
                    yield self.bars[bar]
            return

        def has_other_chords(bar: int) -> bool:
            then, now = (slice(*scene.bars.lines[own : own + 2]) for own in (bar, number))
            return not np.array_equal(scene.chord_kinds[then], scene.chord_kinds[now])

        for bar in sorted(earlier, key=has_other_chords):
            figure, is_moved = self.bars[bar], has_other_chords(bar)
            strays, clashes = self._faults(figure, number) - self._faults(figure, bar)
            fits = not is_moved or (strays <= _LEEWAY and not self.limits.is_held)
            is_playable = all(self.limits.playable[list(o.pitches)].all() for o in figure)
            if fits and is_playable and (self.task.is_new_piece or clashes <= _LEEWAY):
                yield figure

    def _faults(self, figure: Bar, bar: int) -> Array:
        """Return the share of a figure that is outside a bar's chords, and that clashes there."""
        line, tones, clashing = self.scene.bars.lines[bar], self.scene.tones, self.limits.clashing
        notes = [
            (line + o.position, p % 12, n)
            for o in figure
            for p, n in zip(o.pitches, o.lengths, strict=True)
        ]
        strays = sum(length for step, own, length in notes if not tones[step] >> own & 1)
        clashes = sum(length for step, own, length in notes if int(clashing[step]) >> own & 1)
        return np.divide([strays, clashes], sum(length for *_, length in notes))

    def _is_original(self, bar: Bar, line: int) -> bool:
        tops = ((line + o.position, (o.pitches[0] - self.scene.shift) % 128) for o in bar)
        return self.is_drum or self.originality.allows_all(tops)
