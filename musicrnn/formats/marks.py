"""What MIDI has no event for, written as text events: chords, loops, a mode, and our own mark."""

from __future__ import annotations

import re
import zlib
from dataclasses import replace

from musicrnn.formats.messages import MARKER, TEXT, text_event, text_of
from musicrnn.parsing.theory import parse_key
from musicrnn.piece import CHORD_QUALITIES, MODES, STEPS_PER_QUARTER, Chord, Event, Key, Recording

_NOTE = "[A-G][#b]?"
_CHORD = re.compile(f"Chord: ({_NOTE})({'|'.join(CHORD_QUALITIES)})(?:/({_NOTE}))?")
_KEY = re.compile(f"musicrnn key: ({_NOTE} (?:{'|'.join(MODES)}))")
_SEAL = "musicrnn as written: "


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
    events = [text_event(tick, TEXT, f"Chord: {c.symbol(key)}") for tick, c in recording.chords]
    if recording.loop:
        events += [text_event(0, MARKER, "loopStart"), text_event(end_tick, MARKER, "loopEnd")]
    if recording.from_score:
        events.append(text_event(0, TEXT, _seal(recording)))
    return events


def read_marks(recording: Recording) -> Recording:
    """Undo `marks`: take its events out of the first track, and set the fields instead."""
    first = recording.tracks[0]
    loop = {text_event(0, MARKER, "loopStart"), text_event(recording.end_tick, MARKER, "loopEnd")}
    is_loop = loop <= set(first.events)
    kept, chords, seal = [], [], ""
    for event in first.events:
        text = text_of(event, TEXT)
        if match := _CHORD.fullmatch(text):
            bass = parse_key(match[3]).tonic if match[3] else None
            chords.append((event.tick, Chord(parse_key(match[1]).tonic, match[2], bass)))
        elif text.startswith(_SEAL):
            seal = text
        elif not (is_loop and event in loop):
            kept.append(event)
    recording = replace(
        recording,
        tracks=(replace(first, events=tuple(kept)), *recording.tracks[1:]),
        chords=tuple(chords),
        loop=is_loop,
        from_score=bool(seal) and seal == _seal(recording),
    )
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
