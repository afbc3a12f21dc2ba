"""Lay a score's bars end to end as a Recording, so that its bar lines fall where they should."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from musicrnn.formats.graces import grace_event
from musicrnn.formats.limits import check_length, check_notes
from musicrnn.formats.messages import LYRIC, MARKER, program_change, text_event
from musicrnn.formats.performing import TICKS_PER_QUARTER, TICKS_PER_STEP, channels
from musicrnn.formats.repeats import Bar, play_order
from musicrnn.piece import Event, Meter, Part, PlayedNote, Recording, Track

_MOST_WARNINGS = 8
_Value = TypeVar("_Value")


def lay_out(
    bars: Sequence[Bar], parts: Sequence[Part], title: str, warnings: Iterable[str]
) -> Recording:
    """Write out repeats, join ties and put pickups at the ends of their bars."""
    meters = _meters(bars)
    order, ticks, notes = [], 0, 0
    for index in play_order(bars):
        order.append(index)
        check_notes(notes := notes + len(bars[index].notes))
        check_length((ticks := ticks + max(bars[index].ticks, 120)) / TICKS_PER_QUARTER)
    starts, lines = _place(bars, meters, order)
    played = list(zip(starts, (bars[index] for index in order), strict=True))
    paces = _tempos(bars)
    tempos = (
        (tick + at, bpm) for tick, i in zip(starts, order, strict=True) for at, bpm in paces[i]
    )
    told = list(dict.fromkeys(warnings))
    first, *others = _tracks(played, parts) or [Track()]
    names = (text_event(tick, MARKER, bar.section) for tick, bar in played if bar.section)
    return Recording(
        (replace(first, events=(*first.events, *names)), *others),
        TICKS_PER_QUARTER,
        tempos=_changes((tick, round(60e6 / bpm)) for tick, bpm in tempos),
        meters=_changes(lines),
        keys=_changes((tick, bar.key) for tick, bar in played if bar.key),
        chords=tuple(
            sorted({tick + at: chord for tick, bar in played for at, chord in bar.chords}.items())
        ),
        end_tick=lines[-1][0] + _ticks(lines[-1][1]) if lines else 0,
        title=title,
        from_score=True,
        warnings=(*told[:_MOST_WARNINGS], *["and more of the kind"] * (len(told) > _MOST_WARNINGS)),
    )


def finish_bars(bars: Sequence[Bar]) -> Sequence[Bar]:
    """Let a meter or key hold until the next, and no hidden rest lengthen a bar."""
    for before, bar in zip([Bar(), *bars], bars, strict=False):
        bar.meter, bar.key = bar.meter or before.meter, bar.key or before.key
        full = _ticks(bar.meter) if bar.meter else bar.ticks
        bar.ticks = min(bar.ticks, max([full, *(note.end_tick for note in bar.notes)]))
    return bars


def _tempos(bars: Sequence[Bar]) -> list[list[tuple[int, float]]]:
    """Return each bar's tempos, from the one in force as it opens, so that a jump finds it."""
    tempos: list[list[tuple[int, float]]] = []
    held: dict[int, float] = {}
    for bar in bars:
        stated = {at: bpm for at, bpm in bar.tempos[::-1] if 4 <= bpm <= 2000 and at >= 0}
        within = sorted((held | stated).items())
        tempos.append([(at, bpm) for at, bpm in within if at < max(bar.ticks, 1)])
        held = {0: within[-1][1]} if within else {}
    return tempos


def _changes(values: Iterable[tuple[int, _Value]]) -> tuple[tuple[int, _Value], ...]:
    """Keep each value that differs from the one before. The first holds from the start."""
    changes = [next(run) for _, run in itertools.groupby(values, lambda pair: pair[1])]
    return tuple((tick if i else 0, value) for i, (tick, value) in enumerate(changes))


def _ticks(meter: Meter) -> int:
    return meter.bar_steps * TICKS_PER_STEP


def _meter_of(ticks: int, like: Meter) -> Meter:
    """Return the shortest meter that holds so many ticks."""
    whole = 4 * TICKS_PER_QUARTER
    fitting = (d for d in (1, 2, 4, 8, 16) if d >= like.denominator and ticks * d % whole == 0)
    denominator = next(fitting, 16)
    numerator = -(-ticks * denominator // whole)
    return Meter(numerator, denominator) if 0 < numerator < 256 else like


def _meters(bars: Sequence[Bar]) -> list[Meter]:
    """Return each bar's meter: as stated, unless most of its bars say otherwise."""
    meters = []
    for stated, run in itertools.groupby(bars, lambda bar: bar.meter):
        lengths = Counter(bar.ticks for bar in run)
        meter = stated or Meter()
        usual, count = lengths.most_common(1)[0]
        if count > lengths.total() / 2 and count >= 4 and not lengths[_ticks(meter)]:
            meter = _meter_of(usual, meter)
        meters += [meter] * lengths.total()
    return meters


def _place(
    bars: Sequence[Bar], meters: Sequence[Meter], order: Sequence[int]
) -> tuple[list[int], list[tuple[int, Meter]]]:
    """Return the tick at which each played bar starts, and every bar line with its meter."""
    starts: list[int] = []
    lines: list[tuple[int, Meter]] = []
    line = last_onset = end = 0  # the next bar line, and the last onset and end before it
    for place, index in enumerate(order):
        bar, meter = bars[index], meters[index]
        is_short = 0 < bar.ticks < _ticks(meter)
        opens = place == 0 or _is_break(bars, order[place - 1], index)
        closes = place + 1 == len(order) or _is_break(bars, index, order[place + 1])
        is_pickup = is_short and opens and place + 1 < len(order)
        with_next = bar.ticks + (bars[order[place + 1]].ticks if place + 1 < len(order) else 0)
        is_completed = with_next <= _ticks(meter)
        if is_short and end + bar.ticks <= line:  # the rest of a bar that a repeat sign split
            start = end if end + with_next <= line else line - bar.ticks
        elif place and is_pickup and last_onset < line - bar.ticks:
            start = line - bar.ticks  # as a player would, take its time from the last note
        else:
            is_first_pickup = is_pickup and place == 0
            is_padded = is_short and (closes or is_completed or is_first_pickup)
            if not is_padded and bar.ticks != _ticks(meter):
                meter = _meter_of(bar.ticks, meter)
            start = line + (_ticks(meter) - bar.ticks) * is_first_pickup
            for _ in range(max(1, -(-bar.ticks // _ticks(meter)))):
                lines.append((line, meter))
                line += _ticks(meter)
        starts.append(start)
        end = start + (bar.ticks or _ticks(meter))
        last_onset = start + max((note.start_tick for note in bar.notes), default=0)
    return starts, lines


def _is_break(bars: Sequence[Bar], index: int, following: int) -> bool:
    """Say whether one section ends and another begins between two played bars."""
    bar, after = bars[index], bars[following]
    is_jump = following != index + 1 and not after.endings
    return is_jump or bar.ends_section or bar.times > 1 or after.opens_repeat


def _tracks(played: Sequence[tuple[int, Bar]], parts: Sequence[Part]) -> tuple[Track, ...]:
    notes: list[list[PlayedNote]] = [[] for _ in parts]
    channel = channels(parts)
    tied: dict[tuple[int, int, int], int] = {}  # track, pitch and end, to the note's place
    events = [[program_change(0, channel[i], part.program)] for i, part in enumerate(parts)]
    hearings = Counter[int]()
    for (tick, bar), following in zip(played, [*played[1:], None], strict=False):
        for track_number, event in _sung_and_graced(bar, tick, hearings[id(bar)]):
            events[track_number].append(event)
        hearings[id(bar)] += 1
        for note in sorted(bar.notes):
            start, end = tick + note.start_tick, tick + note.end_tick
            end = min(end, following[0]) if following else end
            if end <= start or not 0 <= note.pitch < 128:
                continue
            track = notes[note.track]
            place = tied.pop((note.track, note.pitch, start), len(track))
            if place < len(track):
                track[place] = replace(track[place], end_tick=end)
            else:
                sound = (channel[note.track], parts[note.track].program)
                track.append(PlayedNote(start, end, note.pitch, note.velocity, *sound))
            if note.is_tied:
                tied[note.track, note.pitch, end] = place
    return tuple(
        Track(part.name, tuple(sorted(track)), tuple(sorted(timed, key=lambda e: e.tick)))
        for part, track, timed in zip(parts, notes, events, strict=True)
        if track
    )


def _sung_and_graced(bar: Bar, tick: int, hearing: int) -> Iterator[tuple[int, Event]]:
    """Yield a bar's syllables and grace notes, by track. A repeat takes the next verse."""
    verses = max((len(note.syllables) for note in bar.notes), default=0)
    for note in (note for note in bar.notes if note.syllables or note.graces):
        start = tick + note.start_tick
        for text in filter(None, note.syllables[hearing % max(verses, 1) :][:1]):
            yield note.track, text_event(start, LYRIC, text + " " * (not text.endswith("-")))
        if note.graces:
            chord = (
                n for n in bar.notes if (n.start_tick, n.track) == (note.start_tick, note.track)
            )
            top = max(n.pitch for n in chord)
            yield note.track, grace_event(start, [pitch - top for pitch in note.graces])
