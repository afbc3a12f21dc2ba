"""Either kind of music as the other: a Recording to be heard, a Piece to be seen."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

from musicrnn.errors import MusicError, MusicWarning
from musicrnn.formats.performing import TICKS_PER_STEP, perform
from musicrnn.piece import Piece, Recording

Music = Piece | Recording


@dataclass(frozen=True)
class Written:
    """A Piece, and the tick of `as_recording` at which each of its steps is played."""

    piece: Piece
    tick_at: Callable[[int], int]


def as_recording(music: Music) -> Recording:
    return perform(music) if isinstance(music, Piece) else music


def as_written(music: Music) -> Written:
    if isinstance(music, Piece):
        if not music.notes:
            raise MusicError("The piece has no notes to show. Give it some.")
        return Written(music, lambda step: step * TICKS_PER_STEP)
    from musicrnn.analysis.tidy import tidy

    tidied = tidy(music, texture="full", keep_silences=True)
    for text in tidied.warnings:
        warnings.warn(text, MusicWarning, stacklevel=2)
    chords = {max(round(tidied.step_at(tick)), 0): chord for tick, chord in music.chords}
    return Written(replace(tidied.piece, chords=tuple(chords.items())), tidied.tick_at)
