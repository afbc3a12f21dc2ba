from dataclasses import replace

import numpy as np
import pytest
from harmonies import TWINKLE, any_melody, arrangement, chords_of, melody
from hypothesis import given
from hypothesis import strategies as st

from musicrnn.analysis.tonality.chroma import Beats
from musicrnn.errors import ModelError, MusicError
from musicrnn.harmony import METHODS
from musicrnn.harmony.harmoniser import find_chords, load_harmoniser
from musicrnn.harmony.learning import train_harmoniser
from musicrnn.nn import storage
from musicrnn.piece import Chord, Key, Piece


def names(chords, key=None):
    return [chord.symbol(key or Key()).removesuffix("7") for _, chord in chords]


@pytest.mark.parametrize("method", METHODS)
def test_a_plain_tune_gets_plain_chords_and_a_cadence(method):
    chords = find_chords(melody(TWINKLE), method=method)
    assert names(chords)[0] == "C" and names(chords)[-2:] == ["G", "C"]
    assert {"C", "F", "G"} <= set(names(chords)) <= {"C", "F", "G", "Dm", "Am"}
    assert all(onset % 48 == 0 for onset, _ in chords)


def test_chords_move_with_the_key():
    moved = find_chords(melody(TWINKLE, shift=-5, key=Key(7)))
    assert [(at, replace(c, root=(c.root + 5) % 12)) for at, c in moved] == list(
        find_chords(melody(TWINKLE))
    )


def test_a_flat_seventh_is_not_set_against_the_leading_note():
    tune = melody("D5:2 F#5 A5 C5:2 E5 G5 D5:2 F#5 A5 C5:2 E5 C5 D5:4", key=Key(2, "mixolydian"))
    chords = find_chords(tune)
    assert not any(1 in chord.pitch_classes for _, chord in chords)
    assert names(chords, tune.key)[-1] == "D"


@given(any_melody(), st.sampled_from(METHODS), st.none() | st.integers(0, 9))
def test_any_melody_gets_chords_on_its_beats_that_end_under_its_last_note(piece, method, seed):
    rng = None if seed is None else np.random.default_rng(seed)
    chords = find_chords(piece, method=method, rng=rng)
    onsets = [onset for onset, _ in chords]
    assert onsets and onsets == sorted(set(onsets))
    assert set(onsets) <= set(Beats.of(piece).edges_steps[:-1])
    assert piece.loop or piece.notes[-1].pitch % 12 in chords[-1][1].pitch_classes


def test_one_note_gets_one_chord_and_no_notes_none():
    assert find_chords(melody("C5:4")) == ((0, Chord(0)),)
    assert find_chords(Piece(())) == ()


def foreshadowed(rng):
    """An arrangement in which the chord under each C is told only by the note after it."""
    picks = rng.integers(2, size=4)
    text = " ".join(("F Dm", "Am Em")[pick] for pick in picks)
    top_line = [pitch for pick in picks for pitch in (72, (74, 76)[pick])]
    return replace(arrangement(chords_of(text), top_line), loop=True)


@pytest.fixture(scope="module")
def pieces():
    rng = np.random.default_rng(0)
    return [foreshadowed(rng) for _ in range(30)]


@pytest.fixture(scope="module")
def trained(pieces):
    return train_harmoniser(pieces, epochs=80)


def test_the_network_learns_chords_that_depend_on_later_notes(trained):
    assert trained.info["held_out_pieces"] == 3
    assert trained.info["lstm_agreement"] > 0.95


def test_training_gives_the_same_file_whatever_the_order(pieces, tmp_path):
    for name, order in (("a", pieces), ("b", pieces[::-1])):
        train_harmoniser(order, epochs=1).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_bare_melodies_refine_the_hmm_but_are_not_enough(pieces):
    bare = [melody("C5 C#5 C5 C#5 " * 8)]
    without, refined = (train_harmoniser(pieces + more, epochs=1) for more in ([], bare))
    assert refined.hmms[0].emissions[:, 1].sum() > without.hmms[0].emissions[:, 1].sum() + 1
    with pytest.raises(MusicError, match="No piece has chords"):
        train_harmoniser(bare)


def test_a_saved_harmoniser_gives_the_same_chords(trained, pieces, tmp_path):
    trained.save(tmp_path / "h.safetensors")
    loaded = load_harmoniser(tmp_path / "h.safetensors")
    assert loaded.info == trained.info
    for method in METHODS:
        found = [find_chords(pieces[0], harmoniser=h, method=method) for h in (trained, loaded)]
        assert found[0] == found[1]


@pytest.mark.parametrize("name", ["moves", "embedding"])
def test_a_misshapen_table_is_reported_as_damage(trained, tmp_path, name):
    path = tmp_path / "h.safetensors"
    trained.save(path)
    with storage.loading(path, "harmoniser") as (header, arrays):
        arrays[name] = arrays[name][:1]
    storage.save(path, "harmoniser", header, arrays)
    with pytest.raises(ModelError, match="is damaged"):
        load_harmoniser(path)
