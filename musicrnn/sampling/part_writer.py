"""Write one part from start to end: copy the bars that the plan repeats, and sample the others."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from musicrnn.analysis.style.bars import Bar
from musicrnn.analysis.style.plan import Relation, Role, first_hearings
from musicrnn.arrangement.arrangement import Job
from musicrnn.encoding.planned.rows import PartRows
from musicrnn.encoding.planned.tracker import NO_PITCH
from musicrnn.nn.parameters import Array
from musicrnn.sampling.bar_writer import BarWriter
from musicrnn.sampling.guarantees import (
    Circling,
    Departure,
    FreePitches,
    Leaps,
    Originality,
    Rule,
    is_stuck,
)
from musicrnn.sampling.pitches import PartPitches
from musicrnn.sampling.predictor import DeadEnd, Predictor
from musicrnn.sampling.theme_notes import theme_bars

_LEAST_CHANGE = 0.2
# These three only bound the work.
_LEAD_IN_BARS = 4  # that the network reads before a new one; its inputs recall any bar
_ATTEMPTS = 4
_SEARCHED_HEARINGS = 8  # of a bar, for one over the same chords


class PartWriter:
    """`by_step` has the inputs that all parts share. At `downbeat`, the part must sound."""

    def __init__(
        self, pitches: PartPitches, predictor: Predictor, by_step: Array, downbeat: int | None
    ) -> None:
        self.pitches, self.predictor, self.downbeat = pitches, predictor, downbeat
        self.arrangement, self.context = pitches.arrangement, pitches.context
        self.options, self.part, self.plan = pitches.options, pitches.part, pitches.plan
        self.old = self.context.moved(self.part, self.arrangement.heard.parts[self.part])
        self.is_drum = self.plan.role == Role.DRUMS
        self.open = set(self.arrangement.open_bars(self.part))
        self.read = {bar - back for bar in self.open for back in range(_LEAD_IN_BARS + 1)}
        is_lead = self.part == self.arrangement.lead
        self.theme = theme_bars(self.arrangement, self.context, pitches.playable) if is_lead else {}
        self.rows = PartRows(predictor.columns, pitches.others, by_step)
        lags = [bar.lag * (bar.relation == Relation.SAME) for bar in self.plan.bars]
        self.firsts = first_hearings(lags)

    def write(self, state: Array | None) -> list[Bar] | None:
        """Return bars that keep the guarantees and, if they can, are new and not stuck."""
        best, is_same = None, False
        for attempt in range(_ATTEMPTS):
            try:
                best = self._attempt(state, 1 + attempt * is_same, departs=is_same)
            except DeadEnd:
                continue
            is_same = self._is_much_the_same(best)
            line = [onset.pitches[0] for bar in self.open for onset in best[bar]]
            if not (is_same or (self.plan.role == Role.MELODY and is_stuck(line))):
                break
        return best

    def _is_much_the_same(self, bars: list[Bar]) -> bool:
        """Bars that are composed anew differ in a fifth of their notes, and varied ones in some."""
        old, new = (
            {(n, o.position, p) for n in self.open for o in part[n] for p in o.pitches}
            for part in (self.old, bars)
        )
        least = _LEAST_CHANGE * len(old) if self.arrangement.job is Job.REWORK else 1
        return bool(old) and max(len(old - new), len(new - old)) < least

    def _attempt(self, state: Array | None, warmth: float, *, departs: bool) -> list[Bar]:
        self.predictor.restart(state)
        self.rows.clear()
        writer = BarWriter(self.pitches, self.rows, self.predictor, *self._rules(departs=departs))
        writer.temperature *= warmth
        self.bars: list[Bar] = []
        self.hearings: dict[int, list[int]] = {}  # the bars so far, by their first hearing
        for number, old in enumerate(self.old):
            bar = self._settled(number)
            if bar is None:
                bar = writer.write(old, self.downbeat, self._following(number))
            else:
                writer.skip(bar)
            self.bars.append(bar)
            self.hearings.setdefault(self.firsts[number], []).append(number)
        return self.bars

    def _rules(self, *, departs: bool) -> tuple[list[Rule], list[Rule]]:
        """Return the rules that must hold, and those that give way if no pitch keeps them."""
        arrangement, corpus = self.arrangement, self.predictor.model.corpus
        is_melody = self.plan.role == Role.MELODY or not self.part
        most = self.options.max_copy
        self.originality = Originality(corpus.fingerprints, most, is_melody=is_melody)
        self.leaps = Leaps(self.pitches.max_leap or 127)
        if self.is_drum:
            return [], []
        firm: list[Rule] = [self.originality]
        soft: list[Rule] = []
        if self.pitches.max_leap:
            firm.append(self.leaps)
        if departs or (
            self.part == arrangement.lead and (is_melody or arrangement.job is Job.VARY)
        ):
            soft.append(Departure(arrangement, self.part))
        if not self.part:
            soft.append(FreePitches(arrangement.occupied))
        if arrangement.is_solo:
            soft.append(Circling(corpus.profiles))
        return firm, soft

    def _following(self, number: int) -> int:
        """Return the first pitch after a bar, if the next one stays or is a copy."""
        later, bar, again = number + 1, Bar(), self.arrangement.chart.loop_start
        if later == len(self.old):
            if again is not None and (first := self.context.bars.at(again)) < number:
                bar = self.bars[first]
        elif later in self.theme and later not in self.arrangement.repeats:
            bar = self.theme[later]
        elif later not in self.open:
            bar = self.old[later]
        elif self.firsts[later] < number:
            bar = self.bars[self.firsts[later]]
        return bar[0].pitches[0] if bar else NO_PITCH

    def _settled(self, number: int) -> Bar | None:
        """Return a bar that needs no tokens: it stays, or is silent, or is a copy."""
        arrangement, old, planned = self.arrangement, self.old[number], self.plan.bars[number]
        line, end = self.context.bars.lines[number : number + 2]
        if number not in self.open:
            is_read = number in self.read and old and not self.context.is_copy(self.part, number)
            return None if is_read else old
        if lag := arrangement.repeats.get(number):
            copy = self.bars[number - lag]
            is_allowed = arrangement.is_supplied(self.part, line) or self._is_original(copy, line)
            if not (is_allowed and self._joins(copy, number)):
                raise DeadEnd
            return copy
        if number in self.theme:
            return self.theme[number]
        span = arrangement.span_at(self.part, line)
        if not (span and span.end >= end and span.keep == "nothing"):  # only some of it is new
            spans = (arrangement.span_at(self.part, line + onset.position) for onset in old)
            keeps_some = any(not span or span.keep != "nothing" for span in spans)
            return None if planned.onsets or keeps_some else ()
        if planned.relation != Relation.SAME:
            return None if planned.onsets else ()
        copies = (
            bar for bar in self._copies(number) if line != self.downbeat or not bar[0].position
        )
        copies = (bar for bar in copies if self._joins(bar, number, leads_on=True))
        return next((bar for bar in copies if self._is_original(bar, line)), None)

    def _joins(self, copy: Bar, number: int, *, leads_on: bool = False) -> bool:
        """Say whether a copy keeps to `--max-leap` from the bar before, and maybe to the next."""
        if not (copy and self.pitches.max_leap):
            return True
        goals, notes = self.pitches.goals(number, self._following(number))
        if leads_on and not self.leaps.reaches(copy[-1].pitches[0], goals, notes):
            return False
        return self.leaps.allows(0, copy[0].pitches[0] - self.context.shift)

    def _copies(self, number: int) -> Iterator[Bar]:
        """Yield a bar's earlier hearings over the same chords. Over others, it is written anew."""
        lines, playable = self.context.bars.lines, self.pitches.playable
        here = slice(*lines[number : number + 2])
        for bar in self.hearings.get(self.firsts[number], [])[: -_SEARCHED_HEARINGS - 1 : -1]:
            there, figure = slice(*lines[bar : bar + 2]), self.bars[bar]
            if not figure or there.stop - there.start != here.stop - here.start:
                continue
            if self.is_drum or (
                np.array_equal(self.context.chord_kinds[here], self.context.chord_kinds[there])
                and self._has_roots(figure, here)
                and all(playable[list(onset.pitches)].all() for onset in figure)
            ):
                yield figure

    def _has_roots(self, figure: Bar, steps: slice) -> bool:
        """Say whether a bass would open each of the user's chords on its root."""
        if self.plan.role != Role.BASS or not self.arrangement.is_held_to_chords:
            return True
        context, lowest = self.context, {onset.position: onset.pitches[-1] for onset in figure}
        return all(
            at in lowest
            and lowest[at] % 12 == context.chords[context.chord_of[steps.start + at]].lowest
            for at in np.flatnonzero(context.is_new_chord[steps]).tolist()
        )

    def _is_original(self, bar: Bar, line: int) -> bool:
        tops = ((line + o.position, (o.pitches[0] - self.context.shift) % 128) for o in bar)
        return self.is_drum or self.originality.allows_all(tops)
