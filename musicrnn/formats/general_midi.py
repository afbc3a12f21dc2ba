"""A Recording for a player that knows only General MIDI: one port, with drums on channel 10."""

from __future__ import annotations

import itertools
from collections import defaultdict
from dataclasses import replace

from musicrnn.formats.channels import port_of
from musicrnn.formats.messages import CONTROL, SYSEX, program_change
from musicrnn.piece import DRUM_CHANNEL, Event, Recording, Track


def on_one_port(recording: Recording) -> Recording:
    """Deal out the channels afresh, if the file needs it. Past fifteen, pitched parts share."""
    tracks = [(port_of(track), track) for track in recording.tracks]
    notes = [(port, note) for port, track in tracks for note in track.notes]
    if len({port for port, _ in notes}) <= 1 and all(note.on_kit is None for _, note in notes):
        return _with_programs_restated(recording)
    pitched = sorted({(port, note.channel) for port, note in notes if not note.is_drum})
    free = itertools.cycle(channel for channel in range(16) if channel != DRUM_CHANNEL)
    channels = dict(zip(pitched, free, strict=False))

    def moved(port: bytes, track: Track) -> Track:
        drum_channels = {note.channel: DRUM_CHANNEL for note in track.notes if note.is_drum}
        events = []
        for event in track.events:
            kind, old = event.data[0] & 0xF0, event.data[0] & 0x0F
            channel = drum_channels.get(old, channels.get((port, old)))
            is_bank = kind == CONTROL and event.data[1] == 0  # another standard's, like its sysex
            if kind != SYSEX and channel is not None and not is_bank:
                events.append(Event(event.tick, bytes((kind | channel,)) + event.data[1:]))
        played = (
            replace(
                n, channel=DRUM_CHANNEL if n.is_drum else channels[port, n.channel], on_kit=None
            )
            for n in track.notes
        )
        return Track(track.name, tuple(sorted(played)), tuple(events))

    dealt = tuple(itertools.starmap(moved, tracks))
    return _with_programs_restated(replace(recording, tracks=dealt, conductor=None))


def _with_programs_restated(recording: Recording) -> Recording:
    """Where tracks with different instruments share a channel, each note sets its instrument."""
    users: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for number, track in enumerate(recording.tracks):
        for note in (note for note in track.notes if not note.is_drum):
            users[note.channel].add((number, note.program))
    shared = {c for c, its in users.items() if min(len(set(x)) for x in zip(*its, strict=True)) > 1}

    def restated(track: Track) -> Track:
        notes = (note for note in track.notes if note.channel in shared)
        changes = dict.fromkeys(program_change(n.start_tick, n.channel, n.program) for n in notes)
        events = sorted((*track.events, *changes), key=lambda event: event.tick)
        return Track(track.name, track.notes, tuple(events))

    return (
        replace(recording, tracks=tuple(map(restated, recording.tracks))) if shared else recording
    )
