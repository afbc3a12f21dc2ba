"""Stretches of a part that are to be written, and a form such as A A' B A laid out as them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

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


class Section(NamedTuple):
    label: str
    start: int
    end: int


def sections(form: Sequence[str], bar_lines: Sequence[int]) -> list[tuple[str, Sequence[int]]]:
    """Return each section's label with its bar lines, of which the last is the next one's first."""
    bars = (len(bar_lines) - 1) // max(len(form), 1)
    return [(label, bar_lines[i * bars : (i + 1) * bars + 1]) for i, label in enumerate(form)]


def form_spans(form: Sequence[str], bar_lines: Sequence[int]) -> list[Span]:
    """An equal label repeats. A prime repeats the first half, and a new letter none."""
    spans: list[Span] = []
    firsts: dict[str, int] = {}
    for label, lines in sections(form, bar_lines):
        start, middle, end = lines[0], lines[(len(lines) - 1) // 2], lines[-1]
        if label in firsts:
            spans.append(Span(start, end, "all", lag=start - firsts[label]))
            continue
        unlike = tuple(start - first for first in firsts.values())
        kin = [first for other, first in firsts.items() if other[0] == label[0]]
        firsts[label] = start
        if kin and middle > start:
            spans.append(Span(start, middle, "all", lag=start - kin[0]))
            spans = cut(spans, [kin[0] + middle - start])
            start = middle
        spans.append(Span(start, end, unlike=unlike))
    return spans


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
