"""A take's tracks, numbered as `inspect` numbers its parts, and the edits that need no model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from musicrnn.analysis.parts.lines import Line
from musicrnn.analysis.parts.players import gather
from musicrnn.editing.splicing import free_channels
from musicrnn.errors import MusicError, OptionError
from musicrnn.formats.channels import port_of
from musicrnn.formats.messages import (
    DEVICE_NAME,
    PORT,
    PROGRAM,
    SYSEX,
    TRACK_NAME,
    meta_type,
    program_change,
)
from musicrnn.parsing.instruments import INSTRUMENTS
from musicrnn.piece import Event, Recording, Track

_INSTRUMENT_NAME, _CHANNEL_PREFIX = 0x04, 0x20
_LABELS = (TRACK_NAME, _INSTRUMENT_NAME, DEVICE_NAME, _CHANNEL_PREFIX, PORT)  # of one track alone


def find_lines(recording: Recording, numbers: str) -> list[Line]:
    """Return the tracks that a list such as `2,4` numbers, in the file's order."""
    lines = {str(line.number): line for line in gather(recording)}
    wanted = dict.fromkeys(word.strip() for word in numbers.split(","))
    for word in wanted:
        if word not in lines:
            raise OptionError(
                f'"{word[:40]}": no such track. Give a number from 1 to {len(lines)}.'
            )
    return [line for number, line in lines.items() if number in wanted]


def same_line(line: Line, recording: Recording) -> Line:
    """Return what a track has become after an edit, which may have changed its number."""
    notes = {note[:3] for note in line.notes}

    def likeness(other: Line) -> tuple[int, bool]:
        has_notes = notes <= {note[:3] for note in other.notes}
        signs = has_notes, other.part.name == line.part.name, other.channels == line.channels
        return sum(signs), other.number == line.number

    return max(gather(recording), key=likeness)


def silenced(heard: Recording, recording: Recording, lines: Iterable[Line]) -> Recording:
    """Return `heard`, a performance of `recording`, without the notes of some of its tracks."""
    places = {place for line in lines for place in _places(recording, line)}
    tracks = (
        replace(track, notes=tuple(n for n in track.notes if (t, n.channel) not in places))
        for t, track in enumerate(heard.tracks)
    )
    return replace(heard, tracks=tuple(tracks))


def without(recording: Recording, lines: Collection[Line]) -> Recording:
    """Remove tracks, and free their channels. What they hold for the whole piece stays."""
    rest = silenced(recording, recording, lines)
    if not any(track.notes for track in rest.tracks):
        raise OptionError("A take needs at least one track. Add another first, or discard it.")
    freed = {address for line in lines for address in line.channels}
    freed -= {address for line in gather(rest) for address in line.channels}
    tracks = []
    for old, track in zip(recording.tracks, rest.tracks, strict=True):
        port = port_of(track)
        events = tuple(event for event in track.events if (port, _channel(event)) not in freed)
        if track.notes or not old.notes:
            tracks.append(replace(track, events=events))
        elif any(meta_type(event) not in _LABELS for event in events):
            tracks.append(replace(track, name="", events=events))
    return replace(rest, tracks=tuple(tracks))


def with_instrument(recording: Recording, line: Line, program: int) -> Recording:
    """Give a track one program throughout, on a channel of its own if another track shares its."""
    if line.part.is_drum:
        raise OptionError(f"{line.name} is a drum kit, and has no other instrument.")
    others = {
        a for other in gather(recording) if other.number != line.number for a in other.channels
    }
    places = _places(recording, line)
    number = min(places)[0]
    port, channels = port_of(recording.tracks[number]), {channel for _, channel in places}
    if shared := sorted(channel for channel in channels if (port, channel) in others):
        try:
            moves = dict(zip(shared, free_channels(recording, len(shared)), strict=False))
        except MusicError as error:
            raise OptionError(
                f"{line.name} shares its MIDI channel, and no other is free. Remove a track first."
            ) from error
        recording = _moved(recording, number, moves)
        channels = {moves.get(channel, channel) for channel in channels}

    def changed(event: Event) -> Event:
        is_its_program = event.data[0] & 0xF0 == PROGRAM and _channel(event) in channels
        return Event(event.tick, bytes((event.data[0], program))) if is_its_program else event

    tracks = [_mapped(t, changed) if port_of(t) == port else t for t in recording.tracks]
    notes = (
        replace(n, program=program) if n.channel in channels else n for n in tracks[number].notes
    )
    is_named_for_it = line.part.name == INSTRUMENTS[line.part.program]
    name = INSTRUMENTS[program] if is_named_for_it else tracks[number].name
    # One in another track may reach a player only after this track's first note.
    firsts = (program_change(0, channel, program) for channel in sorted(channels))
    events = (*(e for e in firsts if e not in tracks[number].events), *tracks[number].events)
    tracks[number] = replace(tracks[number], name=name, notes=tuple(notes), events=events)
    return replace(recording, tracks=tuple(tracks))


def _moved(recording: Recording, number: int, moves: dict[int, int]) -> Recording:
    """Move a track's notes to other channels, with a copy of all that controls the old ones."""
    tracks, moved = list(recording.tracks), recording.tracks[number]
    copies = [
        Event(event.tick, bytes((event.data[0] & 0xF0 | moves[channel],)) + event.data[1:])
        for track in tracks
        if port_of(track) == port_of(moved)
        for event in track.events
        if (channel := _channel(event)) in moves
    ]
    tracks[number] = replace(
        moved,
        notes=tuple(replace(n, channel=moves.get(n.channel, n.channel)) for n in moved.notes),
        events=tuple(sorted((*moved.events, *copies), key=lambda event: event.tick)),
    )
    return replace(recording, tracks=tuple(tracks))


def _mapped(track: Track, change: Callable[[Event], Event]) -> Track:
    """The source changes too, so that a program keeps its place after a reset or a bank select."""
    return replace(
        track, events=tuple(map(change, track.events)), source=tuple(map(change, track.source))
    )


def _places(recording: Recording, line: Line) -> set[tuple[int, int]]:
    """Return the file's track and the channels on which a line is played."""
    origins = (origin for note in line.notes for origin in note.origins)
    return {(t, recording.tracks[t].notes[i].channel) for t, i in origins}


def _channel(event: Event) -> int:
    """Meta events and system messages have none, and give -1."""
    return event.data[0] & 0x0F if event.data[0] < SYSEX else -1
