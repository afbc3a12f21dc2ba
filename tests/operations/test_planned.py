from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from tunes import song, write_pieces

import musicrnn
from musicrnn import MusicWarning, OptionError, compose
from musicrnn.analysis.similarity.fingerprints import PassageFinder, piece_hashes
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.style.traits import closes
from musicrnn.analysis.tonality.half_bars import chords_at
from musicrnn.sampling.guarantees import FEWEST_CLASSES


@pytest.fixture(scope="module")
def styles():
    return {name: musicrnn.load_model(name) for name in ("band", "piano")}


@pytest.mark.parametrize("style", ["band", "piano"])
def test_a_piece_ends_on_a_cadence_with_every_part_heard(styles, style):
    for seed in range(4):
        piece = compose(styles[style], bars=8, seed=seed)
        (_, before), (onset, last) = piece.chords[-2:]
        assert last.root == piece.key.tonic != before.root and onset == piece.bar_lines[-2]
        assert closes(piece) == (True, True)
        assert {note.part for note in piece.notes} == set(range(len(piece.parts)))
    assert piece == compose(styles[style], bars=8, seed=seed)


def test_every_part_obeys_typed_chords_and_they_stay_as_typed(styles):
    for seed in range(3):
        piece = compose(styles["band"], chords="Am9 F5 C/E G7", meter="4/4", bars=8, seed=seed)
        assert [c.symbol(piece.key) for _, c in piece.chords] == ["Am9", "F5", "C/E", "G7"] * 2
        roles = [part.role for part in read_plan(piece).plan.parts]
        notes = [n for n in piece.notes if n.part and not piece.parts[n.part].is_drum]
        for note, chord in zip(
            notes, chords_at(piece.chords, [n.onset_steps for n in notes]), strict=True
        ):
            assert note.onset_steps % 24 or note.pitch % 12 in chord.pitch_classes, roles


def test_the_bass_takes_each_typed_chord_on_its_root():
    piece = compose(like=song(0), chords="Dm Bb F/A C", bars=8, seed=0)
    bass = {n.onset_steps: n.pitch % 12 for n in piece.notes if n.part == 2}
    assert [bass[96 * bar] for bar in range(8)] == [2, 10, 9, 0] * 2


def test_like_keeps_the_instruments_and_repeats_and_none_of_the_music():
    original = song(0)
    piece = compose(like=original, seed=1)
    assert [(p.program, p.is_drum) for p in piece.parts] == [
        (p.program, p.is_drum) for p in original.parts
    ]
    assert (piece.bars, piece.key, piece.meter) == (16, original.key, original.meter)
    new = read_plan(piece)
    assert new.parts[2][:4] == new.parts[2][4:8] and new.parts[3][0] == new.parts[3][1]
    assert [c.root for c in new.chords[:16]] != [c.root for c in read_plan(original).chords[:16]]
    assert PassageFinder(piece.top_line()).longest(original.top_line())[0] < 12


def test_a_format_1_model_says_what_to_use_for_like():
    with pytest.raises(OptionError, match="--like: hymn .* folk or band"):
        compose("hymn", like=song(0))


def test_no_pitched_part_copies_a_known_one(styles):
    piano = styles["piano"]
    options = {"bars": 12, "seed": 3, "temperature": 0, "max_copy": 12, "meter": "4/4"}
    known = compose(piano, **options)
    fingerprints = piano.corpus.fingerprints.including(piece_hashes(replace(known, chords=())))
    again = compose(
        replace(piano, corpus=replace(piano.corpus, fingerprints=fingerprints)), **options
    )

    def copies(piece, part):
        line = piece.top_line(part)
        runs = (line[i : i + 13] for i in range(len(line) - 12))
        varied = (run for run in runs if len({n.pitch % 12 for n in run}) >= FEWEST_CLASSES)
        return sum(PassageFinder(run).longest(known.top_line(part))[0] > 12 for run in varied)

    lower = range(1, len(known.parts))
    assert sum(copies(known, part) for part in lower) > 0
    assert sum(copies(again, part) for part in (0, *lower)) == 0


def test_a_model_of_one_song_still_draws_new_chords(tmp_path):
    with pytest.warns(MusicWarning):
        model = musicrnn.train(
            write_pieces(tmp_path, [song(0)]), texture="full", epochs=25, workers=1
        )
    for seed in range(3):
        roots = [root for root, _ in groupby(c.root for _, c in compose(model, seed=seed).chords)]
        assert roots[:8] != [0, 9, 5, 7] * 2


def test_the_piano_keeps_its_melody_on_top_and_loudest(styles):
    for seed in range(4):
        piece = compose(styles["piano"], bars=8, seed=seed)
        assert {part.program for part in piece.parts} == {0}
        for field in "pitch", "velocity":
            means = [
                np.mean([getattr(n, field) for n in piece.notes if n.part == part])
                for part in range(len(piece.parts))
            ]
            assert np.argmax(means) == 0


def test_density_changes_the_number_of_notes(styles):
    sparse, plain, busy = (
        len(compose(like=song(0, 8), density=d, seed=0).top_line()) for d in (0.5, 1, 2)
    )
    assert 1.3 * sparse < plain < busy / 1.3


def test_a_primer_of_several_parts_goes_on_with_them(styles):
    primer = song(0, 4)
    piece = compose(styles["band"], primer=primer, bars=8, seed=0)
    assert piece.notes[: len(primer.notes)] == primer.notes and piece.parts == primer.parts
    assert {note.part for note in piece.notes[len(primer.notes) :]} == {0, 1, 2, 3}
