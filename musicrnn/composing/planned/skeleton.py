"""Borrow a plan's bars for other bars, keeping what repeats what. No notes or chords come along."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.plan import BarPlan, PartPlan, Plan, Relation, Role, first_hearings
from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.nn.parameters import Array
from musicrnn.parsing.instruments import NOISES, PIANOS

_CHORDAL_THICKNESS = 17
# For each of our bars, in order: the lap round the other plan, and the bar of it that is borrowed.
Borrowing = Mapping[int, tuple[int, int]]


def laps(bars: Sequence[int], start: int, length: int) -> Borrowing:
    """Borrow from `start` on, and after the last whole phrase of `length` bars go round again."""
    whole = (length - start) // PHRASE_BARS * PHRASE_BARS or length - start
    whole = length - start if len(bars) <= length - start else whole
    return {bar: (i // whole, start + i % whole) for i, bar in enumerate(bars)}


def playing(parts: Sequence[PartPlan]) -> Array:
    """Return (parts, bars): whether each part starts a note in each bar."""
    return np.array([[bar.relation != Relation.SILENT for bar in part.bars] for part in parts])


def _bars_played(part: PartPlan) -> int:
    return sum(bar.onsets > 0 for bar in part.bars)


def carries_tune(part: PartPlan) -> bool:
    """Say whether a part is a line that is high enough, with several bars of its own."""
    fresh = [bar for bar in part.bars if bar.pitches > 1 and bar.relation != Relation.SAME]
    is_line = part.thickness < _CHORDAL_THICKNESS or part.program in PIANOS
    is_free = part.role == Role.MELODY or (part.role == Role.COUNTER and part.register >= 60)
    return is_line and is_free and len(fresh) >= min(3, len(part.bars) / 4)


def fullest_start(parts: Sequence[PartPlan], bars: int, *, is_own: bool = False) -> int:
    """Return the phrase from which so many bars have the most of the melody and the other parts.

    Of a piece's own bars the latest such is best, and of another piece's the earliest.
    """
    plays = playing(parts)
    weights = np.array([len(parts) if part.role == Role.MELODY else 1.0 for part in parts])
    fullness = weights @ plays / weights.sum()
    starts = range(0, max(plays.shape[1] - bars, 0) + 1, PHRASE_BARS)
    shares = np.array([fullness[start : start + bars].mean() for start in starts])
    good = np.flatnonzero(shares >= 0.85 * shares.max())
    return starts[int(good[-1 if is_own else 0])]


def borrowed_bars(
    part: PartPlan, borrowing: Borrowing, *, is_own: bool = False
) -> dict[int, BarPlan]:
    """Return the entries. With `is_own` the part is ours, so its borrowed bars can be named."""
    firsts = first_hearings([bar.lag * (bar.relation == Relation.SAME) for bar in part.bars])
    latest: dict[Hashable, int] = {}  # our last bar with the music of each of its first hearings
    entries = {}
    for bar, (lap, source) in borrowing.items():
        lap *= part.role == Role.MELODY  # a melody goes on anew, over the same accompaniment
        first = part.bars[firsts[source]]
        kin = latest.get((lap, firsts[firsts[source] - first.lag]))
        if first.relation == Relation.SILENT:
            relation, lag = Relation.SILENT, 0
        elif (lap, firsts[source]) in latest:
            relation, lag = Relation.SAME, bar - latest[lap, firsts[source]]
        elif is_own and part.role != Role.MELODY:
            relation, lag = Relation.SAME, bar - source
        elif first.lag and kin is not None:
            relation, lag = Relation(first.relation), bar - kin
        else:
            relation, lag = Relation.NEW, 0
        latest[lap, firsts[source]] = bar
        entries[bar] = part.bars[source]._replace(relation=relation, lag=lag)
    return entries


def borrowed_lags(lags: Sequence[int], borrowing: Borrowing) -> dict[int, int]:
    """Return how far back each of our bars has one with the same chords, or 0."""
    firsts, latest, ours = first_hearings(lags), dict[int, int](), {}
    for bar, (_, source) in borrowing.items():
        ours[bar] = bar - latest.get(firsts[source], bar)
        latest[firsts[source]] = bar
    return ours


def _riff_lag(parts: Sequence[PartPlan], bar: int) -> int:
    """If most of a bar's notes are repeats, return how far back: new chords would spoil them."""
    entries = [part.bars[bar] for part in parts if part.role != Role.DRUMS]
    repeats = [entry for entry in entries if entry.relation == Relation.SAME]
    is_most = 2 * sum(entry.notes for entry in repeats) > sum(entry.notes for entry in entries)
    return max(repeats, key=lambda entry: entry.notes).lag if is_most else 0


def window(plan: Plan, bars: int, start: int | None = None) -> tuple[Plan, list[int]]:
    """Cut a plan to so many bars at most. Return it with the parts that play there, and stay."""
    may_swap = start is None
    start = fullest_start(plan.parts, bars) if start is None else start
    start += int(playing(plan.parts)[:, start:].any(axis=0).argmax())
    borrowing = laps(range(min(bars, len(plan.chord_lags) - start)), start, len(plan.chord_lags))
    entries = [tuple(borrowed_bars(part, borrowing).values()) for part in plan.parts]
    is_noise = [part.program in NOISES and part.role != Role.DRUMS for part in plan.parts]
    plays = [any(bar.onsets for bar in own) for own in entries]
    kept = [i for i in range(len(entries)) if not i or (plays[i] and not is_noise[i])]
    parts = [replace(part, bars=own) for part, own in zip(plan.parts, entries, strict=True)]
    lead = max(kept, key=lambda i: carries_tune(parts[i]) * _bars_played(parts[i]) * (1 + (not i)))
    if lead and may_swap:  # the file's melody is no tune here, so a line that is takes its place
        kept = [lead, *(i for i in kept if i != lead and plays[i])]
        role = Role.CHORDS if parts[0].thickness >= _CHORDAL_THICKNESS else Role.COUNTER
        parts[0] = replace(parts[0], role=role if parts[0].role == Role.MELODY else parts[0].role)
        parts[lead] = replace(parts[lead], role=Role.MELODY)
    end, tied = start + len(borrowing), borrowed_lags(plan.chord_lags, borrowing)
    lags = (lag or _riff_lag(parts, bar) for bar, lag in tied.items())
    changes, checks = plan.changes[2 * start : 2 * end], plan.chord_checks[start:end]
    return Plan(_renumbered(parts, kept), changes, tuple(lags), checks, plan.off_key), kept


def fewer_parts(plan: Plan, most: Mapping[int, int]) -> tuple[Plan, list[int]]:
    """Keep the first part and, of each role, at most so many that play the most. Say which."""
    kept, counts = [], Counter[int]()
    for i in sorted(range(len(plan.parts)), key=lambda i: (i > 0, -_bars_played(plan.parts[i]))):
        role = plan.parts[i].role
        counts[role] += 1
        if not i or (_bars_played(plan.parts[i]) and counts[role] <= most.get(role, counts[role])):
            kept.append(i)
    return replace(plan, parts=_renumbered(plan.parts, sorted(kept))), sorted(kept)


def _renumbered(parts: Sequence[PartPlan], kept: Sequence[int]) -> tuple[PartPlan, ...]:
    numbers = {old + 1: new + 1 for new, old in enumerate(kept)}

    def bars(part: PartPlan) -> tuple[BarPlan, ...]:
        return tuple(bar._replace(partner=numbers.get(bar.partner, 0)) for bar in part.bars)

    return tuple(replace(parts[i], bars=bars(parts[i])) for i in kept)
