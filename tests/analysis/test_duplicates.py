import random

import pytest
from midi_builder import TUNE, line, recording

from musicrnn.analysis.similarity import duplicates
from musicrnn.analysis.similarity.duplicates import SIGNATURE_BYTES, Originals, signature
from musicrnn.analysis.tidy import tidy
from musicrnn.piece import Note, Piece


def made_up(seed, count=64):
    chance = random.Random(seed)
    return [(chance.choice((60, 62, 64, 65, 67)), chance.choice((0.5, 1))) for _ in range(count)]


def is_duplicate(one, other, texture="melody"):
    originals = Originals()
    pieces = [tidy(recording(*tracks), texture=texture).piece for tracks in (one, other)]
    return [originals.add(signature(piece), i) for i, piece in enumerate(pieces)] == [None, 0]


A, B = made_up(1, 40), made_up(2, 40)
COPIES = {
    "transposed": line(A + B, up=5),
    "longer note values": line([(pitch, 2 * length) for pitch, length in A + B]),
    "repeats written out": line(A + A + B + B),
    "moved, on a flute": line(A + B, start=9, program=73),
    "last note changed": line([*A, *B[:-1], (72, 4)]),
}


@pytest.mark.parametrize("copy", COPIES)
def test_copy_is_found(copy):
    assert is_duplicate([line(A + B)], [COPIES[copy]])


def test_tune_that_shares_only_one_half_is_no_duplicate():
    assert not is_duplicate([line(A + B)], [line(A + made_up(3, 40))])


def test_two_settings_of_one_melody_differ_only_in_the_full_texture():
    one, other = ([line(TUNE, up=12), line(bass * 8)] for bass in ([(36, 4)], [(40, 2), (43, 2)]))
    assert is_duplicate(one, other)
    assert not is_duplicate(one, other, "full")


def test_pieces_of_a_note_or_two_have_signatures():
    one, two = Piece((Note(0, 24, 60),)), Piece((Note(0, 24, 60), Note(24, 24, 62)))
    assert len(signature(one)) == SIGNATURE_BYTES
    assert signature(one) != signature(two)


def test_distinct_tunes_are_kept_without_comparing_every_pair(monkeypatch):
    compared, likeness = [], duplicates.likeness
    monkeypatch.setattr(duplicates, "likeness", lambda *two: compared.append(1) or likeness(*two))
    originals = Originals()
    for seed in range(300):
        notes = (Note(n.start_tick // 20, 12, n.pitch) for n in line(made_up(seed)))
        assert originals.add(signature(Piece(tuple(notes))), seed) is None
    assert len(compared) < 300
