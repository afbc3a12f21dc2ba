"""Plan a melody in phrases that answer each other, from the strains in `phrases.txt`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from musicrnn.analysis.style.plan import BarPlan, Breath, Change, PartPlan, Plan, Relation, Role
from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.arrangement.borrowing import borrowed_bars
from musicrnn.chart.strains import STRAIN_BARS, Strain
from musicrnn.parsing.forms import BRIDGE, CHORUS, INTRO, OUTRO

SUNG_COMPASS = 17  # an octave and a fourth
# A voice in its middle register, which moves as the hymns and carols do.
VOICE = PartPlan(Role.MELODY, 53, 68, 60, 77, 4, 10, 1, 10, 96, 25, 0, (), 18, 52, 12)
_BAR = re.compile(r"(>?)([a-z])([\^'~]?)([0-9]*)([,_]?)(\+*|-*)")
_RELATIONS = {"^": Relation.SEQUENCE, "'": Relation.SAME_RHYTHM, "~": Relation.ALIKE}
_BREATHS = {"": Breath.NONE, "_": Breath.LONG_NOTE, ",": Breath.REST}
_BREATHLESS_BARS = 2  # in a row, at most, so that a phrase is always under four
_SHARES = 0.7, 1.8  # by which a strain's onsets may be scaled


@cache
def strains() -> dict[str, list[tuple[BarPlan, ...]]]:
    """Return the bars of every strain, by the kind of section that it suits."""
    text = Path(__file__).with_name("phrases.txt").read_text(encoding="utf-8")
    kinds: dict[str, list[tuple[BarPlan, ...]]] = {}
    for kind, row in re.findall(r"(?m)^(\w+): (.*)", text):
        kinds.setdefault(kind, []).append(_read_strain(row))
    return kinds


def _read_strain(row: str) -> tuple[BarPlan, ...]:
    bars, firsts = list[BarPlan](), dict[str, int]()
    for number, (late, name, mark, count, breath, height) in enumerate(_BAR.findall(row)):
        lag = number - firsts.setdefault(name, number)
        like = bars[-lag] if lag else BarPlan(Relation.NEW)
        if lag and not mark:
            bars.append(like._replace(relation=Relation.SAME, lag=lag))
            continue
        bars.append(
            BarPlan(
                _RELATIONS.get(mark, Relation.NEW), lag, int(count or like.onsets),
                is_late=int(bool(late) or like.is_late), breath=_BREATHS[breath],
                height=height.count("+") - height.count("-"),
            )
        )  # fmt: skip
    return tuple(bars)


def phrase_plan(
    form: Sequence[Strain], like: PartPlan, onsets: float, rng: np.random.Generator
) -> Plan:
    """Return a melody in the manner of `like`, of about so many onsets a bar, over open chords.

    It waits through an intro, and an outro is the end of the chorus again.
    """
    drawn = list[BarPlan]()  # a strain for each label, end to end
    starts, borrowing = dict[str, int](), dict[int, tuple[int, int]]()
    chorus = next((strain.label for strain in form if strain.kind == CHORUS), "")
    for label, kind, first, bars in form:
        is_tag = kind == OUTRO and chorus in starts and bars < STRAIN_BARS
        if not (is_tag or label in starts):
            choices = strains().get(kind) or strains()[BRIDGE]
            starts[label] = len(drawn)
            drawn += choices[rng.integers(len(choices))]
        start = starts[chorus if is_tag else label]
        places = [(0, bar) for bar in range(STRAIN_BARS - bars, STRAIN_BARS)]
        for bar, (lap, source) in enumerate(places if is_tag else _places(bars), first):
            borrowing[bar] = lap, start + source
    share = float(np.clip(onsets / fmean(bar.onsets for bar in drawn), *_SHARES))
    part = replace(like, role=Role.MELODY, polyphony=1, thickness=10)
    part = replace(part, bars=tuple(_filled(bar, share, like) for bar in drawn))
    melody = _breathing(list(borrowed_bars(part, borrowing).values()))
    lags = tuple(
        bar.lag * (bar.relation == Relation.SAME and bar.lag >= PHRASE_BARS) for bar in melody
    )
    if form[0].kind == INTRO and any(strain.kind != INTRO for strain in form):
        for _, _, first, bars in (strain for strain in form if strain.label == form[0].label):
            melody[first : first + bars] = [BarPlan()] * bars
    part = replace(part, bars=tuple(melody), density=round(fmean(b.onsets for b in part.bars)))
    return Plan((part,), (Change.OPEN,) * 2 * len(lags), lags, (0,) * len(lags))


def _places(bars: int) -> list[tuple[int, int]]:
    """Stretch a strain to so many bars. Its first half comes again, and its close is new."""
    if bars <= STRAIN_BARS:
        close = min(bars // 2, 2) if bars < STRAIN_BARS else 0
        return [(0, b) for b in (*range(bars - close), *range(STRAIN_BARS - close, STRAIN_BARS))]
    opening = (bars - 1) % STRAIN_BARS + 1
    laps = range(1, (bars - opening) // STRAIN_BARS + 1)
    again = [(lap * (b >= PHRASE_BARS), b) for lap in laps for b in range(STRAIN_BARS)]
    return [(0, bar) for bar in range(opening)] + again


def _filled(bar: BarPlan, share: float, like: PartPlan) -> BarPlan:
    onsets = round(bar.onsets * share) if bar.onsets > 1 else 1
    outside = round((onsets - 1) * like.off_chord / 100 * 1.3)
    pitches = min(onsets, 2 + onsets // 3)
    return bar._replace(onsets=onsets, notes=onsets, pitches=pitches, non_chord_notes=outside)


def _breathing(bars: list[BarPlan]) -> list[BarPlan]:
    for number in range(_BREATHLESS_BARS, len(bars)):
        if all(bar.breath != Breath.REST for bar in bars[number - _BREATHLESS_BARS : number + 1]):
            bars[number] = bars[number]._replace(breath=Breath.REST)
    return bars
