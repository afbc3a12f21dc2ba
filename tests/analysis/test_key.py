import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_tunes import GRACE, GREENSLEEVES, JOE_CLARK, SAILOR, chords, tune

from musicrnn.analysis.tonality.key import find_key
from musicrnn.piece import Key, Note


@pytest.mark.parametrize("hint", [None, Key()])
@pytest.mark.parametrize(
    ("text", "key"),
    [
        (GRACE, "G major"),
        (GREENSLEEVES, "A minor"),
        (SAILOR, "D dorian"),
        (JOE_CLARK, "A mixolydian"),
    ],
    ids=["major", "minor", "dorian", "mixolydian"],
)
def test_the_notes_give_the_key_even_if_the_file_says_c_major(text, key, hint):
    assert str(find_key(tune(text), hint)) == key


def test_a_minor_piece_in_parts_is_not_called_by_its_relative_major():
    notes = tune(GREENSLEEVES, 60) + chords([45, 52, 45, 52, 45, 50, 52, 45], 3, 72, 72)
    assert find_key(notes, Key()) == Key(9, "minor")


def test_a_wrong_signature_is_overruled():
    assert find_key(tune(GRACE), Key(3)) == Key(7)


def test_the_signature_settles_the_spelling_and_a_degree_that_is_never_played():
    assert str(find_key(tune(GRACE, semitones=-1), Key(6, flats=True))) == "Gb major"
    assert str(find_key(tune(GRACE, semitones=-1), Key(6, flats=False))) == "F# major"
    assert find_key(tune(GRACE), Key(7, "mixolydian")) == Key(7, "mixolydian")


def test_no_notes_leave_the_signature():
    assert find_key([], Key(2)) == Key(2)


@given(
    st.lists(
        st.tuples(st.integers(0, 10**6), st.integers(1, 500), st.integers(0, 116)), min_size=1
    ),
    st.integers(1, 11),
)
def test_transposing_the_notes_transposes_the_key(rows, up):
    key = find_key([Note(*row) for row in rows])
    moved = find_key([Note(onset, length, pitch + up) for onset, length, pitch in rows])
    assert moved == Key((key.tonic + up) % 12, key.mode)
