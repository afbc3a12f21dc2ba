"""Give each section of a form its length, and lay the form out as spans."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, cycle, islice, pairwise
from string import ascii_uppercase

from musicrnn.composing.spans import Section, Span, cut
from musicrnn.parsing.chords import Progression
from musicrnn.parsing.forms import BLUES_BARS, USUAL_BARS, Form, Heading


def inherited(form: Form) -> Form:
    """A section that comes back has the length, key and tempo that it first had, unless told."""
    firsts: dict[str, Heading] = {}
    result = []
    for own in form:
        first = firsts.setdefault(own.kind, own)
        keyed = own if own.key or own.shift is not None else first
        bars, tempo_bpm = own.bars or first.bars, own.tempo_bpm or first.tempo_bpm
        result.append(Heading(own.label, bars, keyed.key, keyed.shift, tempo_bpm))
    return tuple(result)


def usual_lengths(form: Form, chords: Mapping[str, Progression], least: int = 0) -> list[int]:
    """Return the bars of each section where nothing sets the length of the whole."""

    def usual(own: Heading) -> int:
        bars = max(USUAL_BARS.get(own.kind, 8 if len(form) <= 8 else 4), least)
        given = len(chords.get(own.label) or chords.get(own.kind, ())) or bars
        return given if bars % given else bars

    return [own.bars or usual(own) for own in form]


def fitted_lengths(form: Form, usual: Sequence[int], bars: int) -> list[int] | None:
    """Share so many bars among the sections of no stated length, in whole phrases if that fits."""
    free = {own.kind: length for own, length in zip(form, usual, strict=True) if not own.bars}
    times = Counter(own.kind for own in form if not own.bars)
    spare = bars - sum(own.bars or 0 for own in form)
    if len(set(free.values())) == 1 and spare > 0 and spare % times.total() == 0:
        return [own.bars or spare // times.total() for own in form]
    for unit in 4, 2, 1:
        lengths, left = dict.fromkeys(free, unit), spare - unit * times.total()
        while fitting := [kind for kind in free if unit * times[kind] <= left]:
            kind = min(
                fitting, key=lambda kind: ((lengths[kind] + unit / 2) / free[kind], -times[kind])
            )
            lengths[kind] += unit
            left -= unit * times[kind]
        if not left:
            return [own.bars or lengths[own.kind] for own in form]
    return None


def nearest_lengths(form: Form, usual: Sequence[int], bars: float) -> list[int]:
    """Scale the sections of no stated length alike, to come near so many bars."""
    stated = sum(own.bars or 0 for own in form)
    share = (bars - stated) / max(sum(usual) - stated, 1)
    return [own.bars or max(round(n * share), 1) for own, n in zip(form, usual, strict=True)]


def blues(choruses: int) -> Form:
    """The chords come round, and the melody is new each time."""
    return tuple(Heading(letter, BLUES_BARS) for letter in islice(cycle(ascii_uppercase), choruses))


def lay_out_form(form: Form, bar_lines: Sequence[int]) -> list[Section]:
    starts = pairwise(accumulate((own.bars or 0 for own in form), initial=0))
    return [
        Section(own, tuple(bar_lines[start : end + 1]))
        for own, (start, end) in zip(form, starts, strict=True)
    ]


def form_spans(sections: Sequence[Section]) -> list[Span]:
    """An equal label repeats. A prime repeats the first half, and a new name none."""
    spans: list[Span] = []
    firsts: dict[str, Section] = {}  # the longest hearing of each label
    for own in sections:
        unlike = tuple(own.start - first.start for first in firsts.values())
        kin = firsts.get(own.label) or next(
            (s for s in firsts.values() if s.kind == own.kind), None
        )
        repeated = min(kin.bars, own.bars // (1 if kin.label == own.label else 2)) if kin else 0
        if kin and repeated:
            spans.append(Span(own.start, own.lines[repeated], "all", lag=own.start - kin.start))
            spans = cut(spans, [kin.lines[repeated]])
        if repeated < own.bars:
            spans.append(Span(own.lines[repeated], own.end, unlike=unlike))
            firsts[own.label] = own
    return spans
