"""Plan every bar that is to be written, for new pieces, added parts and edits alike.

What is kept is read off the chart's notes. A new part borrows its bars from the reference, and a
part that is there already borrows from itself.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace

from musicrnn.analysis.style.bars import LONGEST_BAR_STEPS, struck
from musicrnn.analysis.style.plan import BarPlan, PartPlan, Relation, Role
from musicrnn.analysis.style.plan_reading import PHRASE_BARS, read_plan
from musicrnn.analysis.style.traits import closes
from musicrnn.arrangement import bar_plans
from musicrnn.arrangement.arrangement import Arrangement, Job
from musicrnn.arrangement.borrowing import BarPlans, borrowed_bars, laps, latest_full_start
from musicrnn.arrangement.harmonic_rhythm import plan_harmony, with_chord_style
from musicrnn.arrangement.lineup import heard_roles
from musicrnn.arrangement.reference import Reference
from musicrnn.arrangement.registers import fit_registers
from musicrnn.arrangement.spans import Spans
from musicrnn.arrangement.theme_places import place_theme
from musicrnn.chart.chart import Chart
from musicrnn.model import Model
from musicrnn.options.table import Options
from musicrnn.parsing.forms import INTRO, OUTRO

# For the bias `follows_chords`: the percentage of a part's notes that may lie outside the chords.
_MOST_OFF_CHORD = {Role.MELODY: 30, Role.COUNTER: 20, Role.CHORDS: 0, Role.BASS: 15, Role.DRUMS: 0}
_CLOSING_ONSETS = 2  # a last bar with no more in any part is an ending
_FILL_BARS = 2 * PHRASE_BARS


def plan_arrangement(
    model: Model,
    job: Job,
    chart: Chart,
    spans: Spans,
    options: Options,
    reference: Reference | None = None,
    *,
    occupied: Mapping[int, list[tuple[int, int]]] | None = None,
) -> Arrangement:
    """Return the Arrangement in which `spans` are written.

    The parts of a `reference` are those of a new piece or, if added, come after the chart's.
    """
    parts, roles = chart.parts, {}
    if reference and job is Job.ADD:
        parts += reference.parts
        roles = heard_roles(chart.as_piece(chart.parts), reference.roles)
        roles |= dict(enumerate(reference.roles, len(chart.parts)))
    elif reference:
        parts = reference.parts
    piece = chart.as_piece(parts)
    draft = Arrangement(
        job, chart, piece, spans, read_plan(piece, roles), is_solo=model.texture == "melody",
        source=reference.source if reference else None, occupied=occupied or {},
        is_sung=bool(reference and reference.is_sung), is_study=options.has_left_hand,
    )  # fmt: skip
    arrangement = _Planner(draft, reference, options).arrangement()
    return with_chord_style(arrangement, model, options)


class _Planner:
    def __init__(self, draft: Arrangement, reference: Reference | None, options: Options) -> None:
        self.draft, self.reference, self.options = draft, reference, options
        self.chart, self.job, self.bars = draft.chart, draft.job, draft.bars
        self.count = len(draft.bars.meters)
        self.echoes = self._given_echoes() if draft.job is Job.ADD and not draft.is_sung else {}
        # The plan that is borrowed from, and which of its bars each of ours takes.
        if reference:
            self.source, start = reference.plan, 0
            fresh = list(self.echoes) or self._fresh_bars(self.chart.has_pickup)
        else:
            self.source = draft.heard.plan.cut(0, draft.played_bars - self._has_ending())
            fresh = self._fresh_bars(min(draft.played_bars, self.bars.at(draft.start)))
            start = latest_full_start(self.source.parts, len(fresh))
            start += self.chart.has_pickup and start + 1 < len(self.source.chord_lags)
        self.borrowing = laps(fresh, start, len(self.source.chord_lags))
        if reference and reference.is_laid_out:
            lines = [line for line in self.chart.bar_lines if line >= self.chart.start]
            places = ((bar, bisect_right(lines, self.bars.lines[bar]) - 1) for bar in fresh)
            self.borrowing = {bar: (0, place) for bar, place in places if place >= 0}
        self.closing = self._closing_bars()
        self.occurrences = place_theme(self.chart, self.bars, self.closing)

    def arrangement(self) -> Arrangement:
        draft = replace(self.draft, closing_bars=self.closing, occurrences=self.occurrences)
        parts = [self._part(index) for index in range(len(draft.piece.parts))]
        harmony = plan_harmony(draft, self.source, self.borrowing, is_ours=not self.reference)
        compass = self.reference.compass if self.reference else 127
        plan = replace(harmony, parts=fit_registers(draft, parts, self.options, compass))
        return replace(draft, plan=plan, downbeat=self._downbeat())

    def _fresh_bars(self, first: int) -> list[int]:
        return [bar for bar in range(first, self.count) if bar not in self.draft.repeats]

    def _given_echoes(self) -> dict[int, int]:
        """Map each full bar of the given music to the first that is the same, in its phrase too.

        Each chorus is played afresh.
        """
        heard, first = self.draft.heard, self.bars.at(self.chart.start)
        firsts: dict[object, int] = {}
        echoes = {}
        for bar in range(first, self.count):
            music = (*heard.chords[2 * bar : 2 * bar + 2], *(struck(p[bar]) for p in heard.parts))
            place = (bar - first) % PHRASE_BARS, self.chart.chorus_at(bar)
            echoes[bar] = firsts.setdefault((music, place), bar)
        return echoes

    def _has_ending(self) -> bool:
        """Say whether the given notes stop on a chord, after busier bars."""
        before, last = (
            max(part.bars[bar].onsets for part in self.draft.heard.plan.parts)
            for bar in (max(self.draft.played_bars - 2, 0), self.draft.played_bars - 1)
        )
        return last <= _CLOSING_ONSETS < before

    def _closing_bars(self) -> tuple[int, ...]:
        """Return the bars of the last chord. A band that simply stops does not gain one."""
        draft, played = self.draft, self.draft.played_bars
        if draft.closing_line is None or self.chart.is_loop:
            return ()
        bar = self.bars.at(draft.closing_line + self.chart.meters[-1].bar_steps - 1)
        if self.job is not Job.COMPOSE:
            is_new = (bar if self.job is Job.ADD else min(bar, self.bars.at(draft.start))) >= played
            had_one = closes(draft.piece)[0] if draft.is_solo else self._has_ending()
            had_one |= self.job is Job.ADD and len(self.chart.parts) == 1 and self._is_melody(0)
            return (bar,) if is_new or (bar == played - 1 and had_one) else ()
        # A tune's last strain may be a repeat, and then it closes the first time too.
        hearings, melody = [bar], borrowed_bars(self.source.parts[0], self.borrowing)
        while draft.is_solo and melody.get(hearings[0], BarPlan()).relation == Relation.SAME:
            hearings.insert(0, hearings[0] - melody[hearings[0]].lag)
        end_phrases = all((b + 1 - self.chart.has_pickup) % PHRASE_BARS == 0 for b in hearings)
        return tuple(hearings) if end_phrases and hearings[0] >= played else (bar,)

    def _is_melody(self, part: int) -> bool:
        return self.draft.heard.plan.parts[part].role == Role.MELODY

    def _downbeat(self) -> int | None:
        """New music opens with a note, unless it replaces some that did not."""
        draft = self.draft
        if self.job is Job.COMPOSE:
            return (
                None if self.chart.has_pickup and not self.options.drop_primer else self.chart.start
            )
        had_a_note = any(n.onset_steps == draft.start for n in draft.piece.top_line(draft.lead))
        is_new_music = self.job is Job.EXTEND and self.bars.at(draft.start) >= draft.played_bars
        return draft.start if is_new_music or had_a_note else None

    def _reference_part(self, index: int) -> PartPlan | None:
        first = len(self.chart.parts) if self.job is Job.ADD else 0
        return self.source.parts[index - first] if self.reference and index >= first else None

    def _part(self, index: int) -> PartPlan:
        draft, options = self.draft, self.options
        part, chosen = draft.heard.plan.parts[index], draft.open_bars(index)
        if not chosen:
            return part
        bars, borrowed = dict(enumerate(part.bars)), self._borrowed(index, chosen)
        if model := self._reference_part(index):
            given = part if any(draft.heard.parts[index]) else model  # a primer sets the register
            moved = model.moved(given.register - model.register)
            part = replace(moved, program=part.program, velocity=given.velocity)
        if draft.is_held_to_chords and options.biases.follows_chords:
            part = replace(
                part, off_chord=min(part.off_chord, _MOST_OFF_CHORD[Role(part.role)]), off_key=0
            )
            borrowed = {bar: _nearer_chords(b, part.off_chord) for bar, b in borrowed.items()}
        bars |= {bar: self._scaled(borrowed.get(bar, BarPlan()), bar) for bar in chosen}
        if index == draft.lead:
            bars |= self._lead_bars(part, bars, chosen)
        elif draft.writes_pickup and 0 in chosen:
            bars[0] = BarPlan()
        bars |= self._last_bars(index, part, bars, chosen)
        if part.role == Role.DRUMS:
            bars = bar_plans.with_fills(bars, self._fills().intersection(chosen))
        for bar in sorted(draft.repeats.keys() & chosen):
            bars |= bar_plans.with_echoes(bars, {bar: bar - draft.repeats[bar]})
        density = round(part.density * options.density)
        return replace(part, bars=tuple(bars.values()), density=density)

    def _borrowed(self, index: int, chosen: list[int]) -> BarPlans:
        if model := self._reference_part(index):
            return bar_plans.with_echoes(borrowed_bars(model, self.borrowing), self.echoes)
        part = self.draft.heard.plan.parts[index]
        goes_on = self.job in (Job.COMPOSE, Job.EXTEND)
        if self.job is Job.VARY:  # as much in each bar as before, but no copies
            played = (bar for bar in chosen if part.bars[bar].onsets)
            return {bar: part.bars[bar]._replace(relation=Relation.NEW, lag=0) for bar in played}
        if goes_on and chosen[-1] >= self.draft.played_bars:
            bars = borrowed_bars(self.source.parts[index], self.borrowing, goes_on=True)
        else:
            bars = borrowed_bars(part, {bar: (0, bar) for bar in chosen})
        is_silent = not any(bars.get(bar, BarPlan()).onsets for bar in chosen)
        if is_silent and (goes_on or index == self.draft.lead):
            return bar_plans.where_it_plays(part, chosen, goes_on=True)
        return bars

    def _scaled(self, planned: BarPlan, bar: int) -> BarPlan:
        """Fit a bar to the density that was asked for, and to the length that it has here."""
        share, steps = self.options.density, self.bars.steps(bar)
        if self.reference:
            share *= steps / min(self.reference.meter.bar_steps, LONGEST_BAR_STEPS)
        shortest = min(self.options.allowed_lengths, default=0)
        most = steps / shortest if shortest else max(steps / 3, planned.onsets)
        return planned.scaled(min(share, most / max(planned.onsets, 1)))

    def _lead_bars(self, part: PartPlan, bars: BarPlans, chosen: list[int]) -> BarPlans:
        """Plan the pickup and the theme, and see that each section has a tune unlike the others."""
        draft, bars, lines = self.draft, dict(bars), self.bars.lines
        if draft.writes_pickup and 0 in chosen:
            bars[0] = bar_plans.plain(part, 1 + (part.density > 5))
        theme = {
            bar: len(tones)
            for occurrence in self.occurrences
            for bar, tones in enumerate(occurrence.bars, occurrence.first)
        }
        bars |= {bar: bar_plans.plain(part, n) if n else BarPlan() for bar, n in theme.items()}
        needed = {
            self.bars.at(s.start) for s in self.chart.sections if s.kind != INTRO or draft.is_solo
        }
        tag = next(
            (s.start for s in self.chart.sections if s.kind == OUTRO and draft.is_sung), None
        )
        if self.job is Job.COMPOSE:  # the piece is as long as was asked
            needed |= {bar - draft.repeats.get(bar, 0) for bar in (self.count - 2, self.count - 1)}
        for bar in chosen:
            span, earlier = draft.span_at(draft.lead, lines[bar]), bar - bars[bar].lag
            differs_from = span.start if span and span.unlike and span.start != tag else 0
            if bars[bar].lag and (theme.get(earlier) == 0 or lines[earlier] < differs_from):
                bars[bar] = bars[bar]._replace(relation=Relation.NEW, lag=0)
            is_needed = bar in needed or 0 < lines[bar] == differs_from
            if is_needed and not (bars[bar].onsets or bar in theme):
                bars[bar] = bar_plans.plain(part, max(part.density, 1))
        return bars

    def _last_bars(self, index: int, part: PartPlan, bars: BarPlans, chosen: list[int]) -> BarPlans:
        """A band ends on one chord. A tune ends on a bar that copies no earlier, open one."""
        last = {}
        for bar in (bar for bar in self.closing if bar in chosen):
            plays = any(bars[near].onsets for near in range(max(bar - 2, 0), bar + 1))
            if not self.draft.is_solo:
                if plays or index == self.draft.lead:
                    last[bar] = bar_plans.plain(part, 1)._replace(non_chord_notes=0)
            elif not bars[bar].onsets:
                last[bar] = bar_plans.plain(part, 1)
            elif bar == self.closing[0] and bars[bar].relation == Relation.SAME:
                last[bar] = bars[bar]._replace(relation=Relation.ALIKE)
        return last

    def _fills(self) -> set[int]:
        """Drums fill before the last chord, at a song's sections, and every eighth bar if added."""
        fills = {bar - 1 for bar in self.closing}
        if self.chart.is_song:
            fills |= {self.bars.at(s.end - 1) for s in self.chart.sections if s.bars > 1}
        fills |= {bar for i, bar in enumerate(self.echoes, 1) if i % _FILL_BARS == 0}
        return fills - set(self.closing)


def _nearer_chords(bar: BarPlan, off_chord: int) -> BarPlan:
    """Allow one bar half as much again as the percentage that the whole part has."""
    return bar._replace(non_chord_notes=min(bar.non_chord_notes, round(bar.notes * off_chord / 70)))
