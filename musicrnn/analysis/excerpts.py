"""Cut whole bars out of a Piece, put Pieces end to end, and transpose one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

from musicrnn.errors import OptionError
from musicrnn.piece import Key, Piece, without_repeats

_Value = TypeVar("_Value")
_Map = tuple[tuple[int, _Value], ...]


def excerpt(piece: Piece, start: int, end: int) -> Piece:
    """Return the notes that start between two bar lines, and all that holds there."""

    def cut(changes: Iterable[tuple[int, _Value]]) -> _Map[_Value]:
        return tuple({max(at - start, 0): value for at, value in changes if at < end}.items())

    (_, meter), *meter_changes = cut([(0, piece.meter), *piece.meter_changes])
    notes = (
        replace(n, onset_steps=at, length_steps=min(n.length_steps, end - n.onset_steps))
        for n in piece.notes
        if 0 <= (at := n.onset_steps - start) < end - start
    )
    return replace(
        piece, notes=tuple(notes), meter=meter, meter_changes=tuple(meter_changes),
        key_changes=cut(piece.key_changes), tempo_changes=cut(piece.tempo_changes),
        sections=cut(piece.sections), length_steps=end - start,
        loop_start_steps=max(piece.loop_start_steps - start, 0),
    ).with_symbols(cut(piece.symbols))  # fmt: skip


def joined(pieces: Sequence[Piece]) -> Piece:
    """Return pieces with the same parts, one after another. The last gives the title and such."""
    *starts, end = accumulate((piece.end_steps for piece in pieces), initial=0)
    placed = list(zip(starts, pieces, strict=True))

    def chain(maps: Iterable[Iterable[tuple[int, _Value]]]) -> _Map[_Value]:
        pairs = zip(starts, maps, strict=True)
        return tuple({start + at: v for start, changes in pairs for at, v in changes}.items())

    def changing(changes: _Map[_Value]) -> _Map[_Value]:
        kept = without_repeats(changes)
        return tuple(kept) if len(kept) > 1 else ()

    notes = (replace(n, onset_steps=n.onset_steps + at) for at, p in placed for n in p.notes)
    return replace(
        pieces[-1], notes=tuple(notes), meter=pieces[0].meter, length_steps=end,
        meter_changes=changing(chain([(0, p.meter), *p.meter_changes] for p in pieces))[1:],
        key_changes=changing(chain([(0, p.key), *p.key_changes] for p in pieces)),
        tempo_changes=changing(chain([(0, p.tempo_bpm), *p.tempo_changes] for p in pieces)),
        sections=chain(piece.sections for piece in pieces),
    ).with_symbols(chain(piece.symbols for piece in pieces))  # fmt: skip


def semitones(transposition: int | Key, key: Key) -> int:
    """Return how far `--transpose` moves music in a key. To a tonic, it goes the short way."""
    if isinstance(transposition, int):
        return transposition
    if transposition.mode != "major" and transposition.mode != key.mode:
        cause = f"the music is in {key}, and keeps its mode. Give the tonic alone."
        raise OptionError(cause, transpose=str(transposition))
    return (transposition.tonic - key.tonic + 5) % 12 - 5


def moved_pitch(pitch: int, up: int) -> int:
    if not 0 <= pitch + up < 128:
        raise OptionError("takes a note beyond MIDI's keys. Move it less far.", transpose=True)
    return pitch + up


def transposed(piece: Piece, up: int) -> Piece:
    notes = (
        n if piece.parts[n.part].is_drum else replace(n, pitch=moved_pitch(n.pitch, up))
        for n in piece.notes
    )
    return replace(
        piece,
        notes=tuple(notes),
        key=piece.key.moved(up),
        key_changes=tuple((step, key.moved(up)) for step, key in piece.key_changes),
        chords=tuple((step, chord.moved(up)) for step, chord in piece.chords),
    )
