"""What each MIDI channel plays: which port it is on, its program, and whether it is a drum kit."""

from __future__ import annotations

import bisect
import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from musicrnn.formats.messages import (
    CONTROL,
    DEVICE_NAME,
    PORT,
    PROGRAM,
    SYSEX,
    meta_data,
    meta_type,
)
from musicrnn.piece import DRUM_CHANNEL, Event, PlayedNote, Track

Address = tuple[bytes, int]  # a port and a channel
Changes = dict[Address, list[tuple[int, int]]]  # the tick and new value of each change, in order

_BANK, _DATA, _PARAMETER_LOW, _PARAMETER_HIGH = 0, 6, 100, 101
_COARSE_TUNING, _MPE_ZONE = 2, 6  # registered parameters
_GM2_KIT, _GM2_PITCHED, _XG_KITS = 120, 121, (126, 127)  # banks
_GS_RESET = re.compile(rb"\xf0\x41.\x42\x12(?:\x40\x00|\x00\x00)\x7f", re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\xf0\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_GS_CHANNELS = (DRUM_CHANNEL, *range(DRUM_CHANNEL), *range(DRUM_CHANNEL + 1, 16))  # by part
_XG_ON = re.compile(rb"\xf0\x43.\x4c\x00\x00\x7e", re.DOTALL)
_XG_PART_MODE = re.compile(rb"\xf0\x43.\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)

_KIT_NAME = re.compile(
    r"(?<![a-z])(drum(s|kit|set)?|dr[ms]+|kit|perc(s|ussions?)?|kick|snare|(hi.?)?hats?|toms?"
    r"|cymbals?|crash|ride|claps?|schlagzeug|bat+eri[ae]|batería)(?![a-z])|ドラム|鼓|барабан|ударн"
)
_PITCHED_NAME = re.compile(r"steel|bass(?!.?dr)|timpani|organ")
_KIT_PROGRAMS = (0, 1, 8, 16, 24, 25, 32, 40, 48)  # any other was chosen for its own sound
# Kicks, snares, hi-hats, toms, cymbals, the tambourine, the cowbell and shakers.
_KIT_PITCHES = frozenset((22, 26, *range(35, 58), 59, 69, 70, 82))
_MOST_KIT_PITCHES = 10  # that make up nine tenths of what a drummer plays


def port_of(track: Track) -> bytes:
    """Return the port or device that a track names. The first port has no name."""
    named = {meta_type(e): meta_data(e) for e in track.events[::-1] if meta_type(e) is not None}
    return named.get(PORT, named.get(DEVICE_NAME, b"")).lstrip(b"\0")


def channel_events(tracks: Iterable[Track], *statuses: int) -> list[tuple[Address, Event]]:
    """Return the messages of some kinds from all tracks, in order, each with where it goes."""
    events = [
        ((port, event.data[0] & 0x0F), event)
        for track in tracks
        for port in [port_of(track)]
        for event in track.events
        if event.data[0] & 0xF0 in statuses
    ]
    return sorted(events, key=lambda pair: pair[1].tick)


def programs(tracks: Iterable[Track]) -> Changes:
    changes: Changes = {}
    for address, event in channel_events(tracks, PROGRAM):
        changes.setdefault(address, []).append((event.tick, event.data[1]))
    return changes


def value_at(changes: Sequence[tuple[int, int]], tick: int, default: int = 0) -> int:
    place = bisect.bisect_right(changes, (tick, 256))
    return changes[place - 1][1] if place else default


def with_sounds(tracks: Sequence[Track]) -> tuple[Track, ...]:
    """Give each note its program and tuning, and say which are drums if the channel does not."""
    shared, kits, tunings = programs(tracks), _kits(tracks), _tunings(tracks)
    sounded = []
    for track in tracks:
        port, notes = port_of(track), list(track.notes)
        programs_here = shared | programs([track])  # tracks often share a channel by oversight
        settings = {
            channel: [
                changes.get((port, channel), ()) for changes in (programs_here, kits, tunings)
            ]
            for channel in {note.channel for note in notes}
        }
        for i, n in enumerate(notes):
            sounds, kit, tuning = settings[n.channel]
            if (program := value_at(sounds, n.start_tick)) or kit or tuning:
                on_kit, up = _on_kit(kit, n), value_at(tuning, n.start_tick)
                notes[i] = PlayedNote(
                    n.start_tick, n.end_tick, n.pitch, n.velocity, n.channel, program, on_kit, up
                )
        if _is_named_kit(track.name, notes):
            notes = [replace(note, on_kit=True) for note in notes]
        elif is_rotating(notes):
            notes = [replace(note, on_kit=False) for note in notes]
        sounded.append(replace(track, notes=tuple(notes)))
    return tuple(sounded)


def _on_kit(changes: Sequence[tuple[int, int]], note: PlayedNote) -> bool | None:
    usual = note.channel == DRUM_CHANNEL
    return None if value_at(changes, note.start_tick, usual) == usual else not usual


def _kits(tracks: Sequence[Track]) -> Changes:
    """Return when each channel becomes a drum kit (1) or a pitched instrument (0)."""
    exclusive = [(port, e) for t in tracks for port in [port_of(t)] for e in t.events]
    exclusive = [(port, event) for port, event in exclusive if event.data[0] == SYSEX]
    is_gs, is_xg = (any(on.match(e.data) for _, e in exclusive) for on in (_GS_RESET, _XG_ON))
    changes: Changes = defaultdict(list)
    by_bank = set()
    for address, event in channel_events(tracks, CONTROL):
        if event.data[1] == _BANK:
            bank = event.data[2]
            # In GS, XG's banks of kits hold the pitched sounds of the MT-32.
            if bank == _GM2_KIT or (bank in _XG_KITS and (is_xg or not is_gs)):
                changes[address].append((event.tick, 1))
                by_bank.add(address)
            # Many files send bank 0 to their drums, and mean nothing by it.
            elif bank == _GM2_PITCHED or (address in by_bank and address[1] != DRUM_CHANNEL):
                changes[address].append((event.tick, 0))
    for port, event in exclusive:
        if match := _GS_RHYTHM_PART.match(event.data):
            changes[port, _GS_CHANNELS[match[1][0] & 0x0F]].append((event.tick, any(match[2])))
        elif match := _XG_PART_MODE.match(event.data):
            changes[port, match[1][0]].append((event.tick, any(match[2])))
    for address in mpe_zones(tracks):
        changes[address].insert(0, (0, 0))
    return {
        address: sorted(on_channel, key=lambda c: c[0]) for address, on_channel in changes.items()
    }


def mpe_zones(tracks: Sequence[Track]) -> dict[Address, Address]:
    """Return the channels that an MPE configuration message gives out, each with its manager."""
    zones: dict[Address, Address] = {}
    for address, _, value in _parameter_values(tracks, _MPE_ZONE):
        port, manager = address
        if manager in (0, 15) and value:
            members = range(16)[:: -1 if manager else 1][: value + 1]
            zones |= {(port, channel): address for channel in members}
    return zones


def _tunings(tracks: Sequence[Track]) -> Changes:
    """Return when each channel is tuned up or down, and by how many semitones."""
    changes: Changes = defaultdict(list)
    for address, tick, value in _parameter_values(tracks, _COARSE_TUNING):
        changes[address].append((tick, value - 64))
    return changes


def _parameter_values(tracks: Sequence[Track], wanted: int) -> Iterator[tuple[Address, int, int]]:
    """Yield where, when and to what a registered parameter is set."""
    controls: dict[Address, dict[int, int]] = defaultdict(dict)
    for address, event in channel_events(tracks, CONTROL):
        (_, number, value), state = event.data, controls[address]
        state[number] = value
        if number == _DATA and (state.get(_PARAMETER_HIGH), state.get(_PARAMETER_LOW)) == (
            0,
            wanted,
        ):
            yield address, event.tick, value
        elif number in (98, 99):  # an NRPN takes the data entry over
            state.clear()


def _is_named_kit(name: str, notes: Sequence[PlayedNote]) -> bool:
    """Say whether a track is named for drums and plays a kit's notes, as a DAW exports one."""
    name = name.lower()
    if not _KIT_NAME.search(name) or _PITCHED_NAME.search(name) or not notes:
        return False
    if any(note.is_drum or note.program not in _KIT_PROGRAMS for note in notes):
        return False
    if len({note.pitch for note in notes}) == 1:  # a sampler plays its one drum from any key
        return True
    pitches = [note.pitch for note in notes if note.pitch in _KIT_PITCHES]
    counts = sorted(map(pitches.count, set(pitches)), reverse=True)
    return len(pitches) >= 0.8 * len(notes) and sum(counts[:_MOST_KIT_PITCHES]) >= 0.9 * len(
        pitches
    )


def by_channel(notes: Iterable[PlayedNote]) -> dict[int, list[PlayedNote]]:
    channels = defaultdict(list)
    for note in notes:
        channels[note.channel].append(note)
    return channels


def is_rotating(notes: Sequence[PlayedNote]) -> bool:
    """Say whether each note, in order, takes the next free channel, as an MPE keyboard's do."""
    channels = by_channel(notes)
    if len(channels) < 5 or len({note.program for note in notes}) > 1:
        return False
    turns = sum(a.channel != b.channel for a, b in itertools.pairwise(notes))
    neighbours = [
        pair for on_channel in channels.values() for pair in itertools.pairwise(on_channel)
    ]
    if turns < 0.9 * (len(notes) - 1) or any(a.end_tick > b.start_tick for a, b in neighbours):
        return False
    # A player of an ensemble goes on at once, and keeps to a register.
    prompt = sum(b.start_tick - a.end_tick < a.end_tick - a.start_tick for a, b in neighbours)
    if prompt > len(neighbours) / 3:
        return False
    leaps = [abs(a.pitch - b.pitch) for a, b in neighbours]
    spread = statistics.pstdev(note.pitch for note in notes)
    return len(leaps) < len(channels) or statistics.fmean(leaps) >= 0.6 * spread
