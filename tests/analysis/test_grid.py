import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from musicrnn.analysis.timing.grid import fit_grid
from musicrnn.piece import PlayedNote, Recording, Track

# Lengths in steps; a negative one is a rest.
MARCH = [24, 18, 6, 24, 12, 12, 36, -12, 8, 8, 8, 24, 12, 6, 6, 12, 12, 48] * 4
JIG = [12, 12, 12, 24, 12, 12, 12, 12, 36, 12, 12, 12, 12, 12, 12, 24, 12, 36] * 4


def spans_of(lengths):
    onsets = np.cumsum([0, *np.abs(lengths)]).tolist()
    return [(onset, length) for onset, length in zip(onsets, lengths, strict=False) if length > 0]


def snap(ticks, **fields):
    notes = tuple(PlayedNote(round(a), round(b), 60 + i % 7) for i, (a, b) in enumerate(ticks))
    spans = [(note.start_tick, note.end_tick) for note in notes]
    grid = fit_grid(Recording((Track(notes=notes),), **fields), spans)
    return grid, grid.snap(spans)


def ticks_of(lengths):
    return 20.0 * np.array([(onset, onset + length) for onset, length in spans_of(lengths)])


@pytest.mark.parametrize("lengths", [MARCH, [12, -12] * 9, [3, -3, 9, 3, 4, 4, 4, 18, -6, 12] * 3])
def test_written_notes_and_rests_come_back_as_they_are(lengths):
    grid, snapped = snap(ticks_of(lengths))
    assert snapped == spans_of(lengths)
    assert not grid.mended


@pytest.mark.parametrize(
    ("gate", "extra_ticks"), [(0.9, 0), (0.75, 0), (0.6, 0), (1, 30), (1, -20)]
)
def test_gates_and_overlaps_are_undone_and_the_rest_is_kept(gate, extra_ticks):
    starts, ends = ticks_of(MARCH).T
    played = np.column_stack([starts, starts + gate * (ends - starts) + extra_ticks])
    assert snap(played)[1] == spans_of(MARCH)


def test_a_coarse_file_keeps_its_triplets():
    assert snap(ticks_of(MARCH) * 128 / 480, ticks_per_quarter=128)[1] == spans_of(MARCH)


@pytest.mark.parametrize("offset_ticks", [0, 70, 205])
def test_playing_to_a_click_is_read_wherever_the_click_lay(offset_ticks):
    ticks = ticks_of(MARCH)
    played = ticks + 480 + offset_ticks + np.random.default_rng(0).uniform(-14, 14, ticks.shape)
    grid, snapped = snap(played)
    assert [(onset - 24, length) for onset, length in snapped] == spans_of(MARCH)
    assert grid.follows_file
    assert grid.tick_at(24) == pytest.approx(480 + offset_ticks, abs=6)


@pytest.mark.parametrize(("late_ticks", "pair"), [(275, [12, 12]), (305, [16, 8]), (320, [16, 8])])
def test_swing_is_written_one_way_throughout(late_ticks, pair):
    onsets = (480 * np.arange(1, 34)[:, None] + [0, late_ticks]).ravel()[:-1]
    onsets = onsets + np.random.default_rng(0).uniform(-10, 10, len(onsets))
    _, snapped = snap(zip(onsets, onsets[1:], strict=False))
    assert [length for _, length in snapped] == pair * 32


def without_click(lengths, bpm, sway):
    ticks = ticks_of(lengths)
    ticks += sway * 1200 * np.sin(ticks / 1200)
    return 700 + ticks * 120 / bpm + np.random.default_rng(0).normal(0, 10, ticks.shape)


@pytest.mark.parametrize("lengths", [MARCH, JIG])
@pytest.mark.parametrize("bpm", [83, 96, 141])
def test_steady_playing_without_a_click_gets_its_tempo_and_lengths(lengths, bpm):
    grid, snapped = snap(without_click(lengths, bpm, sway=0.02))
    assert np.mean(np.array(snapped)[:, 1] == np.array(spans_of(lengths))[:, 1]) > 0.95
    assert grid.tempo_bpm == pytest.approx(bpm, rel=0.03)
    assert not grid.follows_file
    assert "gained or lost" in grid.warnings[0]
    assert grid.step_at(grid.tick_at(300)) == pytest.approx(300, abs=0.1)


def test_rubato_is_warned_of():
    assert "free time" in snap(without_click(JIG, 100, sway=0.25))[0].warnings[0]


def test_a_slow_opening_does_not_set_the_tempo():
    grid, _ = snap(ticks_of(MARCH), tempos=((0, 2_000_000), (480, 600_000)))
    assert grid.tempo_bpm == 100


ticks = st.integers(0, 4000) | st.integers(0, 2**40)


@given(st.lists(st.tuples(ticks, ticks), max_size=30), st.sampled_from([1, 7, 96, 480, 32767]))
def test_any_notes_get_lengths_and_keep_their_order(spans, quarter):
    spans.sort()
    _, snapped = snap([(a, a + length) for a, length in spans], ticks_per_quarter=quarter)
    assert len(snapped) == len(spans)
    assert all(length > 0 for _, length in snapped)
    assert [onset for onset, _ in snapped] == sorted(onset for onset, _ in snapped)
