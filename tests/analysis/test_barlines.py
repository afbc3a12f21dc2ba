import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_tunes import GRACE, SAILOR, WASHERWOMAN, tune

from musicrnn.analysis.timing.barlines import Bars, find_bars
from musicrnn.piece import Meter, Note, Piece

WALTZ, JIG, COMMON = Meter(3, 4), Meter(6, 8), Meter(4, 4)
TUNES = pytest.mark.parametrize(
    ("text", "meter", "first"),
    [(GRACE, WALTZ, 48), (WASHERWOMAN, JIG, 60), (SAILOR, COMMON, 0)],
    ids=["waltz", "jig", "march"],
)


@TUNES
def test_a_tune_saved_from_zero_gets_its_bar_line(text, meter, first):
    assert find_bars(tune(text), [(0, meter)], trusted=False).shift_steps == first


@TUNES
def test_right_bar_lines_stay_and_empty_bars_go(text, meter, first):
    rest = 1000 * meter.bar_steps
    assert find_bars(tune(text, rest + first), [(0, meter)], trusted=False) == Bars(-rest, meter)


@TUNES
@pytest.mark.parametrize("meters", [[], [(0, Meter(1, 4))], [(0, Meter(255, 1))]])
def test_an_unknown_meter_is_heard(text, meter, first, meters):
    bars = find_bars(tune(text, 48), meters, trusted=False)
    assert (bars.meter, 48 + bars.shift_steps) == (meter, first)


def test_a_score_is_believed():
    assert find_bars(tune(GRACE), [(0, WALTZ)], trusted=True) == Bars(0, WALTZ)


@pytest.mark.parametrize("opening", [Meter(1, 4), WALTZ, COMMON])
def test_a_short_first_bar_is_a_pickup(opening):
    bars = find_bars(tune(GRACE), [(0, opening), (24, WALTZ)], trusted=False)
    assert (bars.shift_steps, bars.meter, bars.changes) == (48, WALTZ, ())


def test_a_count_in_in_another_meter_is_dropped():
    assert find_bars(tune(SAILOR, 72), [(0, WALTZ), (72, COMMON)], trusted=False) == Bars(-72)


def test_a_change_in_mid_bar_cuts_that_bar_short():
    bars = find_bars(tune(SAILOR), [(0, COMMON), (432, WALTZ)], trusted=False)
    assert bars == Bars(0, COMMON, ((384, Meter(2, 4)), (432, WALTZ)))


def test_a_bar_split_by_a_repeat_sign_is_one_bar():
    meters = [(0, COMMON), (288, WALTZ), (360, Meter(1, 4)), (384, COMMON)]
    assert find_bars(tune(SAILOR), meters, trusted=True) == Bars()


steps = st.integers(-30, 3000)
meters = st.builds(Meter, st.integers(0, 13), st.sampled_from([1, 2, 4, 8, 16, 32]))


@given(
    st.lists(st.builds(Note, steps, st.integers(1, 99), st.integers(0, 127)), min_size=1),
    st.lists(st.tuples(steps, meters), max_size=6),
    st.booleans(),
)
def test_any_map_gives_a_first_note_in_bar_one_and_changes_on_bar_lines(notes, marks, trusted):
    bars = find_bars(notes, marks, trusted=trusted)
    assert 0 <= min(notes).onset_steps + bars.shift_steps < bars.meter.bar_steps
    piece = Piece((Note(0, 4000, 60),), meter=bars.meter, meter_changes=bars.changes)
    assert set(bars.changes) <= set(piece.measures[1:])
