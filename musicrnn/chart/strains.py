"""A chart as strains: its sections or, where it has none, stretches of eight bars."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from musicrnn.chart.chart import Chart
from musicrnn.chart.progressions import chord_at
from musicrnn.parsing.forms import BRIDGE, CHORUS, USUAL_BARS, VERSE, section_kind

STRAIN_BARS = 8


class Strain(NamedTuple):
    label: str  # those with one label have one tune
    kind: str  # the part of a song that it is, or is most like
    first: int  # in bars from the first full one
    bars: int


def chart_strains(chart: Chart, marks: Sequence[tuple[int, str]] = ()) -> list[Strain]:
    """`marks` name the sections of a user's file."""
    lines = [line for line in chart.bar_lines if line >= chart.start]
    marks = marks or [(section.start, section.label) for section in chart.sections]
    named = {sum(line < step for line in lines): name for step, name in marks if step < lines[-1]}
    if named:
        return _strains({0: "", **named}, len(lines) - 1)
    if not chart.chords:
        return plain_strains(len(lines) - 1)
    seen, labels = Counter[Hashable](), {}
    for first in range(0, len(lines) - 1, STRAIN_BARS):  # a tune comes twice over the same chords
        chords = tuple(chord_at(chart.chords, line) for line in lines[:-1][first:][:STRAIN_BARS])
        seen[chords] += 1
        labels[first] = f"{list(seen).index(chords)}.{seen[chords] % 4 == 3:d}"
    return _strains(labels, len(lines) - 1)


def plain_strains(bars: int) -> list[Strain]:
    """Return AA, ABA or AABA, and so on round."""
    firsts = range(0, bars, STRAIN_BARS)
    letters = "ABA" if len(firsts) == 3 else chain.from_iterable(repeat("AABA"))
    return _strains(dict(zip(firsts, letters, strict=False)), bars)


def _strains(labels: dict[int, str], bars: int) -> list[Strain]:
    unnamed = dict.fromkeys(n for n in labels.values() if section_kind(n) not in USUAL_BARS)
    stand_ins: Iterable[str] = chain((VERSE, CHORUS), repeat(BRIDGE))
    kinds = dict(zip(unnamed, stand_ins, strict=False))
    return [
        Strain(
            labels[first],
            kinds.get(labels[first]) or section_kind(labels[first]),
            first,
            end - first,
        )
        for first, end in pairwise([*sorted(labels), bars])
        if first < end
    ]
