from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from known_tunes import GRACE, GREENSLEEVES, chords, tune

from musicrnn.analysis.parts.melody import choose_part, melody_line
from musicrnn.piece import Note


def figure(pitches, count, part=0):
    return [Note(12 * i, 12, pitches[i % len(pitches)], part) for i in range(count)]


def line_of(notes):
    return [notes[i] for i in melody_line(notes)]


def test_the_tune_beats_a_higher_busier_figure_a_drone_and_chords():
    others = figure([84, 91, 96, 88], 90, 0) + figure([74], 90, 3) + chords([43, 48] * 8, 4, 72)
    assert choose_part(others + tune(GRACE, part=2)) == 2


def test_of_two_voices_together_the_higher_is_the_tune():
    assert choose_part(tune(GRACE, semitones=-4) + tune(GRACE, part=1)) == 1


def test_a_name_settles_a_close_choice():
    notes = tune(GRACE, semitones=-4) + tune(GRACE, part=1)
    assert choose_part(notes, ["Melody", "Flute"]) == 0
    assert choose_part(notes, ["Vocals", "Backing vocals"]) == 0


def test_one_line_is_kept_whole_whatever_its_leaps_and_overlaps():
    notes = [replace(note, length_steps=16) for note in figure([40, 84, 60, 96, 36], 40)]
    assert line_of(notes) == notes


def test_an_inner_voice_that_moves_under_a_held_note_is_left_out():
    melody = tune(GRACE)
    assert line_of(figure([59, 57], 92) + melody) == melody


def test_an_arpeggio_that_shows_through_the_rests_is_left_out():
    melody = [note for i, note in enumerate(tune(GREENSLEEVES)) if i % 4 != 3]
    line = line_of(figure([45, 52, 48], 48) + melody)
    assert set(line) <= set(melody)
    assert len(line) > 0.9 * len(melody)


@given(
    st.lists(st.builds(Note, *(st.integers(1, top) for top in (40, 50, 127, 3, 127))), max_size=80)
)
def test_any_notes_give_a_part_that_exists_and_one_note_an_onset(notes):
    assert choose_part(notes) in ({note.part for note in notes} or {0})
    onsets = [note.onset_steps for note in line_of(notes)]
    assert onsets == sorted(set(onsets))
    assert bool(onsets) == bool(notes)
