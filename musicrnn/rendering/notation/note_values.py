"""Cut the notes and rests of one bar into values that show where the beats are.

A bar is a tree: it divides into groups of beats, beats, half beats and so on, and a span divides
into three where its notes are triplets. A note is written whole if it fits the span around it, and
is otherwise tied across that span's divisions.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from musicrnn.piece import STEPS_PER_QUARTER, Meter

_PLAIN_STEPS = tuple(3 << power for power in range(7))  # from a 32nd note to a breve
_DOTTED_STEPS = tuple(steps * 3 // 2 for steps in _PLAIN_STEPS[1:])


@dataclass(frozen=True)
class Span:
    """A stretch of a bar, in steps from its bar line. It has parts if a note ends inside it."""

    start: int
    end: int
    parts: tuple[Span, ...] = ()
    is_triplet: bool = False  # its three parts are written as if there were two


@dataclass(frozen=True)
class Value:
    """One note head or rest, and the triplet that it lies in."""

    start: int
    end: int
    triplet: Span | None = None


def divide_bar(meter: Meter, edges: Collection[int]) -> Span:
    """Return the tree of a bar in which notes begin or end at `edges`."""
    return _divide(0, meter.bar_steps, meter.beat_steps, edges, in_triplet=False)


def _divide(start: int, end: int, beat: int, edges: Collection[int], *, in_triplet: bool) -> Span:
    length = end - start
    inner = [edge for edge in edges if start < edge < end]
    if not inner and (in_triplet or length in _PLAIN_STEPS + _DOTTED_STEPS):
        return Span(start, end)
    is_triplet = not in_triplet and _is_triplet(length, {edge - start for edge in inner})
    sizes = [length // 3] * 3 if is_triplet else _sizes(length, length if in_triplet else beat)
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=start))
    parts = (_divide(*each, beat, inner, in_triplet=in_triplet or is_triplet) for each in bounds)
    return Span(start, end, tuple(parts), is_triplet)


def _is_triplet(length: int, edges: set[int]) -> bool:
    if length == STEPS_PER_QUARTER and edges <= {4, 8, 16, 20}:
        return True
    return length in _PLAIN_STEPS[:6] and edges <= {length // 3, 2 * length // 3}


def _sizes(length: int, beat: int) -> list[int]:
    if length <= beat:
        return [length // 3] * 3 if length in _DOTTED_STEPS else [length // 2] * 2
    beats = length // beat
    if beats <= 3:
        return [beat] * beats
    if beats % 2 == 0:
        return [length // 2] * 2
    return [2 * beat] * (beats // 2 - 1) + [3 * beat]


def values(span: Span, start: int, end: int, *, is_rest: bool) -> list[Value]:
    """Return what is tied together to fill from `start` to `end`, both among the tree's edges."""
    return list(_values(span, start, end, is_rest, None))


def _values(
    span: Span, start: int, end: int, is_rest: bool, triplet: Span | None
) -> Iterator[Value]:
    triplet = span if span.is_triplet else triplet
    touched = [part for part in span.parts if part.start < end and start < part.end]
    if len(touched) == 1:
        yield from _values(touched[0], start, end, is_rest, triplet)
    elif not touched or _fits(span, touched, Value(start, end, triplet), is_rest):
        yield Value(start, end, triplet)
    else:
        cut = touched[0].end if start > touched[0].start else touched[-1].start
        yield from _values(span, start, cut, is_rest, triplet)
        yield from _values(span, cut, end, is_rest, triplet)


def _fits(span: Span, touched: list[Span], value: Value, is_rest: bool) -> bool:
    """Whether a value that covers several parts of a span can be read at a glance."""
    length = value.end - value.start
    written = length * 1.5 if value.triplet else length
    if written not in _PLAIN_STEPS + _DOTTED_STEPS:
        return False
    if is_rest:
        return value.start == span.start and length < STEPS_PER_QUARTER and not value.triplet
    starts_on, ends_on = value.start == touched[0].start, value.end == touched[-1].end
    if starts_on and ends_on:
        return True
    part = touched[0].end - touched[0].start
    if part in _DOTTED_STEPS or any(_ends_in_triplet(each, value) for each in touched):
        return False
    if len(span.parts) == 2 and length == part:  # a syncopation: short, long, short
        return 2 * (value.start - span.start) == part
    return 2 * length == 3 * part and (starts_on or (ends_on and len(span.parts) == 2))


def _ends_in_triplet(span: Span, value: Value) -> bool:
    if not (span.start < value.start < span.end or span.start < value.end < span.end):
        return False
    return span.is_triplet or any(_ends_in_triplet(part, value) for part in span.parts)
