"""Any music as a chord chart, and a chord chart as something to hear."""

from __future__ import annotations

from dataclasses import replace

from musicrnn.errors import OptionError
from musicrnn.formats.sources import as_recording
from musicrnn.piece import Key, Piece, Recording
from musicrnn.rendering.music import Music


def audible(music: Music) -> Music:
    """Return a chart as block chords over a bass, and any other music as it is."""
    if (music.notes or not music.chords) if isinstance(music, Piece) else not music.is_chart:
        return music
    from musicrnn.operations.harmonize import harmonize

    return harmonize(replace(as_recording(music), warnings=()), accompany="block")


def in_other_key(music: Music, transposition: int | Key | None) -> Music:
    if transposition is None:
        return music
    from musicrnn.analysis import excerpts
    from musicrnn.editing.transposing import distance, transposed

    if isinstance(music, Recording):
        return transposed(music, distance(music, transposition))
    return excerpts.transposed(music, excerpts.semitones(transposition, music.key))


def chart_of(music: Music) -> str:
    """Return the music's chord symbols, the chords of its parts, or those found for its melody."""
    from musicrnn.analysis.excerpts import excerpt
    from musicrnn.analysis.style.bars import music_start
    from musicrnn.analysis.tidy import tidy
    from musicrnn.editing.choruses import COUNT_IN, START
    from musicrnn.formats.charts.grid_writing import chart_text
    from musicrnn.harmony.file_chords import with_harmony

    recording = as_recording(music)
    tidied = tidy(recording, texture="full", keep_silences=True).with_even_notes()
    if not (piece := with_harmony(tidied)).chords:
        raise OptionError("The music has only drums, so it has no chart.")
    start = 0 if recording.is_chart else music_start(tidied.piece)
    sections = tuple(section for section in piece.sections if section[1] not in (COUNT_IN, START))
    piece = excerpt(replace(piece, sections=sections), start, piece.end_steps)
    return chart_text(piece, recording.style, has_tempo=bool(recording.tempos))
