"""Give each section its key, tempo and loudness, once the form has been composed in one key."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from musicrnn.chart.sections import Section
from musicrnn.errors import OptionError
from musicrnn.parsing.forms import BRIDGE, CHORUS, INTRO, OUTRO, VERSE, Heading
from musicrnn.parsing.instruments import instrument_range
from musicrnn.piece import MODES, NO_CHORD, Chord, Key, Note, Piece, without_repeats
from musicrnn.qualities import quality_of

Range = tuple[int, int]

_LOUDNESS = {INTRO: 0.85, VERSE: 0.9, CHORUS: 1.08, BRIDGE: 0.92, OUTRO: 0.95}


def key_of(heading: Heading, home: Key) -> Key:
    key = heading.key or home
    return replace(key, tonic=(key.tonic + (heading.shift or 0)) % 12)


def bend(scale: Sequence[int], wanted: Sequence[int]) -> dict[int, int]:
    """Map the twelve pitch classes one to one, so that the degrees of `scale` become `wanted`."""
    spare = sorted(set(scale) - set(wanted))
    displaced = sorted(set(wanted) - set(scale))
    unmoved = {pitch_class: pitch_class for pitch_class in range(12)}
    return unmoved | dict(zip([*scale, *displaced], [*wanted, *spare], strict=True))


def _moves(old: Key, new: Key) -> list[int]:
    """Return by how many semitones each pitch class moves, so that it keeps its degree."""
    bent, up = bend(MODES[old.mode], MODES[new.mode]), (new.tonic - old.tonic + 5) % 12 - 5
    degrees = ((pitch - old.tonic) % 12 for pitch in range(12))
    return [bent[degree] - degree + up for degree in degrees]


def in_key(chord: Chord, old: Key, new: Key) -> Chord:
    if old == new or chord == NO_CHORD:
        return chord
    moves = _moves(old, new)
    root, *others = ((pitch + moves[pitch]) % 12 for pitch in chord.pitch_classes)
    bass = None if chord.bass is None else (chord.bass + moves[chord.bass]) % 12
    return Chord(root, quality_of(pitch - root for pitch in others), bass)


def with_sections(piece: Piece, sections: Sequence[Section], melody_range: Range | None) -> Piece:
    """Return a composed piece with its sections marked, each in its key, tempo and loudness."""
    if not sections:
        return piece
    starts = [0, *(section.start for section in sections[1:])]
    keys = [key_of(section.heading, piece.key) for section in sections]
    notes: list[list[Note]] = [[] for _ in sections]
    for note in piece.notes:
        notes[bisect_right(starts, note.onset_steps) - 1].append(note)
    played = (
        note
        for section, key, its_notes in zip(sections, keys, notes, strict=True)
        for note in _played(piece, melody_range, section, key, its_notes)
    )
    chords = dict(piece.chords)
    for start in (start for start, key in zip(starts, keys, strict=True) if len(set(keys)) > 1):
        chords.update((start, chord) for step, chord in piece.chords if step <= start)
    moved = (
        (step, in_key(chords[step], piece.key, keys[bisect_right(starts, step) - 1]))
        for step in sorted(chords)
    )
    key_changes = without_repeats(zip(starts, keys, strict=True))
    tempos = [section.heading.tempo_bpm or piece.tempo_bpm for section in sections]
    tempo_changes = without_repeats(zip(starts, tempos, strict=True))
    return replace(
        piece, notes=tuple(played), chords=tuple(moved),
        sections=tuple((section.start, section.label.capitalize()) for section in sections),
        key=piece.key if key_changes[1:] else keys[0],
        key_changes=tuple(key_changes) if key_changes[1:] else piece.key_changes,
        tempo_bpm=piece.tempo_bpm if tempo_changes[1:] else tempos[0],
        tempo_changes=tuple(tempo_changes) if tempo_changes[1:] else piece.tempo_changes,
    )  # fmt: skip


def _played(
    piece: Piece, limits: Range | None, section: Section, key: Key, notes: Sequence[Note]
) -> Iterator[Note]:
    moves = _moves(piece.key, key)
    for note in notes:
        part, pitch = piece.parts[note.part], note.pitch
        if key != piece.key and not part.is_drum:
            low, high = limits if limits and not note.part else instrument_range(part.program)
            pitch += moves[pitch % 12]
            pitch += 12 * ((pitch < low <= note.pitch) - (note.pitch <= high < pitch))
            if low <= note.pitch <= high and not low <= pitch <= high:
                raise OptionError("a change of key needs a full octave.", range=True, form=True)
        velocity = min(round(note.velocity * _LOUDNESS.get(section.kind, 1)), 127)
        yield replace(note, pitch=pitch, velocity=velocity)
