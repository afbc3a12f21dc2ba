"""What MIDI has no event for, written as text events: chords, loops, a mode, and our own mark."""

from __future__ import annotations

import re
import zlib
from dataclasses import replace

from musicrnn.formats.messages import CONTROL, MARKER, TEXT, text_event, text_of
from musicrnn.formats.midi_chords import (
    chord_event,
    chord_markers,
    other_chords,
    our_chord,
    refitted,
)
from musicrnn.parsing.choices import squeeze
from musicrnn.parsing.forms import MAX_SECTIONS
from musicrnn.parsing.theory import parse_key
from musicrnn.piece import MODES, STEPS_PER_QUARTER, Event, Key, Recording

_NOTE = "[A-G][#b]?"
_KEY = re.compile(f"musicrnn key: ({_NOTE} (?:{'|'.join(MODES)}))")
_SEAL = "musicrnn as written: "
_LOOP_START, _LOOP_END = "loopStart", "loopEnd"
_RPG_MAKERS_LOOP = bytes((CONTROL, 111, 0))
_CREDIT = re.compile(r"copyright|©|\(c\) ?[0-9]|rights reserved|https?:|www\.|\w@\w", re.IGNORECASE)
_LOOP_MARKERS = "loopstart", "loopend"  # whatever their spacing and letter case


def key_mark(key: Key) -> Event:
    """Say that the key is known, mode and all, where a key signature would only be a hint."""
    return text_event(0, TEXT, f"musicrnn key: {key}")


def marked_key(recording: Recording) -> Key | None:
    """Return the key of a piece that musicrnn wrote, unless it was edited since."""
    events = (event for track in recording.tracks for event in track.events)
    match = next(filter(None, (_KEY.fullmatch(text_of(e, TEXT)) for e in events)), None)
    return parse_key(match[1]) if match and recording.from_score else None


def marks(recording: Recording, end_tick: int) -> list[Event]:
    """Return the events that stand for a Recording's chords, `loop` and `from_score`."""
    key = recording.keys[0][1] if recording.keys else Key()
    is_stated = recording.chords and recording.chords == other_chords(recording)
    events = [chord_event(tick, c, key) for tick, c in recording.chords if not is_stated]
    if recording.loop and loop_points(recording) != (recording.loop_start_tick, end_tick):
        events += _loop_marks(recording.loop_start_tick, end_tick)
        events.append(Event(recording.loop_start_tick, _RPG_MAKERS_LOOP))
    if recording.from_score:
        events.append(text_event(0, TEXT, _seal(recording)))
    return events


def _loop_marks(start_tick: int, end_tick: int) -> list[Event]:
    return [text_event(start_tick, MARKER, _LOOP_START), text_event(end_tick, MARKER, _LOOP_END)]


def section_marks(recording: Recording) -> list[tuple[int, str]]:
    """Return the markers, unless there are too many for them to name sections."""
    chords = chord_markers(recording)
    events = (e for track in recording.tracks for e in track.events if e not in chords)
    found = {event.tick: text for event in events if (text := text_of(event, MARKER).strip())}
    named = [(t, text) for t, text in found.items() if squeeze(text) not in _LOOP_MARKERS]
    named = [mark for mark in named if not _CREDIT.search(mark[1])]
    return sorted(named) if len(named) <= MAX_SECTIONS + 1 or recording.from_score else []


def loop_points(recording: Recording) -> tuple[int, int] | None:
    """Return the ticks of a loop that the file's events state, as games' engines read them.

    They are markers, the controllers 116 and 117, or RPG Maker's 111, which loops from the end.
    """
    first: dict[object, int] = {}
    for event in sorted((e for t in recording.tracks for e in t.events), key=lambda e: e.tick):
        is_control = event.data[0] & 0xF0 == CONTROL
        first.setdefault(
            event.data[1] if is_control else squeeze(text_of(event, MARKER)), event.tick
        )
    for opening, closing in (_LOOP_MARKERS, (116, 117), (111, None)):
        is_meant = opening != 111 or 110 not in first  # with 110, it chooses a sound card
        if opening in first and is_meant and (opening != 116 or closing in first):
            start, end = first[opening], first.get(closing, recording.end_tick)
            return (start, end) if start < end else None
    return None


def read_marks(recording: Recording) -> Recording:
    """Undo `marks`: take its events out of the first track, and set the fields instead."""
    first = recording.tracks[0]
    start = next((e.tick for e in first.events if text_of(e, MARKER) == _LOOP_START), 0)
    loop = set(_loop_marks(start, recording.end_tick))
    is_loop = loop <= set(first.events) and start < max(recording.end_tick, 1)
    kept, chords, seal = [], [], ""
    for event in first.events:
        text = text_of(event, TEXT)
        if chord := our_chord(event):
            chords.append((event.tick, chord))
        elif text.startswith(_SEAL):
            seal = text
        elif not (is_loop and event in (*loop, Event(start, _RPG_MAKERS_LOOP))):
            kept.append(event)
    recording = replace(
        recording,
        tracks=(replace(first, events=tuple(kept)), *recording.tracks[1:]),
        chords=tuple(chords),
        loop=is_loop,
        loop_start_tick=start * is_loop,
        from_score=bool(seal) and seal == _seal(recording),
    )
    if not recording.from_score:
        recording = replace(
            recording, chords=refitted(chords, recording) or other_chords(recording)
        )
    if not is_loop and (points := loop_points(recording)) and points[1] == recording.end_tick:
        recording = replace(recording, loop=True, loop_start_tick=points[0])
    key = marked_key(recording)
    return replace(recording, keys=((0, key), *recording.keys[1:])) if key else recording


def _seal(recording: Recording) -> str:
    """A checksum of the notes: an editor keeps text events when it moves or transposes them."""
    notes = sorted(
        (note.start_tick * STEPS_PER_QUARTER // recording.ticks_per_quarter, note.pitch)
        for track in recording.tracks
        for note in track.notes
    )
    return f"{_SEAL}{zlib.crc32(str(notes).encode('ascii')):08x}"
