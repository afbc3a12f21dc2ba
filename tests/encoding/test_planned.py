import math
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tunes import ensembles, melodies, only, song, tune

from musicrnn.analysis.style.bars import LONGEST_BAR_STEPS, Bars, struck
from musicrnn.analysis.style.plan import Change, Plan, Relation, Role
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.encoding.encodings import PLANNED_MELODY, encoding_named
from musicrnn.encoding.features import FIRST_HEARD, TARGET
from musicrnn.encoding.planned import examples, melody_examples, plan_cost, rows
from musicrnn.encoding.planned.context import PieceContext
from musicrnn.encoding.planned.rows import PartRows
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import END, LENGTHS, NOTHING, POSITION, bar_tokens
from musicrnn.piece import Key, Meter, Note, Piece

PLANNED = encoding_named("planned")


@given(ensembles())
def test_every_bar_comes_back_from_its_tokens(piece):
    planned = read_plan(piece)
    context = PieceContext(planned.piece, planned.bars, planned.plan)
    for part, bars in enumerate(planned.parts):
        tracker, moved = PartTracker(context, part), context.moved(part, bars)
        for bar in moved:
            if not bar:
                tracker.skip(bar)
                continue
            tracker.begin()
            for token in bar_tokens(bar, 80, tracker.levels.copy(), is_drum=tracker.is_drum):
                tracker.advance(token)
        assert [*map(struck, context.moved(part, tracker.bars, -1))] == [*map(struck, bars)]
        lengths = (
            [n for bar in bars for o in bar for n in o.lengths] for bars in (moved, tracker.bars)
        )
        pairs = zip(*lengths, strict=True)
        assert tracker.is_drum or all(a == b for a, b in pairs if a in LENGTHS)


@given(ensembles())
def test_the_grammar_allows_every_token_and_every_value_is_in_its_range(piece):
    example = PLANNED.encode(piece).example
    rows = example.rows
    assert PLANNED.allowed(rows)[np.arange(len(rows)), rows[:, TARGET]].all()
    assert example.notes == len(piece.notes)
    for block in rows, with_variant(example):
        assert [
            f.name for f in PLANNED.features if block[:, PLANNED.columns[f.name]].max() >= f.size
        ] == []


@given(ensembles(), melodies())
def test_training_reads_the_inputs_that_composing_works_out_token_by_token(band, line):
    class ByToken(PartRows):
        times = np.zeros((0, 2), int)

        def note(self, tracker):
            self.times = np.vstack([self.times, rows._times(tracker)])
            super().note(tracker)

    for module, name, piece in (
        (examples, "planned", band),
        (melody_examples, PLANNED_MELODY, line),
    ):
        at_once = encoding_named(name).encode(piece).example
        with mock.patch.object(module, "WholePartRows", ByToken):
            by_token = encoding_named(name).encode(piece).example
        assert np.array_equal(at_once.rows, by_token.rows)
        assert np.array_equal(at_once.variant, by_token.variant)


def with_variant(example):
    rows = example.rows.copy()
    rows[:, PLANNED.variant_columns] = example.variant
    return rows


@given(ensembles())
def test_a_plan_survives_a_model_file(piece):
    plan = read_plan(piece).plan.cut(0, 255)
    assert Plan.from_text(plan.to_text()) == plan


@given(st.integers(1, 32), st.sampled_from([1, 2, 4, 8, 16]))
def test_a_long_bar_is_cut_at_beats(numerator, denominator):
    meter = Meter(numerator, denominator)
    bars = Bars.of(Piece((Note(0, 2 * meter.bar_steps, 60),), meter=meter))
    assert {0, meter.bar_steps, 2 * meter.bar_steps} <= set(bars.lines)
    assert all(0 < steps <= LONGEST_BAR_STEPS for steps in np.diff(bars.lines))
    assert all(line % meter.beat_steps == 0 for line in bars.lines)


def test_a_plan_has_the_roles_repeats_and_chords_of_a_song():
    planned = read_plan(song(0))
    _, keys, bass, drums = planned.plan.parts
    assert [p.role for p in planned.plan.parts] == [Role.MELODY, Role.CHORDS, Role.BASS, Role.DRUMS]
    assert [chord.symbol(Key()) for chord in planned.chords[:8:2]] == ["C", "Am", "F", "G"]
    assert [bar[:2] for bar in bass.bars[1:5]] == [(Relation.TRANSPOSED, 1)] * 3 + [
        (Relation.SAME, 4)
    ]
    assert (keys.bars[0].notes, keys.bars[0].non_chord_notes, drums.bars[0].snares) == (6, 0, 2)
    assert drums.bars[0].snare_beats == 0b1010
    assert planned.plan.chord_lags[:8] == (0,) * 4 + (4,) * 4
    assert planned.plan.changes[1:3] == (Change.HOLD, Change.TO_NEW)


def test_the_drums_are_pointed_to_each_snare_beat_of_the_plan():
    rows = PLANNED.encode(song(0, bars=1)).example.rows
    here, following = (rows[:, PLANNED.columns[name]] for name in ("snare here", "next snare beat"))
    assert set(here[rows[:, TARGET] == 38][-2:]) == {2}
    guessed = following.astype(int) - 1  # a column holds 1 + the token
    assert list(dict.fromkeys(guessed.tolist())) == [NOTHING, POSITION + 24, POSITION + 72]


def test_a_repeated_bar_has_no_tokens_but_is_paid_for():
    short, long = (PLANNED.encode(only(song(0, bars), 1, 2, 3)).example for bars in (8, 32))
    assert len(short) == len(long) and long.rows[:, FIRST_HEARD].all()
    assert long.form_nats > short.form_nats > 0


def test_the_tokens_are_the_same_in_any_key():
    piece = song(0)
    notes = (replace(n, pitch=n.pitch + 2 * (n.part < 3)) for n in piece.notes)
    higher = replace(piece, key=Key(2), notes=tuple(notes))
    np.testing.assert_array_equal(*(PLANNED.encode(p).example.rows for p in (piece, higher)))


@pytest.mark.parametrize("part", range(4))
def test_beyond_the_plan_no_input_knows_the_token_or_any_later_one(part):
    planned = read_plan(song(1, bars=4))

    def rows(planned):
        return examples._example(planned, PLANNED.variant_columns).rows

    for bar in range(1, 4):
        *before, last = planned.parts[part][bar]
        for change in (
            {"position": last.position + 1},
            {"pitches": tuple(p + 1 for p in last.pitches)},
        ):
            parts = [list(bars) for bars in planned.parts]
            parts[part][bar] = (*before, last._replace(**change))
            ours, theirs = rows(planned), rows(replace(planned, parts=parts))
            if np.array_equal(ours[:, TARGET], theirs[:, TARGET]):  # a bar that the plan copies
                assert planned.plan.parts[part].bars[bar].relation == Relation.SAME
                continue
            pairs = enumerate(zip(ours[:, TARGET], theirs[:, TARGET], strict=False))
            first = next(at for at, (a, b) in pairs if a != b)
            np.testing.assert_array_equal(
                *(block[: first + 1, FIRST_HEARD + 1 :] for block in (ours, theirs))
            )


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 4)), max_size=12))
def test_the_code_that_a_plan_is_charged_by_adds_up_to_one(entries):
    before = plan_cost._nats(entries, 5)
    total = sum(math.exp(before - plan_cost._nats([*entries, (0, value)], 5)) for value in range(5))
    assert total == pytest.approx(1)


@given(melodies())
def test_a_melody_is_scored_on_tokens_that_the_grammar_allows_with_every_note_counted(piece):
    encoding = encoding_named("planned melody")
    example = encoding.encode(piece).example
    rows = example.rows
    assert encoding.allowed(rows)[np.arange(len(rows)), rows[:, TARGET]].all()
    assert example.scored.notes == len(piece.notes)
    assert all(rows[:, encoding.columns[f.name]].max() < f.size for f in encoding.features)


@given(st.integers(0, 99), st.integers(0, 99))
def test_the_scored_inputs_of_a_melody_know_nothing_of_its_later_bars(one, other):
    opening = [note for note in tune(one).notes if note.onset_steps < 4 * 96]
    later = [note for note in tune(other + 100).notes if note.onset_steps >= 4 * 96]
    first, second = (
        encoding_named("planned melody").encode(piece).example.scored.rows
        for piece in (tune(one), replace(tune(one), notes=(*opening, *later)))
    )
    shared = np.flatnonzero(first[:, TARGET] == END)[0] + 1
    while first[shared, TARGET] == second[shared, TARGET]:
        shared += 1
    inputs = slice(FIRST_HEARD + 1, None)
    assert np.array_equal(first[: shared + 1, inputs], second[: shared + 1, inputs])
