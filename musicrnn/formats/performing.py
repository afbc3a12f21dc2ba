"""From a Piece to a Recording, ready to be written or played."""

from __future__ import annotations

import itertools

from musicrnn.formats.marks import key_mark
from musicrnn.formats.midi import program_change
from musicrnn.piece import DRUM_CHANNEL, STEPS_PER_QUARTER, Piece, PlayedNote, Recording, Track

TICKS_PER_QUARTER = 480
TICKS_PER_STEP = TICKS_PER_QUARTER // STEPS_PER_QUARTER


def perform(piece: Piece) -> Recording:
    """Give each part a track and a channel. The Recording ends on the last bar line."""
    channels = itertools.cycle(channel for channel in range(16) if channel != DRUM_CHANNEL)
    tracks = tuple(
        _track(piece, index, DRUM_CHANNEL if part.is_drum else next(channels))
        for index, part in enumerate(piece.parts)
    )
    meters = {0: piece.meter} | dict(piece.meter_changes)
    return Recording(
        tracks,
        TICKS_PER_QUARTER,
        tempos=((0, round(60e6 / piece.tempo_bpm)),),
        meters=tuple((step * TICKS_PER_STEP, meter) for step, meter in meters.items()),
        keys=((0, piece.key),),
        chords=tuple((step * TICKS_PER_STEP, chord) for step, chord in piece.chords),
        end_tick=piece.end_steps * TICKS_PER_STEP,
        title=piece.title,
        loop=piece.loop,
        from_score=True,
    )


def _track(piece: Piece, index: int, channel: int) -> Track:
    part = piece.parts[index]
    notes = sorted(
        PlayedNote(
            note.onset_steps * TICKS_PER_STEP,
            note.end_steps * TICKS_PER_STEP,
            note.pitch,
            note.velocity,
            channel,
            part.program,
        )
        for note in piece.notes
        if note.part == index
    )
    mark = () if index else (key_mark(piece.key),)
    return Track(part.name, tuple(notes), (*mark, program_change(0, channel, part.program)))
