"""`--seconds` is the time in which the music goes once through."""

import pytest

from musicrnn import OptionError, compose, load_model
from musicrnn.chart.drafting import draft_chart
from musicrnn.options.given import read_options


def seconds(piece, start_steps=0):
    return (piece.end_steps - start_steps) / 24 * 60 / piece.tempo_bpm


@pytest.mark.parametrize(
    "options", [{"intro": 2, "genre": "rock"}, {"intro": 4}, {"form": "intro verse chorus"}]
)
def test_an_intro_is_part_of_a_piece_but_not_of_a_loop(options):
    assert seconds(compose(seconds=30, seed=1, **options)) == pytest.approx(30, abs=0.05)
    loop = compose(seconds=30, loop=True, seed=1, **options)
    assert loop.loop_start_steps
    assert seconds(loop, loop.loop_start_steps) == pytest.approx(30, abs=0.05)


@pytest.mark.parametrize(
    ("options", "other"),
    [
        ({"genre": "blues"}, "genre"),
        ({"form": "verse:16 chorus:16"}, "form"),
        ({"repeat": 2}, "repeat"),
    ],
)
def test_fixed_lengths_that_do_not_fit_are_refused_by_name(options, other):
    with pytest.raises(OptionError, match=f"(?=.*--seconds).*--{other}"):
        compose(seconds=9, meter="4/4", seed=1, **options)


def test_the_longest_time_is_taken_by_any_piece():
    options = read_options("compose", {"seconds": 7200})
    for profile in load_model("folk").corpus.profiles[:12]:
        chart = draft_chart(options, profile)
        assert sum(map(chart.bar_s, chart.meters)) == pytest.approx(7200, abs=1)
