"""Grace notes. A track keeps them as a text event at their main note, so they have no rhythm.

In a MIDI file they are short notes before the beat as well, which are taken out again on reading.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from musicrnn.formats.messages import GRACE_MARK, TEXT, text_event, text_of
from musicrnn.piece import Event, PlayedNote, Recording, Track

MAX_GRACES = 12  # before one note
_MARK = re.compile(GRACE_MARK + r"((?: [+-][0-9]{1,3})+)")
_IN_A_QUARTER = 12


def grace_event(tick: int, intervals: Sequence[int]) -> Event:
    """`intervals` count semitones from the highest note that starts at the tick."""
    spelled = "".join(f" {interval:+}" for interval in intervals[-MAX_GRACES:])
    return text_event(tick, TEXT, GRACE_MARK + spelled)


def intervals_of(event: Event) -> list[int]:
    match = _MARK.fullmatch(text_of(event, TEXT))
    return list(map(int, match[1].split()[-MAX_GRACES:])) if match else []


def grace_notes(track: Track, quarter: int) -> Iterator[PlayedNote]:
    marks = [(event.tick, found) for event in track.events if (found := intervals_of(event))]
    tops = {n.start_tick: n for n in sorted(track.notes, key=lambda n: n.pitch)} if marks else {}
    ticks = max(quarter // _IN_A_QUARTER, 1)
    for tick, intervals in (mark for mark in marks if mark[0] in tops):
        for i, interval in enumerate(intervals, -len(intervals)):
            start, pitch = tick + i * ticks, tops[tick].pitch + interval
            if start >= 0 and 0 <= pitch < 128:
                yield replace(tops[tick], start_tick=start, end_tick=start + ticks, pitch=pitch)


def with_graces_sounded(recording: Recording, *, keeps_marks: bool = False) -> Recording:
    def sounded(track: Track) -> Track:
        if not (graces := list(grace_notes(track, recording.ticks_per_quarter))):
            return track
        events = tuple(e for e in track.events if keeps_marks or not intervals_of(e))
        return replace(track, notes=tuple(sorted((*track.notes, *graces))), events=events)

    return replace(recording, tracks=tuple(map(sounded, recording.tracks)))


def with_graces_as_marks(track: Track, quarter: int) -> Track:
    """Undo `with_graces_sounded`. A grace note may have swapped ends with one of its pitch."""
    if not (graces := {(n.start_tick, n.pitch): n.end_tick for n in grace_notes(track, quarter)}):
        return track
    notes, latest = list[PlayedNote](), dict[int, int]()
    for note in track.notes:
        if (end := graces.pop((note.start_tick, note.pitch), None)) is None:
            latest[note.pitch] = len(notes)
            notes.append(note)
        elif note.end_tick != end and note.pitch in latest:
            notes[latest[note.pitch]] = replace(notes[latest[note.pitch]], end_tick=note.end_tick)
    return replace(track, notes=tuple(notes))


def without_lost_graces(track: Track, before: Track) -> Track:
    """Drop the grace notes of the notes that an edit has replaced."""
    lost = {note.start_tick for note in set(before.notes) - set(track.notes)}
    events = tuple(e for e in track.events if not (e.tick in lost and intervals_of(e)))
    return replace(track, events=events)
