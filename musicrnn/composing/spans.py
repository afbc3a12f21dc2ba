"""Stretches of a part that are to be written, and the sections of a form."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from musicrnn.parsing.forms import Heading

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
    heading: Heading
    lines: tuple[int, ...]  # its bar lines, of which the last is the next section's first

    @property
    def label(self) -> str:
        return self.heading.label

    @property
    def kind(self) -> str:
        return self.heading.kind

    @property
    def start(self) -> int:
        return self.lines[0]

    @property
    def end(self) -> int:
        return self.lines[-1]

    @property
    def bars(self) -> int:
        return len(self.lines) - 1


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
