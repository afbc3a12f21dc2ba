"""Make a file longer for playing along: go through its form again, and count it in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from musicrnn.analysis.excerpts import joined
from musicrnn.analysis.selection import whole_bars
from musicrnn.analysis.style.bars import music_start
from musicrnn.analysis.tidy import Tidied
from musicrnn.formats.limits import check_length, check_notes
from musicrnn.formats.messages import MARKER, SYSEX, belongs_to_a_note, meta_type, text_event
from musicrnn.piece import (
    DRUM_CHANNEL,
    Chord,
    Event,
    Note,
    Part,
    Piece,
    PlayedNote,
    Recording,
    Track,
)

COUNT_IN, START = "Count-in", "Start"  # markers; the second only where no section starts there
_STICK, _VELOCITIES, _CLICK_STEPS = 37, (104, 84), 6
_Value = TypeVar("_Value")


def closing_chord(piece: Piece) -> Chord | None:
    """Return the tonic that a piece needs after its last chord, as it first has it, or None."""
    if (
        piece.loop
        or not piece.chords
        or piece.chords[-1][1].root == piece.key_at(piece.end_steps).tonic
    ):
        return None
    key = piece.key_at(0)
    tonics = (replace(c, bass=None) for _, c in piece.chords if c.root == key.tonic)
    return next(tonics, Chord(key.tonic, "m" * (key.scale[2] == (key.tonic + 3) % 12)))


def repeated(tidied: Tidied, times: int) -> Recording:
    """Return the file with its form so many times, and after a turnaround one bar of the tonic.

    A pickup comes again in the last bar of each chorus.
    """
    recording, piece = tidied.recording, whole_bars(tidied)
    start, end = (tidied.tick_at(step) for step in (music_start(piece), piece.end_steps))
    shifts = [chorus * (end - start) for chorus in range(1, times)]
    check_notes(times * sum(len(track.notes) for track in recording.tracks))
    check_length(times * end / recording.ticks_per_quarter)

    def again(changes: Sequence[tuple[int, _Value]]) -> tuple[tuple[int, _Value], ...]:
        inside = {max(tick, start): value for tick, value in changes if tick < end}
        later = ((tick + shift, value) for shift in shifts for tick, value in inside.items())
        return tuple(({t: v for t, v in changes if t < end} | dict(later)).items())

    def track(old: Track) -> Track:
        notes = [note for note in old.notes if note.start_tick >= start or not note.is_drum]
        timed = [e for e in old.events if e.data[0] < SYSEX or _is_placed(e)]
        events = (
            Event(e.tick + by, e.data) for by in shifts for e in timed if start <= e.tick < end
        )
        return replace(
            old,
            notes=(*old.notes, *(note for by in shifts for note in _later(notes, by))),
            events=tuple(sorted((*old.events, *events), key=lambda event: event.tick)),
        )

    chords, last = again(recording.chords), end + (end - start) * (times - 1)
    if tonic := closing_chord(piece):
        chords += ((last, tonic),)
        last += end - tidied.tick_at(piece.bar_lines[-2])
    return replace(
        recording, tracks=tuple(map(track, recording.tracks)), chords=chords, end_tick=last,
        tempos=again(recording.tempos), meters=again(recording.meters), keys=again(recording.keys),
    )  # fmt: skip


def _is_placed(event: Event) -> bool:
    return belongs_to_a_note(event) or meta_type(event) == MARKER


def _later(notes: Iterable[PlayedNote], ticks: int) -> list[PlayedNote]:
    return [replace(n, start_tick=n.start_tick + ticks, end_tick=n.end_tick + ticks) for n in notes]


def _clicks(piece: Piece, bars: int) -> list[Note]:
    """Return a click on each beat of so many bars, and on through the rest before a pickup."""
    meter = piece.meter
    entry = min(piece.notes[0].onset_steps, meter.bar_steps) if piece.notes else 0
    steps = ((bar * meter.bar_steps + at, at) for bar in range(bars + 1) for at in meter.beats)
    return [
        Note(step, _CLICK_STEPS, _STICK, len(piece.parts) - 1, _VELOCITIES[at > 0])
        for step, at in steps
        if step < bars * meter.bar_steps + entry
    ]


def counted_in_piece(piece: Piece, bars: int) -> Piece:
    if not bars:
        return piece
    if not piece.parts[-1].is_drum:
        piece = replace(piece, parts=(*piece.parts, Part("Drums", 0, True)))
    steps, tempo_bpm = bars * piece.meter.bar_steps, dict(piece.tempo_changes).get(0)
    silence = Piece(
        (), piece.key_at(0), piece.meter, tempo_bpm or piece.tempo_bpm, piece.parts,
        length_steps=steps, sections=((0, COUNT_IN),),
    )  # fmt: skip
    has_first = any(step <= piece.meter.bar_steps for step, _ in piece.sections)
    whole = joined(
        [silence, replace(piece, sections=((0, START),) * (not has_first) + piece.sections)]
    )
    loop_start = (piece.loop_start_steps + steps) * piece.loop
    return replace(whole, notes=(*_clicks(piece, bars), *whole.notes), loop_start_steps=loop_start)


def counted_in(recording: Recording, tidied: Tidied, bars: int) -> Recording:
    """Put bars of clicks before a file that was made from `tidied`. Its set-up stays at zero."""
    if not bars:
        return recording
    zero, piece = tidied.tick_at(0), tidied.piece
    count_steps = bars * piece.meter.bar_steps
    bar_ticks = tidied.tick_at(piece.meter.bar_steps) - zero
    shift = bars * bar_ticks - min(zero, 0)

    def tick(step: int) -> int:
        return zero + shift + (step - count_steps) * bar_ticks // piece.meter.bar_steps

    def moved(changes: Iterable[tuple[int, _Value]]) -> tuple[tuple[int, _Value], ...]:
        return tuple((at + shift * (at > 0), value) for at, value in changes)

    def track(old: Track) -> Track:
        is_timed = [e.tick > 0 or _is_placed(e) for e in old.events]
        events = (
            Event(e.tick + shift * t, e.data) for e, t in zip(old.events, is_timed, strict=True)
        )
        in_order = tuple(sorted(events, key=lambda event: event.tick))
        return Track(old.name, tuple(_later(old.notes, shift)), in_order)

    opening = replace(
        piece, notes=() if piece.chords[:1] and not piece.chords[0][0] else piece.notes
    )
    clicks = tuple(
        PlayedNote(tick(n.onset_steps), tick(n.end_steps), n.pitch, n.velocity, DRUM_CHANNEL)
        for n in _clicks(opening, bars)
    )
    meters = moved(recording.meters)
    tracks = list(map(track, recording.tracks))
    if not (tracks[-1].notes and tracks[-1].notes[0].channel == DRUM_CHANNEL):
        tracks.append(Track("Drums"))
    tracks[-1] = replace(tracks[-1], notes=(*clicks, *tracks[-1].notes))
    has_first = any(step <= piece.meter.bar_steps for step, _ in piece.sections)
    names = [text_event(0, MARKER, COUNT_IN), text_event(tick(count_steps), MARKER, START)]
    events = sorted((*names[: 2 - has_first], *tracks[0].events), key=lambda event: event.tick)
    tracks[0] = replace(tracks[0], events=tuple(events))
    return replace(
        recording, tracks=tuple(tracks), conductor=None, end_tick=recording.end_tick + shift,
        tempos=moved(recording.tempos), keys=moved(recording.keys),
        meters=meters if zero >= 0 else ((0, piece.meter), *meters[1:]),
        chords=tuple((at + shift, chord) for at, chord in recording.chords),
        loop_start_tick=(recording.loop_start_tick + shift) * recording.loop,
    )  # fmt: skip
