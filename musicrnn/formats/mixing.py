"""Balance and pan new parts by their roles, through the volume and pan of their channels."""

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
_MOST_DB = 18.0  # by which a part is turned up or down
_BASS_BELOW = 50  # a median pitch
_PANS = (-26, 26, -42, 42, -14, 14)  # of the backing parts, the busiest first; 64 is hard right
_DRUM_QUARTERS = 0.65  # the length of a held note that has the energy of a usual stroke
_NAMED = {"Melody": "melody", "Vocal": "melody", "Chords": "backing", "Bass": "bass"}
_VOLUME, _PAN, _EXPRESSION = 7, 10, 11
_USUAL_VOLUME, _CENTRE = 100, 64


def balanced(recording: Recording, given: int = 0) -> Recording:
    """Set the volume and pan of each track but the first `given`, against which they are set.

    With none given, the first track is the melody, and parts on one instrument keep their balance,
    as a pianist's hands or a choir do.
    """
    tracks = {index: track for index, track in enumerate(recording.tracks) if track.notes}
    new = [i for i in tracks if i >= given]
    if not new:
        return recording
    quarter = recording.ticks_per_quarter
    roles = dict(
        zip(new, _roles([tracks[i] for i in new], has_melody=new == [*tracks]), strict=True)
    )
    backing = [index for index in new if roles[index] == "backing"]
    backing.sort(key=lambda index: -len(tracks[index].notes))
    pans = dict(zip(backing, itertools.cycle(_PANS), strict=False))
    shared_db = _LEVELS_DB["backing"] - 10 * math.log10(_at_once(tracks, backing, recording))
    wanted_db = _LEVELS_DB | {"backing": min(shared_db, _LOUDEST_BACKING_DB)}
    gains_db = [wanted_db[roles[i]] - _level_db(tracks[i].notes, quarter) for i in new]
    if old := [track for index, track in tracks.items() if index not in new]:
        loudest_db = max(_level_db(t.notes, quarter) + _volume_db(t, recording) for t in old)
        volumes = _volumes(
            gains_db, -loudest_db + _LOUDEST_BACKING_DB * ("melody" in roles.values())
        )
    elif len({None if t.notes[0].is_drum else t.notes[0].program for t in tracks.values()}) > 1:
        volumes = _volumes(gains_db, statistics.median(gains_db))
    else:
        volumes, pans = [_USUAL_VOLUME] * len(new), {}
    mixed = list(recording.tracks)
    for index, volume in zip(new, volumes, strict=True):
        status = CONTROL | tracks[index].notes[0].channel
        settings = (_VOLUME, volume), (_PAN, _CENTRE + pans.get(index, 0))
        events = (*tracks[index].events, *(Event(0, bytes((status, *s))) for s in settings))
        mixed[index] = replace(tracks[index], events=tuple(sorted(events, key=lambda e: e.tick)))
    return replace(recording, tracks=tuple(mixed))


def _volume_db(track: Track, recording: Recording) -> float:
    """Return what the volume and expression of a track's channel add, at its middle note."""
    note, levels = track.notes[len(track.notes) // 2], {_VOLUME: _USUAL_VOLUME, _EXPRESSION: 127}
    events = (e for t in recording.tracks for e in t.events if e.data[0] == CONTROL | note.channel)
    for event in sorted(events, key=lambda event: event.tick):
        if event.tick <= note.start_tick:
            levels[event.data[1]] = event.data[2]
    return 40 * math.log10(max(levels[_VOLUME] * levels[_EXPRESSION], 1) / _USUAL_VOLUME / 127)


def is_mixed(recording: Recording) -> bool:
    events = (event for track in recording.tracks for event in track.events)
    return any(e.data[0] & 0xF0 == CONTROL and e.data[1] in (_VOLUME, _PAN) for e in events)


def _roles(tracks: Sequence[Track], *, has_melody: bool) -> list[str]:
    """Added tracks are named by their roles. Of the others, the lowest may be the bass."""
    roles = ["drums" if track.notes[0].is_drum else "backing" for track in tracks]
    pitches = {
        index: statistics.median(note.pitch for note in track.notes)
        for index, track in enumerate(tracks)
        if roles[index] != "drums"
    }
    if pitches and pitches[lowest := min(pitches, key=pitches.__getitem__)] < _BASS_BELOW:
        roles[lowest] = "bass"
    if pitches and has_melody:
        roles[min(pitches)] = "melody"
    return [_NAMED.get(track.name, role) for track, role in zip(tracks, roles, strict=True)]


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


def _volumes(gains_db: Sequence[float], middle_db: float) -> list[int]:
    """Turn gains into channel volumes, with the usual one at `middle_db` if 127 leaves room."""
    kept_db = [min(max(gain_db - middle_db, -_MOST_DB), _MOST_DB) for gain_db in gains_db]
    volumes = [_USUAL_VOLUME * 10 ** (gain_db / 40) for gain_db in kept_db]
    return [round(volume * min(127 / max(volumes), 1)) for volume in volumes]
