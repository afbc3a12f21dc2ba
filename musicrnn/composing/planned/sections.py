"""A skeleton for named sections: each borrows a stretch of a plan, thinned to suit it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from musicrnn.analysis.style.plan import BarPlan, Change, PartPlan, Plan, Role
from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.composing.planned import entries
from musicrnn.composing.planned.skeleton import (
    Borrowing,
    borrowed_bars,
    borrowed_lags,
    laps,
    playing,
)
from musicrnn.composing.spans import Section
from musicrnn.nn.parameters import Array
from musicrnn.parsing.forms import BRIDGE, CHORUS, INTRO, OUTRO, VERSE

CHORDS_PATH = Path(__file__).with_name("section_chords.json")
PLACES = FIRST, MIDDLE, LAST = range(3)  # of a chord in its section
_SHARES = {INTRO: 0.6, VERSE: 0.8, BRIDGE: 0.8}  # of the chorus's notes in a bar, at most
_SPARSEST = 0.5


def song_plan(plan: Plan, sections: Sequence[Section], *, opens_with_tune: bool) -> Plan:
    """Return a plan with an entry for every bar. The planner replaces those that are repeats."""
    starts = _starts(plan, sections)
    kinds = {own.kind for own in sections}
    parts: list[list[BarPlan]] = [[] for _ in plan.parts]
    changes, lags, checks = list[int](), list[int](), list[int]()
    chorus = _entries(plan, laps(range(8), starts.get(CHORUS, 0), len(plan.chord_lags)), CHORUS)
    for own in sections:
        borrowing = laps(range(own.bars), starts[own.kind], len(plan.chord_lags))
        found = _entries(plan, borrowing, own.kind)
        if own.kind == INTRO and len(kinds) > 1 and not opens_with_tune and _notes(found[1:]):
            found[0] = [BarPlan()] * own.bars
        if own.kind in _SHARES and len(kinds) > 1:
            found = _thinned(
                plan,
                found,
                _SHARES[own.kind] * _notes(chorus if CHORUS in kinds else found),
                own.kind,
            )
        for part, bars, new in zip(plan.parts, parts, found, strict=True):
            if part.role == Role.DRUMS and own.bars > 1 and entries.has_beat(new[-2]):
                new[-1] = entries.drum_fill(new[-2])
            bars += new
        sources = [source for _, source in borrowing.values()]
        changes += (plan.changes[2 * source + half] for source in sources for half in (0, 1))
        changes[-2 * own.bars] = Change.TO_HEARD if lags else Change.TO_NEW
        lags += borrowed_lags(plan.chord_lags, borrowing).values()
        drawn = {changes[half] for half in range(1 - 2 * own.bars, 0) if not lags[half // 2]}
        if drawn <= {Change.HOLD, Change.SAME_ROOT} and own.bars >= PHRASE_BARS:  # all on one root
            changes[-2 * (own.bars // 2)], lags[-own.bars :] = Change.TO_NEW, [0] * own.bars
        checks += (plan.chord_checks[source] for source in sources)
    shaped = (replace(part, bars=tuple(bars)) for part, bars in zip(plan.parts, parts, strict=True))
    return Plan(tuple(shaped), tuple(changes), tuple(lags), tuple(checks), plan.off_key)


def _starts(plan: Plan, sections: Sequence[Section]) -> dict[str, int]:
    """The chorus takes the fullest phrases that have the tune, and the rest others if they can."""
    notes = np.array([[bar.notes for bar in part.bars] for part in plan.parts]).sum(axis=0)
    has_tune = np.array([bar.pitches > 1 for bar in plan.parts[0].bars], float)
    taken, starts = np.zeros(len(notes)), dict[str, int]()
    for own in sorted(sections, key=lambda own: (own.kind != CHORUS, own.kind in (INTRO, OUTRO))):

        def worth(start: int, own: Section = own) -> float:
            bars = slice(start, start + own.bars)
            fullness = notes[bars].mean() / notes.max() * (own.kind == CHORUS)
            return float(2 * has_tune[bars].mean() + fullness - taken[bars].mean())

        best = max(range(0, max(len(notes) - own.bars, 0) + 1, PHRASE_BARS), key=worth)
        kin = starts.get({INTRO: VERSE, OUTRO: CHORUS}.get(own.kind, own.kind), best)
        taken[starts.setdefault(own.kind, kin) : kin + own.bars] = 1
    return starts


def _entries(plan: Plan, borrowing: Borrowing, kind: str) -> list[list[BarPlan]]:
    """In a chorus everybody plays, and the melody in any section."""
    found = []
    for index, part in enumerate(plan.parts):
        bars = borrowed_bars(part, borrowing)
        is_scarce = 2 * sum(bar.onsets > 0 for bar in bars.values()) < len(bars)
        if is_scarce and (kind == CHORUS or not index) and playing([part]).any():
            bars = entries.where_it_plays(part, list(borrowing), may_name=False)
        found.append(list(bars.values()))
    return found


def _notes(found: Sequence[Sequence[BarPlan]]) -> float:
    return sum(sum(bar.notes for bar in bars) / len(bars) for bars in found)


def _thinned(plan: Plan, found: list[list[BarPlan]], most: float, kind: str) -> list[list[BarPlan]]:
    """Leave out what the harmony can spare, and then play less, down to so many notes a bar."""
    spare = _spare(plan.parts, found)
    drums = [i for i, part in enumerate(plan.parts) if part.role == Role.DRUMS and kind == INTRO]
    for number, index in enumerate((*spare, *drums)):
        others = [bars for i, bars in enumerate(found) if i != index]
        if (not number or _notes(found) > most) and _notes(others):
            found[index] = [BarPlan()] * len(found[index])
    share = min(max(most / max(_notes(found), 1), _SPARSEST), 1)
    is_kept = [
        part.role == Role.DRUMS or (not i and len(found) > 1) for i, part in enumerate(plan.parts)
    ]
    is_silent = [0, *(not any(bar.onsets for bar in bars) for bars in found)]
    return [
        [
            (bar if kept else bar.scaled(share))._replace(
                partner=bar.partner * (share == 1 and not is_silent[bar.partner])
            )
            for bar in bars
        ]
        for bars, kept in zip(found, is_kept, strict=True)
    ]


def _spare(parts: Sequence[PartPlan], found: Sequence[Sequence[BarPlan]]) -> list[int]:
    """Return the parts that play, but for the melody, the drums, one bass and one in between."""
    present = sorted(range(1, len(parts)), key=lambda i: -sum(bar.onsets > 0 for bar in found[i]))
    present = [i for i in present if parts[i].role != Role.DRUMS and _notes([found[i]])]
    basses = [i for i in present if parts[i].role == Role.BASS]
    inner = sorted((i for i in present if i not in basses), key=lambda i: parts[i].role)
    return [*inner[:0:-1], *basses[1:]]


@cache
def _chord_odds() -> dict[str, Array]:
    tables = json.loads(CHORDS_PATH.read_text(encoding="utf-8"))
    return {kind: np.array(table) for kind, table in tables.items()}


def root_nats(section: Section, start: int, end: int, *, is_minor: bool) -> Array:
    """Return how much likelier each root is from `start` to `end` than anywhere in a song."""
    place = FIRST if start <= section.start else LAST if end >= section.end else MIDDLE
    table = _chord_odds().get(section.kind)
    return np.zeros(12) if table is None else np.array(table[int(is_minor), place])
