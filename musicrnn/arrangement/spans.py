"""Stretches of a part that are to be written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from musicrnn.chart.chart import Chart
from musicrnn.chart.sections import Section
from musicrnn.options.readers import GivenNotes

Keep = Literal["nothing", "rhythm", "pitches", "all"]


@dataclass(frozen=True)
class Span:
    """A stretch of one part, in steps. No new note crosses its end.

    What it keeps comes from the notes that were there, or else from those `lag` steps before.
    """

    start: int
    end: int
    keep: Keep = "nothing"
    lag: int = 0
    unlike: tuple[int, ...] = ()  # lags of earlier sections that it must not follow


Spans = Mapping[int, tuple[Span, ...]]  # by part, each in order


def cut(spans: Iterable[Span], times: Iterable[int]) -> list[Span]:
    """Divide spans at the given times."""
    times = sorted(set(times))
    return [
        replace(span, start=a, end=b)
        for span in spans
        for a, b in pairwise(
            [span.start, *(t for t in times if span.start < t < span.end), span.end]
        )
    ]


def origin(spans: Sequence[Span], time: int) -> int:
    """Return when the music at `time` is first heard."""
    for span in reversed(spans):
        if span.start <= time < span.end:
            time -= span.lag
    return time


def form_spans(chart: Chart, parts: int, primer: GivenNotes | None) -> Spans:
    """Lay a new piece's form out for each part, from where its share of the primer ends."""
    spans = _section_spans(chart.sections) or [Span(chart.start, chart.bar_lines[-1])]
    is_dropped = primer is not None and 0 < primer.end_steps <= chart.start
    if chart.start and (len(chart.sections) > 1 or is_dropped):
        spans.insert(0, Span(0, chart.start))
    else:
        spans[0] = replace(spans[0], start=0)
    by_part = dict.fromkeys(range(parts), tuple(spans))
    if primer:
        end = primer.end_steps
        if chart.is_song:  # a section that it reaches the last bar of gains no notes
            end = next((s.end for s in chart.sections if s.lines[-2] < end <= s.end), end)
        later = cut(spans, (end + lag for lag in (0, *(span.lag for span in spans))))
        for part in range(len(primer.piece.parts)):
            by_part[part] = tuple(span for span in later if span.start >= end)
    return by_part


def song_spans(chart: Chart) -> tuple[Span, ...]:
    """Return the spans of the sections that do not come from the user's file."""
    given = [range(s.start, s.end) for s in chart.sections if s.heading.source]
    spans = _section_spans(chart.sections)
    return tuple(span for span in spans if not any(span.start in steps for steps in given))


def _section_spans(sections: Sequence[Section]) -> list[Span]:
    """An equal label repeats. A prime repeats the first half, and a new name nothing."""
    spans: list[Span] = []
    firsts: dict[str, Section] = {}  # the longest hearing of each label
    for section in sections:
        unlike = tuple(section.start - first.start for first in firsts.values())
        of_its_kind = (first for first in firsts.values() if first.kind == section.kind)
        earlier, repeated = firsts.get(section.label) or next(of_its_kind, None), 0
        if earlier:
            is_prime = earlier.label != section.label
            repeated = min(earlier.bars, section.bars // 2 if is_prime else section.bars)
        if earlier and repeated:
            lag = section.start - earlier.start
            spans.append(Span(section.start, section.lines[repeated], "all", lag))
            spans = cut(spans, [earlier.lines[repeated]])
        if repeated < section.bars:
            spans.append(Span(section.lines[repeated], section.end, unlike=unlike))
            firsts[section.label] = section
    return spans
