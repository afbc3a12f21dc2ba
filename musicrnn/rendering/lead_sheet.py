"""What a score shows: every part, the melody with its chords, or a chart's slashes."""

from __future__ import annotations

from dataclasses import replace

from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.tidy import tidy
from musicrnn.arrangement.lineup import heard_roles
from musicrnn.errors import OptionError
from musicrnn.formats.sources import as_recording
from musicrnn.harmony.file_chords import with_harmony
from musicrnn.piece import Piece, Recording
from musicrnn.rendering.music import Music, as_written


def score_piece(music: Music, *, lead_sheet: bool = False, melody: int | None = None) -> Piece:
    """Return the piece to engrave. One with chords and no notes is printed as slashes."""
    if music.is_chart if isinstance(music, Recording) else music.chords and not music.notes:
        return music if isinstance(music, Piece) else tidy(music).piece
    piece = as_written(music, melody).piece
    if not lead_sheet:
        return piece
    if not piece.chords:
        heard = tidy(as_recording(music), texture="full", keep_silences=True)
        piece = replace(piece, chords=with_harmony(heard).chords)
    if not piece.chords:
        raise OptionError("the music has only drums.", lead_sheet=True)
    part = _melody(piece)
    line = tuple(replace(note, part=0) for note in piece.notes if note.part == part)
    return replace(
        piece, notes=line, parts=piece.parts[part or 0 :][:1], length_steps=piece.end_steps,
        lyrics=tuple((step, 0, text) for step, its, text in piece.lyrics if its == part),
        graces=tuple((step, 0, pitches) for step, its, pitches in piece.graces if its == part),
    ).melody_alone()  # fmt: skip


def _melody(piece: Piece) -> int | None:
    """Return the part with the words, or one that was added as the tune, or else the first."""
    names = [part.name for part in piece.parts]
    named = (names.index(name) for name in ("Vocal", "Melody") if name in names)
    is_tune = heard_roles(piece)[0] == Role.MELODY and names[0] not in ("Chords", "Bass")
    return next(iter((*(part for _, part, _ in piece.lyrics[:1]), *named)), 0 if is_tune else None)
