"""One bar of one staff in music21's objects: heads, rests, ties, triplets, beams, accidentals."""

# mypy: allow-untyped-calls

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from music21 import chord, duration, note, percussion, pitch, stream, tie
from music21.meter.base import TimeSignature

from musicrnn.piece import STEPS_PER_QUARTER, Key, Meter, Note
from musicrnn.rendering.notation.note_values import Value, divide_bar, values
from musicrnn.rendering.notation.spelling import Spelled, signature_sharps
from musicrnn.rendering.notation.staves import Staff
from musicrnn.rendering.notation.voices import Stem

# Where a drummer expects each General MIDI drum on the staff, and with which head.
_KIT = (
    ("F4", "normal", (35, 36)), ("C5", "normal", (38, 40)), ("C5", "x", (37, 39)),
    ("G4", "normal", (41,)), ("A4", "normal", (43,)), ("B4", "normal", (45,)),
    ("D5", "normal", (47,)), ("E5", "normal", (48, 50)), ("D4", "x", (44,)), ("G5", "x", (22, 42)),
    ("G5", "circle-x", (26, 46)), ("F5", "x", (51, 53, 59)), ("A5", "x", (49, 52, 55, 57)),
)  # fmt: skip
_DRUMS = {key: (place, head) for place, head, keys in _KIT for key in keys}
_OTHER_DRUM = ("E5", "diamond")
_TIES = {(False, True): "start", (True, True): "continue", (True, False): "stop"}


@dataclass(frozen=True)
class Bar:
    """`start` and `end` are from the bar line: a pickup starts late, a last bar may end early."""

    onset_steps: int
    meter: Meter
    start: int
    end: int
    signature: TimeSignature
    key: Key


@dataclass(frozen=True)
class Names:
    """How to spell each note, and numbers that keep the heads' ids apart."""

    spellings: Mapping[Note, Spelled]
    serials: Iterator[int]
    heads: dict[str, Note]  # filled as heads are made: the note that each id stands for


def quarters(steps: int) -> Fraction:
    return Fraction(steps, STEPS_PER_QUARTER)


def stems_in(voice: Sequence[Stem], bar: Bar) -> Sequence[Stem]:
    first = bisect.bisect_right(voice, bar.onset_steps, key=lambda stem: stem.end_steps)
    last = bisect.bisect_left(voice, bar.onset_steps + bar.end, key=lambda stem: stem.onset_steps)
    return voice[first:last]


def fill_measure(measure: stream.Measure, staff: Staff, bar: Bar, names: Names) -> None:
    voices = [stems_in(voice, bar) for voice in staff.voices]
    sounding = [number for number, stems in enumerate(voices) if stems]
    numbers = [0, 1] if staff.singers and sounding else sounding or [0]
    placed = []
    for number in numbers:
        voice = stream.Voice(id=number + 1)
        symbols = list(_symbols(voices[number], bar, names, is_drum=staff.clef == "percussion"))
        for value, symbol in symbols:
            for tuplet in symbol.duration.tuplets:
                tuplet.placement = "below" if number and len(numbers) > 1 else "above"
            if isinstance(symbol, note.NotRest):
                if len(numbers) > 1 or staff.clef == "percussion":
                    symbol.stemDirection = "down" if number else "up"
                placed.append((value.start, symbol))
            elif number != numbers[0] and not staff.singers and not value.triplet:
                symbol.style.hideObjectOnPrint = True
            voice.insert(quarters(value.start - bar.start), symbol)
        _beam([symbol for _, symbol in symbols], bar)
        measure.insert(0, voice)
    _show_accidentals([symbol for _, symbol in sorted(placed, key=lambda p: p[0])], bar.key)


def _symbols(
    stems: Sequence[Stem], bar: Bar, names: Names, *, is_drum: bool
) -> Iterator[tuple[Value, note.GeneralNote]]:
    """Yield a voice's notes and rests, from the bar's start to its end."""
    if not stems and bar.end - bar.start == bar.meter.bar_steps:
        yield Value(0, bar.end), note.Rest(quarterLength=quarters(bar.end), fullMeasure=True)
        return
    starts = {max(stem.onset_steps - bar.onset_steps, 0): stem for stem in stems}
    ends = {min(stem.end_steps - bar.onset_steps, bar.end) for stem in stems}
    edges = sorted({bar.start, bar.end, *starts, *ends})
    tree = divide_bar(bar.meter, edges)
    for start, end in itertools.pairwise(edges):
        stem = starts.get(start)
        for value in values(tree, start, end, is_rest=stem is None):
            symbol = note.Rest() if stem is None else _heads(stem, value, bar, names, is_drum)
            symbol.duration = _duration(value)
            yield value, symbol


def _duration(value: Value) -> duration.Duration:
    length = quarters(value.end - value.start)
    if value.triplet is None:
        return duration.Duration(length)
    written = duration.Duration(length * Fraction(3, 2))
    unit = duration.Duration(quarters(value.triplet.end - value.triplet.start) / 2)
    tuplet = duration.Tuplet(3, 2, unit.type)
    if value.start == value.triplet.start:
        tuplet.type = "start"
    elif value.end == value.triplet.end:
        tuplet.type = "stop"
    written.appendTuplet(tuplet)
    return written


def _heads(stem: Stem, value: Value, bar: Bar, names: Names, is_drum: bool) -> note.GeneralNote:
    """Each head's id gives the steps at which it begins and ends, for a page to light it by."""
    onset, end = bar.onset_steps + value.start, bar.onset_steps + value.end
    tied = _TIES.get((onset > stem.onset_steps, end < stem.end_steps))
    heads: list[Any]
    if is_drum:
        if onset > stem.onset_steps:
            return note.Rest()
        heads = [_drum_head(*_DRUMS.get(each.pitch, _OTHER_DRUM)) for each in stem.notes]
    else:
        heads = [_head(names.spellings[each], tied) for each in stem.notes]
    for head, each in zip(heads, stem.notes, strict=True):
        head.id = f"note-{onset}-{end}-{next(names.serials)}"
        names.heads[head.id] = each
    together = percussion.PercussionChord if is_drum else chord.Chord
    symbol: note.GeneralNote = heads[0] if len(heads) == 1 else together(heads)
    return symbol


def _head(spelled: Spelled, tied: str | None) -> note.Note:
    head = note.Note(f"{spelled.letter}4")
    head.pitch.octave, head.pitch.accidental = spelled.octave, pitch.Accidental(spelled.sharps)
    head.tie = tie.Tie(tied) if tied else None
    return head


def _drum_head(place: str, shape: str) -> note.Unpitched:
    head = note.Unpitched(displayName=place)
    head.notehead = shape
    return head


def _beam(symbols: list[note.GeneralNote], bar: Bar) -> None:
    all_beams = bar.signature.getBeams(symbols, measureStartOffset=quarters(bar.start))
    for symbol, beams in zip(symbols, all_beams, strict=True):
        if beams and isinstance(symbol, note.NotRest):
            symbol.beams = beams
    triplet: list[note.GeneralNote] = []
    for symbol in (symbol for symbol in symbols if symbol.duration.tuplets):
        triplet.append(symbol)
        if symbol.duration.tuplets[0].type == "stop":  # a beam over it all does a bracket's work
            is_beamed = all(isinstance(each, note.NotRest) and each.beams for each in triplet)
            triplet[0].duration.tuplets[0].bracket = not is_beamed
            triplet = []


def _show_accidentals(symbols: list[note.NotRest], key: Key) -> None:
    """Go through a bar in order of time. music21 goes a voice at a time, and so misses some."""
    in_force: dict[tuple[str, int | None], float | None] = {}
    for symbol in symbols:
        for head in symbol.notes if isinstance(symbol, chord.Chord) else [symbol]:
            if not isinstance(head, note.Note) or head.pitch.accidental is None:
                continue
            place, sign = (head.step, head.octave), head.pitch.accidental
            differs = sign.alter != in_force.get(place, signature_sharps(key, head.step))
            is_tied_over = head.tie is not None and head.tie.type != "start"
            sign.displayStatus = differs and not is_tied_over
            if differs:  # after a sign that is only tied over, the next note needs its own
                in_force[place] = None if is_tied_over else sign.alter
