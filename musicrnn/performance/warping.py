"""Move a part in time without changing the order of anything in it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from musicrnn.nn.parameters import Array
from musicrnn.performance.beats import Beats
from musicrnn.piece import DRUM_CHANNEL, STEPS_PER_QUARTER, Event, Recording, Track

Warp = Callable[[Array], Array]  # old ticks to new ones; it never runs backwards
_REACH = 0.45  # of the way to the next onset, at most
_FINE_TICKS = 96  # a quarter note, at least
_TRIPLET_STEPS = (STEPS_PER_QUARTER / 3, 2 * STEPS_PER_QUARTER / 3)


def nudging(ticks: Array, offsets: Array, end_tick: int) -> Warp:
    """Move onsets by their offsets, and the time between them in step. Both ends stay put."""
    knots, knot = np.unique(np.append(ticks, (0, end_tick)), return_inverse=True)
    shifts = np.bincount(knot, np.append(offsets, (0, 0))) / np.bincount(knot)
    room = _REACH * np.diff(knots)
    shifts = np.clip(shifts, -np.append(0, room), np.append(room, 0))
    shifts[[0, -1]] = 0
    return lambda old: old + np.interp(old, knots, shifts)


def swinging(ticks: Array, beats: Beats, ratio: float) -> Warp:
    """Move the middle of each quarter note to `ratio` of it, unless the part has triplets there."""
    steps = beats.steps_at(ticks)
    beat = beats.index(steps)
    is_triplet = (abs((steps - beats.steps[beat])[:, None] - _TRIPLET_STEPS) < 0.9).any(axis=1)
    swings = (np.diff(beats.steps, append=0) == STEPS_PER_QUARTER) & ~beats.is_dotted
    swings[beat[is_triplet]] = False
    lengths = np.diff(beats.ticks, append=beats.ticks[-1] + 1)
    knots = np.column_stack([beats.ticks, beats.ticks + lengths / 2]).ravel()
    shifts = np.column_stack([np.zeros(len(swings)), swings * lengths * (ratio - 0.5)]).ravel()
    return lambda old: old + np.interp(old, knots, shifts)


def warped(recording: Recording, warp: Callable[[int, int | None], Warp]) -> Recording:
    """Move notes and controls by the Warp of their channel and, for a drum, of its key.

    So a pedal, a bend or a change of program stays with the notes that it belongs to.
    """
    tracks = tuple(_warped_track(track, warp) for track in recording.tracks)
    return replace(recording, tracks=tracks, from_score=False)


def _warped_track(track: Track, warp: Callable[[int, int | None], Warp]) -> Track:
    notes, events = list(track.notes), list(track.events)
    lanes = [(n.channel, n.pitch if n.channel == DRUM_CHANNEL else None) for n in notes]
    for (channel, key), members in _grouped(lanes).items():
        old = np.array([(notes[i].start_tick, notes[i].end_tick) for i in members])
        new = warp(channel, key)(old).round().astype(int)
        new[:, 0] -= (new[:, 0] == new[:, 1]) & (old[:, 0] < old[:, 1]) & (new[:, 0] > 0)
        for i, (start, end) in zip(members, new.tolist(), strict=True):
            notes[i] = replace(notes[i], start_tick=start, end_tick=end)
    for (channel, _), members in _grouped([(_channel(event), None) for event in events]).items():
        if channel >= 0:
            ticks = warp(channel, None)(np.array([events[i].tick for i in members]))
            for i, tick in zip(members, ticks.round().astype(int).tolist(), strict=True):
                events[i] = Event(tick, events[i].data)
    return replace(track, notes=tuple(sorted(notes)), events=tuple(events))


def _channel(event: Event) -> int:
    return event.data[0] & 0x0F if event.data[0] < 0xF0 else -1


def _grouped(lanes: list[tuple[int, int | None]]) -> Mapping[tuple[int, int | None], list[int]]:
    members: dict[tuple[int, int | None], list[int]] = {}
    for index, lane in enumerate(lanes):
        members.setdefault(lane, []).append(index)
    return members


def in_fine_ticks(recording: Recording) -> Recording:
    """Multiply the ticks of a file that counts too coarsely for a note to move a little."""
    factor = -(-_FINE_TICKS // recording.ticks_per_quarter)
    if factor == 1:
        return recording
    tracks = tuple(
        replace(
            track,
            notes=tuple(
                replace(n, start_tick=n.start_tick * factor, end_tick=n.end_tick * factor)
                for n in track.notes
            ),
            events=tuple(Event(event.tick * factor, event.data) for event in track.events),
        )
        for track in recording.tracks
    )
    return replace(
        recording,
        tracks=tracks,
        ticks_per_quarter=recording.ticks_per_quarter * factor,
        tempos=tuple((tick * factor, tempo) for tick, tempo in recording.tempos),
        meters=tuple((tick * factor, meter) for tick, meter in recording.meters),
        keys=tuple((tick * factor, key) for tick, key in recording.keys),
        chords=tuple((tick * factor, chord) for tick, chord in recording.chords),
        end_tick=recording.end_tick * factor,
    )
