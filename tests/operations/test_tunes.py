"""Melodies that neither stick nor sprawl, sung lines, and the chords of songs."""

from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import musicrnn
from musicrnn.analysis.style.plan import Breath, Relation
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.tidy import tidy
from musicrnn.arrangement.phrases import VOICE, phrase_plan, strains
from musicrnn.chart.strains import Strain
from musicrnn.model import CHORD_SOURCE
from musicrnn.parsing.forms import USUAL_BARS
from musicrnn.piece import Note, Piece


def assert_singable(line, bar_steps=96):
    pitches = [note.pitch for note in line]
    assert max(pitches) - min(pitches) <= 17
    assert min(note.length_steps for note in line) >= 6
    assert all(abs(a - b) <= 12 for a, b in pairwise(pitches))
    assert all(a.end_steps <= b.onset_steps for a, b in pairwise(line))
    breaths = [(a, b) for a, b in pairwise(line) if b.onset_steps - a.end_steps >= 8]
    starts = [line[0], *(after for _, after in breaths)]
    ends = [*(before for before, _ in breaths), line[-1]]
    assert all(
        b.end_steps - a.onset_steps <= 4 * bar_steps for a, b in zip(starts, ends, strict=False)
    )


def test_a_shape_moved_along_the_scale_is_read_as_a_sequence():
    bars = (60, 62, 64, 60), (65, 64, 67, 72), (62, 64, 65, 62)
    notes = [Note(96 * b + 24 * i, 24, p) for b, bar in enumerate(bars) for i, p in enumerate(bar)]
    plan = read_plan(Piece(tuple(notes))).plan
    assert plan.parts[0].bars[2][:2] == (Relation.SEQUENCE, 2)
    assert plan.parts[0].bars[1].relation != Relation.SEQUENCE


def test_a_plan_says_where_a_melody_enters_late_and_breathes():
    notes = Note(0, 24, 60), Note(24, 72, 62), Note(120, 24, 64), Note(192, 96, 72)
    first, second, third = read_plan(Piece(notes)).plan.parts[0].bars
    assert (first.is_late, first.breath) == (0, Breath.REST)
    assert (second.is_late, third.breath) == (1, Breath.LONG_NOTE)
    assert first.height < 0 < third.height


def test_every_strain_has_eight_bars_that_answer_each_other_and_end_on_a_breath():
    for bars in (bars for kind in strains().values() for bars in kind):
        assert len(bars) == 8 and bars[-1].breath == Breath.REST
        assert all(bar.onsets and bool(bar.lag) == (bar.relation != Relation.NEW) for bar in bars)
        assert sum(bar.lag > 0 for bar in bars) >= 2


@given(st.lists(st.tuples(st.sampled_from(list(USUAL_BARS)), st.integers(1, 26)), min_size=1))
def test_phrases_fill_any_form_and_look_back_only_to_bars_that_play(sections):
    firsts = np.cumsum([0, *(bars for _, bars in sections)]).tolist()
    form = [
        Strain(kind, kind, first, bars)
        for (kind, bars), first in zip(sections, firsts, strict=False)
    ]
    [melody] = phrase_plan(form, VOICE, 4, np.random.default_rng(0)).parts
    assert len(melody.bars) == firsts[-1]
    for number, bar in enumerate(melody.bars):
        assert bar.lag <= number and (not bar.lag or melody.bars[number - bar.lag].onsets)
    sung = (bar.onsets > 0 and bar.breath != Breath.REST for bar in melody.bars)
    assert all(len(list(run)) <= 2 for is_sung, run in groupby(sung) if is_sung)


@pytest.mark.parametrize("style", ["folk", "song", "pop", "band"])
def test_a_melody_is_varied_ordinary_in_one_register_and_holds_its_last_note(style):
    model, varied = musicrnn.load_model(style), 0
    for seed in range(6):
        piece = musicrnn.compose(model, bars=16, seed=seed)
        line, meter = [note for note in piece.notes if note.part == 0], piece.meter
        counts = Counter(note.pitch for note in line)
        varied += len(counts) >= 5 and max(counts.values()) <= 0.45 * len(line)
        assert max(counts) - min(counts) <= (19 if style in ("song", "pop") else 24)
        assert line == piece.top_line()
        assert 2 * line[-1].onset_steps % meter.bar_steps == 0
        assert line[-1].length_steps >= 2 * meter.beat_steps
        assert abs(piece.key.sharps) <= 3 and str(meter) in "4/4 3/4 2/4 2/2 6/8"
        assert 56 <= piece.tempo_bpm * 24 / meter.beat_steps <= 170
    assert varied >= 5


@pytest.mark.parametrize(
    "options",
    [
        {"genre": "pop"}, {"genre": "jazz"}, {"model": "folk", "density": 3},
        {"model": "band", "temperature": 2}, {"model": "song", "meter": "3/4", "range": "C3:C6"},
    ],
    ids=str,
)  # fmt: skip
def test_the_melody_of_a_song_can_be_sung(options):
    for seed in range(2):
        piece = musicrnn.compose(form="intro:2 verse chorus bridge:5 chorus", seed=seed, **options)
        assert_singable([note for note in piece.notes if note.part == 0], piece.meter.bar_steps)


@pytest.mark.parametrize("add", ["vocal", "bass, voice"])
def test_an_added_vocal_can_be_sung_and_comes_back(add):
    backing = musicrnn.compose(genre="pop", melody=False, chords="C G Am F", bars=24, seed=1)
    result = musicrnn.arrange(backing, add=add, seed=2)
    piece = tidy(result, texture="full", keep_silences=True).piece
    part = [part.name for part in piece.parts].index("Vocal")
    line = [note for note in piece.notes if note.part == part]
    assert_singable(line)
    bars = [
        [(n.onset_steps % 96, n.pitch) for n in line if n.onset_steps // 96 == b] for b in range(16)
    ]
    assert sum(a == b for a, b in zip(bars[:8], bars[8:], strict=True)) >= 6


def test_pop_keeps_to_its_key_and_jazz_goes_two_five_one():
    inside, turns = [], 0
    for seed in range(5):
        pop = musicrnn.compose(genre="pop", key="C major", form="verse chorus", seed=seed)
        inside += (set(chord.pitch_classes) <= set(pop.key.scale) for _, chord in pop.chords)
        jazz = musicrnn.compose(genre="jazz", key="C major", bars=16, seed=seed)
        roots = [root for root, _ in groupby(chord.root for _, chord in jazz.chords)]
        turns += (2, 7, 0) in zip(roots, roots[1:], roots[2:], strict=False)
    assert len(inside) > 40 and np.mean(inside) > 0.93
    assert turns >= 4


def test_a_users_model_draws_its_chords_itself_under_a_genre(monkeypatch):
    band = musicrnn.load_model("band")
    mine = replace(band, info={k: v for k, v in band.info.items() if k != CHORD_SOURCE})
    monkeypatch.setattr("musicrnn.encoding.planned.chord_network.load_chord_network", None)
    piece = musicrnn.compose(mine, genre="rock", form="verse:4 chorus:4", seed=1)
    assert [part.name for part in piece.parts][:2] == ["Melody", "Chords"] and piece.chords
    with pytest.raises(TypeError):
        musicrnn.compose(band, genre="rock", bars=8, seed=1)
