"""Open the user's own file as a piece to work on, for a model or for the style that suits it."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

from musicrnn.analysis.parts.ensemble import MAX_LINES
from musicrnn.analysis.selection import named_parts
from musicrnn.analysis.style.profile import CHOIR, is_in_voices
from musicrnn.analysis.tidy import Tidied, tidy
from musicrnn.composing.controls import Controls
from musicrnn.encoding.encodings import PLANNED
from musicrnn.encoding.features import Encoding
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.harmony.arranging import own_chords
from musicrnn.harmony.progression import lay_out
from musicrnn.model import DEFAULT_STYLE, Model
from musicrnn.parsing.choices import squeeze
from musicrnn.parsing.instruments import PIANOS
from musicrnn.piece import Piece, Recording


def open_music(
    recording: Recording,
    encoding: Encoding,
    track: str | None,
    keep_bars: bool = False,
    *,
    keep_silences: bool = True,
) -> Tidied:
    """Tidy a Recording for a model. One that writes a part at a time can be shown all the parts."""
    is_whole = encoding.name == PLANNED and keep_silences
    tidied = tidy(
        replace(recording, keep_bars=keep_bars or recording.keep_bars), texture=encoding.texture,
        track=track, keep_silences=keep_silences,
        most_parts=MAX_LINES if is_whole else encoding.most_parts,
    )  # fmt: skip
    if tidied.piece.parts[0].is_drum and encoding.name != PLANNED:
        raise OptionError(
            "-m: the music has only drums, which this model cannot go on from. Use -m band."
        )
    for text in tidied.warnings:
        warnings.warn(text, MusicWarning, stacklevel=3)
    return tidied


def suited_style(recording: Recording, *, may_be_hymn: bool = False) -> str:
    """Return the bundled style that is nearest to a file in its parts and instruments."""
    tidied = tidy(recording, texture="full")
    piece = tidied.piece
    if any(part.is_drum for part in piece.parts):
        return "band"
    if len(piece.parts) == 1 and not tidied.is_polyphonic:
        return DEFAULT_STYLE
    if may_be_hymn and len(piece.parts) == len(CHOIR) and is_in_voices(piece):
        return "hymn"
    return (
        "piano"
        if all(part.program in PIANOS for part in piece.parts[1:] or piece.parts)
        else "band"
    )


def open_parts(
    recording: Recording, model: Model, track: str | None, only: str | Sequence[str] | None
) -> tuple[Tidied, list[int]]:
    """Open a file, and find the parts that are named. A melody model takes one as its melody."""
    if model.texture == "full" or not only or only == "melody":
        tidied = open_music(recording, model.encoding, track)
        return tidied, [0] if only == "melody" else named_parts(tidied, only) if only else []
    names = only.strip(", ").split(",") if isinstance(only, str) else only
    if len(names) > 1 or squeeze(str(names[0])) in ("drum", "drums"):
        raise OptionError(
            f"--only: {model.name} writes one pitched line. Name one, or use -m band."
        )
    return open_music(recording, model.encoding, str(names[0])), [0]


def piece_at(tidied: Tidied, piece: Piece, step: int, controls: Controls) -> Piece:
    """Give a piece the key and the chords that hold for new notes at a step."""
    key = piece.key_at(step)
    key = controls.key if controls.key and controls.key.tonic != key.tonic else key
    chords = (
        own_chords(tidied)
        if len(piece.parts) == 1 and tidied.is_polyphonic and _is_one_line(piece)
        else piece.chords
    )
    if controls.chords:
        line, meter = piece.measures[piece.has_pickup]
        chords = lay_out(controls.chords, meter, piece.bars, line)
    return replace(piece, key=replace(key, mode=controls.mode or key.mode), chords=chords)


def _is_one_line(piece: Piece) -> bool:
    return len(piece.notes) == len(piece.top_line())
