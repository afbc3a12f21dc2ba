"""Borrow a plan's bars for other bars, keeping what repeats what. No notes or chords come along."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.plan import BarPlan, PartPlan, Plan, Relation, Role, first_hearings
from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.parsing.instruments import NOISES

_FEWEST_NOTES = 16
# For each of our bars, in order: the lap round the other plan, and the bar of it that is borrowed.
Borrowing = Mapping[int, tuple[int, int]]
BarPlans = dict[int, BarPlan]  # by bar


def laps(bars: Sequence[int], start: int, length: int) -> Borrowing:
    """Borrow from `start` on, and after the last whole phrase of `length` bars go round again."""
    lap = length - start
    if len(bars) > lap:
        lap = lap // PHRASE_BARS * PHRASE_BARS or lap
    return {bar: (i // lap, start + i % lap) for i, bar in enumerate(bars)}


def borrowed_bars(part: PartPlan, borrowing: Borrowing, *, goes_on: bool = False) -> BarPlans:
    """Return our bars. If the part itself `goes_on`, an accompaniment repeats what it played."""
    firsts = first_hearings([bar.lag * (bar.relation == Relation.SAME) for bar in part.bars])
    latest: dict[Hashable, int] = {}  # our last bar with the music of each of its first hearings
    bars = {}
    for bar, (lap, source) in borrowing.items():
        lap *= part.role == Role.MELODY  # a melody goes on anew, over the same accompaniment
        first = part.bars[firsts[source]]
        related = latest.get((lap, firsts[firsts[source] - first.lag]))
        if first.relation == Relation.SILENT:
            relation, lag = Relation.SILENT, 0
        elif (lap, firsts[source]) in latest:
            relation, lag = Relation.SAME, bar - latest[lap, firsts[source]]
        elif goes_on and part.role != Role.MELODY:
            relation, lag = Relation.SAME, bar - source
        elif first.lag and related is not None:
            relation, lag = Relation(first.relation), bar - related
        else:
            relation, lag = Relation.NEW, 0
        latest[lap, firsts[source]] = bar
        bars[bar] = part.bars[source]._replace(relation=relation, lag=lag)
    return bars


def borrowed_lags(lags: Sequence[int], borrowing: Borrowing) -> dict[int, int]:
    """Return how far back each of our bars has one with the same chords, or 0."""
    firsts, latest, ours = first_hearings(lags), dict[int, int](), {}
    for bar, (_, source) in borrowing.items():
        ours[bar] = bar - latest.get(firsts[source], bar)
        latest[firsts[source]] = bar
    return ours


def played_bars(part: PartPlan) -> list[int]:
    return [bar for bar, planned in enumerate(part.bars) if planned.onsets]


def latest_full_start(parts: Sequence[PartPlan], bars: int) -> int:
    """Return the last phrase from which so many bars have nearly the most of the parts playing.

    The melody counts as much as all the parts together.
    """
    plays = np.array([[bar.onsets > 0 for bar in part.bars] for part in parts])
    fullness = np.array([len(parts) if p.role == Role.MELODY else 1 for p in parts]) @ plays
    starts = range(0, max(len(fullness) - bars, 0) + 1, PHRASE_BARS)
    shares = np.array([fullness[start : start + bars].mean() for start in starts])
    return starts[int(np.flatnonzero(shares >= 0.85 * shares.max())[-1])]


def window(
    plan: Plan, bars: int, start: int = 0, *, keeps_dust: bool = False
) -> tuple[Plan, list[int]]:
    """Return so many bars of a plan at most, and the indexes of the parts that play in them."""
    start = min((b for part in plan.parts for b in played_bars(part) if b >= start), default=start)
    end = min(start + bars, len(plan.chord_lags))
    cut = borrowed_plan(plan, laps(range(end - start), start, end))
    return fewer_parts(cut, {}, keeps_dust=keeps_dust)


def borrowed_plan(plan: Plan, borrowing: Borrowing) -> Plan:
    sources = [source for _, source in borrowing.values()]
    return Plan(
        tuple(replace(p, bars=tuple(borrowed_bars(p, borrowing).values())) for p in plan.parts),
        tuple(change for bar in sources for change in plan.changes[2 * bar : 2 * bar + 2]),
        tuple(borrowed_lags(plan.chord_lags, borrowing).values()),
        tuple(plan.chord_checks[bar] for bar in sources),
        plan.off_key,
    )


def fewer_parts(
    plan: Plan, most: Mapping[int, int], *, keeps_dust: bool = False
) -> tuple[Plan, list[int]]:
    """Return a plan without silent parts, sound effects and dust, and the indexes of those left.

    Dust is a few notes in a few bars. Of each role in `most`, only so many stay: those that play
    the most. Part 0 always stays.
    """
    kept, counts = [], Counter[int]()
    played = [len(played_bars(part)) for part in plan.parts]
    for index in sorted(range(len(played)), key=lambda i: (i > 0, -played[i])):
        part = plan.parts[index]
        counts[part.role] += 1
        is_noise = part.program in NOISES and part.role != Role.DRUMS
        is_spare = counts[part.role] > most.get(part.role, len(played))
        is_dust = sum(b.notes for b in part.bars) < _FEWEST_NOTES and 2 * played[index] < len(
            part.bars
        )
        if not index or (
            played[index] and (keeps_dust or not is_dust) and not (is_noise or is_spare)
        ):
            kept.append(index)
    numbers = {old + 1: new + 1 for new, old in enumerate(sorted(kept))}

    def renumbered(part: PartPlan) -> PartPlan:
        bars = (bar._replace(partner=numbers.get(bar.partner, 0)) for bar in part.bars)
        return replace(part, bars=tuple(bars))

    return replace(plan, parts=tuple(renumbered(plan.parts[i]) for i in sorted(kept))), sorted(kept)
