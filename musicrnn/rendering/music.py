"""Either kind of music as it is to be seen: a Piece, in step with what is heard."""

from __future__ import annotations

import unicodedata
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from musicrnn.errors import MusicError, MusicWarning
from musicrnn.formats.performing import TICKS_PER_STEP
from musicrnn.piece import Piece, Recording

Music = Piece | Recording
_MAX_TEXT = 120


@dataclass(frozen=True)
class Written:
    """A Piece, and the tick of `as_recording` at which each of its steps is played."""

    piece: Piece
    tick_at: Callable[[int], int]
    step_at: Callable[[int], float]
    melody: int = 1  # the number of the part that has it, as `inspect` counts


def as_written(music: Music, melody: int | None = None) -> Written:
    if isinstance(music, Piece):
        if not music.notes:
            raise MusicError("The piece has no notes to show. Give it some.")
        return Written(
            music, lambda step: step * TICKS_PER_STEP, lambda tick: tick / TICKS_PER_STEP
        )
    from musicrnn.analysis.lyrics import with_lyrics_and_graces
    from musicrnn.analysis.tidy import tidy

    named = str(melody) if melody else None
    # A score shows how long the keys are down, and not how long the pedal lets them ring.
    tidied = tidy(music, texture="full", track=named, keep_silences=True, pedal=False)
    for text in tidied.warnings:
        warnings.warn(text, MusicWarning, stacklevel=2)
    piece = with_lyrics_and_graces(tidied)
    if any("surplus" in text for text in tidied.mended):
        text = (
            f"The score and roll show {len(piece.parts)} parts; the others are merged or left out."
        )
        warnings.warn(text, MusicWarning, stacklevel=2)
    return Written(piece, tidied.tick_at, tidied.step_at, int(tidied.source.split()[0]))


def printable(text: str) -> str:
    """Return a title or a name on one line, without the characters that XML cannot hold."""
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text[:_MAX_TEXT])
    return " ".join("".join(kept).split())
