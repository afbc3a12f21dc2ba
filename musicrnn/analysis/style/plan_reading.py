"""Read the plan off a piece."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from musicrnn.analysis.style.bars import Bar, Bars, by_part, contour, struck
from musicrnn.analysis.style.plan import (
    DRUM_FAMILY,
    FARTHEST_BARS,
    SNARES,
    BarPlan,
    Breath,
    Change,
    PartPlan,
    Plan,
    Relation,
    Role,
    chord_check,
)
from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.half_bars import at_changes, chords_at, half_bar_chords
from musicrnn.piece import STEPS_PER_QUARTER, Chord, Note, Piece

PHRASE_BARS = 4
_BASSES = range(32, 40)  # General MIDI's
_HIGHEST_BASS = 56  # as a mean pitch
_ALIKE_LAGS = (4, 2, 8, 1, 16, 3, 6, 12)  # of two bars that are as alike, the first is named
_ALIKE_SHARE = 0.4
MOTIF_ONSETS = 3  # the fewest in a bar that has a contour
_TELLING_ONSETS = 24  # the fewest from which a part's way of moving is told


@dataclass(frozen=True)
class PlannedPiece:
    """A piece with its plan, and its chords by the half bar."""

    piece: Piece
    bars: Bars
    plan: Plan
    chords: list[Chord]
    parts: list[list[Bar]]


def read_plan(
    piece: Piece, roles: Mapping[int, Role] | None = None, *, is_detailed: bool = True
) -> PlannedPiece:
    """`roles` are those that are known of some parts.

    Without `is_detailed`, it has no sequences, phrasing, motion or snare beats, as in release 2.
    """
    bars, notes = Bars.of(piece), by_part(piece)
    parts = [bars.sort(part_notes) for part_notes in notes]
    chords = half_bar_chords(piece, bars, parts)
    if not piece.chords:
        piece = replace(piece, chords=at_changes(chords, bars.halves()))
    harmonies = [tuple(chords[2 * bar : 2 * bar + 2]) for bar in range(len(bars.meters))]
    plans = _with_bass(
        [_describe(piece, i, part_notes, parts[i]) for i, part_notes in enumerate(notes)], parts
    )
    for index, role in (roles or {}).items():
        plans[index] = replace(plans[index], role=role)
    order = Plan(tuple(plans), (), (), ()).order
    for place, index in enumerate(order):
        is_drum = piece.parts[index].is_drum
        planned = _bar_plans(
            parts[index],
            [()] * len(harmonies) if is_drum else harmonies,
            bars,
            is_detailed=is_detailed and not is_drum,
        )
        planned = _with_counts(planned, parts[index], bars, () if is_drum else piece.chords)
        if not is_drum:
            planned = _with_partners(planned, parts[index], {i: parts[i] for i in order[:place]})
        if is_detailed and is_drum:
            planned = list(map(_with_snare_beats, planned, parts[index]))
        if is_detailed and not is_drum:
            plans[index] = _with_motion(plans[index], parts[index], bars)
        if is_detailed and plans[index].role == Role.MELODY:
            planned = _with_phrasing(planned, parts[index], bars, plans[index].register)
        plans[index] = replace(plans[index], bars=tuple(planned))
    scale = set(piece.key.scale)
    off_key = _percent([not scale.issuperset(chord.pitch_classes) for chord in chords])
    changes = _changes(chords) or (Change.HOLD,) * 2 * len(harmonies)
    lags = _chord_lags(harmonies, plans, piece.has_pickup)
    roots = [chord.root for chord in chords]
    checks = tuple(chord_check(roots, bar) for bar in range(len(harmonies)))
    plan = Plan(tuple(plans), changes, lags, checks, off_key)
    return PlannedPiece(piece, bars, plan, chords, parts)


def _percent(marks: Sequence[bool]) -> int:
    return round(100 * sum(marks) / max(len(marks), 1))


def _describe(piece: Piece, index: int, notes: Sequence[Note], bars: Sequence[Bar]) -> PartPlan:
    part = piece.parts[index]
    if not notes:
        role = Role.DRUMS if part.is_drum else Role.COUNTER if index else Role.MELODY
        return PartPlan.unplayed(role, part.program)
    pitches, onsets = [note.pitch for note in notes], [note.onset_steps for note in notes]
    ended = np.searchsorted(np.sort([note.end_steps for note in notes]), onsets, "right")
    sounding = np.searchsorted(onsets, onsets, "right") - ended
    following = np.append(onsets, max(note.end_steps for note in notes))
    gaps = following[np.searchsorted(onsets, onsets, "right")] - onsets
    counts = [len(bar) for bar in bars if bar]
    thickness = len(notes) / sum(counts)
    role = Role.CHORDS if thickness > 1.6 or sounding.mean() > 2.5 else Role.COUNTER
    role = Role.DRUMS if part.is_drum else role if index else Role.MELODY
    under = (
        ()
        if part.is_drum or not piece.chords
        else zip(pitches, chords_at(piece.chords, onsets), strict=True)
    )
    scale = range(12) if part.is_drum else piece.key.scale
    return PartPlan(
        role, part.program, round(float(np.mean(pitches))), min(pitches), max(pitches),
        round(float(np.mean(counts))), min(round(10 * thickness), 99),
        min(round(float(np.percentile(sounding, 97))), 12),
        min(round(10 * float(np.median([note.length_steps for note in notes] / gaps))), 99),
        round(float(np.median([note.velocity for note in notes]))),
        _percent([pitch % 12 not in chord.pitch_classes for pitch, chord in under]),
        _percent([pitch % 12 not in scale for pitch in pitches]),
    )  # fmt: skip


def _with_bass(plans: list[PartPlan], parts: Sequence[Sequence[Bar]]) -> list[PartPlan]:
    """Name the bass: the bass guitars, or else the lowest part that plays a good deal."""
    presence = [sum(map(bool, bars)) for bars in parts]
    low = [i for i, p in enumerate(plans) if p.role != Role.DRUMS and p.register <= _HIGHEST_BASS]
    basses = [i for i in low if plans[i].program in _BASSES]
    if not basses:
        is_alone = sum(plan.role != Role.DRUMS for plan in plans) == 1
        present = [i for i in low if 4 * presence[i] >= max(presence) and (i or is_alone)]
        basses = sorted(present, key=lambda i: plans[i].register)[:1]
    return [replace(p, role=Role.BASS) if i in basses else p for i, p in enumerate(plans)]


def _with_motion(plan: PartPlan, part: Sequence[Bar], bars: Bars) -> PartPlan:
    tops = [
        (line + onset.position, onset.pitches[0], -onset.position % min(meter.beat_steps, 36))
        for line, meter, bar in zip(bars.lines, bars.meters, part, strict=False)
        for onset in bar
    ]
    if len(tops) < _TELLING_ONSETS:
        return plan
    onsets, pitches, to_beat = np.array(tops).T
    leaps, to_beat = np.abs(np.diff(pitches)), to_beat[:-1]
    marks = leaps == 0, (leaps > 0) & (leaps <= 2), (to_beat > 0) & (np.diff(onsets) > to_beat)
    repeats, steps, syncopes = (round(100 * float(mark.mean())) for mark in marks)
    return replace(plan, repeats=repeats, steps=steps, syncopes=syncopes)


def _with_phrasing(
    plans: Sequence[BarPlan], part: Sequence[Bar], bars: Bars, register: int
) -> list[BarPlan]:
    result, following = list(plans), bars.lines[-1]
    for number in reversed(range(len(part))):
        breath = Breath.NONE
        for onset in reversed(part[number]):
            step = bars.lines[number] + onset.position
            gap, following = following - step, step
            if (
                2 * gap >= 3 * STEPS_PER_QUARTER
                and 2 * (gap - onset.lengths[0]) >= STEPS_PER_QUARTER
            ):
                breath = Breath.REST
            elif gap >= 2 * STEPS_PER_QUARTER:
                breath = max(breath, Breath.LONG_NOTE)
        if part[number]:
            is_late = int(part[number][0].position > 0)
            above = fmean(pitch for onset in part[number] for pitch in onset.pitches) - register
            height = max(-2, min(round(above / 3), 2))
            result[number] = plans[number]._replace(is_late=is_late, breath=breath, height=height)
    return result


def _bar_plans(
    part: Sequence[Bar], harmonies: Sequence[object], bars: Bars, *, is_detailed: bool
) -> list[BarPlan]:
    """Relate each bar to the earlier one that it has most in common with."""
    latest: dict[object, int] = {}
    contents = [_content(bar) for bar in part]
    plans = []
    for number, bar in enumerate(part):
        if not bar:
            plans.append(BarPlan())
            continue
        notes, top, size = struck(bar), bar[0].pitches[0], bars.steps(number)
        shape = tuple((position, *(p - top for p in pitches)) for position, pitches in notes)
        keys: list[tuple[Any, ...]] = [
            (Relation.SAME, size, notes, harmonies[number]),
            (Relation.SAME, size, notes),
            (Relation.TRANSPOSED, size, shape if len(bar) > 1 else notes),
        ]
        if is_detailed and len(bar) >= MOTIF_ONSETS:
            keys.append((Relation.SEQUENCE, size, contour(bar)))
        found = ((key[0], number - latest[key]) for key in keys if key in latest)
        near = (pair for pair in found if pair[1] <= FARTHEST_BARS)
        relation, lag = next(near, None) or _likest(part, contents, number)
        latest |= dict.fromkeys(keys, number)
        pitches = len({pitch for onset in bar for pitch in onset.pitches})
        plans.append(BarPlan(relation, lag, len(bar), pitches))
    return plans


def _content(bar: Bar) -> set[tuple[int, int]]:
    """Return a bar's onsets and its notes, so that rhythm and pitch each count for about half."""
    return {(onset.position, pitch) for onset in bar for pitch in (-1, *onset.pitches)}


def _likest(
    part: Sequence[Bar], contents: Sequence[set[tuple[int, int]]], bar: int
) -> tuple[Relation, int]:
    best, content = (_ALIKE_SHARE, Relation.NEW, 0), contents[bar]
    rhythm = [onset.position for onset in part[bar]]
    for lag in (lag for lag in _ALIKE_LAGS if lag <= bar):
        is_same_rhythm = rhythm == [onset.position for onset in part[bar - lag]]
        share = len(content & contents[bar - lag]) / len(content | contents[bar - lag])
        share += _ALIKE_SHARE * is_same_rhythm
        if share > best[0]:
            best = share, Relation.SAME_RHYTHM if is_same_rhythm else Relation.ALIKE, lag
    return best[1:]


def _with_counts(
    plans: Sequence[BarPlan], part: Sequence[Bar], bars: Bars, chords: Chords
) -> list[BarPlan]:
    """Count each bar's notes: those outside the chords or, with no chords, those of each drum."""
    steps = [
        line + onset.position for line, bar in zip(bars.lines, part, strict=False) for onset in bar
    ]
    under, result = iter(chords_at(chords, steps) if chords else ()), []
    for plan, bar in zip(plans, part, strict=True):
        pitches = [pitch for onset in bar for pitch in onset.pitches]
        if chords:
            tones = (next(under).pitch_classes for _ in bar)
            outside = sum(
                p % 12 not in chord for o, chord in zip(bar, tones, strict=True) for p in o.pitches
            )
            plan = plan._replace(non_chord_notes=min(outside, 255))
        else:
            families = [DRUM_FAMILY[pitch] for pitch in pitches]
            kicks, snares = (min(families.count(family), 255) for family in (0, 1))
            plan = plan._replace(kit=sum({1 << f for f in families}), kicks=kicks, snares=snares)
        result.append(plan._replace(notes=min(len(pitches), 255)))
    return result


def _with_snare_beats(plan: BarPlan, bar: Bar) -> BarPlan:
    strokes = (onset.position for onset in bar if not set(SNARES).isdisjoint(onset.pitches))
    beats = (at // STEPS_PER_QUARTER for at in strokes if not at % STEPS_PER_QUARTER)
    return plan._replace(snare_beats=sum(1 << beat for beat in beats))


def _with_partners(
    plans: Sequence[BarPlan], part: Sequence[Bar], earlier: dict[int, Sequence[Bar]]
) -> list[BarPlan]:
    result = list(plans)
    for number, bar in enumerate(part):
        rhythm = [onset.position for onset in bar]
        for index, other in earlier.items() if len(bar) > 1 else ():
            theirs = other[number]
            if len(theirs) == len(bar) and rhythm == [onset.position for onset in theirs]:
                is_doubling = all(
                    any((b.pitches[0] - pitch) % 12 == 0 for pitch in a.pitches)
                    for a, b in zip(bar, theirs, strict=True)
                )
                if is_doubling >= result[number].is_doubling:
                    result[number] = plans[number]._replace(
                        partner=index + 1, is_doubling=is_doubling
                    )
    return result


def _changes(chords: Sequence[Chord]) -> tuple[int, ...]:
    changes, heard, before_last = [], set[Chord](), None
    for last, chord in zip([None, *chords], chords, strict=False):
        if chord == last:
            changes.append(Change.HOLD)
            continue
        kind = Change.TO_HEARD if chord in heard else Change.TO_NEW
        kind = Change.BACK if chord == before_last else kind
        changes.append(Change.SAME_ROOT if last and last.root == chord.root else kind)
        heard.add(chord)
        before_last = last
    return tuple(changes)


def _chord_lags(
    harmonies: Sequence[object], parts: Sequence[PartPlan], has_pickup: bool
) -> tuple[int, ...]:
    """Tie together bars whose chords must stay equal: a part, or a phrase's chords, come back."""
    links = [
        (bar, bar - entry.lag)
        for part in parts
        for bar, entry in enumerate(part.bars)
        if part.role != Role.DRUMS and entry.relation == Relation.SAME
    ]
    phrases: dict[object, int] = {}
    for start in range(has_pickup, len(harmonies) - PHRASE_BARS + 1, PHRASE_BARS):
        first = phrases.setdefault(tuple(harmonies[start : start + PHRASE_BARS]), start)
        links += [(start + i, first + i) for i in range(PHRASE_BARS)]
    parents = list(range(len(harmonies)))

    def root(bar: int) -> int:
        while parents[bar] != bar:
            parents[bar] = bar = parents[parents[bar]]
        return bar

    for one, other in links:
        if harmonies[one] == harmonies[other]:
            first, second = sorted((root(one), root(other)))
            parents[second] = first
    latest: dict[int, int] = {}
    lags = []
    for bar in range(len(harmonies)):
        lag = bar - latest.get(root(bar), bar)
        lags.append(lag * (lag <= FARTHEST_BARS))
        latest[root(bar)] = bar
    return tuple(lags)
