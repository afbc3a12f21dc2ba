"""A new piece keeps the manner of the training piece that it takes after, and has a tune."""

from dataclasses import replace

import numpy as np
import pytest

import musicrnn
from musicrnn.analysis.style.bars import Bars, struck
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.style.profile import Profile
from musicrnn.piece import Meter, Note, Part, Piece

PARTS = Part("Lead", 73), Part("Bass", 33), Part("Late", 48)
BASS = [Note(48 * half, 48, (36, 41, 43, 45)[half // 2 % 4], 1) for half in range(64)]


def wandering(bars=range(32)):
    """Return a line in which no bar has the rhythm of any other."""
    rng, rhythms, notes = np.random.default_rng(0), set(), []
    for bar in bars:
        while (rhythm := tuple(sorted(rng.permutation(8)[:5].tolist()))) in rhythms:
            pass
        rhythms.add(rhythm)
        pitches = rng.permutation([67, 69, 71, 72, 74, 76, 77]).tolist()
        notes += [Note(96 * bar + 12 * at, 12, pitches[i]) for i, at in enumerate(rhythm)]
    return notes


def taking_after(*pieces):
    """Return a model that has `base`'s network, as an untrained one of the user's does."""
    base = musicrnn.load_model("base")
    profiles = (replace(Profile.of(p), plan=read_plan(p).plan.to_text()) for p in pieces)
    corpus = replace(base.corpus, profiles=tuple(profiles))
    return replace(base, corpus=corpus, info={"meters": base.info["meters"]})


@pytest.mark.parametrize("first", [0, 4])
def test_a_tune_that_never_returned_keeps_its_plan_and_comes_back_with_the_band(first):
    late = [Note(96 * bar + 24 * i, 24, 60 + i, 2) for bar in range(26, 32) for i in range(4)]
    model = taking_after(Piece((*wandering(range(first, 32)), *BASS, *late), parts=PARTS))
    piece = musicrnn.compose(model, bars=32, seed=0)
    melody, bass = ([*map(struck, Bars.of(piece).sort(piece.top_line(i)))] for i in (0, 1))
    assert not any(melody[:first]) and all(melody[first:])
    assert melody[24:28] == melody[first : first + 4] and bass[24:28] == bass[first : first + 4]
    assert len(set(melody[first:24])) == 24 - first
    assert len(piece.parts) == 2  # the third played only in the bars that were replaced


def test_a_tune_that_was_over_early_comes_back_to_end_the_piece():
    tune = wandering(range(10))
    again = (replace(note, onset_steps=note.onset_steps + 960) for note in tune)
    model = taking_after(Piece((*tune, *again, *BASS), parts=PARTS[:2]))
    piece = musicrnn.compose(model, bars=32, seed=0)
    melody = [*map(struck, Bars.of(piece).sort(piece.top_line()))]
    assert not any(melody[20:24]) and melody[24:28] == melody[:4]


def test_held_chords_are_not_taken_for_a_tune():
    chords = [
        Note(96 * bar, 96, root + up)
        for bar, root in enumerate([72, 77, 79, 81, 74, 76, 79, 72] * 4)
        for up in (0, 4, 7)
    ]
    model = taking_after(Piece((*chords, *BASS), parts=PARTS[:2]))
    assert len(musicrnn.compose(model, bars=32, seed=0).top_line()) > 2 * 32


def test_every_piece_of_a_small_folder_is_taken_after_whatever_its_tempo_and_meter():
    usual = Piece((*wandering(), *BASS), parts=PARTS[:2])
    odd = replace(usual, tempo_bpm=200), replace(usual, meter=Meter(12, 8))
    model = taking_after(usual, usual, usual, *odd)
    takes = [musicrnn.compose(model, bars=2, seed=seed) for seed in range(25)]
    assert any(take.tempo_bpm > 190 for take in takes)
    assert Meter(12, 8) in {take.meter for take in takes}
