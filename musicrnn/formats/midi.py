"""MIDI bytes to a Recording and back, keeping every note and every other event."""

from __future__ import annotations

import bisect
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from musicrnn.errors import MusicError, UnreadableError
from musicrnn.formats.limits import check_notes
from musicrnn.formats.marks import (
    TRACK_NAME,
    marks,
    meta_event,
    read_marks,
    text_event,
    text_of,
    variable_length,
)
from musicrnn.parsing.theory import parse_key
from musicrnn.piece import DRUM_CHANNEL, Event, Key, Meter, PlayedNote, Recording, Track

DEFAULT_TEMPO = 500_000  # microseconds a quarter note
_NOTE_OFF, _NOTE_ON, _PROGRAM, _SYSEX = 0x80, 0x90, 0xC0, 0xF0
_END, _TEMPO, _METER, _KEY = 0x2F, 0x51, 0x58, 0x59
_MAX_DELTA = 0x0FFFFFFF

_Value = TypeVar("_Value")
_Programs = dict[int, list[tuple[int, int]]]  # by channel: the tick and program of each change


@dataclass
class _Maps:
    """What holds for the whole file, whichever track says it."""

    tempos: dict[int, int] = field(default_factory=dict)
    meters: dict[int, Meter] = field(default_factory=dict)
    keys: dict[int, Key] = field(default_factory=dict)
    end_tick: int = 0
    mended: list[str] = field(default_factory=list)


def read_midi(data: bytes) -> Recording:
    """Read a MIDI file, mending what can be mended. The tracks of type 2 follow one another."""
    from musicrnn.formats.container import open_container  # writing needs no mido

    container = open_container(data)
    maps = _Maps(mended=container.mended)
    ticks_per_quarter = _ticks_per_quarter(container.division, container.tracks)
    tracks = [
        _read_track(messages, maps.end_tick * (container.midi_type == 2), ticks_per_quarter, maps)
        for messages in container.tracks
    ]
    check_notes(sum(len(track.notes) for track in tracks))
    shared = _programs(event for track in tracks for event in track.events)
    tempos = _in_order(maps.tempos)
    recording = Recording(
        tuple(_with_programs(track, shared) for track in tracks),
        ticks_per_quarter,
        tempos if container.division > 0 else tuple((0, tempo) for _, tempo in tempos[:1]),
        _in_order(maps.meters),
        _in_order(maps.keys),
        end_tick=maps.end_tick,
        title=tracks[0].name if len(tracks) == 1 or not tracks[0].notes else "",
        mended=tuple(dict.fromkeys(maps.mended)),
    )
    recording = read_marks(recording)
    first, *others = recording.tracks
    return recording if first.notes or first.events else replace(recording, tracks=tuple(others))


def _in_order(changes: dict[int, _Value]) -> tuple[tuple[int, _Value], ...]:
    return tuple(sorted(changes.items()))


def _ticks_per_quarter(division: int, tracks: list[list[Any]]) -> int:
    if division < 0:  # ticks are fractions of a second, so the first tempo sizes the quarter
        frames = -(division >> 8)
        ticks_per_s = (29.97 if frames == 29 else frames) * (division & 0xFF)
        tempos = (m.tempo for track in tracks for m in track if m.type == "set_tempo")
        division = round(ticks_per_s * next(tempos, DEFAULT_TEMPO) / 1e6)
    if not 0 < division < 0x8000:
        raise UnreadableError("its header gives no usable unit of time. Export it again.")
    return division


def _read_track(messages: list[Any], tick: int, ticks_per_quarter: int, maps: _Maps) -> Track:
    presses: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    releases: dict[tuple[int, int], list[int]] = defaultdict(list)
    events = []
    for message in messages:
        tick += message.time
        if message.type == "note_on" and message.velocity:
            presses[message.channel, message.note].append((tick, message.velocity))
        elif message.type in ("note_on", "note_off"):
            releases[message.channel, message.note].append(tick)
        elif not _note_in_maps(message, tick, maps):
            events.append(Event(tick, bytes(message.bytes())))
    notes = [
        PlayedNote(start, end, pitch, velocity, channel)
        for (channel, pitch), struck in presses.items()
        for (start, velocity), end in zip(
            struck, _ends([start for start, _ in struck], releases[channel, pitch]), strict=True
        )
    ]
    if any(note.end_tick < 0 and note.channel != DRUM_CHANNEL for note in notes):
        maps.mended.append("unended notes closed")
    notes = _close(notes, tick, ticks_per_quarter)
    maps.end_tick = max(maps.end_tick, tick, *(note.end_tick for note in notes))
    name = next(filter(None, (text_of(event, TRACK_NAME) for event in events)), "")
    named = text_event(0, TRACK_NAME, name)  # a name in another encoding stays as its bytes too
    return Track(name, tuple(notes), tuple(event for event in events if event != named))


def _note_in_maps(message: Any, tick: int, maps: _Maps) -> bool:
    """Deal with a message that is not to be kept as an Event, and say whether it was one."""
    if hasattr(message, "malformed"):
        maps.mended.append(f"impossible {message.type.replace('_', ' ')} ignored")
    elif message.type == "set_tempo":
        if message.tempo:
            maps.tempos[tick] = message.tempo
    elif message.type == "time_signature":
        if message.numerator and message.denominator <= 32:
            maps.meters[tick] = Meter(message.numerator, message.denominator)
        else:
            maps.mended.append("impossible time signature ignored")
    elif message.type == "key_signature":
        maps.keys[tick] = parse_key(message.key)
    else:
        belongs_in_file = message.is_meta or message.type == "sysex" or hasattr(message, "channel")
        return message.type == "end_of_track" or not belongs_in_file
    return True


def _ends(starts: list[int], releases: list[int]) -> list[int]:
    """Pair the presses of one key with its releases. An unended note gets -1."""
    if len(starts) == len(releases) and all(map(int.__le__, starts, releases)):
        return releases
    # One is missing or spare, and pairing in order would lengthen every note after it.
    following = (bisect.bisect_right(releases, start) for start in starts)
    return [releases[i] if i < len(releases) else -1 for i in following]


def _close(notes: list[PlayedNote], end_tick: int, ticks_per_quarter: int) -> list[PlayedNote]:
    """End each unended note where the next begins, or else with the track."""
    ticks = sorted({end_tick, *(note.start_tick for note in notes)})
    following = dict(zip(ticks, [*ticks[1:], end_tick + ticks_per_quarter], strict=True))
    return sorted(
        n if n.end_tick >= 0 else replace(n, end_tick=following[n.start_tick]) for n in notes
    )


def _programs(events: Iterable[Event]) -> _Programs:
    programs: _Programs = {}
    for event in sorted((e for e in events if e.data[0] & 0xF0 == _PROGRAM), key=_tick):
        programs.setdefault(event.data[0] & 0x0F, []).append((event.tick, event.data[1]))
    return programs


def _tick(event: Event) -> int:
    return event.tick


def _program_at(programs: _Programs, note: PlayedNote) -> int:
    changes = programs.get(note.channel, ())
    place = bisect.bisect_right(changes, note.start_tick, key=lambda change: change[0])
    return changes[place - 1][1] if place else 0


def _with_programs(track: Track, shared: _Programs) -> Track:
    programs = shared | _programs(track.events)  # tracks often share a channel by oversight
    notes = (
        PlayedNote(
            n.start_tick, n.end_tick, n.pitch, n.velocity, n.channel, _program_at(programs, n)
        )
        for n in track.notes
    )
    return replace(track, notes=tuple(notes))


def program_change(tick: int, channel: int, program: int) -> Event:
    return Event(tick, bytes((_PROGRAM | channel, program)))


def midi_bytes(recording: Recording) -> bytes:
    """Write a type 1 file: a first track for tempo, meter and key, and then the Recording's."""
    tracks = list(recording.tracks)
    first = tracks.pop(0) if tracks and not tracks[0].notes else Track()
    end_tick = max(
        recording.end_tick,
        *(note.end_tick for track in tracks for note in track.notes),
        *(event.tick for track in recording.tracks for event in track.events),
        0,
    )
    events = (*_map_events(recording), *marks(recording, end_tick), *first.events)
    tracks.insert(0, Track(recording.title or first.name, (), events))
    shared = _programs(event for track in tracks for event in track.events)
    header = struct.pack(">4sLHHH", b"MThd", 6, 1, len(tracks), recording.ticks_per_quarter)
    return header + b"".join(_chunk(_track_events(track, shared), end_tick) for track in tracks)


def _map_events(recording: Recording) -> list[Event]:
    events = [
        meta_event(tick, _TEMPO, min(tempo, 0xFFFFFF).to_bytes(3))
        for tick, tempo in recording.tempos
    ]
    for tick, meter in recording.meters:
        power = meter.denominator.bit_length() - 1
        # MIDI's clock also ticks 24 times a quarter, so the metronome clicks on the felt beat.
        events.append(
            meta_event(tick, _METER, bytes((meter.numerator, power, meter.beat_steps, 8)))
        )
    for tick, key in recording.keys:
        events.append(meta_event(tick, _KEY, struct.pack("bB", key.sharps, key.mode == "minor")))
    return events


def _track_events(track: Track, shared: _Programs) -> list[Event]:
    """Return all of a track in order. At one tick, old notes end before anything else happens."""
    is_named = not track.name or any(text_of(e, TRACK_NAME) == track.name for e in track.events)
    name = [] if is_named else [text_event(0, TRACK_NAME, track.name)]
    notes = sorted(track.notes)
    ends: tuple[list[Event], list[Event]] = ([], [])
    starts = []
    for note in notes:
        start = bytes((_NOTE_ON | note.channel, note.pitch, min(max(note.velocity, 1), 127)))
        starts.append(Event(note.start_tick, start))
        end = Event(note.end_tick, bytes((_NOTE_OFF | note.channel, note.pitch, 64)))
        ends[note.end_tick == note.start_tick].append(end)
    programs = _missing_programs(notes, shared | _programs(track.events))
    return sorted([*name, *ends[0], *track.events, *programs, *starts, *ends[1]], key=_tick)


def _missing_programs(notes: Sequence[PlayedNote], stated: _Programs) -> list[Event]:
    """Return program changes for the notes whose program no event sets."""
    events = []
    added: dict[int, int] = {}
    for note in notes:
        if note.program != added.get(note.channel, _program_at(stated, note)):
            tick = note.start_tick if note.channel in added or note.channel in stated else 0
            events.append(program_change(tick, note.channel, note.program))
            added[note.channel] = note.program
    return events


def _chunk(events: list[Event], end_tick: int) -> bytes:
    body, tick = bytearray(), 0
    for event in [*events, meta_event(max([end_tick, *map(_tick, events)]), _END, b"")]:
        if not 0 <= event.tick - tick <= _MAX_DELTA:
            raise MusicError("The piece has a silence too long for a MIDI file. Shorten it.")
        data = event.data
        if data[0] == _SYSEX:
            data = data[:1] + variable_length(len(data) - 1) + data[1:]
        body += variable_length(event.tick - tick) + data
        tick = event.tick
    return struct.pack(">4sL", b"MTrk", len(body)) + body
