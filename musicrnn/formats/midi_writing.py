"""A Recording to MIDI bytes. What was read from a file and not edited is written as it was."""

from __future__ import annotations

import struct
from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from musicrnn.errors import MusicError
from musicrnn.formats import messages
from musicrnn.formats.channels import Address, Changes, port_of, programs, value_at
from musicrnn.formats.graces import with_graces_sounded
from musicrnn.formats.maps import MAP_NAMES, is_possible, map_events, read_maps
from musicrnn.formats.marks import marks
from musicrnn.formats.messages import END_OF_TRACK, TRACK_NAME, is_release, meta_type
from musicrnn.piece import Event, Recording, Track

_MAX_DELTA = 0x0FFFFFFF


def midi_bytes(recording: Recording) -> bytes:
    """Write a type 1 file. New tempos, meters and keys go in the first track."""
    first, *others = _tracks(with_graces_sounded(recording, keeps_marks=True))
    end_tick = max(
        recording.end_tick,
        *(note.end_tick for track in recording.tracks for note in track.notes),
        *(event.tick for track in recording.tracks for event in track.events),
        0,
    )
    sources = [track.source for track in (first, *others) if track.source]
    stated = set(map_events(read_maps(event for source in sources for event in source)))
    maps = map_events(recording)
    unchanged = {(event.tick, event.data[1]) for event in maps if event in stated}
    added = (*(event for event in maps if event not in stated), *marks(recording, end_tick))
    tracks = [replace(first, events=(*added, *first.events)), *others]

    shared = programs(tracks)
    keeps_ends = any(source[-1].tick == end_tick for source in sources)
    chunks = [
        _chunk(
            _as_read(_track_events(track, shared, recording.charset), track.source, unchanged),
            min(track.source[-1].tick, end_tick) if keeps_ends and track.source else end_tick,
        )
        for track in tracks
    ]
    header = struct.pack(">4sLHHH", b"MThd", 6, 1, len(tracks), recording.ticks_per_quarter)
    return header + b"".join(chunks)


def _tracks(recording: Recording) -> list[Track]:
    """Return the tracks of the file. The first bears the title, and has notes only if it had."""
    tracks = [recording.conductor] if recording.conductor else []
    first, *others = [*tracks, *recording.tracks] or [Track()]
    if not first.notes:
        return [replace(first, name=recording.title or first.name), *others]
    if first.source and recording.title in ("", first.name):
        return [first, *others]
    return [Track(recording.title), first, *others]


def _track_events(track: Track, shared: Changes, charset: str) -> list[Event]:
    """Return all of a track in order. At one tick, old notes end before anything else happens."""
    names = {messages.text_of(event, TRACK_NAME, charset) for event in track.events}
    is_named = not track.name or track.name in names
    name = [] if is_named else [messages.text_event(0, TRACK_NAME, track.name)]
    ends: tuple[list[Event], list[Event]] = ([], [])
    starts = []
    for note in sorted(track.notes):
        start = (messages.NOTE_ON | note.channel, note.pitch, min(max(note.velocity, 1), 127))
        starts.append(Event(note.start_tick, bytes(start)))
        end = messages.release(note.end_tick, note.channel, note.pitch)
        ends[note.end_tick == note.start_tick].append(end)
    changes = _missing_programs(track, ChainMap(programs([track]), shared))
    events = [*name, *ends[0], *track.events, *changes, *starts, *ends[1]]
    return sorted(events, key=lambda event: event.tick)


def _missing_programs(track: Track, stated: Mapping[Address, list[tuple[int, int]]]) -> list[Event]:
    """Return program changes for the notes whose program no event sets."""
    events, port = [], port_of(track)
    added: dict[int, int] = {}
    begun: set[int] = set()
    for note in sorted(track.notes):
        changes = stated.get((port, note.channel), ())
        if note.program != added.get(note.channel, value_at(changes, note.start_tick)):
            tick = note.start_tick if note.channel in begun or changes else 0
            events.append(messages.program_change(tick, note.channel, note.program))
            added[note.channel] = note.program
        begun.add(note.channel)
    return events


def _as_read(
    events: list[Event], source: Sequence[Event], unchanged: set[tuple[int, int]]
) -> list[Event]:
    """Give the events that a track had before their old bytes and order, and fit the rest in.

    `unchanged` has the tick and type of each tempo, meter and key that is still as stated.
    """
    if not source:
        return events
    wanted, kept, released = Counter(events), [], set()
    for old in source:
        plain = old
        if is_release(old):
            plain = messages.release(old.tick, old.data[0] & 0x0F, old.data[1])
            released.add(plain)
        if wanted[plain]:
            wanted[plain] -= 1
            kept.append(old)
        elif meta_type(old) in MAP_NAMES and (old.tick, old.data[1]) in unchanged:
            kept += [old] * is_possible(old)
    new = [event for event in wanted.elements() if event not in released]  # one may end two notes
    # At a tick, the old events go before the first new note, and after all that precedes it.
    struck = {
        event.tick: i for i, event in reversed(list(enumerate(new))) if messages.is_press(event)
    }
    before = [event for i, event in enumerate(new) if i < struck.get(event.tick, len(new))]
    after = [event for i, event in enumerate(new) if i >= struck.get(event.tick, len(new))]
    return sorted([*before, *kept, *after], key=lambda event: event.tick)


def _chunk(events: list[Event], end_tick: int) -> bytes:
    body, tick = bytearray(), 0
    for event in [*events, Event(max([end_tick, *(e.tick for e in events[-1:])]), END_OF_TRACK)]:
        if not 0 <= event.tick - tick <= _MAX_DELTA:
            raise MusicError("The piece has a silence too long for a MIDI file. Shorten it.")
        data = event.data
        if data[0] in (messages.SYSEX, messages.ESCAPE):
            data = data[:1] + messages.variable_length(len(data) - 1) + data[1:]
        body += messages.variable_length(event.tick - tick) + data
        tick = event.tick
    return struct.pack(">4sL", b"MTrk", len(body)) + body
