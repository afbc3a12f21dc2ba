from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import musicrnn
from musicrnn.piece import Note
from musicrnn.rendering.notation.musicxml_writing import musicxml
from musicrnn.sampling.hands import within_reach

PIANO = musicrnn.load_model("piano")


def assert_playable(notes):
    for step in {note.onset_steps for note in notes}:
        down = [note for note in notes if note.onset_steps <= step < note.end_steps]
        right, left = ([note.pitch for note in down if note.part == part] for part in (0, 1))
        for hand in filter(None, (right, left)):
            assert len(hand) <= 5 and max(hand) - min(hand) <= 16
        assert max(left, default=0) < min(right, default=128)


@pytest.mark.parametrize(
    "options", [{}, {"temperature": 2}, {"form": "AABA", "density": 2}], ids=str
)
def test_two_hands_can_play_what_the_piano_style_writes(options):
    for seed in range(3):
        piece = musicrnn.compose(PIANO, bars=12, seed=seed, **options)
        assert [(p.name, p.program) for p in piece.parts] == [("Right hand", 0), ("Left hand", 0)]
        assert_playable(piece.notes)


NOTE = st.builds(Note, st.integers(0, 9), st.integers(1, 9), st.integers(30, 90), st.integers(0, 1))


@given(st.lists(NOTE, max_size=30, unique_by=lambda note: (note.onset_steps, note.pitch)))
def test_any_notes_are_brought_within_reach_by_letting_go_or_leaving_out(notes):
    kept = within_reach(notes)
    assert_playable(kept)
    assert {n.onset_steps for n in kept} == {n.onset_steps for n in notes}
    assert sorted(within_reach(kept)) == sorted(kept)


@pytest.mark.parametrize("seed", range(6))
def test_grade_one_keeps_each_hand_on_five_keys_with_nothing_under_a_quarter(seed):
    piece = musicrnn.compose(PIANO, grade=1, seed=seed)
    assert abs(piece.key.sharps) <= 1 and piece.bars == 8
    for part in 0, 1:
        hand = [note for note in piece.notes if note.part == part]
        pitches = {note.pitch for note in hand}
        assert max(pitches) - min(pitches) <= 7 and {p % 12 for p in pitches} <= set(
            piece.key.scale
        )
        assert all(a.end_steps <= b.onset_steps for a, b in pairwise(hand))
        assert all(note.length_steps % 24 == 0 for note in hand)
        assert hand[-1].pitch % 12 == piece.key.tonic
    assert_playable(piece.notes)


def test_the_left_hand_grows_with_the_grade_and_each_score_is_marked():
    counts = []
    for grade in range(1, 6):
        piece = musicrnn.compose(PIANO, grade=grade, meter="4/4", bars=8, seed=grade)
        assert_playable(piece.notes)
        counts.append(len({note.onset_steps for note in piece.notes if note.part == 1}))
        score = ElementTree.fromstring(musicxml(piece))
        assert score.findtext(".//words").strip() in (
            "Adagio",
            "Andante",
            "Moderato",
            "Allegretto",
            "Allegro",
        )
        assert len(score.findall(".//dynamics")) == 2 and score.findtext(".//staves") == "2"
    assert counts[0] <= counts[1] < counts[2] < counts[3] < counts[4]


def test_sight_reading_for_two_hands_in_words():
    piece = musicrnn.compose(request="easy sight-reading pieces for piano, two hands", seed=1)
    assert piece.title.startswith("Grade 1 Study") and len(piece.parts) == 2
