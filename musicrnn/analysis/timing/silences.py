"""Take whole silent bars out of a piece, and remember where they were."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from musicrnn.piece import Meter

MAX_SILENT_BARS = 2  # a longer silence shrinks to one bar

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Cuts:
    """Where a Piece's time zero lies among the steps, and the spans left out after it."""

    zero: int = 0
    spans: tuple[tuple[int, int], ...] = ()

    @cached_property
    def _removed(self) -> list[int]:
        """How much is gone before each span, and after the last."""
        return list(
            itertools.accumulate((end - start for start, end in self.spans), initial=self.zero)
        )

    def shorten(self, step: float) -> float:
        """Return where a step lands. One within a span lands on the seam."""
        passed = bisect.bisect_right(self.spans, step, key=lambda span: span[0])
        inside = max(0, self.spans[passed - 1][1] - step) if passed else 0
        return step + inside - self._removed[passed]

    def restore(self, step: float) -> float:
        """Undo `shorten`. A seam stands for the end of its span."""
        passed = bisect.bisect_right(
            range(len(self.spans)), step, key=lambda i: self.spans[i][0] - self._removed[i]
        )
        return step + self._removed[passed]

    def move(self, changes: Iterable[tuple[int, _Value]], end: int) -> list[tuple[int, _Value]]:
        """Move what holds from a step on, such as meters or chords. The last on a step wins."""
        moved = {max(0, round(self.shorten(step))): value for step, value in changes}
        return [(step, value) for step, value in moved.items() if step < end]


def bar_line(meters: Sequence[tuple[int, Meter]], step: int) -> int:
    """Return the bar line at or before a step. The first meter also reaches back."""
    since, meter = meters[max(0, bisect.bisect_right(meters, step, key=lambda m: m[0]) - 1)]
    return step - (step - since) % meter.bar_steps


def next_bar_line(meters: Sequence[tuple[int, Meter]], step: int) -> int:
    """Return the first bar line after a step."""
    _, meter = meters[max(0, bisect.bisect_right(meters, step, key=lambda m: m[0]) - 1)]
    return bar_line(meters, step) + meter.bar_steps


def find_cuts(spans: Iterable[tuple[int, int]], meters: Sequence[tuple[int, Meter]]) -> Cuts:
    """Cut the bars before the first note, and all but one bar of each long silence."""
    (first, sounded), *others = sorted(spans)
    cuts = []
    for start, end in others:
        if start > sounded:
            lines = [next_bar_line(meters, sounded - 1)]
            while len(lines) < MAX_SILENT_BARS + 2 and lines[-1] <= start:
                lines.append(next_bar_line(meters, lines[-1]))
            if lines[-1] <= start:
                cuts.append((lines[1], bar_line(meters, start)))
        sounded = max(sounded, end)
    return Cuts(bar_line(meters, first), tuple(cuts))
