"""The sections of a form, and how many bars each has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, cycle, islice, pairwise
from string import ascii_uppercase
from typing import NamedTuple

from musicrnn.parsing.chord_symbols import Progression
from musicrnn.parsing.forms import BLUES_BARS, INTRO, USUAL_BARS, VERSE, Form, Heading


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


def inherited(form: Form) -> Form:
    """A section that comes back has the length, key and tempo that it first had, unless told."""
    firsts: dict[str, Heading] = {}
    result = []
    for heading in form:
        first = firsts.setdefault(heading.kind, heading)
        keyed = heading if heading.key or heading.shift is not None else first
        bars, tempo_bpm = heading.bars or first.bars, heading.tempo_bpm or first.tempo_bpm
        source = heading.source or (first.source if heading.label == first.label else None)
        result.append(Heading(heading.label, bars, keyed.key, keyed.shift, tempo_bpm, source))
    return tuple(result)


def opened_by(form: Form, bars: int) -> Form:
    """Make a primer of so many bars a song's first section, or its first two. No intro precedes."""
    first, *later = form[form[0].kind == INTRO and not form[0].bars :]
    if later and bars >= 2 * USUAL_BARS[VERSE] and not first.bars:
        first = first._replace(bars=round(bars / 8) * 4)
        later[0] = later[0]._replace(bars=later[0].bars or bars - (first.bars or 0))
    whole_phrases = max(-(-bars // 4) * 4, USUAL_BARS.get(first.kind, 0))
    return (first._replace(bars=first.bars or whole_phrases), *later)


def usual_lengths(form: Form, chords: Mapping[str, Progression], least: int = 0) -> list[int]:
    """Return the bars of each section where nothing sets the length of the whole."""

    def usual(heading: Heading) -> int:
        bars = max(USUAL_BARS.get(heading.kind, 8 if len(form) <= 8 else 4), least)
        given = len(chords.get(heading.label) or chords.get(heading.kind, ())) or bars
        return given if bars % given else bars

    return [heading.bars or usual(heading) for heading in form]


def fitted_lengths(form: Form, usual: Sequence[int], bars: int) -> list[int] | None:
    """Share so many bars among the sections of no stated length, in whole phrases if that fits."""
    free = {
        heading.kind: length
        for heading, length in zip(form, usual, strict=True)
        if not heading.bars
    }
    times = Counter(heading.kind for heading in form if not heading.bars)
    spare = bars - sum(heading.bars or 0 for heading in form)
    if len(set(free.values())) == 1 and spare > 0 and spare % times.total() == 0:
        return [heading.bars or spare // times.total() for heading in form]
    for unit in 4, 2, 1:
        lengths, left = dict.fromkeys(free, unit), spare - unit * times.total()
        while fitting := [kind for kind in free if unit * times[kind] <= left]:
            kind = min(
                fitting, key=lambda kind: ((lengths[kind] + unit / 2) / free[kind], -times[kind])
            )
            lengths[kind] += unit
            left -= unit * times[kind]
        if not left:
            return [heading.bars or lengths[heading.kind] for heading in form]
    return None


def nearest_lengths(form: Form, usual: Sequence[int], bars: float) -> list[int]:
    """Scale the sections of no stated length alike, to come near so many bars."""
    stated = sum(heading.bars or 0 for heading in form)
    share = (bars - stated) / max(sum(usual) - stated, 1)
    return [
        heading.bars or max(round(n * share), 1) for heading, n in zip(form, usual, strict=True)
    ]


def blues(choruses: int) -> Form:
    """Give each chorus another letter, so that its melody is new."""
    return tuple(Heading(letter, BLUES_BARS) for letter in islice(cycle(ascii_uppercase), choruses))


def lay_out_form(form: Form, bar_lines: Sequence[int]) -> list[Section]:
    starts = pairwise(accumulate((heading.bars or 0 for heading in form), initial=0))
    return [
        Section(heading, tuple(bar_lines[start : end + 1]))
        for heading, (start, end) in zip(form, starts, strict=True)
    ]
