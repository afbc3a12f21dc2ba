"""Balance and pan the parts of a composed piece by their roles."""

from __future__ import annotations

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from musicrnn.formats.messages import CONTROL
from musicrnn.piece import Event, PlayedNote, Recording, Track

# Beside the melody, while each plays. The backing parts share theirs among them.
_LEVELS_DB = {"melody": 0.0, "bass": -2.0, "drums": -2.0, "backing": -2.0}
_LOUDEST_BACKING_DB = -4.0
_MOST_DB = 12.0  # by which a part is turned up or down
_BASS_BELOW = 50  # a median pitch
_PANS = (-26, 26, -42, 42, -14, 14)  # of the backing parts, the busiest first; 64 is hard right
_DRUM_QUARTERS = 0.65  # the length of a held note that has the energy of a usual stroke
_VOLUME, _PAN = 7, 10
_USUAL_VOLUME, _CENTRE = 100, 64


def balanced(recording: Recording) -> Recording:
    """Set each track's volume and pan. The first track is the melody.

    Parts on one instrument, as a pianist's hands or a choir are, keep their own balance, and so
    does a file that sets a volume or a pan itself.
    """
    tracks = {index: track for index, track in enumerate(recording.tracks) if track.notes}
    firsts = [track.notes[0] for track in tracks.values()]
    instruments = {None if note.is_drum else note.program for note in firsts}
    if len(instruments) < 2 or any(_sets_mix(e) for t in recording.tracks for e in t.events):
        return recording
    roles = dict(zip(tracks, _roles(list(tracks.values())), strict=True))
    backing = [index for index in tracks if roles[index] == "backing"]
    backing.sort(key=lambda index: -len(tracks[index].notes))
    pans = dict(zip(backing, itertools.cycle(_PANS), strict=False))
    shared_db = _LEVELS_DB["backing"] - 10 * math.log10(_at_once(tracks, backing, recording))
    wanted_db = _LEVELS_DB | {"backing": min(shared_db, _LOUDEST_BACKING_DB)}
    gains_db = {
        index: wanted_db[roles[index]] - _level_db(track.notes, recording.ticks_per_quarter)
        for index, track in tracks.items()
    }
    mixed = list(recording.tracks)
    for index, volume in zip(tracks, _volumes(list(gains_db.values())), strict=True):
        status = CONTROL | tracks[index].notes[0].channel
        settings = (_VOLUME, volume), (_PAN, _CENTRE + pans.get(index, 0))
        events = (Event(0, bytes((status, *setting))) for setting in settings)
        mixed[index] = replace(tracks[index], events=(*events, *tracks[index].events))
    return replace(recording, tracks=tuple(mixed))


def _sets_mix(event: Event) -> bool:
    return event.data[0] & 0xF0 == CONTROL and event.data[1] in (_VOLUME, _PAN)


def _roles(tracks: Sequence[Track]) -> list[str]:
    roles = ["drums" if track.notes[0].is_drum else "backing" for track in tracks]
    pitches = {
        index: statistics.median(note.pitch for note in track.notes)
        for index, track in enumerate(tracks)
        if roles[index] != "drums"
    }
    lowest = min(pitches, key=pitches.__getitem__)
    if pitches[lowest] < _BASS_BELOW:
        roles[lowest] = "bass"
    roles[min(pitches)] = "melody"
    return roles


def _spans(notes: Sequence[PlayedNote], quarter: int) -> Iterator[tuple[int, float, int]]:
    """Yield each beat in which a note sounds, the share of it that it fills, and its velocity."""
    for note in notes:
        start, end = note.start_tick / quarter, note.end_tick / quarter
        end = start + _DRUM_QUARTERS if note.is_drum else max(end, start + 0.1)
        for beat in range(int(start), math.ceil(end)):
            yield beat, min(end, beat + 1) - max(start, beat), note.velocity


def _level_db(notes: Sequence[PlayedNote], quarter: int) -> float:
    """A part's power in the beats that it plays, by General MIDI's square law for velocity."""
    powers: dict[int, float] = defaultdict(float)
    for beat, share, velocity in _spans(notes, quarter):
        powers[beat] += share * (max(velocity, 1) / 80) ** 4
    return 10 * math.log10(statistics.fmean(powers.values()))


def _at_once(tracks: dict[int, Track], chosen: Sequence[int], recording: Recording) -> float:
    """How many of the chosen parts play in a beat in which any does, on average."""
    quarter = recording.ticks_per_quarter
    beats = [{beat for beat, _, _ in _spans(tracks[index].notes, quarter)} for index in chosen]
    return sum(map(len, beats)) / len(set().union(*beats)) if chosen else 1


def _volumes(gains_db: Sequence[float]) -> list[int]:
    """Turn gains into channel volumes around the usual one, as far as 127 leaves room."""
    middle_db = statistics.median(gains_db)
    kept_db = [min(max(gain_db - middle_db, -_MOST_DB), _MOST_DB) for gain_db in gains_db]
    volumes = [_USUAL_VOLUME * 10 ** (gain_db / 40) for gain_db in kept_db]
    return [round(volume * min(127 / max(volumes), 1)) for volume in volumes]
