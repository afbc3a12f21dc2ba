"""Small repairs to the notes of one part. Each keeps track of the notes that it started from."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from musicrnn.formats.channels import Address, channel_events
from musicrnn.formats.messages import CONTROL
from musicrnn.piece import STEPS_PER_QUARTER, Recording

MAX_CHORD_NOTES = 8  # that start together in one part
_PEDAL = 64

Pedals = dict[Address, list[int]]
Origins = tuple[tuple[int, int], ...]  # places in a Recording: a track, and a note of it


class Heard(NamedTuple):
    """A note on its way to a Piece. Its times are ticks at first, and steps once on the grid."""

    start: int
    pitch: int
    end: int
    velocity: int = 80
    origins: Origins = ()


def merge_doubled(notes: Iterable[Heard], slack: float = 0) -> list[Heard]:
    """Make one note of those that strike the same pitch together. The result is in order."""
    groups: list[list[Heard]] = []
    latest: dict[int, list[Heard]] = {}
    for note in sorted(notes):
        group = latest.get(note.pitch)
        if group and note.start - group[0].start <= slack:
            group.append(note)
        else:
            groups.append([note])
            latest[note.pitch] = groups[-1]
    return [group[0] if len(group) == 1 else _as_one(group) for group in groups]


def _as_one(notes: Sequence[Heard]) -> Heard:
    return notes[0]._replace(
        end=max(note.end for note in notes),
        velocity=max(note.velocity for note in notes),
        origins=tuple(origin for note in notes for origin in note.origins),
    )


def ended(note: Heard, end: int) -> Heard:
    """Return a note that is over by `end`."""
    return note._replace(end=end) if end < note.end else note


def end_restruck(notes: Sequence[Heard]) -> list[Heard]:
    """End each note where its pitch is struck again. The notes are in order, none doubled."""
    struck: dict[int, int] = {}
    parted = []
    for note in reversed(notes):
        parted.append(ended(note, struck.get(note.pitch, note.end)))
        struck[note.pitch] = note.start
    return parted[::-1]


def one_at_a_time(notes: Sequence[Heard]) -> list[Heard]:
    """End each note of a line where the next begins."""
    limits = [note.start for note in notes[1:]] + [note.end for note in notes[-1:]]
    return list(map(ended, notes, limits))


def thin_clusters(notes: Sequence[Heard]) -> list[Heard]:
    """Of too many notes that start together, keep the top, the bottom and an even spread."""
    chords: dict[int, list[Heard]] = {}
    for note in notes:
        chords.setdefault(note.start, []).append(note)
    kept = []
    for chord in chords.values():
        if len(chord) > MAX_CHORD_NOTES:
            spacing = (len(chord) - 1) / (MAX_CHORD_NOTES - 1)
            chord = [chord[round(i * spacing)] for i in range(MAX_CHORD_NOTES)]
        kept += chord
    return kept


def drum_lengths(notes: Sequence[Heard]) -> list[Heard]:
    """Let each stroke last until the next, at most a quarter: a file's own lengths mean nothing."""
    starts = sorted({note.start for note in notes})
    following = dict(zip(starts, starts[1:], strict=False))
    longest = [note.start + STEPS_PER_QUARTER for note in notes]
    return [
        note._replace(end=min(end, following.get(note.start, end)))
        for note, end in zip(notes, longest, strict=True)
    ]


def pedal_changes(recording: Recording) -> Pedals:
    """Return, by channel, the ticks at which the sustain pedal goes down, up, down and so on."""
    changes: Pedals = {}
    for address, event in channel_events(recording.tracks, CONTROL):
        if event.data[1] == _PEDAL and (event.data[2] >= 64) != len(changes.get(address, ())) % 2:
            changes.setdefault(address, []).append(event.tick)
    return changes


def sustain(notes: Sequence[Heard], pedal: Sequence[int], longest: int) -> list[Heard]:
    """Hold each note until the pedal comes up, or for `longest`, by when it has died away."""
    held = []
    for note in notes:
        changes = bisect.bisect_left(pedal, note.end)
        if changes % 2:
            lift = pedal[changes] if changes < len(pedal) else max(note.end, notes[-1].end)
            note = note._replace(end=max(note.end, min(lift, note.start + longest)))
        held.append(note)
    return end_restruck(held)


def pedal_on_grid(steps: Sequence[float], starts: Sequence[int]) -> list[int]:
    """Return the written place of each pedal change, given the onsets of all the parts.

    A pianist lifts the pedal at or just after the next chord, and presses it again a little
    later. So a lift moves to an onset nearby, and a press comes after the onset that it follows.
    """
    written: list[int] = []
    for i, step in enumerate(steps):
        place = bisect.bisect_right(starts, step + 2)
        is_near = place and step - starts[place - 1] < STEPS_PER_QUARTER / 4
        lift = starts[place - 1] if is_near else round(step / 6) * 6
        written.append(max([lift if i % 2 else round(step), *written[-1:]]))
    return written
