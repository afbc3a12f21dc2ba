from dataclasses import replace

import numpy as np
import pytest
from harmonies import arrangement, chords_of

from musicrnn.analysis.tonality.chords import label_chords
from musicrnn.analysis.tonality.chroma import DOWN, OFF, STRONG, WEAK, bar_beats, chroma, note_table
from musicrnn.piece import Key, Meter, Note, Part, Piece

CHORDS = chords_of("C Am Dm G7 E Bdim F C")
PIECE = arrangement(CHORDS, [72, 72, 74, 71, 71, 74, 72, 72])


def test_held_chords_are_named():
    assert label_chords(PIECE) == CHORDS


def test_labels_move_with_the_key():
    notes = tuple(replace(note, pitch=note.pitch + 3) for note in PIECE.notes)
    moved = tuple((onset, replace(c, root=(c.root + 3) % 12)) for onset, c in CHORDS)
    assert label_chords(replace(PIECE, notes=notes, key=Key(3))) == moved


def test_broken_chords_under_passing_notes_are_one_chord_a_bar():
    bass = [48, 55, 52, 55, 53, 60, 57, 60, 43, 50, 47, 50]
    tune = [72, 74, 76, 79, 77, 79, 81, 77, 74, 72, 71, 67]
    notes = [
        Note(24 * beat, 24, pitch, part)
        for part, line in enumerate([tune, bass])
        for beat, pitch in enumerate(line)
    ]
    assert label_chords(Piece(tuple(notes), parts=(Part(), Part()))) == chords_of("C F G")


def test_drums_make_no_harmony():
    drums = tuple(Note(step, 24, p, 2) for step in range(0, 768, 24) for p in (30, 37, 46))
    parts = (*PIECE.parts, Part("Drums", is_drum=True))
    assert label_chords(replace(PIECE, notes=PIECE.notes + drums, parts=parts)) == CHORDS
    assert label_chords(Piece(drums, parts=parts)) == ()


def test_written_chords_are_believed():
    assert label_chords(replace(PIECE, chords=chords_of("F#m7"))) == chords_of("F#m7")


@pytest.mark.parametrize(
    ("meter", "beats"),
    [
        (Meter(4, 4), ((0, DOWN), (24, OFF), (48, STRONG), (72, OFF))),
        (Meter(3, 4), ((0, DOWN), (24, OFF), (48, WEAK))),
        (Meter(6, 8), ((0, DOWN), (36, STRONG))),
        (Meter(7, 8), ((0, DOWN), (24, OFF), (48, WEAK))),
        (Meter(1, 32), ((0, DOWN),)),
    ],
)
def test_meters_are_felt_in_beats(meter, beats):
    assert bar_beats(meter) == beats


def test_a_note_is_shared_among_the_beats_that_it_sounds_in():
    shares = chroma(note_table([Note(12, 42, 62), Note(24, 24, 74)]), np.array([0, 24, 48, 72]))
    assert shares[:, 2].tolist() == [0.5, 2, 0.25]
    assert shares.sum() == 2.75
