"""Add an accompaniment to the user's own file, and leave the rest of it as it is."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.tidy import Tidied, tidy
from musicrnn.analysis.tonality.chords import Chords, label_chords
from musicrnn.analysis.tonality.chroma import bar_beats
from musicrnn.analysis.tonality.half_bars import chords_at
from musicrnn.errors import MusicError, MusicWarning, OptionError
from musicrnn.formats.midi import program_change
from musicrnn.harmony.harmoniser import Harmoniser, find_chords
from musicrnn.parsing.chords import Progression
from musicrnn.piece import DRUM_CHANNEL, Chord, Piece, PlayedNote, Recording, Track

_PATIENCE = 100  # seeds in a row that give nothing new


def melody_of(recording: Recording, track: str | None = None) -> Tidied:
    """Tidy a Recording's melody, keeping every bar, so that what is added stays in step with it."""
    tidied = tidy(recording, track=track, keep_silences=True)
    for text in tidied.warnings:
        warnings.warn(text, MusicWarning, stacklevel=2)
    return tidied


def own_chords(tidied: Tidied) -> Chords:
    """The file's chord symbols, or else the chords that all its parts make, in `tidied`'s steps."""
    if tidied.piece.chords or not tidied.is_polyphonic:
        return tidied.piece.chords
    full = tidy(tidied.recording, texture="full", keep_silences=True)
    ticks = ((full.tick_at(step), chord) for step, chord in label_chords(full.piece))
    chords = {max(round(tidied.step_at(tick)), 0): chord for tick, chord in ticks}
    return tuple((step, chord) for step, chord in chords.items() if step < tidied.piece.end_steps)


def progression_of(recording: Recording) -> Progression:
    """Return a file's chords bar by bar: its symbols, those of its parts, or a harmoniser's."""
    tidied = tidy(recording, texture="full")
    piece, bars = tidied.piece, read_plan(tidied.piece)
    if not bars.chords:
        raise OptionError(
            "--chords: the file has only drums. Name one with chords or pitched notes."
        )
    is_line = not (piece.chords or tidied.is_polyphonic or bars.plan.parts[0].role == Role.BASS)
    chords = (is_line and find_chords(piece)) or bars.piece.chords
    by_beat = (
        chords_at(chords, [line + offset for offset, _ in bar_beats(meter)])
        for line, meter in piece.measures[piece.has_pickup :]
    )
    return tuple(min(_spellings(beats), key=len) for beats in by_beat)


def _spellings(beats: list[Chord]) -> Iterator[tuple[Chord, ...]]:
    """Yield the ways to write a bar: a chord for each beat, for each half, or for all of it."""
    for size in (size for size in range(1, len(beats) + 1) if len(beats) % size == 0):
        if all(chord == beats[i - i % size] for i, chord in enumerate(beats)):
            yield tuple(beats[::size])


def alternatives(
    piece: Piece, *, harmoniser: Harmoniser | None = None, method: str = "lstm", seed: int = 0
) -> Iterator[tuple[int, Chords]]:
    """Yield seeds from `seed` up, each with its chords, passing over those that bring none new."""
    if seed < 0:
        raise OptionError(f"--seed {seed}: is negative. Try 0 or more.")
    known: set[Chords] = set()
    last_new = seed
    for own_seed in itertools.count(seed):
        rng = np.random.default_rng(own_seed) if own_seed else None
        chords = find_chords(piece, harmoniser=harmoniser, method=method, rng=rng)
        if chords not in known:
            known.add(chords)
            last_new = own_seed
            yield own_seed, chords
        elif own_seed - last_new >= _PATIENCE:
            return


def add_parts(tidied: Tidied, arranged: Piece) -> Recording:
    """Give the Recording the chords of `arranged`, and a track for each part that it has gained."""
    recording, added = tidied.recording, range(len(tidied.piece.parts), len(arranged.parts))
    channels = iter(free_channels(recording, sum(not arranged.parts[i].is_drum for i in added)))
    tracks = [
        _track(tidied, arranged, i, DRUM_CHANNEL if arranged.parts[i].is_drum else next(channels))
        for i in added
    ]
    chords = {max(tidied.tick_at(step), 0): chord for step, chord in arranged.chords}
    ends = (note.end_tick for track in tracks for note in track.notes)
    return replace(
        recording,
        tracks=(*recording.tracks, *tracks),
        chords=tuple(chords.items()),
        end_tick=max([recording.end_tick, *ends]),
    )


def free_channels(recording: Recording, needed: int) -> list[int]:
    """The channels that play no notes; first those on which nothing sets a pedal or a volume."""
    playing = {note.channel for track in recording.tracks for note in track.notes}
    statuses = {event.data[0] for track in recording.tracks for event in track.events}
    addressed = {status & 0x0F for status in statuses if status < 0xF0}
    free = set(range(16)) - playing - {DRUM_CHANNEL}
    if len(free) >= needed:
        return sorted(free, key=lambda channel: (channel in addressed, channel))
    raise MusicError(
        f"The file leaves {len(free)} MIDI channel(s) free, and the new parts need {needed}."
        " Remove a part, or add fewer."
    )


def _track(tidied: Tidied, arranged: Piece, index: int, channel: int) -> Track:
    part, notes = arranged.parts[index], []
    for note in arranged.notes:
        if note.part == index:
            start, end = max(tidied.tick_at(note.onset_steps), 0), tidied.tick_at(note.end_steps)
            if start < end:
                notes.append(
                    PlayedNote(start, end, note.pitch, note.velocity, channel, part.program)
                )
    return Track(part.name, tuple(sorted(notes)), (program_change(0, channel, part.program),))
